// The job that is being written. The browser keeps it, so a reload loses nothing.

import {post} from './server.js';

const BLANK = {
  source: 'command', program: '', command: '', upload: '', interpreter: '', script: '',
  arguments: '', name: '', runs: '1', time: '1h', memory: '4G', cpus: '1', gpus: '0',
  gpu_memory: '', partition: '', features: '', benchmark: false, exception: false, reason: '',
  folder: '', inputs: /** @type {string[]} */ ([]),
};

/** @typedef {typeof BLANK} Form */

/** The key names the job's folder, and is good for one submission. */
export const draft = {key: '', form: BLANK};

let storageName = '';

function newKey() {
  const now = new Date();
  const local = new Date(now.getTime() - now.getTimezoneOffset() * 60000).toISOString();
  const random = crypto.getRandomValues(new Uint32Array(1))[0].toString(36).padStart(5, '0');
  return `${local.slice(0, 10)}-${local.slice(11, 16).replace(':', '')}-${random.slice(-5)}`;
}

/** @param {Partial<Form>} changes */
export function changeDraft(changes) {
  draft.form = {...draft.form, ...changes};
  localStorage.setItem(storageName, JSON.stringify({version: 1, ...draft}));
}

/** @param {Partial<Form>} [form] */
export function startDraft(form = {}) {
  draft.key = newKey();
  changeDraft({...BLANK, ...form});
}

/**
 * Several people may log in from one browser.
 * @param {string} user
 */
export function loadDraft(user) {
  storageName = `conduct.draft.${user}`;
  const stored = JSON.parse(localStorage.getItem(storageName) || '{}');
  draft.key = stored.key || newKey();
  changeDraft({...BLANK, ...stored.form});
}

export const isDraftBlank = () =>
  JSON.stringify({...draft.form, source: BLANK.source}) === JSON.stringify(BLANK);

/**
 * Starts a draft like an earlier job, with copies of its uploads.
 * @param {Partial<Form>} form @param {string} from The earlier job's key.
 * @returns {Promise<string[]>} The files that could not be copied.
 */
export async function reopenDraft(form, from) {
  startDraft(form);
  const {upload, inputs} = draft.form;
  const lost = /** @type {string[]} */ ([]);
  for (const name of upload ? [upload, ...inputs] : inputs)
    await post('copy-upload', {key: draft.key, from, name}).catch(() => lost.push(name));
  changeDraft({
    upload: lost.includes(upload) ? '' : upload,
    inputs: inputs.filter((name) => !lost.includes(name)),
  });
  return lost;
}
