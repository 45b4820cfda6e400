// Signing in, at whatever address the person came for.
import { api } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { beginLogin } from "../lib/oidc.js";
import { bareToken, session } from "../lib/session.js";
import { settings } from "../lib/settings.js";
import { field, form, input } from "../ui/form.js";
import { heading, problem } from "../ui/notice.js";

export function signInPage() {
  const { login } = settings;
  const failure = session.endedBy && problem(session.endedBy);
  session.endedBy = null;
  const token = field("Token", input("token", { type: "password", required: true }), [
    "A bearer token that this server accepts, such as one from ",
    h("code", {}, "cascade token"),
    ". It stays in this tab.",
  ]);
  const withToken = (values) => {
    session.begin(values.get("token") ?? "");
    session.onChange();
  };
  return h(
    "div",
    { class: "signin card stack" },
    heading("Sign in", "Cascade acts with your own rights in the cluster."),
    failure,
    login && [
      form({ class: "stack" }, [], [h("button", { class: "primary" }, `Sign in with ${new URL(login.issuer).host}`)], beginLogin),
      h("hr"),
    ],
    form({ class: "stack" }, token, [h("button", { class: !login && "primary" }, "Sign in with the token")], withToken),
  );
}

// Anyone can send a link with their own token, to have its follower work in their name. So the token is only offered.
export async function linkedTokenPage(linked, signal) {
  const token = bareToken(linked);
  const { user } = await api.whoIs(token, signal);
  const accept = () => {
    session.begin(token);
    session.onChange();
  };
  const decline = h(
    "button",
    { class: "primary", onclick: () => session.onChange() },
    session.caller ? ["Stay signed in as ", h("bdi", {}, session.caller.user)] : "Do not use the link",
  );
  return h(
    "div",
    { class: "signin card stack" },
    heading("Sign in with this link?"),
    h("p", {}, "The link holds a token of ", h("strong", {}, h("bdi", {}, user)), "."),
    h("p", {}, "Go on only if that is you. All that you do is recorded in that name, and its owner can read it."),
    h("div", { class: "row buttons" }, decline, h("button", { onclick: accept }, "Sign in as ", h("bdi", {}, user))),
  );
}
