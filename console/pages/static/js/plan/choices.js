// Shows what the planner weighed for each table, and why it left an index unused.
import { bars } from '../ui/charts.js';
import { h } from '../ui/dom.js';
import { number, size } from '../ui/format.js';
import { badge, card, note } from '../ui/parts.js';
import { relation } from './picture.js';

export function choices(report) {
  const tables = report.Tables ?? [];
  const unused = tables.flatMap(table =>
    [...Map.groupBy(table['Unused Indexes'] ?? [], reason => reason['Index Name'])].map(([name, reasons]) => unusedIndex(table, name, reasons)));
  const joins = report['Bucket Joins'];
  return tables.length > 0 && h('div.halves',
    card('What was weighed', note('Cost and bytes read; the choice is bold'), h('ul.entries',
      tables.map(table => candidates(relation(table), table.Candidates)),
      joins && candidates('Joining bucket by bucket', joins))),
    unused.length > 0 && card('Why an index was not used', null, h('ul.entries', unused)));
}

function candidates(title, all) {
  const cost = option => (option.Cost < 100 ? option.Cost.toFixed(2) : number(option.Cost));
  return h('li.stack.tight', h('h3', title), bars(all, {
    series: [
      { name: 'Chosen', colour: 'teal', of: option => (option.Chosen ? option.Cost : 0) },
      { name: 'Passed over', colour: 'grey', of: option => (option.Chosen ? 0 : option.Cost) },
    ],
    label: option => h(option.Chosen ? 'strong' : 'span', { title: option.Rule }, option.Indexes?.join(' and ') ?? 'The table’s files'),
    legend: false,
    spell: number,
    caption: option => `${cost(option)} · ${size(option.Bytes)}`,
  }));
}

const unusedIndex = (table, name, reasons) =>
  h('li.stack.tight',
    h('div.row.apart', h('h3', name, h('span.note', ` on ${relation(table)}`)), h('span.row', reasons.map(reason => badge(reason.Code, 'warn')))),
    reasons.map(({ Detail: detail, Remedy: remedy }) =>
      h('div', h('p.sentence', detail), remedy && note('Remedy: ', remedy))));
