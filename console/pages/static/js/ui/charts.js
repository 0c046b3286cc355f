// Charts, made of plain elements so that they follow the window's width and can be read aloud.
import { h } from './dom.js';
import { sum } from './format.js';

/** A bar of segments, each [colour, amount], in a track that stands for `whole`. */
export const meter = (whole, ...segments) =>
  h('span.meter', { 'aria-hidden': 'true' }, segments.map(([colour, amount]) =>
    amount > 0 && h(`i.${colour}`, { style: { width: `${(100 * amount) / whole}%` } })));

/**
 * A stacked bar for each row. Each series is {name, colour, of(row)}.
 * `label` names a row, `spell` an amount, and `caption` replaces the row's total.
 */
export function bars(rows, { series, label, spell, caption, legend = series.length > 1 }) {
  const total = row => sum(series, one => one.of(row));
  const longest = Math.max(...rows.map(total));
  return h('figure.stack.tight',
    h('ol.bars', rows.map(row =>
      h('li', { title: series.map(one => `${one.name}: ${spell(one.of(row))}`).join(', ') },
        label(row),
        meter(longest, ...series.map(one => [one.colour, one.of(row)])),
        h('span.number', caption ? caption(row) : spell(total(row)))))),
    legend && h('ul.legend.row.note', series.map(one => h(`li.${one.colour}`, one.name))));
}

/** A column for each point, {label, value}, from left to right. */
export function columns(points, spell) {
  const top = roundUp(Math.max(...points.map(point => point.value), 1));
  const ticks = [0, points.length >> 1, points.length - 1].map(at => h('span', points[at].label));
  return h('figure.columns.teal',
    h('div.scale.note', { 'aria-hidden': 'true' }, [top, top / 2, 0].map(value => h('span', spell(value)))),
    h('ol', points.map(({ label, value }) =>
      h('li', { title: `${label}: ${spell(value)}` },
        value > 0 && h('i', { style: { height: `${(100 * value) / top}%` } })))),
    h('div.row.apart.note', { 'aria-hidden': 'true' }, ticks));
}

function roundUp(value) {
  const power = 10 ** Math.floor(Math.log10(value));
  return power * [1, 2, 3, 4, 6, 8, 10].find(step => step * power >= value);
}
