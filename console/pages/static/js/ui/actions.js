// Buttons that change something, and what they say afterwards.
import { fill, h } from './dom.js';
import { failure } from './parts.js';

/** Where toasts appear. Screen readers announce what is added to it. */
export const toasts = h('div.toasts', { role: 'status' });

export function toast(text) {
  const message = toasts.appendChild(h('p', text));
  setTimeout(() => message.remove(), 6000);
}

/** A button that rests while its work runs, and shows any error in `output`. */
export function action(selector, label, output, work) {
  const button = h(selector, { type: 'button', onclick: () => attempt(button, output, work) }, label);
  return button;
}

/** Runs a button's work once at a time. */
export async function attempt(button, output, work) {
  if (button.ariaDisabled) return;
  button.ariaDisabled = 'true';
  fill(output);
  try {
    await work();
  } catch (error) {
    fill(output, failure(error));
  } finally {
    button.ariaDisabled = null;
  }
}

/** Asks before something that changes data, and resolves to whether the user agreed. */
export function confirmed(question, consequence, verb) {
  const dialog = h('dialog', { 'aria-label': question }, h('form.stack', { method: 'dialog' },
    h('h2', question),
    h('p.muted', consequence),
    h('div.row', h('button.button', 'Cancel'), h('button.button.danger', { value: 'yes' }, verb))));
  document.body.appendChild(dialog).showModal();
  return new Promise(resolve => dialog.addEventListener('close', () => {
    dialog.remove();
    resolve(dialog.returnValue === 'yes');
  }));
}
