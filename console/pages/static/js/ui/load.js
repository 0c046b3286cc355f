// Parts of a page that wait for the server.
import { fill, h } from './dom.js';
import { failure } from './parts.js';

export const placeholder = () => h('div.loading', { 'aria-busy': 'true' }, h('span.unseen', 'Loading'), h('i'), h('i'), h('i'));

/**
 * Returns an element that shows what `make` resolves to, a placeholder until then, and any error with a way to try again.
 * Its `reload` method makes the content anew. `make` is given that method.
 */
export function load(make) {
  const element = h('div.stack', placeholder());
  let latest = 0;
  element.reload = async () => {
    const turn = ++latest;
    element.ariaBusy = 'true';
    let content;
    try {
      content = await make(element.reload);
    } catch (error) {
      content = [failure(error), h('div', h('button.button', { onclick: element.reload }, 'Try again'))];
    }
    if (turn !== latest) return; // A later request has overtaken this one.
    element.ariaBusy = 'false';
    fill(element, content);
  };
  element.reload();
  return element;
}

const interval = 1500;

/** Is `load`, again and again while the element is on a visible page. It holds still while its text is selected or a link has the focus. */
export function live(make) {
  const element = load(make);
  const inUse = () => element.contains(document.activeElement) || (!getSelection().isCollapsed && element.contains(getSelection().anchorNode));
  const tick = async () => {
    if (!element.isConnected) return;
    if (!document.hidden && !inUse() && element.ariaBusy === 'false') await element.reload();
    setTimeout(tick, interval);
  };
  setTimeout(tick, interval);
  return element;
}
