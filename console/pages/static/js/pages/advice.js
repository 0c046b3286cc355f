// The indexes that the recorded queries call for, each made or dropped with a click.
import { address, amended } from '../router.js';
import { action, confirmed, toast } from '../ui/actions.js';
import { h } from '../ui/dom.js';
import { count, duration, percent, size, times } from '../ui/format.js';
import { load } from '../ui/load.js';
import { badge, card, empty, heading, notices, tableLink } from '../ui/parts.js';

export function advice(db, { query }) {
  const budget = h('input', { size: 8, placeholder: '100%', value: query.budget, title: 'A size such as 10GB, or a share of the tables that are read' });
  const onsubmit = event => {
    event.preventDefault();
    location.assign(amended({ budget: budget.value.trim() }));
  };
  const list = load(async () => {
    const { items, notices: said } = await db.get(['advice'], { budget: query.budget, limit: 1000 });
    if (items.length > 0) return [notices(said), items.map(piece => suggestion(db, piece, query.budget))];
    return card(null, null, empty('advice', 'No advice', said[0]?.message ?? 'The recorded queries have the indexes that they need.'));
  });
  return [
    heading('Advice', 'The indexes that your queries call for, best first. All figures are estimates.',
      h('form.row', { onsubmit }, h('label.row.muted', 'Room for indexes', budget), h('button.button', 'Advise'))),
    list,
  ];
}

function suggestion(db, piece, budget) {
  const drop = piece.ddl.startsWith('DROP');
  const output = h('div.output');
  const accept = action(drop ? 'button.button' : 'button.button.primary', drop ? 'Drop' : 'Create', output, async () => {
    if (drop && !await confirmed(`Drop ${piece.name}?`, 'Queries stop using it. It can be restored until it is vacuumed.', 'Drop it')) return;
    output.append(h('div.callout.info', 'Working. You can leave this page, and ', h('a', { href: address(['jobs']) }, 'watch the job'), '.'));
    await db.work(['advice', 'accept'], { ddl: piece.ddl, budget });
    output.replaceChildren();
    accept.replaceWith(badge(drop ? 'Dropped' : 'Created', 'good'));
    toast(`${drop ? 'Dropped' : 'Created'} ${piece.name}.`);
  });
  const gains = drop
    ? [badge(`frees ${size(-piece.bytes)}`, 'good')]
    : [
      badge(`${times(piece.speedup)} as fast for ${count(piece.queries.length, 'query', 'queries')}`, 'good'),
      badge(`saves ${duration(piece.benefit)}, ${percent(piece.share)} of all query time`),
      badge(`takes ${size(piece.bytes)}`),
    ];
  return h('section.card.stack.tight',
    h('div.row.apart', h('h2', piece.name, h('span.note', ' on ', tableLink(piece.schema_name, piece.table_name))), accept),
    h('div.row', gains), h('p.muted.sentence', piece.reason), h('pre', piece.ddl), output);
}
