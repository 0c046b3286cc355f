// Lists that come a page at a time. The page and the order are in the address.
import { amended, here } from '../router.js';
import { h } from './dom.js';
import { number } from './format.js';

const limit = 25;

/** The API's parameters for the page that the address names. */
export const wanted = () => ({ limit, offset: Math.max(Number.parseInt(here().query.offset) || 0, 0) });

/** Shows a page of the API through `draw`, with links to its neighbours, or `nothing` if the list is empty. */
export function paged({ items, total, next_offset: next }, draw, nothing) {
  const { offset } = wanted();
  if (items.length === 0 && offset === 0) return nothing;
  const step = (label, to) => (to == null
    ? h('button.button', { disabled: true }, label)
    : h('a.button', { href: amended({ offset: to || null }) }, label));
  const range = items.length ? `${number(offset + 1)}–${number(offset + items.length)} of ${number(total)}` : `Past the end of ${number(total)}`;
  return [
    draw(items),
    (offset > 0 || next != null) && h('nav.pager.row.apart', { 'aria-label': 'Paging' },
      h('span.note', range),
      h('span.row', step('Previous', offset > 0 ? Math.max(Math.min(offset, total) - limit, 0) : null), step('Next', next))),
  ];
}

/** A menu that sets one parameter of the address, and returns to the first page. Each option is [value, title]. */
export const chooser = (parameter, label, options) =>
  h('select', { 'aria-label': label, onchange: event => location.assign(amended({ [parameter]: event.target.value, offset: null })) },
    options.map(([value, title]) => h('option', { value, selected: value === here().query[parameter] }, title)));
