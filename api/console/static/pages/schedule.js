// @ts-check
// One schedule: when it runs, what its notice names, and what has been done to it.
import { historySection, warnings } from "../deletion/summary.js";
import { api } from "../lib/api.js";
import { h, live } from "../lib/dom.js";
import { deletionLink } from "../lib/links.js";
import { poll } from "../lib/poll.js";
import { observed, replace } from "../lib/state.js";
import { count, title, words } from "../lib/words.js";
import { scheduleButtons } from "../schedule/actions.js";
import { link } from "../ui/link.js";
import { mark, prose, reference, time } from "../ui/marks.js";
import { empty, factList, firstOf, heading, masthead, problem, quiet, section } from "../ui/notice.js";
import { who } from "../ui/records.js";

/** @param {Api.Schedule} schedule */
const facts = ({ cluster, creator, cron, timeZone, nextRunAt, expiresAt, request, teams }) =>
  factList([
    ["Next run", nextRunAt && time(nextRunAt)],
    ["Repeats", cron ? [h("code", {}, cron), `, ${timeZone}`] : "Once"],
    ["Lapses", cron && time(expiresAt)],
    ["Cluster", cluster],
    ["Teams", teams?.join(", ")],
    ["Creator", who(creator)],
    ["Accepted dangers", request.acknowledge?.map(words).join(", ")],
    ["Reason", request.reason && prose(request.reason)],
  ]);

/** @param {Api.Schedule} schedule */
function nextRun({ upcoming, noticeAt }) {
  if (!upcoming) return noticeAt && section("Next run", empty(["Its notice will name what goes, at ", time(noticeAt), "."]));
  return section(
    "Next run",
    upcoming.error && problem(upcoming.error),
    warnings(upcoming.warnings),
    h(
      "div",
      { class: "card lead" },
      h("p", { class: "summary" }, upcoming.summary || count(upcoming.targetCount, "target")),
      firstOf(upcoming.targets, (object) => reference(object), 200),
      quiet("To spare one, give it the annotation ", h("code", {}, "cascade/keep-until"), " with a date."),
    ),
  );
}

/** @param {Api.Schedule} schedule */
function lastRun({ id, lastRun: run }) {
  if (!run) return null;
  const outcome = run.deletionId ? h("a", { href: deletionLink(run.deletionId) }, "Open its deletion") : !run.error && "Nothing to delete.";
  return section(
    "Last run",
    h("p", { class: "row tally" }, time(run.at), outcome, link("/deletions", { scheduleId: id }, "All its runs")),
    run.error && problem(run.error),
  );
}

/** @type {(visit: Visit, id: string) => Promise<Content>} */
export async function schedulePage({ signal }, scheduleId) {
  const read = () => api.get("schedules/{scheduleId}", { scheduleId }, signal);
  const schedule = observed(await read());
  /** @param {Api.Schedule} latest */
  const changed = (latest) => latest.revision >= schedule.revision && replace(schedule, latest);
  // Notices and runs come by the clock, and have no stream.
  poll(signal, 3000, () => read().then(changed));

  const state = () => [mark(schedule.state), h("code", { class: "quiet" }, scheduleId)];
  return [
    masthead(
      [heading(title(schedule)), live(state, { class: "row state" })],
      live(() => scheduleButtons(schedule, changed), { class: "row" }),
    ),
    [facts, nextRun, lastRun].map((part) => live(() => part(schedule))),
    live(() => historySection(schedule.actions)),
  ];
}
