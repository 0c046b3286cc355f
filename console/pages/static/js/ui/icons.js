// Line icons, each one path on a grid of 20.

const paths = {
  overview: 'M3 3h5.5v7H3zM11.5 3H17v4h-5.5zM11.5 10H17v7h-5.5zM3 13h5.5v4H3z',
  table: 'M3 4h14v12H3zM3 8.5h14M8 8.5V16',
  index: 'M11 2.5 4.5 11h5L9 17.5 15.5 9h-5z',
  plan: 'M7.5 3h5v4h-5zM2.5 13h5v4h-5zM12.5 13h5v4h-5zM10 7v3M5 13v-3h10v3',
  advice: 'M7.5 14c0-2.5-2.5-3-2.5-6.5a5 5 0 0 1 10 0c0 3.5-2.5 4-2.5 6.5zM8 17h4',
  storage: 'M3 3v14h14M7.5 13.5V10M11.5 13.5V5.5M15.5 13.5V8',
  jobs: 'M2.5 10h3L8 4l4 12 2.5-6h3',
  history: 'M10 3a7 7 0 1 0 0 14 7 7 0 0 0 0-14zM10 6.5V10l2.5 1.5',
  rule: 'M3 6h14M3 14h14M7 3.5v5M13 11.5v5',
  search: 'M9 3.5a5.5 5.5 0 1 0 0 11 5.5 5.5 0 0 0 0-11zM13 13l4 4',
  theme: 'M16.5 11.5A6.8 6.8 0 1 1 8.5 3.5a5.7 5.7 0 0 0 8 8z',
  logout: 'M8 3.5H4v13h4M8.5 10H17M14 7l3 3-3 3',
  join: 'M3 5v10l14-10v10z',
  merge: 'M4 17c0-5 6-3 6-9 0 6 6 4 6 9M10 8V3M7 6l3-3 3 3',
  sum: 'M15 4H5l5.5 6L5 16h10',
  sort: 'M4 5h12M4 10h8M4 15h4',
  step: 'M10 16V4M5.5 8.5 10 4l4.5 4.5',
};

export function icon(name) {
  const make = tag => document.createElementNS('http://www.w3.org/2000/svg', tag);
  const svg = make('svg');
  svg.setAttribute('class', 'icon');
  svg.setAttribute('viewBox', '0 0 20 20');
  svg.setAttribute('aria-hidden', 'true');
  svg.appendChild(make('path')).setAttribute('d', paths[name]);
  return svg;
}
