// Starts the console: asks who the user is, and then shows the page that the address names.
import { all, database, request } from './api.js';
import { advice } from './pages/advice.js';
import { explain } from './pages/explain.js';
import { history } from './pages/history.js';
import { indexes } from './pages/indexes.js';
import { jobs } from './pages/jobs.js';
import { login } from './pages/login.js';
import { overview } from './pages/overview.js';
import { rules } from './pages/rules.js';
import { storage } from './pages/storage.js';
import { table } from './pages/table.js';
import { tables } from './pages/tables.js';
import { address, here } from './router.js';
import { shell } from './shell.js';
import { fill, h } from './ui/dom.js';
import { card, empty, failure, heading } from './ui/parts.js';

// A page is a function from the database's API and the place to its elements.
const sections = [
  { name: 'overview', title: 'Overview', symbol: 'overview', page: overview },
  { name: 'tables', title: 'Tables', symbol: 'table', page: (db, place) => (place.more.length > 1 ? table : tables)(db, place) },
  { name: 'indexes', title: 'Indexes', symbol: 'index', page: indexes },
  { name: 'explain', title: 'Explain', symbol: 'plan', page: explain },
  { name: 'advice', title: 'Advice', symbol: 'advice', page: advice },
  { name: 'storage', title: 'Storage', symbol: 'storage', page: storage },
  { name: 'rules', title: 'Rules', symbol: 'rule', page: rules },
  { name: 'jobs', title: 'Jobs', symbol: 'jobs', page: jobs },
  { name: 'history', title: 'History', symbol: 'history', page: history },
];

const missing = (title, help) => [heading(title), card(null, null, empty('search', 'Nothing is here', help))];

function content(place, databases) {
  if (databases.length === 0) return missing('No database', 'Your role may not connect to any database.');
  if (!databases.includes(place.database)) return missing('No such database', 'It does not exist, or your role may not connect to it.');
  const section = sections.find(({ name }) => name === place.page);
  return section ? section.page(database(), place) : missing('No such page', 'Choose one from the menu.');
}

function enter(session, databases) {
  const frame = shell({ session, databases, sections, left: start });
  const show = event => {
    if (!here().database && databases.length > 0) {
      window.history.replaceState(null, '', address([], {}, databases.includes('lake') ? 'lake' : databases[0]));
    }
    frame.show(content(here(), databases), Boolean(event));
  };
  fill(document.body, frame.element);
  window.onhashchange = show;
  show();
}

async function start() {
  window.onhashchange = null;
  try {
    const session = await request('GET', ['session']);
    if (session.password_required && !session.user) fill(document.body, login(start));
    else enter(session, (await all(['databases'])).map(({ name }) => name));
  } catch (error) {
    fill(document.body, h('main.login.stack', failure(error), h('button.button', { onclick: start }, 'Try again')));
  }
}

// Several requests may learn at once that the login has ended. Only the first finds a page to leave.
addEventListener('loggedout', () => window.onhashchange && start());
start();
