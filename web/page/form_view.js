// New job: keeps the form, the draft, the script and the verdict in step, and submits.

import {loadChoices, showChoices} from './choices.js';
import {announce, byId, element, fill, notice, poll, quoted, saveAs, troubleNotice} from './dom.js';
import {changeDraft, draft, isDraftBlank, reopenDraft, startDraft} from './draft.js';
import {Trouble, get, post} from './server.js';
import {forgetFailedUploads, isUploading, showUploads, watchUploads} from './uploads.js';
import {judge, rewritesOf, showJudgement} from './verdict.js';
import {say} from './words.js';

/** @typedef {import('./draft.js').Form} Form */

const TYPING_PAUSE_MS = 200;

/** What choosing one of the site's programs fills in, and the value where it is silent. */
const PROGRAM_DEFAULTS = {
  arguments: '', time: '1h', memory: '4G', cpus: '1', gpus: '0', gpu_memory: '', partition: '',
  features: '',
};

/** @type {import('./server.js').Site} */
let site;
/** @type {string[]} */
let waivable = [];
/** @type {import('./verdict.js').Judgement} */
let judgement = {mistakes: {}, notes: []};
let judging = Promise.resolve();
let latest = 0;
let typingTimer = 0;
let showsUnfinished = false;
let isSubmitting = false;

const controls = () =>
  /** @type {NodeListOf<HTMLInputElement>} */ (byId('form').querySelectorAll('[name]'));

function showLayout() {
  const {source, exception, gpus} = draft.form;
  for (const part of byId('form').querySelectorAll('[data-for]'))
    part.toggleAttribute('hidden', !(part.getAttribute('data-for') || '').includes(source));
  byId('source-program').hidden = site.programs.length === 0 && source !== 'program';
  byId('reason-field').hidden = !exception;
  byId('gpu_memory').toggleAttribute('disabled', !Number(gpus));
  showChoices(site);
}

/** @param {string} script */
function showScript(script) {
  fill(byId('preview'), ...script.trimEnd().split('\n').map((line) => {
    const [, mark, rest] = /^(#SBATCH |#!.*)?([^]*)$/.exec(line) || [];
    return element('span', {class: 'line'},
      mark && element('span', {class: 'dim'}, mark), rest, '\n');
  }));
}

/** The script comes at once. Judgements take turns, and one that is outdated is skipped. */
async function refresh() {
  const turn = ++latest;
  const job = {...draft};
  const written = await post('script', job).catch((trouble) => ({trouble}));

  if (turn === latest && !written.trouble) showScript(written.script);
  judging = judging.then(async () => {
    if (turn !== latest) return;
    const result = written.trouble
      ? {mistakes: {}, notes: [], trouble: written.trouble} : await judge(job, written);
    if (turn !== latest) return;
    judgement = result;
    showJudgement(result, {form: job.form, waivable, showsUnfinished, apply});
    byId('verdict').setAttribute('aria-busy', 'false');
  });
  await judging;
}

function refreshSoon() {
  latest++;
  byId('verdict').setAttribute('aria-busy', 'true');
  clearTimeout(typingTimer);
  typingTimer = setTimeout(refresh, TYPING_PAUSE_MS);
}

function showDraft() {
  for (const control of controls()) {
    const value = draft.form[/** @type {keyof Form} */ (control.name)];
    if (control.type === 'radio') control.checked = control.value === value;
    else if (typeof value === 'boolean') control.checked = value;
    else if (control.type !== 'checkbox' && control.value !== value) control.value = `${value}`;
  }
  showLayout();
  showUploads();
  refreshSoon();
}

/** @type {import('./verdict.js').Apply} */
function apply(changes, focus) {
  changeDraft(changes);
  showDraft();
  byId(focus).focus();
}

/** @param {Event} event */
function onInput(event) {
  const {name, type, value, checked} = /** @type {HTMLInputElement} */ (event.target);
  const program = name === 'program' && site.programs.find((offered) => offered.name === value);

  if (!name) return;
  if (name === 'features') {
    const chosen = [...controls()].filter((box) => box.name === name && box.checked);
    changeDraft({features: chosen.map((box) => box.value).join(',')});
  } else {
    changeDraft({[name]: type === 'checkbox' ? checked : value});
  }
  if (name === 'source' && value === 'upload') changeDraft({folder: ''});
  if (program)
    changeDraft(Object.fromEntries(Object.entries(PROGRAM_DEFAULTS)
      .map(([field, usual]) => [field, program[field] || usual])));
  fill(byId('outcome'));
  showDraft();
}

/** What the user has to have seen before the job goes. The card is chosen anew at submission. */
const advice = () => JSON.stringify([
  judgement.notes.map(({finding}) => finding.text),
  rewritesOf(judgement).map((item) => item.lastChild && item.lastChild.textContent),
]);

/** False, with the focus on what needs mending, if the job cannot go as it is. */
async function isReady(needsRules = true) {
  const seen = advice();
  showsUnfinished = true;
  clearTimeout(typingTimer);
  await refresh();

  const {verdict, mistakes} = judgement;
  const isRefused = verdict !== undefined && !verdict.accepted && !verdict.complaint;
  if (Object.keys(mistakes).length > 0 || (needsRules && isRefused)) {
    byId((document.querySelector('[aria-invalid=true]') || {id: 'verdict'}).id).focus();
    return false;
  }
  if (isUploading()) throw new Trouble('uploading');
  if (!needsRules || !verdict || advice() === seen || advice() === '[[],[]]') return true;
  fill(byId('outcome'), notice('plain', say('form.review')));
  return false;
}

/**
 * Another tab has used the draft's key, for a different job.
 * @param {unknown} error
 */
async function submitAsNew(error) {
  if (!(error instanceof Trouble) || error.word !== 'key_used') throw error;
  const lost = await reopenDraft(draft.form, draft.key);
  showDraft();
  if (lost.length > 0) throw new Trouble('lost_files', lost.join('\n'));
  return post('submit', draft);
}

async function submit() {
  if (isSubmitting) return;
  isSubmitting = true;
  byId('submit').setAttribute('aria-disabled', 'true');
  try {
    if (!await isReady()) return;
    fill(byId('outcome'), notice('plain', say('form.submitting')));
    const {id, message, complaint} = await post('submit', draft).catch(submitAsNew);
    sessionStorage.setItem(`conduct.said.${id}`, `${message || ''}${complaint || ''}`);
    clear();
    location.hash = `#jobs/${id}`;
  } finally {
    isSubmitting = false;
    byId('submit').removeAttribute('aria-disabled');
  }
}

/** The script that leaves the page names a folder, which must then exist. */
async function scriptToKeep() {
  const {script, mistakes} = await post('script', {...draft, keep: true});
  if (Object.keys(mistakes).length === 0) return script;
  await isReady(false);
  return undefined;
}

async function copy() {
  const script = await scriptToKeep();
  if (!script) return;
  try {
    await navigator.clipboard.writeText(script);
    fill(byId('outcome'), notice('plain', say('form.copied')));
  } catch (refused) {
    showScript(script);
    /** @type {Selection} */ (getSelection()).selectAllChildren(byId('preview'));
    fill(byId('outcome'), notice('plain', say('form.selected')));
  }
}

async function download() {
  const script = await scriptToKeep();
  const name = `${draft.form.name.trim().replace(/[^\p{L}\p{N}_-]+/gu, '_') || 'job'}.sbatch`;
  if (!script) return;

  // A browser holds back a file that it takes for a shell script.
  saveAs(new Blob([script], {type: 'application/octet-stream'}), name);
  announce(say('form.downloaded', {name}));
}

function clear() {
  startDraft({source: draft.form.source});
  showsUnfinished = false;
  forgetFailedUploads();
  fill(byId('outcome'));
  showDraft();
}

/**
 * Once, when the page has loaded.
 * @param {import('./server.js').Site} loaded
 */
export function prepareForm(loaded) {
  site = loaded;
  for (const notes of document.querySelectorAll('.notes')) {
    const field = notes.id.replace(/-notes$/, '');
    byId(field).setAttribute('aria-describedby', `${field}-notes ${field}-hint`);
  }
  if (isDraftBlank() && site.programs.length > 0) changeDraft({source: 'program'});
  for (const select of byId('form').querySelectorAll('select'))
    select.addEventListener('change', onInput);
  byId('form').addEventListener('input', (event) => {
    if (!(event.target instanceof HTMLSelectElement)) onInput(event);
  });
  byId('form').addEventListener('submit', (event) => event.preventDefault());
  for (const [id, action] of Object.entries({submit, copy, download}))
    byId(id).addEventListener('click', () =>
      action().catch((error) => fill(byId('outcome'), troubleNotice(error))));
  byId('clear').addEventListener('click', () => {
    if (isDraftBlank() || confirm(say('form.discard'))) clear();
  });
  if (site.mistakes.length > 0)
    byId('form').prepend(notice('warn', say('program.mistakes'), quoted(site.mistakes.join('\n'))));
  watchUploads(site.upload_most, showDraft);
  get('rules').then((/** @type {{rules: import('./server.js').Rule[]}} */ {rules}) => {
    waivable = rules.filter((rule) => rule.waivable).map((rule) => rule.id);
    refreshSoon();
  }, () => {});
}

/** @type {import('./app.js').View} */
export function formView({left}) {
  showDraft();
  poll(left, 10, byId('form-trouble'), async () => {
    await loadChoices().finally(() => showChoices(site));
    if (judgement.trouble && !isSubmitting) await refresh();
  });
  return [];
}
