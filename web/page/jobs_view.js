// My jobs.

import {element, empty, livePart, table, troubleNotice} from './dom.js';
import {gpuUse, stateBadges, statusJobs, whyWaiting} from './job_state.js';
import {Trouble, get} from './server.js';
import {momentLabel, say} from './words.js';

const ROWS_MOST = 500;

/** @type {import('./app.js').View} */
export function jobsView({left}) {
  return [livePart(left, 4, async () => {
    const [answer, all] = await Promise.all([get('jobs'), statusJobs()]);
    const jobs = /** @type {import('./server.js').Job[]} */ (answer.jobs);
    const headings = ['job', 'state', 'now', 'submitted'].map((name) => say(`jobs.${name}`));
    const rows = jobs.slice(0, ROWS_MOST).map((job) => [
      element('a', {href: `#jobs/${job.id}`, id: `job-${job.id}`},
        element('span', {class: 'dim'}, `${job.id} `), element('bdi', {}, job.name)),
      stateBadges(job),
      whyWaiting(job, all) || gpuUse(job, all) ||
        ('RUNNING' in job.states && say('jobs.running', {nodes: job.nodes || ''})),
      element('span', {class: 'dim'}, momentLabel(job.submitted)),
    ]);
    return [
      answer.trouble && troubleNotice(new Trouble('no_answer', answer.trouble)),
      rows.length > 0 && element('div', {class: 'card'}, table(headings, rows)),
      jobs.length > ROWS_MOST && empty(say('jobs.cut', {most: ROWS_MOST})),
      rows.length === 0 && !answer.trouble &&
        empty(say('jobs.none'), ' ', element('a', {href: '#new'}, say('jobs.write'))),
    ];
  })];
}
