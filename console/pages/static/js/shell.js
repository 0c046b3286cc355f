// The frame around every page: the menu, the choice of database, the theme and the way out.
import { request } from './api.js';
import { address, here } from './router.js';
import { toast, toasts } from './ui/actions.js';
import { fill, h } from './ui/dom.js';
import { icon } from './ui/icons.js';
import { brand } from './ui/parts.js';

const root = document.documentElement;
root.dataset.theme = localStorage.getItem('theme') ?? '';

/** Switches between light and dark. A return to the system's choice follows the system again. */
function switchTheme() {
  const other = matchMedia('(prefers-color-scheme: dark)').matches ? 'light' : 'dark';
  root.dataset.theme = root.dataset.theme === other ? '' : other;
  localStorage.setItem('theme', root.dataset.theme);
}

const tool = (symbol, label, onclick) => h('button.button.quiet', { 'aria-label': label, title: label, onclick }, icon(symbol));

/** `left` is called after a logout. */
export function shell({ session, databases, sections, left }) {
  const main = h('main.stack', { tabindex: -1 });
  const menu = h('nav', { 'aria-label': 'Pages' });
  const chooser = h('select', { 'aria-label': 'Database', onchange: () => location.assign(address([here().page], {}, chooser.value)) },
    databases.map(name => h('option', { value: name }, name)));
  const logOut = () => request('DELETE', ['session']).then(left, error => toast(error.message));

  const element = h('div.shell',
    h('button.button.skip', { onclick: () => main.focus() }, 'Skip to the page'),
    h('div', h('aside.side', brand(), chooser, menu,
      h('div.account', h('span', session.user),
        tool('theme', 'Switch theme', switchTheme),
        session.password_required && tool('logout', 'Log out', logOut)))),
    main, toasts);

  function show(page, moved) {
    const changed = document.activeElement.matches('select') && document.activeElement.ariaLabel;
    chooser.value = here().database;
    fill(menu, sections.map(({ name, title, symbol }) =>
      h('a', { href: address([name]), 'aria-current': name === here().page && 'page' }, icon(symbol), title)));
    fill(main, page);
    if (!moved) return;
    // A menu keeps the focus, so that the arrow keys can go on through its options.
    ([...element.querySelectorAll('select')].find(select => select.ariaLabel === changed) ?? main).focus();
    scrollTo(0, 0);
  }
  return { element, show };
}
