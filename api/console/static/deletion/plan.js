// A deletion's plan: the tree with its filters, the leftovers, and the results that the plan did not foresee.
import { api } from "../lib/api.js";
import { announce, fill, h, slot } from "../lib/dom.js";
import { count, number, pathOf } from "../lib/words.js";
import { buildTree, flatTree } from "../tree/model.js";
import { drawDetails, drawRow } from "../tree/rows.js";
import { treeView } from "../tree/view.js";
import { input } from "../ui/form.js";
import { mark, reference } from "../ui/marks.js";
import { empty, loading, problem, section } from "../ui/notice.js";
import { dangersOf } from "../ui/records.js";
import { pagesOf, table } from "../ui/table.js";
import { sweepSection } from "./sweep.js";

const fates = ["Delete", "Orphan", "Keep", "Leftover"];
const sizeOf = (plan, fate) => plan.summary[fate.toLowerCase()];

async function allItems({ id, plan }, signal, status) {
  const total = fates.reduce((sum, fate) => sum + sizeOf(plan, fate), 0);
  const pages = api.pages(`deletions/${id}/plan`, [["limit", 1000]], signal);
  const items = [...plan.items];
  for (let page = plan; page.nextPageToken; items.push(...page.items)) {
    status.textContent = `Loading ${number(items.length)} of ${count(total, "object")}…`;
    page = await pages(page.nextPageToken);
  }
  return items;
}

function explorer(plan, items, results) {
  const dangers = new Map(dangersOf(plan).flatMap(({ code, objects }) => objects.filter(({ uid }) => uid).map(({ uid }) => [uid, code])));
  const whole = buildTree(items, dangers);
  const details = h("div", { class: "details", role: "group", "aria-label": "Selected object" });
  const view = treeView(
    "Plan",
    (node) => drawRow(node, dangers, results),
    (node) => fill(details, drawDetails(node, results)),
  );
  const text = input("find", {
    type: "search",
    placeholder: "Find by kind or name",
    "aria-label": "Find by kind or name",
    oninput: filter,
  });
  let only = null;

  function filter() {
    const terms = text.value.toLowerCase().split(/\s+/).filter(Boolean);
    if (!only && !terms.length) return view.show(whole);
    const found = items.filter(({ fate, object }) => {
      const name = `${object.kind} ${pathOf(object.namespace, object.name ?? "")}`.toLowerCase();
      return (!only || fate === only) && terms.every((term) => name.includes(term));
    });
    view.show(flatTree(found));
    announce(`${count(found.length, "object")} found`);
  }

  const present = fates.filter((fate) => sizeOf(plan, fate));
  const toggles = present.map((fate) => {
    const onclick = () => {
      only = only === fate ? null : fate;
      toggles.forEach((toggle, i) => (toggle.ariaPressed = String(present[i] === only)));
      filter();
    };
    return h("button", { class: "toggle", "aria-pressed": "false", onclick }, mark(fate), ` ${number(sizeOf(plan, fate))}`);
  });
  const tools = h(
    "div",
    { class: "tools" },
    h("div", { class: "row", role: "group", "aria-label": "Show one fate" }, toggles),
    text,
    h("button", { class: "plain", onclick: () => view.openAll(true) }, "Expand all"),
    h("button", { class: "plain", onclick: () => view.openAll(false) }, "Collapse all"),
  );
  view.show(whole);
  return { element: h("div", { class: "explorer" }, tools, view.element, details), redraw: view.redraw };
}

function otherResults(others) {
  const columns = [
    ["Outcome", (result) => [mark(result.outcome), result.deletedBy === "SomeoneElse" && " by someone else"]],
    ["Object", (result) => reference(result.object)],
    ["Message", (result) => result.status.message],
  ];
  return (
    others.length > 0 && section("Results outside the plan", table({ label: "Results outside the plan", columns, pages: pagesOf(others) }))
  );
}

// planView loads the whole plan. Call its update whenever the record or the results have changed.
export function planView(first, results, signal) {
  const status = loading();
  const content = h("div", { class: "stack" }, status);
  const sweep = h("div", { class: "slot" });
  const others = slot(otherResults);
  let record = first;
  let redraw = () => {};

  allItems(first, signal, status).then(
    (items) => {
      const uids = new Set(items.map(({ object }) => object.uid));
      const tree = items.length > 0 && explorer(first.plan, items, results);
      const hidden = items.filter((item) => item.redacted).length;
      const leftovers = slot(() => sweepSection(record, items));
      fill(sweep, leftovers.element);
      fill(
        content,
        tree ? tree.element : empty("The plan holds no objects."),
        hidden > 0 &&
          h(
            "p",
            { class: "quiet" },
            `${count(hidden, "object")} ${hidden === 1 ? "is" : "are"} not named, because the cluster does not let you list such objects.`,
          ),
      );
      redraw = () => {
        content.classList.toggle("with-outcomes", results.begun);
        if (tree) tree.redraw();
        leftovers.update(record.state);
        others.update(results.outside(uids));
      };
      redraw();
    },
    (error) => fill(content, problem(error)),
  );

  return {
    elements: [section("Plan", content), sweep, others.element],
    update(latest) {
      record = latest;
      redraw();
    },
  };
}
