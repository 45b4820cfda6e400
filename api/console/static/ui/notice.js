// Headings, and what a page says when it is loading, has nothing, or has failed.
import { freshID, h } from "../lib/dom.js";
import { number, words } from "../lib/words.js";
import { mark, reference } from "./marks.js";

// heading takes the focus when its page opens.
export const heading = (text, lead) =>
  h("div", { class: "heading" }, h("h1", { tabindex: -1 }, text), lead && h("p", { class: "quiet" }, lead));

export function section(title, ...content) {
  const id = freshID();
  return h("section", { "aria-labelledby": id }, h("h2", { id }, title), content);
}

export const loading = (text = "Loading…") => h("p", { class: "loading", role: "status" }, text);
export const empty = (text) => h("p", { class: "empty" }, text);

export const notice = (tone, title, ...content) => h("div", { class: `notice ${tone}` }, h("p", { class: "title" }, title), content);

// firstOf lists the start of what may be very many.
export function firstOf(all, draw, most = 20) {
  if (!all?.length) return null;
  const rest = all.length > most && h("li", { class: "quiet" }, `and ${number(all.length - most)} more`);
  return h(
    "ul",
    { class: "lines" },
    all.slice(0, most).map((each) => h("li", {}, draw(each))),
    rest,
  );
}

export function warning({ code, severity, message, objects }) {
  const danger = severity === "danger";
  return notice(
    danger ? "bad" : "warn",
    `${danger ? "Danger" : "Warning"}: ${words(code).toLowerCase()}`,
    h("p", {}, message),
    objects.length > 1 &&
      h(
        "details",
        {},
        h("summary", {}, `${number(objects.length)} objects`),
        firstOf(objects, (object) => reference(object)),
      ),
  );
}

function difference({ object, was, now, message }) {
  if (!object || !now || was === now) return message;
  const before = was ? mark(was) : h("span", {}, "not in the plan");
  return h(
    "p",
    { class: "row" },
    reference(object),
    h("span", { class: "quiet" }, "was"),
    before,
    h("span", { class: "quiet" }, "and is now"),
    mark(now),
  );
}

// problem shows a failed call with its evidence, a record's error, or any other Error.
export function problem({ code, message, objects, warnings, diff, status, requestId }) {
  // The browser's own errors have a number for a code.
  const coded = typeof code === "string";
  const element = notice(
    "bad",
    coded ? words(code) : message,
    coded && h("p", {}, message),
    firstOf(diff, difference, 100) ?? firstOf(objects, (object) => reference(object)),
    firstOf(warnings, (each) => each.message),
    status >= 500 && requestId && h("p", { class: "quiet" }, `Request ${requestId}`),
  );
  element.setAttribute("role", "alert");
  return element;
}
