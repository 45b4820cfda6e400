// The parts of a deletion's page that only tell: who asked, what to beware of, how far it is, and who did what.
import { h } from "../lib/dom.js";
import { deletionLink } from "../lib/links.js";
import { callerText, count, number, words } from "../lib/words.js";
import { mark, prose, reference, time } from "../ui/marks.js";
import { firstOf, notice, section, warning } from "../ui/notice.js";

export function facts({ requester, cluster, createdAt, finishedAt, request, replayOf, source, snapshots, state, plan }) {
  const labels = Object.entries(request.labels ?? {}).map(([key, value]) => h("bdi", { class: "tag" }, `${key}=${value}`));
  const kept = snapshots.state === "Kept" && snapshots.expiresAt ? `Kept until ${snapshots.expiresAt.slice(0, 10)}` : snapshots.state;
  const fact = (name, value) => value && h("div", {}, h("dt", {}, name), h("dd", {}, value));
  return h(
    "dl",
    { class: "facts" },
    fact("Cluster", cluster),
    fact("Policy", request.propagationPolicy),
    fact("Requester", prose(callerText(requester.user, requester.client))),
    fact("Made with", source === "Cluster" && "Another tool"),
    fact(state === "Planned" ? "Previewed" : "Requested", time(createdAt)),
    finishedAt
      ? fact("Finished", time(finishedAt))
      : fact("Lapses", plan.expiresAt && !["Running", "Blocked"].includes(state) && time(plan.expiresAt)),
    fact("Grace period", "gracePeriodSeconds" in request && count(request.gracePeriodSeconds, "second")),
    fact("Snapshots", finishedAt ? kept + (snapshots.incomplete ? ", incomplete" : "") : request.snapshot === false && "None, so no restore"),
    fact("Replay of", replayOf && h("a", { href: deletionLink(replayOf) }, `…${replayOf.slice(-12)}`)),
    fact("Labels", labels.length > 0 && h("span", { class: "row" }, labels)),
    fact("Reason", request.reason && prose(request.reason)),
  );
}

// warnings shows dangers first. Of one code it shows a few in full, so that no flood of them hides another code.
export function warnings(all) {
  const sorted = all.toSorted((a, b) => (b.severity === "danger") - (a.severity === "danger"));
  return [...Map.groupBy(sorted, ({ severity, code }) => severity + code).values()].map((some) => {
    const rest = some.slice(3);
    return [
      some.slice(0, 3).map(warning),
      rest.length > 0 &&
        h(
          "details",
          {},
          h("summary", {}, `${number(rest.length)} more like these`),
          firstOf(rest, (each) => each.message, 200),
        ),
    ];
  });
}

export const missingNotice = (missing) =>
  missing &&
  notice(
    "info",
    "Targets that did not exist",
    firstOf(missing, (object) => reference(object)),
  );

export function approvalNotice(state, reasons) {
  const title = { Planned: "This deletion will need approval", AwaitingApproval: "Waiting for an approver" }[state];
  return (
    title &&
    notice(
      "info",
      title,
      firstOf(reasons, (reason) => reason),
    )
  );
}

// tally shows each count of a summary that is not zero.
export function tally({ total, ...counts }) {
  const term = (key) => key[0].toUpperCase() + key.slice(1);
  return h(
    "p",
    { class: "row tally" },
    Object.entries(counts).map(([key, n]) => n > 0 && mark(term(key), `${number(n)} ${words(key).toLowerCase()}`)),
  );
}

export function progress(summary, running) {
  const settled = summary.total - summary.pending - summary.terminating - summary.remaining;
  return (
    summary.total > 0 &&
    section(
      running ? "Progress" : "Results",
      running && h("progress", { max: summary.total, value: settled, "aria-label": "Objects settled" }),
      tally(summary),
    )
  );
}

const verbs = {
  Execute: "executed",
  Approve: "approved",
  Reject: "rejected",
  Cancel: "cancelled",
  Unblock: "unblocked",
  Restore: "restored",
  EraseSnapshots: "erased the snapshots",
};

export function historySection(actions, approvalRequired) {
  const verb = (type) => (type === "Execute" && approvalRequired ? "asked for approval" : (verbs[type] ?? type));
  const line = ({ type, actor, client, at, reason, finalizer, force }) =>
    h(
      "li",
      {},
      h("span", { class: "quiet" }, time(at)),
      h(
        "div",
        {},
        h(
          "p",
          {},
          h("strong", {}, prose(callerText(actor, client))),
          ` ${verb(type)}`,
          finalizer && [" by removing ", h("code", {}, finalizer)],
          force && " by force",
        ),
        reason && h("p", { class: "quiet" }, prose(reason)),
      ),
    );
  return actions.length > 0 && section("History", h("ol", { class: "history" }, actions.map(line)));
}
