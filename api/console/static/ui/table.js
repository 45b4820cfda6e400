// Tables that show one page at first, and more when asked.
import { announce, fill, h } from "../lib/dom.js";
import { count } from "../lib/words.js";
import { workButton } from "./form.js";
import { empty, loading, problem } from "./notice.js";

// table takes columns as [title, cell], a function from a page token to a page, and what to say if there is nothing.
export function table({ label, columns, pages, none }) {
  const body = h("tbody");
  const errors = h("div", { class: "slot" });
  const more = workButton("Show more", errors, () => load().then((first) => first?.focus()));
  const element = h("div", { class: "stack" }, loading());
  let token = "";

  // load adds a page, and returns its first row.
  async function load() {
    const page = await pages(token);
    const rows = page.items.map((item) =>
      h(
        "tr",
        { tabindex: -1 },
        columns.map(([, cell]) => h("td", {}, cell(item))),
      ),
    );
    body.append(...rows);
    token = page.nextPageToken;
    more.hidden = !token;
    return rows[0];
  }

  const head = h(
    "thead",
    {},
    h(
      "tr",
      {},
      columns.map(([title]) => h("th", { scope: "col" }, title)),
    ),
  );
  const frame = h("div", { class: "frame" }, h("table", { "aria-label": label }, head, body));
  load().then(
    (first) => {
      fill(element, first || token ? [frame, errors, more] : empty(none));
      announce(`${label}: ${count(body.rows.length, "row")}${token && " so far"}`);
    },
    (error) => fill(element, problem(error)),
  );
  return element;
}

// pagesOf pages through a list that is already here.
export function pagesOf(all, size = 100) {
  return async (token) => {
    const end = Number(token) + size;
    return { items: all.slice(Number(token), end), nextPageToken: end < all.length ? String(end) : "" };
  };
}
