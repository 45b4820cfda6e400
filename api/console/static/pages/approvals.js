// The approval queue. A decision is made on the deletion's own page, with its plan in sight.
import { api } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { session } from "../lib/session.js";
import { time } from "../ui/marks.js";
import { heading } from "../ui/notice.js";
import { column } from "../ui/records.js";
import { table } from "../ui/table.js";

function why(record) {
  const own = session.requested(record) && h("p", { class: "quiet" }, "Yours: another approver must decide.");
  return [record.plan.approvalReasons?.map((reason) => h("p", {}, reason)), own];
}

export function approvalsPage({ signal }) {
  const queue = h("div");
  const load = () =>
    fill(
      queue,
      table({
        label: "Awaiting approval",
        columns: [
          column.target,
          column.size,
          column.requester,
          column.cluster,
          ["Why it needs approval", why],
          ["Lapses", (record) => time(record.plan.expiresAt)],
        ],
        pages: api.pages("deletions", [["state", "AwaitingApproval"]], signal),
        none: "Nothing is waiting for approval.",
      }),
    );
  return [
    h(
      "div",
      { class: "masthead" },
      heading("Approvals", "Open a deletion to read its plan and decide."),
      h("button", { onclick: load }, "Refresh"),
    ),
    load(),
  ];
}
