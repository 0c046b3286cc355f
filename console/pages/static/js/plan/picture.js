// Draws the "Plan" of EXPLAIN's JSON as a tree. Rows flow upwards, and each branch tells how many are expected.
import { meter } from '../ui/charts.js';
import { h } from '../ui/dom.js';
import { count, number, qualified, rounded, size } from '../ui/format.js';
import { icon } from '../ui/icons.js';
import { facts } from '../ui/parts.js';

export const picture = (root, label) => h('div.canvas', { role: 'group', 'aria-label': label, tabindex: 0 }, h('ul', branch(root)));

/** How many operators stand side by side. */
export const breadth = node => node.Plans?.reduce((total, input) => total + breadth(input), 0) ?? 1;

function branch(node, above) {
  return h('li',
    above && flow(node),
    operator(node),
    node.Plans && [h('div.stem'), h('ul', node.Plans.map(input => branch(input, node)))]);
}

function flow(node) {
  const rows = node['Plan Rows'];
  const amount = rows != null && `${rounded(rows)} ${rows === 1 ? 'row' : 'rows'}`;
  return h('div.flow', h('span.note', [node['Subplan Name'], amount].filter(Boolean).join(': ')));
}

function look(node) {
  const type = node['Node Type'];
  if (node['Index Name'] || node.Skipped || type === 'Lookup') return ['index', 'teal'];
  if (node.Files || ['Seq Scan', 'Sample Scan', 'Appended Files Scan'].includes(type)) return ['table', 'amber'];
  if (type.includes('Join')) return ['join', 'plain'];
  return [{ Aggregate: 'sum', Sort: 'sort', 'Hybrid Scan': 'merge' }[type] ?? 'step', 'plain'];
}

function operator(node) {
  const [symbol, colour] = look(node);
  const code = text => text && h('code', [text].flat().join(', '));
  const share = part => part && h('span.row', `${number(part.Read)} of ${number(part.Of)}`, meter(part.Of, [colour, part.Read]));
  const { Seek: seek = {}, Skipped: skipped } = node;
  const found = seek['Actual Seek'];
  return h(`div.operator.${colour}`,
    h('h3', icon(symbol), node['Node Type']),
    facts([
      ['Table', relation(node)],
      ['Index', node['Index Name'] && h('strong', node['Index Name'])],
      ['Keys', code(node['Index Keys'])],
      ['Holds', code(node['Index Predicate'])],
      ['On', code(node['Join Cond'])],
      ['Filter', code(node.Filter)],
      ['By', code(node['Group Key'] ?? node['Sort Key'])],
      ['Probes', code(seek['Probe Keys'])],
      ['Fetches', code(seek['Fetched Columns'])],
      ['Found', found && (found.Abandoned ? 'too many rows, so it scanned' : count(found.Rows, 'row'))],
      ['Parts', node.Parts],
      ['Buckets', share(node.Buckets)],
      ['Files', share(node.Files)],
      ['Size', node['File Bytes'] && size(node['File Bytes'])],
      ['Skips', skipped && `${count(skipped.Files, 'file')} by ${skipped.Indexes.map(index => index['Index Name']).join(', ')}`],
      ['First', node['First Rows'] && `${count(node['First Rows'], 'row')} of each`],
      ['Last', node['Last Rows'] && `${count(node['Last Rows'], 'row')} of each`],
      ['Without', node['Deleted Source Files'] && count(node['Deleted Source Files'], 'deleted file')],
      ['Without', node['Deleted Rows'] && count(node['Deleted Rows'], 'deleted row')],
      ['Result', node['Actual Rows'] != null && count(node['Actual Rows'], 'row')],
    ]));
}

/** Names the table of an operator or of a list of candidates. */
export function relation({ Schema: schema, 'Relation Name': name, Alias: alias }) {
  return name && qualified(schema, name) + (alias && alias !== name ? ` as ${alias}` : '');
}
