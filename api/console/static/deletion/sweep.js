// Offers to preview a saved plan again with its leftovers swept.
import { api } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { openDeletion } from "../lib/links.js";
import { settings } from "../lib/settings.js";
import { count, words } from "../lib/words.js";
import { choice, form } from "../ui/form.js";
import { section } from "../ui/notice.js";

export function sweepSection(record, items) {
  const leftovers = items.filter((item) => item.fate === "Leftover" || item.sweptAs);
  if (!record.allowedActions.includes("execute") || !leftovers.length) return null;

  const choices = [...Map.groupBy(leftovers, (item) => item.sweptAs ?? item.reason)].map(([reason, some]) => {
    const sweepable = settings.sweepable.includes(reason);
    const kinds = [...new Set(some.map((item) => item.object.kind))].join(", ");
    const label = [
      words(reason),
      h("span", { class: "quiet" }, ` · ${count(some.length, "object")}: ${kinds}`, !sweepable && " · kept on purpose, so never swept"),
    ];
    return choice("checkbox", "sweep", label, { value: reason, disabled: !sweepable, checked: record.request.sweep?.includes(reason) });
  });
  const content = [
    h("p", {}, "These belong to what goes, and nothing will collect them. A sweep makes a new plan that deletes them too."),
    choices,
  ];
  const again = async (values) => openDeletion(await api.post("deletions", { ...record.request, sweep: values.getAll("sweep") }));
  return section("Leftovers", form({ class: "card stack sweep" }, content, [h("button", {}, "Preview with this sweep")], again));
}
