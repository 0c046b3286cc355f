// Tells how an object of the history changed, a field to a line.
import { h } from './dom.js';
import { facts } from './parts.js';

export function changes(before, after) {
  const [old, now] = [before, after].map(object => new Map(fields(object, [])));
  const names = [...new Set([...now.keys(), ...old.keys()])].filter(name => old.get(name) !== now.get(name));
  return facts(names.map(name => [name, h('span.row',
    old.has(name) && h('del', h('span.unseen', 'was '), old.get(name)),
    now.has(name) && h('ins', h('span.unseen', 'is '), now.get(name)))]));
}

// The entry's heading has these, or they mean nothing to a reader.
const unsaid = new Set(['database', 'schema', 'created', 'found', 'index_id', 'uuid']);

/** Flattens a value into [path, text]. Columns go by name and grants by grantee, so that one more does not shift the rest. */
function fields(value, path) {
  const name = path.join(' › ');
  if (value == null || value === '' || unsaid.has(name)) return [];
  if (typeof value !== 'object') return [[name, String(value)]];
  if (!Array.isArray(value)) return Object.entries(value).flatMap(([key, inner]) => fields(inner, [...path, key]));
  if (value.length === 0) return [];
  if (value.every(item => typeof item !== 'object')) return [[name, value.join(', ')]];
  if (value.every(item => item?.grantee !== undefined)) {
    return [...Map.groupBy(value, grant => grant.grantee)].map(([role, grants]) => [`${name} › ${role}`, grants.map(privilege).join(', ')]);
  }
  return value.flatMap((item, at) => fields(item, [...path, item?.name ?? at + 1]));
}

const privilege = grant => grant.privilege + (grant.column ? ` (${grant.column})` : '') + (grant.grantable ? ' with grant option' : '');
