// Signs in from the address if it says so, and shows the page that it names.
import { api } from "./lib/api.js";
import { announce, h } from "./lib/dom.js";
import { currentPath, remembered, takeLinkedValues } from "./lib/links.js";
import { finishLogin, isLoginAnswer } from "./lib/oidc.js";
import { session } from "./lib/session.js";
import { approvalsPage } from "./pages/approvals.js";
import { auditPage } from "./pages/audit.js";
import { deletionPage } from "./pages/deletion.js";
import { deletionsPage } from "./pages/deletions.js";
import { leftoversPage } from "./pages/leftovers.js";
import { previewPage } from "./pages/preview.js";
import { restorePage } from "./pages/restore.js";
import { linkedTokenPage, signInPage } from "./pages/signin.js";
import { showBar } from "./ui/bar.js";
import { empty, heading, loading, problem } from "./ui/notice.js";

const sections = [
  { path: "/", label: "Preview", page: previewPage },
  { path: "/deletions", label: "Deletions", page: deletionsPage },
  { path: "/approvals", label: "Approvals", page: approvalsPage, role: "approver" },
  { path: "/leftovers", label: "Leftovers", page: leftoversPage },
  { path: "/audit", label: "Audit", page: auditPage, role: "auditor" },
];
const main = document.querySelector("main");
const mayOpen = (section) => !section.role || session.is(section.role);
const deletionPath = /^\/deletions\/([\w-]+)(\/restore)?$/;
let leaving = new AbortController();
// A link's token until it has been offered. Finding that the tab's own token has lapsed starts the page afresh.
let offered = null;

function pageAt(path) {
  const [, id, restoring] = path.match(deletionPath) ?? [];
  if (id) return (visit) => (restoring ? restorePage : deletionPage)(id, visit);
  const section = sections.find((each) => each.path === path);
  if (!section) return () => [heading("No such page"), empty("Choose one from the bar above.")];
  if (!mayOpen(section))
    return () => [heading(section.label), empty(`This page is for ${section.role}s, and ${session.caller.user} is not one.`)];
  return section.page;
}

// Takes a token out of the address, and so out of the tab's history.
function takeLinkedToken() {
  const token = new URLSearchParams(location.hash.slice(1)).get("token");
  if (token !== null) history.replaceState(null, "", location.pathname + "#/");
  return token;
}

async function identify(signal) {
  if (isLoginAnswer()) {
    session.begin(await finishLogin());
    // Whatever was drawn meanwhile knew nothing of this token.
    if (signal.aborted) return show();
  }
  if (session.token && !session.caller) session.identify(await api.whoIs(session.token, signal));
}

async function render(signal) {
  offered = takeLinkedToken() ?? offered;
  takeLinkedValues();
  let failure = null;
  await identify(signal).catch((error) => (failure = error));
  signal.throwIfAborted();
  // A page that says "Sign in" must hold no token.
  if (failure || !session.caller) session.end(failure ?? session.endedBy);
  showBar(session.caller ? sections.filter(mayOpen) : [], currentPath());
  const linked = offered;
  offered = null;
  if (linked !== null) return linkedTokenPage(linked, signal);
  return session.caller ? pageAt(currentPath())({ query: remembered(), signal }) : signInPage();
}

function clear() {
  leaving.abort();
  for (const dialog of document.querySelectorAll("dialog")) dialog.remove();
  announce("");
  main.replaceChildren(loading());
}

async function show() {
  clear();
  const { signal } = (leaving = new AbortController());
  const content = await render(signal).catch((error) => [
    heading("This page could not be shown"),
    problem(error),
    h("button", { onclick: show }, "Try again"),
  ]);
  if (signal.aborted) return;
  main.replaceChildren(h("div", { class: "page" }, content));
  const title = main.querySelector("h1");
  // The browser keeps titles after signing out, and a deletion's heading names its target.
  const [, id] = currentPath().match(deletionPath) ?? [];
  document.title = `${id && session.caller ? `Deletion …${id.slice(-12)}` : title.textContent} · Cascade`;
  scrollTo(0, 0);
  title.focus({ preventScroll: true });
}

// The browser may keep a page that was left, and show it on Back, when someone else is signed in or nobody is.
addEventListener("pagehide", () => {
  removeEventListener("popstate", show);
  clear();
  document.getElementById("bar").replaceChildren();
});
addEventListener("pageshow", ({ persisted }) => persisted && location.reload());
// Two entries may differ only in their values, which hashchange would miss.
addEventListener("popstate", show);
session.onChange = show;
show();
