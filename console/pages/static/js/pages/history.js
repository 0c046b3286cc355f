// Who changed what, with each change's before and after.
import { changes } from '../ui/changes.js';
import { h } from '../ui/dom.js';
import { ago, qualified } from '../ui/format.js';
import { load } from '../ui/load.js';
import { paged, wanted } from '../ui/paging.js';
import { badge, card, empty, heading, note } from '../ui/parts.js';

export const history = db => [heading('History', 'Every change to a definition, newest first.'), historyList(db, {})];

/** Lists the changes to a table, or with an empty scope those to the database. */
export const historyList = (db, { schema, table }) => load(async () =>
  card(null, null, paged(await db.get(['history'], { schema, name: table, ...wanted() }), rows => h('ol.entries', rows.map(entry)),
    empty('history', 'No changes yet', 'Comments, grants and other changes to definitions are kept here. Files that come and go are not.'))));

const tones = { create: 'good', drop: 'bad' };

function entry(change) {
  const name = change.name ? qualified(change.schema_name, change.name) : change.schema_name ?? change.database_name;
  const fields = changes(change.before, change.after);
  return h('li.stack.tight',
    h('div.row.apart',
      h('span.row', badge(change.action, tones[change.action] ?? 'info'), h('span', `${change.kind} `, h('strong', name))),
      note(`${change.changed_by}, through ${change.door} · `, ago(change.changed_at))),
    change.action === 'alter' ? fields : fields && h('details', h('summary.note', 'Details'), fields));
}
