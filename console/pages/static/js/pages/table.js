// One table or view, with a tab for each side of it.
import { address } from '../router.js';
import { h } from '../ui/dom.js';
import { ago, number, qualified, size, unknown } from '../ui/format.js';
import { load } from '../ui/load.js';
import { paged, wanted } from '../ui/paging.js';
import { badge, card, empty, facts, figures, grid, heading } from '../ui/parts.js';
import { historyList } from './history.js';
import { indexList } from './indexes.js';
import { ruleList } from './rules.js';
import { tableStorage } from './storage.js';

// A tab is given the database's API, the {schema, table} that the API filters by, and the relation.
const tabs = [
  { name: 'columns', title: 'Columns', draw: columns, views: true },
  { name: 'partitions', title: 'Partitions', draw: partitions },
  { name: 'indexes', title: 'Indexes', draw: indexList },
  { name: 'storage', title: 'Storage', draw: tableStorage },
  { name: 'rules', title: 'Rules', draw: ruleList },
  { name: 'history', title: 'History', draw: historyList, views: true },
];

export function table(db, { more: [schema, name, chosen] }) {
  const header = heading(qualified(schema, name));
  return [header, load(async () => {
    const relation = await db.get(['tables', schema, name]);
    const offered = tabs.filter(tab => relation.table || tab.views);
    const current = offered.find(tab => tab.name === chosen) ?? offered[0];
    return [
      h('p.row.subtitle', badge(relation.table?.format ?? relation.kind, 'info'), h('span.muted', relation.comment)),
      h('nav.tabs', { 'aria-label': 'Sides of the table' }, offered.map(tab =>
        h('a', { href: address(['tables', schema, name, tab.name]), 'aria-current': tab === current && 'page' }, tab.title))),
      current.draw(db, { schema, table: name }, relation),
    ];
  })];
}

function columns(_db, _scope, relation) {
  const { table } = relation;
  return [
    table && figures(['Rows', number(table.rows)], ['Live data', size(table.bytes)], ['Files', number(table.files)], ['Columns', number(relation.columns.length)]),
    card(null, null, grid([
      { title: 'Column', cell: column => h('strong', column.name) },
      { title: 'Type', cell: column => [h('code', column.type), !column.nullable && [' ', badge('not null')]] },
      { title: 'Comment', cell: column => h('span.muted', column.comment) },
    ], relation.columns)),
    card('Details', null, facts([
      ['Owner', relation.owner],
      ['Location', table?.location && h('code', table.location)],
      ['Version', table?.version],
      ['Registered partitions', table?.partitions > 0 && number(table.partitions)],
      ...Object.entries(table?.properties ?? {}).map(([key, value]) => [key, h('code', value)]),
    ])),
  ];
}

function partitions(db, { schema, table }) {
  const draw = rows => grid([
    { title: 'Partition', cell: row => h('span.row', Object.entries(row.keys ?? {}).map(([key, value]) => h('span', h('span.muted', `${key} = `), h('strong', String(value ?? 'NULL'))))) },
    { title: 'Location', cell: row => (row.location ? h('code.muted', row.location) : unknown) },
    { title: 'Registered', cell: row => (row.registered ? ago(row.created) : unknown) },
  ], rows);
  return load(async () => card(null, null, paged(await db.get(['tables', schema, table, 'partitions'], wanted()), draw,
    empty('table', 'No partitions', 'The table has none, or your role may not read its partition columns.'))));
}
