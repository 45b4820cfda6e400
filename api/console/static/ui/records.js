// The columns of a list of deletions.
import { h } from "../lib/dom.js";
import { deletionLink } from "../lib/links.js";
import { callerText, number, title, words } from "../lib/words.js";
import { mark, prose, tag, time } from "./marks.js";

export const dangersOf = (plan) => plan.warnings.filter((warning) => warning.severity === "danger");

const dangerTags = (plan) => [...new Set(dangersOf(plan).map((danger) => danger.code))].map((code) => tag(words(code), "bad"));

export const reasonLine = (reason) => reason && h("p", { class: "quiet brief" }, prose(reason));

export const column = {
  state: ["State", (record) => mark(record.state)],
  target: [
    "Target",
    (record) => [
      h("p", { class: "row" }, h("a", { href: deletionLink(record.id) }, title(record)), dangerTags(record.plan)),
      reasonLine(record.request.reason),
    ],
  ],
  size: ["To delete", (record) => number(record.plan.summary.delete)],
  requester: ["Requester", ({ requester }) => prose(callerText(requester.user, requester.client))],
  cluster: ["Cluster", (record) => record.cluster],
  created: ["Requested", (record) => time(record.createdAt)],
};
