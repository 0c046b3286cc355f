// Takes a query, and shows its plan with indexes beside its plan without.
import { choices } from '../plan/choices.js';
import { breadth, picture } from '../plan/picture.js';
import { remember } from '../router.js';
import { attempt } from '../ui/actions.js';
import { fill, h } from '../ui/dom.js';
import { duration, number, size, times } from '../ui/format.js';
import { placeholder } from '../ui/load.js';
import { badge, card, empty, failure, figures, heading, notices } from '../ui/parts.js';

export function explain(db, { query }) {
  const sql = h('textarea', { 'aria-label': 'Query', required: true, spellcheck: 'false', placeholder: 'SELECT … FROM … WHERE …' }, query.sql);
  const analyze = h('input', { type: 'checkbox' });
  const values = h('span.row');
  const button = h('button.button.primary', { title: 'Ctrl+Enter' }, 'Explain');
  const output = h('div.stack', card(null, null, empty('plan', 'Paste a query', 'Its plan is drawn here twice, with indexes and without. Nothing runs unless you ask.')));

  const run = () => attempt(button, output, async () => {
    fill(output, placeholder());
    const params = [...values.querySelectorAll('input')].map(input => input.value);
    remember({ sql: sql.value, values: params.length ? JSON.stringify(params) : null });
    const answer = await db.post(['explain'], { sql: sql.value, analyze: analyze.checked, params }).catch(error => {
      if (error.position) pointAt(sql, error.position);
      throw error;
    });
    fill(output, explanation(answer));
  });
  const form = h('form.stack.tight', {
    onsubmit: event => { event.preventDefault(); run(); },
    onkeydown: event => event.key === 'Enter' && (event.ctrlKey || event.metaKey) && form.requestSubmit(),
  }, sql, h('div.row.apart', h('label.row.muted', analyze, 'Run it both ways, and time it'), h('span.row', values, button)));

  sql.addEventListener('input', () => offerValues(values, sql.value));
  offerValues(values, sql.value, sharedValues(query.values));
  if (query.sql && (query.values || !values.firstChild)) run(); // A link plans its query, and never runs it.
  return [heading('Explain'), form, output];
}

/** Keeps one field for each of the query's parameters. */
function offerValues(fields, sql, given = []) {
  const code = sql.replace(/'[^']*'|"[^"]*"|--.*|\/\*[^]*?\*\/|(\$(?:[a-z_]\w*)?\$)[^]*?\1/gi, ' ');
  const wanted = [...code.matchAll(/(?<![\w$])\$(\d{1,3})\b/g)].reduce((most, match) => Math.max(most, match[1]), 0);
  while (fields.children.length > wanted) fields.lastChild.remove();
  for (let at = fields.children.length; at < wanted; at++) {
    fields.append(h('label.row', h('code', `$${at + 1}`), h('input', { size: 10, value: given[at] })));
  }
}

function sharedValues(text) {
  try {
    return Array.from(JSON.parse(text), String);
  } catch {
    return [];
  }
}

/** Selects the word at a position, which counts characters from 1. */
function pointAt(editor, position) {
  const start = [...editor.value].slice(0, position - 1).join('').length;
  editor.focus();
  editor.setSelectionRange(start, start + editor.value.slice(start).match(/^\w+|^.?/)[0].length);
}

function explanation({ with_indexes: indexed, without_indexes: plain, without_indexes_error: error, notices: said }) {
  const side = (title, report) => card(title, reads(report), picture(report.Plan, `The plan ${title.toLowerCase()}`));
  return [
    notices(said),
    indexed.Note ? h('div.callout.info', indexed.Note) : plain && comparison(indexed, plain),
    h(`div.halves.plans${breadth(indexed.Plan) > 2 ? '.wide' : ''}`,
      side('With indexes', indexed),
      plain ? side('Without indexes', plain) : card('Without indexes', null, failure(error))),
    choices(indexed),
    indexed['Engine SQL'] && h('details', h('summary', 'The SQL that the engine is sent'), h('pre', indexed['Engine SQL'])),
  ];
}

const reads = report => report.Tables && badge(`reads about ${size(volume(report))}`);

/** A lookup reports no volume of its own, so its candidates' stands in. */
const chosen = report => (report.Tables ?? []).flatMap(table => table.Candidates).filter(option => option.Chosen);
const volume = report => report['Estimated Bytes'] ?? chosen(report).reduce((total, option) => total + option.Bytes, 0);

function comparison(indexed, plain) {
  const used = [...new Set(chosen(indexed).flatMap(option => option.Indexes ?? []))];
  const gain = (label, of, spell, [better, worse]) => {
    const [after, before] = [of(indexed), of(plain)];
    if (after == null || before == null) return null;
    const ratio = before / after;
    const differs = after > 0 && before > 0 && Math.abs(ratio - 1) >= 0.05;
    const verdict = differs && (ratio > 1 ? badge(`${times(ratio)} ${better}`, 'good') : badge(`${times(1 / ratio)} ${worse}`, 'warn'));
    return [label, h('span.row', spell(after), verdict), `${spell(before)} without indexes`];
  };
  return figures(
    ['Indexes used', number(used.length), used.join(', ') || 'It reads no index'],
    gain('Estimated read', volume, size, ['less', 'more']),
    indexed.Plan['Node Type'] !== 'Lookup' && gain('Estimated cost', report => report.Plan['Total Cost'], cost => cost.toFixed(1), ['less', 'more']),
    gain('Time of one run', report => report['Execution Time'], duration, ['as fast', 'as slow']));
}
