// Labelled controls, and forms and buttons that call the server.
import { announce, fill, freshID, h } from "../lib/dom.js";
import { problem } from "./notice.js";

export function field(label, control, hint) {
  control.id = freshID();
  const help = hint && h("span", { class: "hint", id: freshID() }, hint);
  if (help) control.setAttribute("aria-describedby", help.id);
  return h("div", { class: "field" }, h("label", { for: control.id }, label), control, help);
}

export const input = (name, attributes) =>
  h("input", { name, autocomplete: "off", autocapitalize: "off", spellcheck: "false", ...attributes });
export const textarea = (name, attributes) => h("textarea", { name, rows: 2, ...attributes });

// select takes its options as [value, label]. It must be given a value, unless one of them is empty.
export const select = (name, options) =>
  h(
    "select",
    { name, required: options.every(([value]) => value) },
    options.map(([value, label]) => new Option(label, value)),
  );

export const choice = (type, name, label, attributes) =>
  h("label", { class: "choice" }, h("input", { type, name, ...attributes }), h("span", {}, label));

export const clusterField = (clusters) =>
  field(
    "Cluster",
    select(
      "cluster",
      clusters.toSorted((a, b) => b.default - a.default).map(({ name, reachable }) => [name, reachable ? name : `${name} (unreachable)`]),
    ),
  );

// valuesOf returns what is filled in, without the space that a paste brings along.
export function valuesOf(form) {
  return new URLSearchParams([...new FormData(form)].map(([name, value]) => [name, value.trim()]).filter(([, value]) => value));
}

// prefill is the reverse of valuesOf. A choice that is no longer offered stays empty, and so is not taken for another.
export function prefill(form, values) {
  for (const [name, value] of values) {
    const control = form.elements.namedItem(name);
    if (control?.type === "checkbox") control.checked = value === control.value;
    else if (control) control.value = value;
  }
}

// attempt runs a control's work once at a time, and shows its failure. A disabled control would lose the focus.
async function attempt(control, errors, work) {
  if (control.ariaBusy) return;
  control.ariaBusy = "true";
  fill(errors);
  try {
    await work();
  } catch (error) {
    fill(errors, problem(error)).scrollIntoView({ block: "nearest" });
  } finally {
    control.ariaBusy = null;
  }
}

// form calls submit with its values. Its buttons come last, and the first of them submits.
export function form(attributes, content, buttons, submit) {
  const errors = h("div", { class: "slot" });
  const onsubmit = (event) => {
    event.preventDefault();
    attempt(buttons[0], errors, () => submit(valuesOf(element)));
  };
  const element = h(
    "form",
    // The browser must keep no values of its own, to put back or to suggest.
    { ...attributes, autocomplete: "off", onsubmit, oninput: () => fill(errors) },
    content,
    errors,
    h("div", { class: "row buttons" }, buttons),
  );
  return element;
}

// workButton shows the failure of its work in errors, and announces done otherwise.
export function workButton(label, errors, work, { done = "", ...attributes } = {}) {
  const onclick = () => attempt(button, errors, () => work().then(() => announce(done)));
  const button = h("button", { type: "button", ...attributes, onclick }, label);
  return button;
}
