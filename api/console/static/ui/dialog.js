// Asks before an action. The browser's own modal dialog holds the focus, closes on Escape and gives the focus back.
import { focusHeading, freshID, h } from "../lib/dom.js";
import { form } from "./form.js";

// ask stays open while act runs, and shows its failure.
export function ask({ title, content, confirm, tone = "danger", act }) {
  const id = freshID();
  // A call that is on its way cannot be taken back, so the dialog stays for its answer.
  const leave = (event) => (buttons[0].ariaBusy ? event.preventDefault() : dialog.close());
  const buttons = [h("button", { class: tone }, confirm), h("button", { type: "button", onclick: leave }, "Go back")];
  const body = form({ class: "stack" }, [h("h2", { id }, title), content], buttons, async (values) => {
    await act(values);
    dialog.close();
  });
  const onclose = () => {
    dialog.remove();
    // The action may have taken away the button that opened the dialog.
    if (document.activeElement === document.body) focusHeading();
  };
  const dialog = h("dialog", { "aria-labelledby": id, oncancel: leave, onclose }, body);
  document.body.append(dialog);
  dialog.showModal();
}
