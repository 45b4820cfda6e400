// What the caller may do to a deletion in its present state. The server decides; this only spares them a refusal.
import { api, downloadReceipt, send } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { deletionLink, openDeletion } from "../lib/links.js";
import { count, number, parseLabels, title, words } from "../lib/words.js";
import { ask } from "../ui/dialog.js";
import { choice, clusterField, field, prefill, textarea, workButton } from "../ui/form.js";
import { dangersOf } from "../ui/records.js";

const reasonField = (label = "Reason") => field(label, textarea("reason"), "Kept in the record for good.");
const reasonIn = (values) => ({ reason: values.get("reason") ?? "" });

// Executing a plan accepts its dangers, so each needs a tick of its own.
function consequences({ plan, cluster, request }) {
  const sweep = request.sweep?.length > 0 && ` That includes a sweep of leftovers: ${request.sweep.map(words).join(", ")}.`;
  const orphans = plan.summary.orphan > 0 && `, and releases ${number(plan.summary.orphan)} from their owners`;
  const ticks = [...Map.groupBy(dangersOf(plan), (danger) => danger.code)].map(([code, [first, ...rest]]) => {
    const label = [
      h("strong", {}, `I accept this danger: ${words(code).toLowerCase()}. `),
      first.message,
      rest.length > 0 && ` The plan shows ${number(rest.length)} more like it.`,
    ];
    return h("div", { class: "notice bad" }, choice("checkbox", code, label, { required: true }));
  });
  return [
    h("p", {}, `This deletes ${count(plan.summary.delete, "object")} in the cluster `, h("strong", {}, cluster), orphans, ".", sweep),
    ticks,
  ];
}

function execute(record, act) {
  const { approvalRequired, summary } = record.plan;
  ask({
    title: `Delete ${title(record)}?`,
    content: [
      approvalRequired && h("p", {}, "Nothing is deleted until an approver agrees."),
      consequences(record),
      reasonField(record.request.reason ? "Add to the reason" : "Reason"),
      field("Add labels", textarea("labels"), "One key=value on each line."),
    ],
    confirm: approvalRequired ? "Ask for approval" : `Delete ${count(summary.delete, "object")}`,
    act: (values) => act("execute", { ...reasonIn(values), labels: parseLabels(values.get("labels") ?? "") }),
  });
}

function approve(record, act) {
  ask({
    title: `Approve deleting ${title(record)}?`,
    content: [consequences(record), h("p", {}, `It runs at once, with the rights of ${record.requester.user}.`), reasonField()],
    confirm: "Approve and delete",
    act: (values) => act("approve", reasonIn(values)),
  });
}

function reject(record, act) {
  ask({
    title: `Reject deleting ${title(record)}?`,
    content: [h("p", {}, "Nothing is deleted. The requester sees your reason."), reasonField()],
    confirm: "Reject the deletion",
    tone: "primary",
    act: (values) => act("reject", reasonIn(values)),
  });
}

function cancel(record, act) {
  const effect = record.startedAt
    ? "Cascade deletes nothing more. What the cluster has begun cannot be taken back, and is watched until it settles."
    : "Nothing has been deleted.";
  ask({
    title: "Cancel this deletion?",
    content: [h("p", {}, effect), reasonField()],
    confirm: "Cancel the deletion",
    tone: "primary",
    act: (values) => act("cancel", reasonIn(values)),
  });
}

async function replay(record) {
  const cluster = clusterField((await api.get("clusters")).items);
  ask({
    title: "Replay this request",
    content: [
      h("p", {}, "This makes a new preview of the same request, with your rights. Sweeps and approvals do not carry over."),
      cluster,
    ],
    confirm: "Preview again",
    tone: "primary",
    act: async (values) => openDeletion(await api.post(`deletions/${record.id}/replay`, Object.fromEntries(values))),
  });
  prefill(cluster.closest("form"), [["cluster", record.cluster]]);
}

function eraseSnapshots(record, refresh) {
  ask({
    title: "Erase the snapshots?",
    content: choice("checkbox", "sure", "I accept that nothing from this deletion can be restored afterwards.", { required: true }),
    confirm: "Erase for good",
    act: () => send("DELETE", `deletions/${record.id}/snapshots`).then(refresh),
  });
}

export const isCancelled = (record) => record.actions.some((action) => action.type === "Cancel");

// actionButtons takes the page's means: act posts an action, refresh reads the record again, errors shows a failure.
export function actionButtons(record, { act, refresh, errors }) {
  const { id, state, done, plan } = record;
  const may = (action) => record.allowedActions.includes(action);
  const runnable = plan.summary.delete > 0 && !plan.warnings.some((warning) => warning.code === "PolicyNotApplicable");
  const button = (label, open, tone) => h("button", { class: tone, onclick: () => open(record, act) }, label);
  return [
    may("execute") && runnable && button("Execute…", execute, "danger"),
    may("approve") && button("Approve…", approve, "primary"),
    may("reject") && button("Reject…", reject),
    may("cancel") && button("Cancel…", cancel),
    may("restore") && h("a", { class: "button", href: `${deletionLink(id)}/restore` }, "Restore…"),
    may("replay") && (done || state === "Planned") && workButton("Replay…", errors, () => replay(record)),
    may("receipt") && workButton("Download receipt", errors, () => downloadReceipt(id), { done: "The receipt was saved." }),
    may("eraseSnapshots") && done && h("button", { onclick: () => eraseSnapshots(record, refresh) }, "Erase snapshots…"),
  ];
}
