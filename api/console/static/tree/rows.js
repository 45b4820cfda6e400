// What the plan's tree says of an item: in its row, and at length when it is selected.
import { h } from "../lib/dom.js";
import { count, number, words } from "../lib/words.js";
import { mark, reference, tag, time } from "../ui/marks.js";
import { firstOf } from "../ui/notice.js";

// A namespace goes without saying below an object that is in it, or is it.
function namespaceAbove({ parent }) {
  const object = (parent.item ?? parent.parent?.item)?.object;
  return object?.kind === "Namespace" ? object.name : object?.namespace;
}

// A hidden object has no UID by which to find its result.
function outcomeOf(item, results) {
  if (!results.begun || item.redacted) return null;
  return results.of(item)?.outcome ?? (results.awaited ? "Pending" : null);
}

// A group of mixed outcomes shows how many have the first of these.
const troubles = ["Failed", "Remaining", "Terminating", "Skipped", "Pending"];

function groupOutcome({ children }, results) {
  const outcomes = Map.groupBy(children, ({ item }) => outcomeOf(item, results));
  const outcome = troubles.find((each) => outcomes.has(each)) ?? [...outcomes.keys()].find(Boolean);
  return (
    outcome && mark(outcome, outcomes.size > 1 ? `${number(outcomes.get(outcome).length)} ${words(outcome).toLowerCase()}` : undefined)
  );
}

// drawRow takes the danger codes by UID, and the results so far.
export function drawRow(node, dangers, results) {
  const item = node.item ?? node.children[0].item;
  const outcome = node.item && outcomeOf(item, results);
  const cautions = [item.waitsOn.length > 0 && tag("Waits", "warn"), item.uncertain && tag("Uncertain", "warn")];
  const overtaken = (node.item ? [node] : node.children).filter((each) => results.of(each.item)?.deletedBy === "SomeoneElse").length;
  if (overtaken > 0) cautions.push(tag(node.item ? "Deleted by someone else" : `${number(overtaken)} deleted by someone else`, "warn"));
  const subject = node.item
    ? [reference(item.object, namespaceAbove(node)), dangers.has(item.object.uid) && tag(words(dangers.get(item.object.uid)), "bad")]
    : [
        h("span", { class: "reference" }, h("span", { class: "kind" }, item.object.kind), ` × ${number(node.children.length)}`),
        item.redacted && h("span", { class: "redacted" }, "names hidden"),
      ];
  return [
    h("span", { class: "fate" }, mark(item.fate)),
    h("span", { class: "subject" }, h("span", { class: "twisty", "aria-hidden": "true" }), subject, cautions),
    h("span", { class: "why quiet" }, words(item.reason)),
    h("span", { class: "outcome" }, node.item ? outcome && mark(outcome) : groupOutcome(node, results)),
  ];
}

export function drawDetails(node, results) {
  if (!node) return h("p", { class: "quiet" }, "No object matches.");
  const { item } = node;
  if (!item)
    return h("p", { class: "quiet" }, `${count(node.children.length, "object")} of one kind, with the same fate for the same reason.`);
  const result = results.of(item);
  const wait = ({ type, name, object }) => [
    `Waits on ${words(type).toLowerCase()} `,
    object ? reference(object) : name && h("code", {}, name),
  ];
  return [
    h("p", { class: "row" }, reference(item.object), item.object.uid && h("code", { class: "quiet" }, item.object.uid)),
    h("p", {}, item.message),
    firstOf(item.waitsOn, wait, 5),
    item.uncertain && h("p", {}, "Its fate depends on a race inside Kubernetes."),
    item.volume && h("p", {}, "Storage ", h("code", {}, item.volume.handle), `, with reclaim policy ${item.volume.reclaimPolicy}.`),
    result &&
      h("p", { class: "row" }, mark(result.outcome), h("span", {}, result.status.message), h("span", { class: "quiet" }, time(result.at))),
    result?.deletedBy === "SomeoneElse" && h("p", {}, "Someone else's DELETE came first."),
  ];
}
