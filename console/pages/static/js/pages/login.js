import { request } from '../api.js';
import { attempt } from '../ui/actions.js';
import { h } from '../ui/dom.js';
import { brand, field } from '../ui/parts.js';

/** Asks for a role and its password, and calls `entered` once they are right. The address stays, so a shared link still leads to its page. */
export function login(entered) {
  document.title = 'Log in · Dowser';
  const user = h('input', { name: 'user', required: true, autocomplete: 'username', autocapitalize: 'none' });
  const password = h('input', { name: 'password', type: 'password', required: true, autocomplete: 'current-password' });
  const button = h('button.button.primary', 'Log in');
  const output = h('div.output');
  const onsubmit = event => {
    event.preventDefault();
    attempt(button, output, async () => {
      const body = { user: user.value, password: password.value };
      password.value = '';
      await request('POST', ['session'], { body });
      await entered();
    });
  };
  requestAnimationFrame(() => user.focus());
  return h('main.login', h('form.card.stack', { onsubmit },
    brand(),
    h('div.heading', h('h1', 'Log in'), h('p', 'With the same role as in SQL.')),
    field('Role', user), field('Password', password), output, button));
}
