// One deletion, from its preview to its results. While it is not done, the page follows it.
import { actionButtons, isCancelled } from "../deletion/actions.js";
import { blockersSection } from "../deletion/blockers.js";
import { planView } from "../deletion/plan.js";
import { newResults } from "../deletion/results.js";
import { approvalNotice, facts, historySection, missingNotice, progress, warnings } from "../deletion/summary.js";
import { api } from "../lib/api.js";
import { announce, fill, h, slot } from "../lib/dom.js";
import { follow } from "../lib/events.js";
import { title, words } from "../lib/words.js";
import { mark } from "../ui/marks.js";
import { heading, notice, problem } from "../ui/notice.js";

export async function deletionPage(id, { signal }) {
  const read = () => api.get(`deletions/${id}`, {}, signal);
  let record = await read();
  // The call that ended the deletion, whose objects and warnings the record does not keep.
  let refusal = null;
  let following = false;

  const results = newResults();
  const errors = h("div", { class: "slot" });
  const connection = h("div", { class: "slot", role: "status" });
  const plan = planView(record, results, signal);
  const parts = {
    state: slot((state) =>
      h(
        "p",
        { class: "row state" },
        mark(state, state === "Planned" ? "Preview: nothing has changed" : undefined),
        h("code", { class: "quiet" }, id),
      ),
    ),
    buttons: slot(() => h("div", { class: "row" }, actionButtons(record, { act, refresh, errors }))),
    facts: slot(() => facts(record)),
    failure: slot((error) => error && problem(refusal ?? error)),
    cancelled: slot((watching) => watching && notice("info", "Cancelled. Cascade is watching what the cluster had already begun.")),
    approval: slot((state, required, reasons) => required && approvalNotice(state, reasons)),
    progress: slot(progress),
    blockers: slot((blockers, ended, mayAct) => blockersSection(blockers, ended, mayAct && act)),
    history: slot(historySection),
  };

  function draw() {
    const { state, done, actions, snapshots } = record;
    const running = state === "Running" || state === "Blocked";
    Object.assign(results, { begun: running || done, awaited: running });
    parts.state.update(state);
    parts.buttons.update(done, record.allowedActions.filter((action) => action !== "unblock"));
    parts.facts.update(state, snapshots);
    parts.failure.update(record.error, Boolean(refusal));
    parts.cancelled.update(running && isCancelled(record));
    parts.approval.update(state, record.plan.approvalRequired, record.plan.approvalReasons);
    if (results.begun) parts.progress.update(record.results.summary, running);
    parts.blockers.update(record.blockers, done, record.allowedActions.includes("unblock"));
    parts.history.update(actions, record.plan.approvalRequired);
    plan.update(record);
    if (state !== "Planned" && !following) {
      following = true;
      const onLost = () => fill(connection, notice("warn", "The connection is lost, so this page may be out of date. Trying again…"));
      follow(id, signal, { onEvents, onLost }).catch((error) => fill(connection, problem(error)));
    }
  }

  // Reads wait for each other, so that an older answer never replaces a newer one.
  let reading = Promise.resolve();
  function refresh() {
    const again = async () => {
      const latest = await read();
      if (latest.state !== record.state) announce(`The deletion is now: ${words(latest.state)}`);
      record = latest;
      draw();
    };
    return (reading = reading.then(again, again));
  }

  async function onEvents(events) {
    fill(connection);
    const last = events.at(-1);
    if (!last) return;
    for (const event of events) event.results.forEach(results.add);
    // An event has all that changes from moment to moment, and the record has the rest, such as what may be done to it.
    const blocking = (blockers) => blockers.map((blocker) => blocker.type).join();
    const moved = (event) => event.state !== record.state || event.action || event.error || blocking(event.blockers) !== blocking(record.blockers);
    if (!record.done && events.some(moved)) return refresh();
    if (!record.done) Object.assign(record, { blockers: last.blockers, results: { summary: last.summary } });
    draw();
  }

  async function act(action, body) {
    try {
      await api.post(`deletions/${id}/${action}`, body);
    } catch (error) {
      // A refusal that ends the deletion belongs on the page. Any other stays in the dialog, to be tried again.
      if (!error.deletionId || (await read()).state !== "Refused") throw error;
      refusal = error;
    }
    await refresh();
  }

  draw();
  return [
    h("div", { class: "masthead" }, h("div", {}, heading(title(record)), parts.state.element), parts.buttons.element),
    connection,
    errors,
    parts.facts.element,
    [parts.failure, parts.cancelled, parts.progress, parts.blockers].map((part) => part.element),
    h(
      "div",
      { class: "slot close" },
      warnings(record.plan.warnings),
      !record.done && missingNotice(record.plan.missing),
      parts.approval.element,
    ),
    plan.elements,
    parts.history.element,
  ];
}
