// Work on indexes and tables, as it happens.
import { h } from '../ui/dom.js';
import { ago, count, duration, qualified, size, unknown } from '../ui/format.js';
import { live } from '../ui/load.js';
import { chooser, paged, wanted } from '../ui/paging.js';
import { badge, card, empty, grid, heading, note, tableLink } from '../ui/parts.js';

const tones = { running: 'info', waiting: 'warn', done: 'good', failed: 'bad', canceled: 'plain' };

export const jobState = state => badge(state, tones[state]);

export const noJobs = () => empty('jobs', 'No jobs', 'Index builds, refreshes and the runs of rules appear here as they start.');

const title = job => [h('strong', job.action), ` ${job.index_name ?? job.rule_name ?? ''} `, job.dry_run && badge('dry run')];

export const jobSummary = job =>
  h('li.row.apart', h('div', title(job), note(qualified(job.schema_name, job.table_name), ' · ', ago(job.started))), jobState(job.state));

const outcome = job => job.error ?? (job.ended ? job.files != null && `${count(job.files, 'file')}, ${size(job.bytes)}` : job.progress);

const columns = [
  { title: 'Job', cell: job => [title(job), note(job.reason)] },
  { title: 'Table', cell: job => job.table_name && tableLink(job.schema_name, job.table_name) },
  { title: 'State', cell: job => [jobState(job.state), note(outcome(job))] },
  { title: 'By', cell: job => job.user_name },
  { title: 'Started', numeric: true, cell: job => ago(job.started) },
  { title: 'Took', numeric: true, cell: job => (job.started && job.ended ? duration(new Date(job.ended) - new Date(job.started)) : unknown) },
];

export const jobs = (db, { query }) => [
  heading('Jobs', 'Newest first. The list updates by itself.', chooser('state', 'State', [['', 'In any state'], ...Object.keys(tones).map(state => [state, state])])),
  live(async () => card(null, null, paged(await db.get(['jobs'], { state: query.state, ...wanted() }), rows => grid(columns, rows), noJobs()))),
];
