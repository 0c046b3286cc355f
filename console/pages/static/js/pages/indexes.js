// Indexes, with how far each is behind its table and how much it is used.
import { address, here } from '../router.js';
import { action, toast } from '../ui/actions.js';
import { h } from '../ui/dom.js';
import { ago, count, number, size } from '../ui/format.js';
import { load } from '../ui/load.js';
import { chooser, paged, wanted } from '../ui/paging.js';
import { badge, card, empty, grid, heading, note, tableLink } from '../ui/parts.js';

export const indexes = db => [
  heading('Indexes', 'An index that is behind still gives exact answers. It only saves less.',
    chooser('sort', 'Order', [['name', 'By name'], ['-uses', 'Most used first'], ['uses', 'Least used first'], ['-bytes', 'Largest first']])),
  indexList(db, {}),
];

export const isBehind = index => index.appended_files > 0 || index.deleted_files > 0 || index.deleted_rows > 0;

export function freshness(index) {
  if (index.state === 'DELETED') return badge('dropped');
  if (index.problem) return badge('needs attention', 'bad');
  if (index.state !== 'ACTIVE') return badge(index.state.toLowerCase(), 'info');
  if (index.appended_files == null) return badge('not known');
  return isBehind(index) ? badge('behind', 'warn') : badge('fresh', 'good');
}

const lag = index => [
  index.appended_files > 0 && `${count(index.appended_files, 'new file')} (${size(index.appended_bytes)})`,
  index.deleted_files > 0 && count(index.deleted_files, 'deleted file'),
  index.deleted_rows > 0 && count(index.deleted_rows, 'deleted row'),
].filter(Boolean).join(', ');

const shape = ({ keys, included }) => keys.join(', ') + (included.length ? `; includes ${included.join(', ')}` : '');

/** Lists the indexes of a table, or with an empty scope those of the database. */
export function indexList(db, scope) {
  const output = h('div.output');
  const refresh = index => action('button.button', 'Refresh', output, async () => {
    await db.work(['indexes', index.schema_name, index.name, 'refresh']);
    toast(`Refreshed ${index.name}.`);
    await list.reload();
  });
  const columns = [
    { title: 'Index', cell: index => [h('strong', index.name), note(shape(index))] },
    !scope.table && { title: 'Table', cell: index => index.table_name && tableLink(index.schema_name, index.table_name, 'indexes') },
    { title: 'Kind', cell: index => index.kind },
    { title: 'Freshness', cell: index => [freshness(index), note(index.problem ?? lag(index))] },
    { title: 'Uses', numeric: true, cell: index => [number(index.uses), index.last_use && note(ago(index.last_use))] },
    { title: 'Size', numeric: true, cell: index => size(index.bytes) },
    { numeric: true, cell: index => index.state === 'ACTIVE' && isBehind(index) && refresh(index) },
  ].filter(Boolean);
  const nothing = empty('index', 'No indexes yet', 'Type CREATE INDEX in any client, or ', h('a', { href: address(['advice']) }, 'take advice'), '.');
  const list = load(async () =>
    card(null, null, paged(await db.get(['indexes'], { ...scope, sort: here().query.sort, ...wanted() }), rows => grid(columns, rows), nothing)));
  return [output, list];
}
