// Signing in, at whatever address the person came for.
import { h } from "../lib/dom.js";
import { beginLogin } from "../lib/oidc.js";
import { session } from "../lib/session.js";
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
