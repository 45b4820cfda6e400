// What earlier deletions, by any tool, left behind. Chosen ones become the targets of a preview.
import { api } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { openDeletion } from "../lib/links.js";
import { settings } from "../lib/settings.js";
import { pathOf, words } from "../lib/words.js";
import { clusterField, field, form, input } from "../ui/form.js";
import { reference } from "../ui/marks.js";
import { heading } from "../ui/notice.js";
import { search } from "../ui/search.js";
import { table } from "../ui/table.js";

// The UID pins each target, so that a new object of the same name is never taken for the leftover.
function tick({ object: { apiVersion, kind, namespace, name, uid }, reason, redacted }) {
  if (redacted || !settings.sweepable.includes(reason)) return null;
  const value = JSON.stringify({ apiVersion, kind, namespace, name, uid });
  return h("input", { type: "checkbox", name: "target", value, "aria-label": `Choose ${kind} ${pathOf(namespace, name)}` });
}

const columns = [
  [h("span", { class: "unseen" }, "Chosen"), tick],
  ["Object", (item) => reference(item.object)],
  ["Why", (item) => h("span", { class: "tag warn" }, words(item.reason))],
  ["Evidence", (item) => item.message],
];

export async function leftoversPage({ query, signal }) {
  const clusters = await api.get("clusters", {}, signal);
  const find = (filters) => {
    const found = table({
      label: "Leftovers",
      columns,
      pages: api.pages("leftovers", filters, signal),
      none: "Nothing is left over here.",
    });
    return form({ class: "stack choosing" }, found, [h("button", {}, "Preview deleting the chosen")], async (values) => {
      const targets = values.getAll("target").map((value) => JSON.parse(value));
      if (!targets.length) throw new Error("Choose at least one leftover.");
      openDeletion(await api.post("deletions", { dryRun: true, cluster: filters.get("cluster") ?? undefined, targets }, signal));
    });
  };
  return [
    heading("Leftovers", "What earlier deletions, by any tool, left behind."),
    search(query, [clusterField(clusters.items), field("Namespace", input("namespace", { placeholder: "All" }))], find),
  ];
}
