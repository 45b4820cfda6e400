package auth

import (
	"context"
	"errors"
	"slices"

	"golang.org/x/oauth2"

	"github.com/cascade/cascade/service/deletion"
)

// RedeemPath is where the console redeems its code when the client has a secret. It is relative to the page.
const RedeemPath = "console/token"

// ConsoleLogin is what the web console needs to sign in by authorization code with PKCE. It sends the ID token that
// it gets as its bearer token.
type ConsoleLogin struct {
	Issuer                string   `json:"issuer"`
	ClientID              string   `json:"clientId"`
	AuthorizationEndpoint string   `json:"authorizationEndpoint"`
	TokenEndpoint         string   `json:"tokenEndpoint"`
	Scopes                []string `json:"scopes"`
}

// Console returns nil unless a console client is configured and its issuer's endpoints are known. An issuer that was
// down at the start appears later, so call it for each request.
func (a *Authenticator) Console() *ConsoleLogin {
	if a.consoleKeys == nil {
		return nil
	}
	found := a.consoleKeys.current.Load()
	if found == nil || checkURL(found.AuthorizationEndpoint) != nil || checkURL(found.TokenEndpoint) != nil {
		return nil
	}
	client := a.config.Console
	scopes := slices.Clone(client.Scopes)
	if len(scopes) == 0 {
		scopes = []string{"profile", "email"}
		// Dex and Okta give groups only for this scope, and Google refuses a sign-in that asks for it.
		if a.consoleKeys.issuer.Groups != nil && slices.Contains(found.Scopes, "groups") {
			scopes = append(scopes, "groups")
		}
	}
	if !slices.Contains(scopes, "openid") {
		scopes = slices.Insert(scopes, 0, "openid")
	}
	login := &ConsoleLogin{
		Issuer: client.Issuer, ClientID: client.ClientID, Scopes: scopes,
		AuthorizationEndpoint: found.AuthorizationEndpoint, TokenEndpoint: found.TokenEndpoint,
	}
	if a.consoleSecret != "" {
		login.TokenEndpoint = RedeemPath
	}
	return login
}

// Grant is the provider's answer to the console, in the words of RFC 6749.
type Grant struct {
	IDToken     string `json:"id_token,omitempty"`
	Error       string `json:"error,omitempty"`
	Description string `json:"error_description,omitempty"`
}

// Redeem exchanges the console's authorization code, adding the client's secret. Only the ID token is passed on.
func (a *Authenticator) Redeem(ctx context.Context, code, verifier, redirectURI string) (Grant, error) {
	if a.consoleSecret == "" || a.Console() == nil {
		return Grant{}, deletion.Errorf(deletion.CodeNotFound, "The console has no client secret.")
	}
	client := oauth2.Config{
		ClientID: a.config.Console.ClientID, ClientSecret: a.consoleSecret, RedirectURL: redirectURI,
		Endpoint: oauth2.Endpoint{TokenURL: a.consoleKeys.current.Load().TokenEndpoint},
	}
	ctx, cancel := context.WithTimeout(context.WithValue(ctx, oauth2.HTTPClient, a.consoleKeys.remote.client), fetchTimeout)
	defer cancel()
	token, err := client.Exchange(ctx, code, oauth2.VerifierOption(verifier))
	if refused, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
		return Grant{Error: refused.ErrorCode, Description: refused.ErrorDescription}, nil
	}
	if err != nil {
		a.consoleKeys.log.WarnContext(ctx, "a console sign-in could not be completed", "error", err)
		return Grant{Error: "it did not answer"}, nil
	}
	idToken, _ := token.Extra("id_token").(string)
	return Grant{IDToken: idToken}, nil
}
