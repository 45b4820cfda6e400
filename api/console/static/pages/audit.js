// The audit trail: one row for each object of each deletion.
import { api, downloadReceipt } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { deletionLink } from "../lib/links.js";
import { settings } from "../lib/settings.js";
import { callerText } from "../lib/words.js";
import { field, input, workButton } from "../ui/form.js";
import { mark, prose, reference, time } from "../ui/marks.js";
import { heading } from "../ui/notice.js";
import { reasonLine } from "../ui/records.js";
import { recordFields, search, termField } from "../ui/search.js";
import { table } from "../ui/table.js";

export function auditPage({ query, signal }) {
  const errors = h("div", { class: "slot" });
  const columns = [
    ["Outcome", (row) => [mark(row.outcome), row.deletedBy === "SomeoneElse" && " by someone else"]],
    ["Object", (row) => [h("a", { href: deletionLink(row.deletionId) }, reference(row.object)), reasonLine(row.reason)]],
    ["Requester", ({ requester }) => prose(callerText(requester.user, requester.client))],
    ["Approver", (row) => row.approvedBy && prose(row.approvedBy)],
    ["Cluster", (row) => row.cluster],
    ["When", (row) => time(row.at)],
    [
      "Proof",
      (row) => workButton("Receipt", errors, () => downloadReceipt(row.deletionId), { class: "plain", done: "The receipt was saved." }),
    ],
  ];
  const find = (filters) => {
    const exportAs = (format) => {
      const save = () => api.download("audit/export", [...filters, ["format", format]], `cascade-audit.${format}`);
      return workButton(`Export ${format.toUpperCase()}`, errors, save, { done: "The export was saved." });
    };
    return [
      h(
        "div",
        { class: "row" },
        exportAs("csv"),
        exportAs("ndjson"),
        h("span", { class: "quiet" }, "An export holds every row of this search, and is itself recorded."),
      ),
      errors,
      table({
        label: "Audit trail",
        columns,
        pages: api.pages("audit/objects", filters, signal),
        none: filters.size ? "No object matches these filters." : "Nothing has been deleted yet.",
      }),
    ];
  };
  return [
    heading("Audit", "What became of each object, who asked, who approved and why."),
    search(query, [termField("Outcome", "outcome", settings.outcomes), recordFields(), field("UID", input("uid"))], find),
  ];
}
