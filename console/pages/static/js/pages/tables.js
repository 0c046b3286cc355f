// Browses a database's tables, and searches them as the user types.
import { here, remember } from '../router.js';
import { h } from '../ui/dom.js';
import { number, size, unknown } from '../ui/format.js';
import { icon } from '../ui/icons.js';
import { load } from '../ui/load.js';
import { chooser, paged, wanted } from '../ui/paging.js';
import { badge, card, empty, grid, heading, note, tableLink } from '../ui/parts.js';

export const noTables = () => empty('table', 'No tables', 'A folder of data files in the lake is a table, once your role may see it.');

const named = { title: 'Name', cell: row => [tableLink(row.schema_name, row.name), row.comment && note(row.comment)] };

const tableColumns = [
  named,
  { title: 'Format', cell: table => (table.format ? badge(table.format) : unknown) },
  { title: 'Columns', numeric: true, cell: table => number(table.columns) },
  { title: 'Files', numeric: true, cell: table => number(table.files) },
  { title: 'Rows', numeric: true, cell: table => number(table.rows) },
  { title: 'Size', numeric: true, cell: table => size(table.bytes) },
];

const hitColumns = [named, { title: 'Kind', cell: hit => badge(hit.kind) }, { title: 'Found in', cell: hit => hit.matched }];

export function tables(db, { query }) {
  const order = chooser('sort', 'Order', [['name', 'By name'], ['-bytes', 'Largest first'], ['-rows', 'Most rows first'], ['-files', 'Most files first']]);
  const list = load(async () => {
    const words = here().query.q?.trim();
    order.hidden = Boolean(words);
    if (!words) return card(null, null, paged(await db.get(['tables'], { sort: query.sort, ...wanted() }), rows => grid(tableColumns, rows), noTables()));
    return card(null, null, paged(await db.get(['search'], { q: words, ...wanted() }), rows => grid(hitColumns, rows),
      empty('search', 'Nothing matches', `No name, column or comment has every word of “${words}”.`)));
  });

  let pause;
  const oninput = ({ target }) => {
    remember({ q: target.value, offset: null });
    clearTimeout(pause);
    pause = setTimeout(() => list.isConnected && list.reload(), 200);
  };
  const search = h('input', { type: 'search', value: query.q, 'aria-label': 'Search', placeholder: 'Search names, columns and comments', oninput });
  return [heading('Tables', 'What the lake holds. A search also finds views.'), h('div.row.apart', h('div.search', icon('search'), search), order), list];
}
