// The only way in which the console makes elements. A string always becomes a text node.

// h makes an element. Children may be nested in arrays; null, undefined, false and "" are left out.
export function h(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value === true) element.setAttribute(name, "");
    else if (present(value)) element.setAttribute(name, value);
  }
  return fill(element, children);
}

// fill replaces an element's children. If that removes the focus, it goes to the page's heading.
export function fill(element, ...children) {
  const focused = document.activeElement;
  element.replaceChildren(...children.flat(Infinity).filter(present));
  if (focused && !focused.isConnected) focusHeading();
  return element;
}

// slot is a part of a page that is drawn again only when its inputs differ, so that focus and selection stay.
export function slot(draw) {
  const element = h("div", { class: "slot" });
  let drawn;
  const update = (...inputs) => {
    const key = JSON.stringify(inputs);
    if (key !== drawn) fill(element, draw(...inputs));
    drawn = key;
  };
  return { element, update };
}

export const focusHeading = () => document.querySelector("h1")?.focus({ preventScroll: true });

// announce tells a screen reader of a change that moves no focus.
export function announce(text) {
  document.getElementById("announcer").textContent = text;
}

let ids = 0;
export const freshID = () => `id-${++ids}`;

const present = (value) => value !== null && value !== undefined && value !== false && value !== "";
