// The pieces that pages are made of.
import { address } from '../router.js';
import { h } from './dom.js';
import { qualified } from './format.js';
import { icon } from './icons.js';

export const badge = (text, tone = 'plain') => h(`span.badge.${tone}`, text);

export const note = (...text) => h('div.note', text);

/** The top of a page. It also names the browser's tab. */
export function heading(title, about, ...actions) {
  document.title = `${title} · Dowser`;
  return h('header.heading.row.apart', h('div', h('h1', title), about && h('p', about)), actions);
}

export const card = (title, aside, ...body) =>
  h('section.card', title && h('header.row.apart', h('h2', title), aside), body);

/** A strip of headline figures, each [label, value, remark]. */
export const figures = (...all) =>
  h('dl.figures.card', all.filter(Boolean).map(([label, value, remark]) =>
    h('div', h('dt', label), h('dd.value', value), remark && h('dd.note', remark))));

/** A list of [label, value], less those without a value. */
export function facts(pairs) {
  const given = pairs.filter(([, value]) => value);
  return given.length > 0 && h('dl.facts', given.map(([label, value]) => [h('dt', label), h('dd', value)]));
}

export const field = (label, control, help) => h('label.field', label, control, help && h('span.note', help));

export const empty = (symbol, title, ...help) => h('div.empty', icon(symbol), h('h3', title), h('p.sentence', help));

export const failure = error =>
  h('div.callout.bad', { role: 'alert' },
    h('strong', error.message), error.code && ` (${error.code})`, [error.detail, error.hint].map(more => more && h('p', more)));

/** A table. Each column is {title, cell(row), numeric}. */
export function grid(columns, rows) {
  const tag = (name, column) => (column.numeric ? `${name}.number` : name);
  return h('div.scroll', h('table',
    h('thead', h('tr', columns.map(column => h(tag('th', column), { scope: 'col' }, column.title ?? h('span.unseen', 'Actions'))))),
    h('tbody', rows.map(row => h('tr', columns.map(column => h(tag('td', column), column.cell(row))))))));
}

export const brand = () => h('a.brand', { href: '#/' }, h('img', { src: 'logo.svg', alt: '', width: 28, height: 28 }), 'Dowser');

/** A link to a table's page, or to one of its tabs. */
export const tableLink = (schema, name, ...tab) => h('a', { href: address(['tables', schema, name, ...tab]) }, qualified(schema, name));

/** What the server said beside its answer. */
export const notices = (said = []) => said.map(({ message, hint }) => h('div.callout.info', message, hint && h('p', hint)));
