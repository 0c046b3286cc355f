// The form that makes a rule for a table. The server checks every value.
import { attempt } from '../ui/actions.js';
import { fill, h } from '../ui/dom.js';
import { field, notices } from '../ui/parts.js';

// The fields of each choice are [argument of dowser.create_rule, label, placeholder, whether it is required].
const actions = {
  compact: { title: 'Compact small files', fields: [['target_size', 'Size to aim for', '128MB'], ['min_files', 'Fewest files to merge', '2']] },
  expire: { title: 'Expire old versions', fields: [['retain', 'Keep versions for', '7 days']] },
  tier: { title: 'Move to a storage class', fields: [
    ['class', 'Class', 'infrequent, archive or cold', true],
    ['filter', 'If the partition matches', 'a condition in SQL'],
    ['partition_age', 'If its date is older than', 'an interval'],
    ['file_age', 'If it is unwritten for', 'an interval'],
    ['idle_for', 'If it is unread for', 'an interval'],
    ['max_reads', 'If its reads in 30 days are at most', 'a number'],
  ] },
};

const triggers = {
  demand: { title: 'On demand', fields: [] },
  commits: { title: 'After some commits', fields: [['every_commits', 'Commits', '50', true]] },
  interval: { title: 'At an interval', fields: [['every', 'Interval', '1 day', true]] },
  partition: { title: 'When a new partition appears', fields: [], fixed: { on_new_partition: 'true' } },
};

/** Returns a menu, and the fields of its present choice. */
function choice(label, choices) {
  const fields = h('div.contents');
  const show = () => fill(fields, choices[menu.value].fields.map(([name, title, placeholder, required]) =>
    field(title, h('input', { name, placeholder, required }))));
  const menu = h('select', { onchange: show }, Object.entries(choices).map(([value, { title }]) => h('option', { value }, title)));
  show();
  return [menu, h('div.fields', field(label, menu), fields)];
}

/** `made` is called once there is a new rule. */
export function ruleForm(db, scope, made) {
  const name = h('input', { required: true });
  const [action, actionFields] = choice('Action', actions);
  const [trigger, triggerFields] = choice('Runs', triggers);
  const button = h('button.button.primary', 'Make the rule');
  const output = h('div.output');
  const onsubmit = event => {
    event.preventDefault();
    const given = [...new FormData(event.target)].filter(([, value]) => value.trim());
    const options = { ...Object.fromEntries(given), ...triggers[trigger.value].fixed };
    attempt(button, output, async () => {
      const answer = await db.post(['rules'], { ...scope, name: name.value, action: action.value, options });
      name.value = '';
      fill(output, notices(answer.notices));
      await made();
    });
  };
  return h('section.card', h('header', h('h2', 'New rule')), h('form.stack', { onsubmit },
    h('div.fields', field('Name', name)), actionFields, triggerFields, output,
    h('div.row', button, h('span.note', 'A rule that runs on demand changes nothing until you run it. Try a dry run first.'))));
}
