// Signs in from the address if it says so, and shows the page that it names.
import { api } from "./lib/api.js";
import { h } from "./lib/dom.js";
import { finishLogin, isLoginAnswer } from "./lib/oidc.js";
import { session } from "./lib/session.js";
import { approvalsPage } from "./pages/approvals.js";
import { auditPage } from "./pages/audit.js";
import { deletionPage } from "./pages/deletion.js";
import { deletionsPage } from "./pages/deletions.js";
import { leftoversPage } from "./pages/leftovers.js";
import { previewPage } from "./pages/preview.js";
import { restorePage } from "./pages/restore.js";
import { signInPage } from "./pages/signin.js";
import { showBar } from "./ui/bar.js";
import { empty, heading, loading, notice, problem } from "./ui/notice.js";

const sections = [
  { path: "/", label: "Preview", page: previewPage },
  { path: "/deletions", label: "Deletions", page: deletionsPage },
  { path: "/approvals", label: "Approvals", page: approvalsPage, role: "approver" },
  { path: "/leftovers", label: "Leftovers", page: leftoversPage },
  { path: "/audit", label: "Audit", page: auditPage, role: "auditor" },
];
const main = document.querySelector("main");
const mayOpen = (section) => !section.role || session.is(section.role);
let leaving = new AbortController();

function pageAt(path) {
  const [, id, restoring] = path.match(/^\/deletions\/([\w-]+)(\/restore)?$/) ?? [];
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
  if (token === null) return false;
  history.replaceState(null, "", location.pathname + "#/");
  session.begin(token);
  return true;
}

async function render(signal) {
  const linked = takeLinkedToken();
  try {
    if (isLoginAnswer()) session.begin(await finishLogin());
    if (session.token) session.caller ??= await api.get("whoami", {}, signal);
  } catch (error) {
    if (!signal.aborted) session.endedBy = error;
  }
  signal.throwIfAborted();
  const [, path, query] = location.hash.match(/^#?([^?]*)\??(.*)$/);
  showBar(session.caller ? sections.filter(mayOpen) : [], path || "/");
  if (!session.caller) return signInPage();
  // Anyone can send such a link, so nobody should miss whose name it acts in.
  const greeting = linked && notice("info", `The link signed you in as ${session.caller.user}.`);
  return [greeting, await pageAt(path || "/")({ query: new URLSearchParams(query), signal })];
}

async function show() {
  leaving.abort();
  const { signal } = (leaving = new AbortController());
  document.querySelector("dialog")?.close();
  main.replaceChildren(loading());
  const content = await render(signal).catch((error) => [
    heading("This page could not be shown"),
    problem(error),
    h("button", { onclick: show }, "Try again"),
  ]);
  if (signal.aborted) return;
  main.replaceChildren(h("div", { class: "page" }, content));
  const title = main.querySelector("h1");
  document.title = `${title.textContent} · Cascade`;
  scrollTo(0, 0);
  title.focus({ preventScroll: true });
}

addEventListener("hashchange", show);
session.onChange = show;
show();
