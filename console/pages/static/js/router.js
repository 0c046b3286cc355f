// All that a page shows is named after the # of its address, so any view can be bookmarked or shared:
// #/DATABASE/PAGE/MORE?parameters

/** Returns the present place. */
export function here() {
  const [path, search] = location.hash.replace(/^#\/?/, '').split(/\?(.*)/s);
  const [database, page, ...more] = path.split('/').map(decode);
  return { database, page: page || 'overview', more, query: Object.fromEntries(new URLSearchParams(search)) };
}

function decode(part) {
  try {
    return decodeURIComponent(part);
  } catch {
    return part; // A stray % stands for itself.
  }
}

/** Spells parameters as a query string, less the empty ones. */
export function queryString(parameters) {
  const text = String(new URLSearchParams(Object.entries(parameters).filter(([, value]) => value != null && value !== '')));
  return text && `?${text}`;
}

/** Returns the address of a path in a database. */
export const address = (path, query = {}, database = here().database) =>
  `#/${[database, ...path].map(encodeURIComponent).join('/')}${queryString(query)}`;

/** Returns the present address with some parameters changed. */
export function amended(changes) {
  const { page, more, query } = here();
  return address([page, ...more], { ...query, ...changes });
}

/** Changes parameters of the address, and leaves the page as it is. */
export const remember = changes => history.replaceState(null, '', amended(changes));
