// What a deletion waits for right now, and the two ways in which its requester can end the wait.
import { h } from "../lib/dom.js";
import { words } from "../lib/words.js";
import { ask } from "../ui/dialog.js";
import { field, textarea } from "../ui/form.js";
import { reference } from "../ui/marks.js";
import { section } from "../ui/notice.js";

function remedyFor({ type, name }) {
  if (type === "Finalizer") {
    return {
      label: "Remove finalizer",
      risk: `The controller behind ${name} will not clean up after this object, so what it manages elsewhere may be left behind.`,
      body: { finalizer: name },
    };
  }
  if (type === "Kubelet") {
    return {
      label: "End by force",
      risk: "The pod leaves the API without word from its node. Its containers may still be running there.",
      body: { force: true },
    };
  }
  return null;
}

function unblockButton(blocker, act) {
  const remedy = remedyFor(blocker);
  if (!remedy || blocker.redacted) return null;
  const onclick = () =>
    ask({
      title: `${remedy.label}?`,
      content: [
        h("p", {}, reference(blocker.object)),
        h("p", {}, remedy.risk),
        field("Reason", textarea("reason", { required: true }), "Required, and kept in the record for good."),
      ],
      confirm: remedy.label,
      act: (values) => act("unblock", { uid: blocker.object.uid, reason: values.get("reason") ?? "", ...remedy.body }),
    });
  return h("button", { onclick }, `${remedy.label}…`);
}

// blockersSection offers remedies only when it is given act.
export function blockersSection(blockers, ended, act) {
  const line = (blocker) =>
    h(
      "li",
      {},
      h(
        "div",
        {},
        h(
          "p",
          { class: "row" },
          reference(blocker.object),
          h("span", { class: "tag warn" }, words(blocker.type)),
          blocker.name && h("code", {}, blocker.name),
        ),
        h("p", { class: "quiet" }, blocker.message),
      ),
      act && unblockButton(blocker, act),
    );
  return (
    blockers.length > 0 && section(ended ? "Blockers when it ended" : "Blockers", h("ul", { class: "blockers card" }, blockers.map(line)))
  );
}
