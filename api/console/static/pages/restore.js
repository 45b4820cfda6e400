// Restores a deletion's objects, after a dry run that says what would come back.
import { tally, warnings } from "../deletion/summary.js";
import { api } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { deletionLink } from "../lib/links.js";
import { count, number, title } from "../lib/words.js";
import { ask } from "../ui/dialog.js";
import { field, textarea } from "../ui/form.js";
import { mark, reference } from "../ui/marks.js";
import { heading, notice, section } from "../ui/notice.js";
import { pagesOf, table } from "../ui/table.js";

const foreseen = { Restored: "Would restore", Skipped: "Would skip", Failed: "Would fail" };

function report({ dryRun, summary, items, warnings: cautions }) {
  const columns = [
    ["Outcome", ({ outcome }) => mark(outcome, dryRun ? foreseen[outcome] : undefined)],
    ["Object", (item) => reference(item.object)],
    ["Message", (item) => item.status.message],
  ];
  const name = dryRun ? "Dry run" : "Results";
  const failures = summary.failed > 0 ? `, and ${number(summary.failed)} ${dryRun ? "would fail" : "failed"}` : "";
  const verdict = dryRun
    ? notice(
        failures ? "warn" : "info",
        `${count(summary.restored, "object")} of ${number(summary.total)} would come back${failures}. Nothing has changed yet.`,
      )
    : notice(failures ? "bad" : "good", `${count(summary.restored, "object")} came back${failures}.`);
  // What failed or came back must not hide behind pages of skipped pods.
  const rank = ({ outcome }) => ["Restored", "Failed"].indexOf(outcome);
  const pages = pagesOf(items.toSorted((a, b) => rank(b) - rank(a)));
  return [
    h("div", { class: "slot close", role: "status" }, verdict, warnings(cautions)),
    section(name, !dryRun && tally(summary), table({ label: name, columns, pages, none: "This deletion removed nothing." })),
  ];
}

export async function restorePage(id, { signal }) {
  const restore = (body, until) => api.post(`deletions/${id}/restore`, body, until);
  const [record, trial] = await Promise.all([api.get(`deletions/${id}`, {}, signal), restore({ dryRun: true }, signal)]);
  const content = h("div", { class: "slot" }, report(trial));
  const confirm = `Restore ${count(trial.summary.restored, "object")}`;
  const onclick = () =>
    ask({
      title: `Restore ${title(record)}?`,
      content: [
        h(
          "p",
          {},
          "The objects are created again in the cluster ",
          h("strong", {}, record.cluster),
          ", with your rights. Nothing is overwritten.",
        ),
        field("Reason", textarea("reason"), "Kept in the record for good."),
      ],
      confirm,
      tone: "primary",
      async act(values) {
        const restoration = await restore(Object.fromEntries(values));
        fill(content, report(restoration));
        // After a failure the button stays, since a second restore does only what is missing.
        if (!restoration.summary.failed) button.remove();
      },
    });
  const button = trial.summary.restored > 0 && h("button", { class: "primary", onclick }, `${confirm}…`);
  const back = h("a", { class: "button", href: deletionLink(id) }, "Back to the deletion");
  return [h("div", { class: "masthead" }, heading(`Restore ${title(record)}`), h("div", { class: "row" }, button, back)), content];
}
