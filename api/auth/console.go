package auth

import "slices"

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
	}
	if !slices.Contains(scopes, "openid") {
		scopes = slices.Insert(scopes, 0, "openid")
	}
	return &ConsoleLogin{
		Issuer: client.Issuer, ClientID: client.ClientID, Scopes: scopes,
		AuthorizationEndpoint: found.AuthorizationEndpoint, TokenEndpoint: found.TokenEndpoint,
	}
}
