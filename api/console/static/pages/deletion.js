// @ts-check
// One deletion, from its preview to its results. While it is not done, the page follows it.
import { actionButtons } from "../deletion/actions.js";
import { approvalNotice } from "../deletion/approvals.js";
import { blockersSection } from "../deletion/blockers.js";
import { planView } from "../deletion/plan.js";
import { newResults } from "../deletion/results.js";
import { facts, historySection, lead, progress, warnings } from "../deletion/summary.js";
import { api } from "../lib/api.js";
import { announce, h, live } from "../lib/dom.js";
import { follow } from "../lib/events.js";
import { poll } from "../lib/poll.js";
import { observed, replace, watch } from "../lib/state.js";
import { title, words } from "../lib/words.js";
import { awaitedRestores } from "../restore/decisions.js";
import { mark } from "../ui/marks.js";
import { heading, masthead, notice, objectList, problem } from "../ui/notice.js";

const approvalTitles = new Map([
  ["Planned", "This deletion will need approval"],
  ["AwaitingApproval", "Waiting for approval"],
]);

/** @type {(visit: Visit, id: string) => Promise<Content>} */
export async function deletionPage({ signal }, id) {
  const read = () => api.get("deletions/{id}", { id }, signal);
  const record = observed(await read());
  const page = observed({
    // The call that ended the deletion, whose objects and warnings the record does not keep.
    refusal: /** @type {unknown} */ (null),
    connection: /** @type {Content} */ (null),
    eventsHeard: 0,
  });
  const running = () => record.state === "Running" || record.state === "Blocked";
  const gathered = newResults();
  const results = () => Object.assign(gathered, { heard: page.eventsHeard, begun: running() || record.done, awaited: running() });

  // Reads wait for each other, so that an older answer never replaces a newer one.
  let reading = Promise.resolve();
  function refresh() {
    const again = async () => {
      const latest = await read();
      if (latest.state !== record.state) announce(`The deletion is now: ${words(latest.state)}`);
      replace(record, latest);
    };
    reading = reading.then(again, again);
    return reading;
  }

  /** @param {Api.Event[]} events */
  async function onEvents(events) {
    page.connection = null;
    const last = events.at(-1);
    if (!last) return;
    for (const event of events) event.results.forEach(gathered.add);
    page.eventsHeard += events.length;
    if (record.done) return;
    // An event has all that changes from moment to moment, and the record has the rest, such as what may be done to it.
    const blocking = (/** @type {Api.Event | Api.Deletion} */ { blockers }) => blockers.map((blocker) => blocker.type).join();
    if (events.some((event) => event.state !== record.state || event.action || event.error || blocking(event) !== blocking(record)))
      return refresh();
    record.blockers = last.blockers;
    record.results = { ...record.results, summary: last.summary };
  }

  let following = false;
  watch(() => {
    if (record.state === "Planned" || following) return;
    following = true;
    const onLost = () => {
      page.connection = notice("warn", "The connection is lost, so this page may be out of date. Trying again…");
    };
    follow(id, signal, { onEvents, onLost }).catch((error) => Object.assign(page, { connection: problem(error) }));
  });

  // A deletion that is done has no stream, though its restores go on.
  const restoring = () => record.restores?.some(({ state }) => state === "Running" || state === "AwaitingApproval");
  poll(signal, 2000, async () => restoring() && refresh());

  /** @type {import("../deletion/actions.js").Act} */
  async function act(call) {
    await call.catch(async (/** @type {Trouble} */ error) => {
      // A refusal that ends the deletion belongs on the page. Any other stays in the dialog, to be tried again.
      if (!error.deletionId || (await read()).state !== "Refused") throw error;
      page.refusal = error;
    });
    await refresh();
  }

  /** @type {(action: "unblock", body: Api.Body<Api.Post["deletions/{id}/unblock"]>) => Promise<void>} */
  const unblock = (_, body) => act(api.post("deletions/{id}/unblock", body, { id }));
  const errors = h("div", { class: "slot" });
  const state = () => [
    mark(record.state, record.state === "Planned" ? "Preview: nothing has changed" : undefined),
    h("code", { class: "quiet" }, id),
  ];
  const cancelled = () => running() && record.actions.some((action) => action.type === "Cancel");
  const approval = () => {
    const asking = record.plan.approvalRequired && approvalTitles.get(record.state);
    return asking && approvalNotice(asking, record.plan);
  };
  return [
    masthead(
      [heading(title(record)), live(state, { class: "row state" })],
      live(() => actionButtons(record, act, errors), { class: "row" }),
    ),
    live(() => page.connection, { role: "status" }),
    errors,
    live(() => lead(record)),
    live(() => facts(record)),
    live(() => record.error && problem(page.refusal ?? record.error)),
    live(() => cancelled() && notice("info", "Cancelled. Cascade is watching what the cluster had already begun.")),
    live(() => awaitedRestores(record, act)),
    live(() => (running() || record.done) && progress(record.results.summary, running())),
    live(() => blockersSection(record.blockers, record.done, record.allowedActions?.includes("unblock") && unblock)),
    h(
      "div",
      { class: "slot close" },
      warnings(record.plan.warnings),
      live(() => !record.done && record.plan.missing && notice("info", "Targets that did not exist", objectList(record.plan.missing))),
      live(approval),
    ),
    planView(record, results, signal),
    live(() => historySection(record.actions, record.plan.approvalRequired)),
  ];
}
