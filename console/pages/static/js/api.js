// Speaks to the server's JSON API, which openapi.json describes.
import { here, queryString } from './router.js';

/** Sends a request to a path under api/v1. It throws the server's error, with its code, detail and hint. */
export async function request(method, path, { query = {}, body } = {}) {
  const url = `api/v1/${path.map(encodeURIComponent).join('/')}${queryString(query)}`;
  const content = method === 'POST' && { headers: { 'Content-Type': 'application/json' }, body: JSON.stringify(body ?? {}) };
  const response = await fetch(url, { method, ...content }).catch(cause => {
    throw new Error('The server cannot be reached.', { cause });
  });
  const json = response.headers.get('Content-Type')?.includes('json') ? await response.json() : null;
  if (response.ok) return json;
  if (response.status === 401 && path[0] !== 'session') dispatchEvent(new Event('loggedout'));
  throw Object.assign(new Error(`The server answered ${response.status}.`), json?.error);
}

/** The API of the database in the address. A page keeps its own, so that slow work never strays into another database. */
export function database(name = here().database) {
  const send = (method, path, options) => request(method, ['databases', name, ...path], options);
  const get = (path, query) => send('GET', path, { query });
  return {
    get,
    post: (path, body, query) => send('POST', path, { body, query }),
    remove: path => send('DELETE', path),
    all: (path, query) => all(['databases', name, ...path], query),
    /** Starts work that may take long, and resolves to its finished task. */
    async work(path, body) {
      let task = await send('POST', path, { body });
      while (task.state === 'running') {
        await new Promise(resolve => setTimeout(resolve, 700));
        task = await request('GET', ['tasks', task.id]);
      }
      if (task.error) throw Object.assign(new Error(), task.error);
      return task;
    },
  };
}

/** Returns the items of every page of a list. */
export async function all(path, query = {}) {
  const items = [];
  for (let offset = 0; offset != null;) {
    const page = await request('GET', path, { query: { ...query, limit: 1000, offset } });
    items.push(...page.items);
    offset = page.next_offset;
  }
  return items;
}
