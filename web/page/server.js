// Requests to conduct-web, and the shapes of its answers.

/**
 * @typedef {{user: string, language: string, upload_most: number, mistakes: string[],
 *   programs: Record<string, string>[]}} Site
 * @typedef {{id: number, name: string | null, submitted: number, work_dir: string,
 *   is_array: boolean, states: Record<string, number>, in_queue?: boolean, key?: string,
 *   reason?: string, time_used?: string, time_limit?: string, partition?: string, nodes?: string,
 *   exit_code?: number}} Job
 * @typedef {{path: string, size: number}} JobFile
 *
 * What conduct prints with --json:
 * @typedef {{rule: string, outcome: string, text: string | null, why: string | null,
 *   fix: string | null, link: string | null}} Finding
 * @typedef {{rule: string, field: string, value: string, applied: boolean}} Change
 * @typedef {{accepted: boolean, message: string, complaint?: string,
 *   components: {findings: Finding[], changes: Change[]}[]}} Verdict
 * @typedef {{id: string, mode: string, waivable: boolean, summary: string, why: string | null,
 *   link: string | null, settings: Record<string, string>, grants: {user: string | null,
 *   group: string | null, account: string | null, until: string, terms: string}[]}} Rule
 * @typedef {{type: string, memory: number | null, total: number, free: number, used: number,
 *   yielding: number, reserved: number, down: number}} Card
 * @typedef {{user: string, gpus: number, counted: number, limit: number | null,
 *   exception_limit: number | null, waiting: number}} Person
 * @typedef {{id: number, label: string, user: string, state: string, gpus: number,
 *   waits_for?: string, behind?: number[], starts_by?: number | null, why?: string,
 *   sooner?: string | null, gpu_use?: number | null, gpu_memory?: number | null}} StatusJob
 * @typedef {{cards: Card[], people: Person[], jobs: StatusJob[], private: string[]}} Status
 */

/** A failure: a word that words.js translates, and a tool's own words. */
export class Trouble extends Error {
  /** @param {string} word @param {string} [detail] */
  constructor(word, detail = '') {
    super(word);
    this.word = word;
    this.detail = detail;
  }
}

/** Keeps the token of the link, and takes it out of the address bar. True if there was one. */
export function takeToken() {
  const found = /^#token=(\w+)/.exec(location.hash);
  if (found) {
    localStorage.setItem('conduct.token', found[1]);
    history.replaceState(null, '', location.pathname);
  }
  return found !== null;
}

// Behind a proxy there is no token, but the header is still needed.
const token = () => localStorage.getItem('conduct.token') || 'none';

/** @typedef {Record<string, string | number>} Query */

/** @param {string} path @param {Query} query */
function address(path, query) {
  const pairs = Object.entries(query).map(([key, value]) => `${key}=${encodeURIComponent(value)}`);
  return `api/${path}${pairs.length ? '?' : ''}${pairs.join('&')}`;
}

/**
 * A proxy's own error page is not JSON.
 * @param {number} status @param {string} body
 */
function troubleOf(status, body) {
  try {
    const {error, detail} = JSON.parse(body);
    return new Trouble(error, error === 'forbidden' ? '' : detail);
  } catch (notJson) {
    return new Trouble(status === 413 ? 'too_large' : 'offline', `HTTP ${status}`);
  }
}

/** @param {string} url @param {RequestInit} [options] */
async function request(url, options) {
  const headers = {'X-Conduct-Token': token(), 'Content-Type': 'application/json'};
  const response = await fetch(url, {...options, headers}).catch(() => {
    throw new Trouble('offline');
  });
  if (!response.ok) throw troubleOf(response.status, await response.text());
  return response;
}

/** @param {string} path @param {Query} [query] @returns {Promise<any>} */
export async function get(path, query = {}) {
  return (await request(address(path, query))).json();
}

/** @param {string} path @param {Query} query */
export async function getBytes(path, query) {
  return (await request(address(path, query))).blob();
}

/** @param {string} path @param {object} body @returns {Promise<any>} */
export async function post(path, body) {
  return (await request(address(path, {}), {method: 'POST', body: JSON.stringify(body)})).json();
}

/**
 * @param {Query} query @param {File} file @param {(share: number) => void} onProgress
 * @returns {Promise<void>}
 */
export function upload(query, file, onProgress) {
  return new Promise((resolve, reject) => {
    const transfer = new XMLHttpRequest();
    transfer.open('POST', address('upload', query));
    transfer.setRequestHeader('X-Conduct-Token', token());
    transfer.upload.onprogress = (event) => onProgress(event.loaded / (event.total || 1));
    transfer.onerror = () => reject(new Trouble('offline'));
    transfer.onload = () =>
      transfer.status === 200 ? resolve() : reject(troubleOf(transfer.status, transfer.response));
    transfer.send(file);
  });
}
