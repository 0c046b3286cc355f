// The rules that compact, expire and tier tables, with a dry run of each.
import { action, confirmed, toast } from '../ui/actions.js';
import { fill, h } from '../ui/dom.js';
import { ago, number, partitionName, size } from '../ui/format.js';
import { load } from '../ui/load.js';
import { paged, wanted } from '../ui/paging.js';
import { badge, card, empty, facts, grid, heading, note, notices, tableLink } from '../ui/parts.js';
import { jobState } from './jobs.js';
import { ruleForm } from './ruleform.js';

export const rules = db => [heading('Rules', 'Nothing changes a table’s files until its owner makes a rule.'), ruleList(db, {})];

/** Lists the rules of a table, with a form for one more, or with an empty scope those of the database. */
export function ruleList(db, scope) {
  const nothing = card(null, null, empty('rule', 'No rules', 'A rule compacts small files, expires old versions or moves cold partitions.', !scope.table && ' Make one on its table’s page.'));
  const list = load(async reload => paged(await db.get(['rules'], { ...scope, ...wanted() }), rows => rows.map(rule => ruleCard(db, rule, reload)), nothing));
  return [list, scope.table && ruleForm(db, scope, list.reload)];
}

function ruleCard(db, rule, reload) {
  const output = h('div.output');
  const path = ['rules', rule.name];
  const button = (label, work) => action('button.button', label, output, work);
  const toggle = rule.state === 'paused' ? 'Resume' : 'Pause';

  const dryRun = async () => {
    const { items, total, notices: said } = await db.post([...path, 'dry-run'], {}, { limit: 200 });
    fill(output, notices(said), steps('A run would do this. Nothing has changed.', items, total));
  };
  const run = async () => {
    if (!await confirmed(`Run ${rule.name} now?`, `It changes the files of ${rule.table_name}. A dry run shows how.`, 'Run it')) return;
    fill(output, h('div.callout.info', 'Running. You can leave this page.'));
    const task = await db.work([...path, 'run']);
    fill(output, steps('The run did this.', task.steps, task.total_steps));
  };
  const drop = async () => {
    if (!await confirmed(`Drop ${rule.name}?`, 'It will not run again. What it has done stays.', 'Drop it')) return;
    await db.remove(path);
    toast(`Dropped ${rule.name}.`);
    await reload();
  };

  return h('section.card.stack.tight',
    h('div.row.apart',
      h('h2.row', rule.name, badge(rule.action, 'info'), badge(rule.state, { active: 'good', blocked: 'bad' }[rule.state])),
      h('div.row', button('Dry run', dryRun), button('Run', run), button(toggle, () => db.post([...path, toggle.toLowerCase()]).then(reload)), button('Drop', drop))),
    facts([
      ['Table', tableLink(rule.schema_name, rule.table_name, 'rules')],
      ['Runs', rule.trigger ?? 'on demand'],
      ...Object.entries(rule.options ?? {}).map(([name, value]) => [name, h('code', String(value))]),
      ['Owner', rule.owner],
      ['Last run', rule.last_run && h('span.row', ago(rule.last_run), rule.last_state && jobState(rule.last_state), rule.last_error)],
      ['Next run', rule.next_run && ago(rule.next_run)],
      ['Waits for', rule.waits_for],
      ['Problem', rule.problem],
    ]),
    output);
}

const stepColumns = [
  { title: 'Step', cell: step => h('strong', step.step) },
  { title: 'Partition', cell: step => partitionName(step.partition) ?? h('span.muted', 'whole table') },
  { title: 'Detail', cell: step => step.detail },
  { title: 'Files', numeric: true, cell: step => number(step.files) },
  { title: 'Size', numeric: true, cell: step => size(step.bytes) },
];

const steps = (caption, rows, total) => (rows.length === 0
  ? h('div.callout.good', 'There is nothing to do.')
  : [h('div.callout.good', caption), grid(stepColumns, rows), total > rows.length && note(`The first ${number(rows.length)} of ${number(total)} steps.`)]);
