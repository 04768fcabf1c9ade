// A job's state, why it waits and how busy its GPUs are, as both views of jobs show them.

import {bar, element} from './dom.js';
import {get} from './server.js';
import {canSay, language, mibLabel, momentLabel, say} from './words.js';

/**
 * @typedef {import('./server.js').Job} Job
 * @typedef {import('./server.js').StatusJob} StatusJob
 */

/** @type {Record<string, string>} */
const TONES = {
  RUNNING: 'busy', COMPLETING: 'busy', PENDING: 'warn', SUSPENDED: 'warn', COMPLETED: 'good',
  FAILED: 'bad', TIMEOUT: 'bad', OUT_OF_MEMORY: 'bad', NODE_FAIL: 'bad',
};

/** @param {Job} job */
export const isActive = (job) =>
  ['PENDING', 'RUNNING', 'SUSPENDED', 'CONFIGURING', 'REQUEUED', 'REQUEUE_HOLD', 'STOPPED']
    .some((state) => state in job.states);

/**
 * Slurm's own reason still shows where conduct status has no answer.
 * @returns {Promise<StatusJob[]>}
 */
export const statusJobs = () => get('status').then((status) => status.jobs, () => []);

/** @param {Job} job @param {StatusJob[]} all */
const partsOf = (job, all) => all.filter(({label}) => parseInt(label, 10) === job.id);

/** @param {Job} job */
export function stateBadges(job) {
  return element('span', {class: 'badges'}, ...Object.entries(job.states).map(([state, count]) =>
    element('span', {class: `badge ${TONES[state] || ''}`},
      canSay(`state.${state}`) ? say(`state.${state}`) : state, job.is_array && ` × ${count}`)));
}

/**
 * conduct status speaks English.
 * @param {Job} job @param {StatusJob[]} all
 */
export function whyWaiting(job, all) {
  const part = partsOf(job, all).find(({state}) => state === 'waiting');
  if (!job.states.PENDING) return undefined;
  if (!part) return element('span', {}, say('waits.other', {reason: job.reason || '?'}));

  const {behind = [], starts_by: startsBy, sooner} = part;
  const sentences = language.page === 'en' ? [part.why] : [
    say(`waits.${part.waits_for}`, {reason: job.reason || '?'}),
    behind.length > 0 && say('waits.behind', {jobs: behind.join(', ')}),
    startsBy && say('waits.starts', {time: momentLabel(startsBy)}),
  ];
  return element('span', {}, sentences.filter(Boolean).join(' '),
    sooner && element('span', {lang: 'en'}, ` ${sooner}`));
}

/** @param {Job} job @param {StatusJob[]} all */
export function gpuUse(job, all) {
  const parts = partsOf(job, all).filter(({state, gpus}) => state === 'running' && gpus > 0);
  const gpus = parts.reduce((total, part) => total + part.gpus, 0);
  if (!job.states.RUNNING || gpus === 0) return undefined;
  if (parts.some((part) => typeof part.gpu_use !== 'number'))
    return element('span', {}, say('gpu.unknown', {gpus}));

  const busy = parts.reduce((total, part) => total + (part.gpu_use || 0) * part.gpus, 0);
  const use = Math.round(busy / gpus);
  const memory = mibLabel(Math.max(...parts.map((part) => part.gpu_memory || 0)));
  return element('span', {}, bar(use, 100), say('gpu.use', {gpus, use, memory}));
}
