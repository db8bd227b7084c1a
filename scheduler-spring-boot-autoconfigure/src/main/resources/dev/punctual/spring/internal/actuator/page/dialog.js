// Asks before an action, and sends it once. A refusal is shown in the dialog, so what was typed is not lost.

import { byId, setText } from "./dom.js";

const dialog = byId("dialog");
const form = dialog.querySelector("form");
const confirm = byId("confirm");

/**
 * Resolves when the dialog has closed. `fields` is the id of a template. `prepare` and `request` are given the form's
 * elements; the first may disable `confirm` until the fields are good.
 */
export function ask({ title, verb, question, fields, prepare = () => {}, request = () => {}, send }) {
  setText(byId("dialog-title"), title);
  setText(byId("dialog-question"), question);
  setText(byId("refusal"), "");
  setText(confirm, verb);
  confirm.disabled = false;
  byId("dialog-fields").replaceChildren(fields ? byId(fields).content.cloneNode(true) : "");
  prepare(form.elements);
  let isSending = false;
  form.onsubmit = async (event) => {
    event.preventDefault();
    if (isSending) {
      return;
    }
    form.ariaBusy = isSending = true;
    try {
      await send(await request(form.elements));
      dialog.close();
    } catch (failure) {
      setText(byId("refusal"), failure.message);
    }
    form.ariaBusy = isSending = false;
  };
  byId("cancel").onclick = () => isSending || dialog.close();
  dialog.oncancel = () => !isSending;
  dialog.showModal();
  return new Promise((resolve) => (dialog.onclose = resolve));
}

// A click beside the dialog, as the second of a double click is, must not take the focus from its first field.
dialog.addEventListener("mousedown", (event) => event.target === dialog && event.preventDefault());
