// Shows what the planner weighed for each table, and why it left an index unused.
import { bars } from '../ui/charts.js';
import { h } from '../ui/dom.js';
import { number, size } from '../ui/format.js';
import { badge, card, note } from '../ui/parts.js';
import { relation } from './picture.js';

export function choices(report) {
  const tables = report.Tables ?? [];
  const unused = tables.flatMap(table => (table['Unused Indexes'] ?? []).map(reason => unusedIndex(table, reason)));
  const joins = report['Bucket Joins'];
  return tables.length > 0 && h('div.halves',
    card('What was weighed', note('Estimated cost, and bytes read'), h('ul.entries',
      tables.map(table => candidates(relation(table), table.Candidates)),
      joins && candidates('Joining bucket by bucket', joins))),
    unused.length > 0 && card('Why an index was not used', null, h('ul.entries', unused)));
}

function candidates(title, all) {
  const cost = option => (option.Cost < 100 ? option.Cost.toFixed(2) : number(option.Cost));
  return h('li.stack.tight', h('h3', title), bars(all, {
    series: [
      { name: 'Chosen', colour: 'teal', of: option => (option.Chosen ? option.Cost : 0) },
      { name: 'Passed over', colour: 'amber', of: option => (option.Chosen ? 0 : option.Cost) },
    ],
    label: option => h('span', { title: option.Rule }, option.Indexes?.join(' and ') ?? 'The table’s files'),
    spell: number,
    caption: option => `${cost(option)} · ${size(option.Bytes)}`,
  }));
}

const unusedIndex = (table, reason) =>
  h('li.stack.tight',
    h('div.row.apart', h('h3', reason['Index Name'], h('span.note', ` on ${relation(table)}`)), badge(reason.Code, 'warn')),
    h('p', reason.Detail[0].toUpperCase(), reason.Detail.slice(1), '.'),
    reason.Remedy && h('p.muted', 'Remedy: ', reason.Remedy));
