// The database at a glance.
import { address } from '../router.js';
import { bars } from '../ui/charts.js';
import { h } from '../ui/dom.js';
import { count, duration, number, rounded, size, sum } from '../ui/format.js';
import { live, load } from '../ui/load.js';
import { card, empty, figures, heading, note, tableLink } from '../ui/parts.js';
import { freshness, isBehind } from './indexes.js';
import { jobSummary, noJobs } from './jobs.js';
import { noTables } from './tables.js';

const shown = 6;

export function overview(db, place) {
  const section = (title, page, link, body) => card(title, h('a', { href: address([page]) }, link), body);
  return [
    heading('Overview', ['The database ', h('strong', place.database)]),
    load(async () => {
      const [tables, listed] = await Promise.all([db.all(['tables'], { sort: '-bytes' }), db.all(['indexes'], { sort: '-uses' })]);
      const indexes = listed.filter(index => index.state !== 'DELETED');
      return [
        totals(tables, indexes),
        h('div.halves',
          section('Largest tables', 'tables', 'All tables', largest(tables)),
          section('Most used indexes', 'indexes', 'All indexes', mostUsed(indexes)),
          section('Where query time goes', 'advice', 'Get advice', load(() => slowest(db))),
          section('Latest jobs', 'jobs', 'All jobs', live(() => latest(db)))),
      ];
    }),
  ];
}

/** Adds up a column. It is null, not zero, if every row withholds it. */
const total = (rows, column) => (rows.length > 0 && rows.every(row => row[column] == null) ? null : sum(rows, row => row[column]));

function totals(tables, indexes) {
  const behind = indexes.filter(isBehind).length;
  const unmeasured = tables.filter(table => table.bytes == null).length;
  const [rows, indexBytes] = [total(tables, 'rows'), total(indexes, 'bytes')];
  return figures(
    ['Tables', number(tables.length), rows != null && `${rounded(rows)} rows`],
    ['Live data', size(total(tables, 'bytes')), unmeasured ? `${count(unmeasured, 'table')} not measured` : `in ${count(total(tables, 'files'), 'file')}`],
    ['Indexes', number(indexes.length), indexBytes != null && size(indexBytes) + (behind ? `, ${number(behind)} behind` : '')],
    ['Index uses', rounded(total(indexes, 'uses')), 'by recorded queries']);
}

const largest = tables => (tables.length === 0 ? noTables() : bars(tables.slice(0, 8), {
  series: [{ name: 'Live data', colour: 'teal', of: table => table.bytes }],
  label: table => tableLink(table.schema_name, table.name),
  spell: size,
  caption: table => size(table.bytes),
}));

const mostUsed = indexes => (indexes.length === 0
  ? empty('index', 'No indexes yet', 'Advice tells which ones your queries call for.')
  : h('ul.entries', indexes.slice(0, shown).map(index =>
    h('li.row.apart', h('strong', index.name), h('span.row', note(count(index.uses, 'use')), freshness(index))))));

async function slowest(db) {
  const { items } = await db.get(['queries'], { limit: 4 });
  if (items.length === 0) return empty('plan', 'No queries yet', 'Those that clients run are counted here.');
  return h('ul.entries', items.map(query => h('li',
    h('a.clipped', { href: address(['explain'], { sql: query.query }), title: query.query }, h('code', query.query)),
    note(`${duration(query.total_ms)} in ${count(query.calls, 'call')} · ${query.indexes.join(', ') || 'no index'}`))));
}

async function latest(db) {
  const { items } = await db.get(['jobs'], { limit: 4 });
  return items.length === 0 ? noJobs() : h('ul.entries', items.map(jobSummary));
}
