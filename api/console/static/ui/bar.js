// The bar above every page: the sections that the caller may open, and who the caller is.
import { fill, h } from "../lib/dom.js";
import { session } from "../lib/session.js";

export function showBar(sections, path) {
  const link = (section) => {
    const current = path === section.path || path.startsWith(`${section.path}/`);
    return h("a", { href: `#${section.path}`, "aria-current": current && "page" }, section.label);
  };
  fill(
    document.getElementById("bar"),
    h("span", { class: "brand" }, h("img", { src: "console/icon.svg", alt: "", width: 22, height: 22 }), "Cascade"),
    session.caller && [
      h("nav", { "aria-label": "Sections" }, sections.map(link)),
      h(
        "span",
        { class: "caller" },
        h("span", { class: "unseen" }, "Signed in as "),
        h("bdi", { title: `Groups: ${session.caller.groups.join(", ") || "none"}` }, session.caller.user),
        session.roles.map((role) => h("span", { class: "tag" }, role)),
        h("button", { class: "plain", onclick: () => session.signOut() }, "Sign out"),
      ),
    ],
  );
}
