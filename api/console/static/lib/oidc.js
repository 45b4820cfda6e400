// Single sign-on by authorization code with PKCE (RFC 7636). Cascade checks the ID token's signature on every call.
import { carryForms } from "./links.js";
import { settings } from "./settings.js";

const key = "cascade.login";
const signedOut = "cascade.signedOut";
const home = location.origin + location.pathname;

const base64url = (bytes) =>
  btoa(String.fromCharCode(...bytes))
    .replaceAll("+", "-")
    .replaceAll("/", "_")
    .replaceAll("=", "");
const random = () => base64url(crypto.getRandomValues(new Uint8Array(32)));
const claimsOf = (token) => JSON.parse(atob(token.split(".")[1].replaceAll("-", "+").replaceAll("_", "/")));

// beginLogin leaves for the provider, and remembers the page to come back to.
export async function beginLogin() {
  if (!isSecureContext) throw new Error("Single sign-on needs the console to be served over HTTPS, or on localhost.");
  const { authorizationEndpoint, clientId, scopes } = settings.login;
  const attempt = { state: random(), nonce: random(), verifier: random(), page: location.hash, entry: history.state };
  const digest = await crypto.subtle.digest("SHA-256", new TextEncoder().encode(attempt.verifier));
  const url = new URL(authorizationEndpoint);
  const request = {
    response_type: "code",
    client_id: clientId,
    redirect_uri: home,
    scope: scopes.join(" "),
    state: attempt.state,
    nonce: attempt.nonce,
    code_challenge: base64url(new Uint8Array(digest)),
    code_challenge_method: "S256",
    ...(localStorage.getItem(signedOut) && { prompt: "login" }),
  };
  for (const [name, value] of Object.entries(request)) url.searchParams.set(name, value);
  sessionStorage.setItem(key, JSON.stringify(attempt));
  carryForms();
  location.assign(url);
}

// endLogin makes the provider ask who is there next time. Its own session would let the next person in with one click.
export function endLogin(token) {
  try {
    if (claimsOf(token).iss === settings.login.issuer) localStorage.setItem(signedOut, "true");
  } catch {
    // There is no provider, or the token is not one of its own.
  }
}

export const isLoginAnswer = () => new URLSearchParams(location.search).has("state");

// finishLogin takes the provider's answer out of the address, and returns the ID token.
export async function finishLogin() {
  const answer = new URLSearchParams(location.search);
  const attempt = JSON.parse(sessionStorage.getItem(key));
  sessionStorage.removeItem(key);
  history.replaceState(attempt?.entry, "", home + (attempt?.page ?? ""));
  if (!settings.login || answer.get("state") !== attempt?.state) throw new Error("That sign-in was not begun in this tab. Sign in again.");
  const { issuer, tokenEndpoint, clientId } = settings.login;
  if (answer.has("iss") && answer.get("iss") !== issuer) throw new Error(`The answer did not come from ${issuer}.`);
  if (answer.has("error")) throw refusal(Object.fromEntries(answer));

  const body = new URLSearchParams({
    grant_type: "authorization_code",
    code: answer.get("code"),
    client_id: clientId,
    redirect_uri: home,
    code_verifier: attempt.verifier,
  });
  const grant = await fetch(tokenEndpoint, { method: "POST", body, credentials: "omit" })
    .then((response) => response.json())
    .catch(() => {
      throw new Error(`${issuer} did not answer. It must be up, and allow calls from ${location.origin}.`);
    });
  if (!grant.id_token) throw refusal(grant);
  if (claimsOf(grant.id_token).nonce !== attempt.nonce) throw new Error("The provider's token belongs to another sign-in.");
  localStorage.removeItem(signedOut);
  return grant.id_token;
}

const refusal = (answer) =>
  new Error(`The provider did not sign you in: ${answer.error_description ?? answer.error ?? "it sent no ID token"}`);
