// A tree that keeps only the rows in sight in the document. It has one tab stop, and the keys of a WAI-ARIA tree.
import { freshID, h } from "../lib/dom.js";
import { openAll, rowsOf } from "./model.js";

const rowHeight = 30;
// More rows than the tallest tree shows, so that scrolling finds them drawn.
const drawnAbove = 10;
const drawnBelow = 40;

// treeView draws each row's content with draw, and calls onSelect with the node that the cursor is on.
export function treeView(label, draw, onSelect) {
  const canvas = h("div", { class: "canvas", role: "presentation" });
  const element = h("div", { class: "tree", role: "tree", "aria-label": label, tabindex: 0, onscroll: paint, onkeydown }, canvas);
  const drawn = new Map();
  let top;
  let rows = [];
  let cursor = 0;

  element.style.setProperty("--row", `${rowHeight}px`);

  function row(node) {
    const onclick = (event) => {
      // A click on a row that is open only selects it, so that one can read about an owner without folding it.
      if (!node.open || !node.item || event.target.closest(".twisty")) node.open = !node.open;
      layOut(node);
    };
    const attributes = { "aria-level": node.level, "aria-posinset": node.position, "aria-setsize": node.parent.children.length };
    const item = h("div", { role: "treeitem", id: freshID(), ...attributes, onclick }, draw(node));
    item.style.setProperty("--level", Math.min(node.level - 1, 12));
    return item;
  }

  function paint() {
    const first = Math.floor(element.scrollTop / rowHeight);
    const wanted = new Map();
    for (let i = Math.max(0, first - drawnAbove); i < Math.min(rows.length, first + drawnBelow); i++) wanted.set(rows[i], i);
    // The cursor's row stays, because aria-activedescendant names it.
    if (rows.length) wanted.set(rows[cursor], cursor);
    for (const [node, item] of drawn) {
      if (wanted.has(node)) continue;
      item.remove();
      drawn.delete(node);
    }
    let previous;
    for (const [node, i] of [...wanted].sort((a, b) => a[1] - b[1])) {
      if (!drawn.has(node)) {
        drawn.set(node, row(node));
        if (previous) previous.after(drawn.get(node));
        else canvas.prepend(drawn.get(node));
      }
      const item = (previous = drawn.get(node));
      item.style.top = `${i * rowHeight}px`;
      item.ariaSelected = String(i === cursor);
      item.ariaExpanded = node.children.length ? String(node.open) : null;
    }
    element.setAttribute("aria-activedescendant", drawn.get(rows[cursor])?.id ?? "");
  }

  function moveTo(index) {
    cursor = Math.max(0, Math.min(index, rows.length - 1));
    const y = cursor * rowHeight;
    element.scrollTop = Math.min(y, Math.max(element.scrollTop, y + rowHeight - element.clientHeight));
    paint();
    onSelect(rows[cursor]);
  }

  function layOut(current) {
    rows = rowsOf(top);
    canvas.style.height = `${rows.length * rowHeight}px`;
    moveTo(rows.indexOf(current));
  }

  function onkeydown(event) {
    const node = rows[cursor];
    if (!node || event.altKey || event.ctrlKey || event.metaKey) return;
    const page = Math.floor(element.clientHeight / rowHeight);
    const toggle = () => {
      node.open = !node.open;
      layOut(node);
    };
    const action = {
      ArrowDown: () => moveTo(cursor + 1),
      ArrowUp: () => moveTo(cursor - 1),
      PageDown: () => moveTo(cursor + page),
      PageUp: () => moveTo(cursor - page),
      Home: () => moveTo(0),
      End: () => moveTo(rows.length),
      ArrowRight: () => node.children.length && (node.open ? moveTo(cursor + 1) : toggle()),
      ArrowLeft: () => (node.children.length && node.open ? toggle() : node.parent !== top && moveTo(rows.indexOf(node.parent))),
      Enter: toggle,
      " ": toggle,
    }[event.key];
    if (!action) return;
    event.preventDefault();
    action();
  }

  return {
    element,
    show(tree) {
      top = tree;
      layOut();
    },
    openAll(open) {
      openAll(top, open);
      layOut(rows[cursor]);
    },
    // redraw is for when what draw would return has changed.
    redraw() {
      for (const [node, item] of drawn) item.replaceChildren(...draw(node));
      onSelect(rows[cursor]);
    },
  };
}
