// One job: its state, its output as it grows, its results, and what can be done with it.

import {announce, card, element, empty, fill, loading, notice, poll, quoted, saveAs, troubleNotice}
  from './dom.js';
import {isDraftBlank, reopenDraft} from './draft.js';
import {gpuUse, isActive, stateBadges, statusJobs, whyWaiting} from './job_state.js';
import {Trouble, get, getBytes, post} from './server.js';
import {momentLabel, say, sizeLabel} from './words.js';

/**
 * @typedef {import('./server.js').Job} Job
 * @typedef {import('./server.js').JobFile} JobFile
 */

const TAIL_BYTES = 200 * 1024;

/**
 * As a terminal leaves it: no colours, and each progress bar's last state.
 * @param {string} text
 */
function asOnScreen(text) {
  // eslint-disable-next-line no-control-regex
  return text.replace(/\x1b\[[0-9;?]*[A-Za-z]/g, '').split('\n')
    .map((line) => line.split('\r').filter(Boolean).pop() || '').join('\n');
}

/**
 * Follows the end of one of the job's output files.
 * @param {string} id
 */
function outputPart(id) {
  const select = element('select', {id: 'output-file', 'aria-label': say('job.output_file')});
  const note = element('div', {}, loading());
  const screen = element('pre', {class: 'code output', id: 'output', tabindex: '0', hidden: true,
    role: 'group', 'aria-label': say('job.output')});
  let shown = {path: '', end: 0, text: '', decoder: new TextDecoder()};

  /** @param {Job} job @param {JobFile[]} outputs */
  async function update(job, outputs) {
    const file = outputs.find(({path}) => path === select.value) || outputs[0];
    fill(select, ...outputs.map(({path}) => element('option', {value: path}, path)));
    select.hidden = outputs.length < 2;
    screen.hidden = !file || file.size === 0;
    if (file) select.value = file.path;
    if (screen.hidden) {
      fill(note, empty(say(isActive(job) ? 'job.no_output_yet' : 'job.no_output')));
      return;
    }

    const {path, size} = file;
    if (path !== shown.path || size < shown.end || size - shown.end > TAIL_BYTES)
      shown = {path, end: Math.max(0, size - TAIL_BYTES), text: '', decoder: new TextDecoder()};
    fill(note, size > TAIL_BYTES && element('p', {class: 'hint'}, say('job.tail')));
    if (size === shown.end) return;

    const bytes = await getBytes('file', {id, path, from: shown.end, length: size - shown.end});
    const added = shown.decoder.decode(await bytes.arrayBuffer(), {stream: true});
    const isAtEnd = screen.scrollTop + screen.clientHeight >= screen.scrollHeight - 4;
    shown.end += bytes.size;
    shown.text = (shown.text + added).slice(-TAIL_BYTES);
    screen.textContent = asOnScreen(shown.text);
    if (isAtEnd) screen.scrollTop = screen.scrollHeight;
  }

  select.hidden = true;
  return {part: card(say('job.output'), select, note, screen), update};
}

/** @param {Job} job @param {import('./server.js').StatusJob[]} all */
function factsOf(job, all) {
  const hasRun = !job.is_array && !job.states.PENDING;
  /** @type {[string, import('./dom.js').Child][]} */
  const facts = [
    ['state', stateBadges(job)],
    ['why', whyWaiting(job, all)],
    ['exit_code', job.exit_code ? `${job.exit_code}` : ''],
    ['gpus', gpuUse(job, all)],
    ['time', hasRun && job.time_used && `${job.time_used} / ${job.time_limit}`],
    ['where', [job.partition, hasRun && job.nodes].filter(Boolean).join(' · ')],
    ['submitted', momentLabel(job.submitted)],
    ['folder', element('code', {}, job.work_dir)],
  ];
  return element('dl', {}, ...facts.flatMap(([name, value]) =>
    value ? [element('dt', {}, say(`job.${name}`)), element('dd', {}, value)] : []));
}

/** @param {string} id */
async function reopen(id) {
  const {form, key} = await get('form', {id});
  if (!isDraftBlank() && !confirm(say('form.discard'))) return;
  const lost = await reopenDraft(form, key);
  if (lost.length > 0) alert(`${say('error.lost_files')}\n${lost.join('\n')}`);
  location.hash = '#new';
}

/** @param {string} id */
async function cancel(id) {
  if (!confirm(say('job.cancel_sure', {id}))) return;
  await post('cancel', {id});
  announce(say('state.CANCELLED'));
}

/** @type {import('./app.js').View} */
export function jobView({left, argument: id, setTitle}) {
  const [troubles, resultTroubles, outcome] = [1, 2, 3].map(() => element('div', {role: 'alert'}));
  const facts = element('div', {}, loading());
  const results = element('div', {}, loading());
  const output = outputPart(id);
  const said = sessionStorage.getItem(`conduct.said.${id}`);
  let all = /** @type {import('./server.js').StatusJob[]} */ ([]);
  let lastStates = '';

  /** @param {string} name @param {string} label @param {() => Promise<void>} action */
  const button = (name, label, action, kind = '') => element('button', {
    id: name, class: kind,
    click: () => action().then(() => fill(outcome), (error) => fill(outcome, troubleNotice(error))),
  }, label);

  async function showResults() {
    const answer = await get('results', {id});
    const files = /** @type {JobFile[]} */ (answer.files);
    /** @param {string} path */
    const save = async (path) =>
      saveAs(await getBytes('file', {id, path}), path.split('/').pop() || '');
    const saveAll = async () => saveAs(await getBytes('archive', {id}), `job-${id}.tar.gz`);
    fill(results,
      files.length === 0 && empty(say('job.no_results')),
      element('ul', {class: 'files'}, ...files.map(({path, size}) => element('li', {},
        button(`file-${path}`, path, () => save(path), 'link'),
        element('span', {class: 'dim'}, sizeLabel(size))))),
      answer.cut_short && element('p', {class: 'hint'}, say('job.results_cut')),
      files.length > 1 && answer.fits_archive && !answer.cut_short &&
        button('archive', say('job.archive'), saveAll));
  }

  const parts = element('div', {class: 'columns job', hidden: true},
    element('div', {}, element('div', {class: 'card'}, facts, outcome),
      card(say('job.results'), resultTroubles, results)),
    output.part);
  const waiting = loading();

  sessionStorage.removeItem(`conduct.said.${id}`);
  setTitle(say('job.title', {id}));
  poll(left, 5, element('div', {}), async () => {
    all = await statusJobs();
  });
  poll(left, 15, resultTroubles, showResults);
  poll(left, 1.5, troubles, async () => {
    const {job, outputs, trouble} = await get('job', {id}).finally(() => waiting.remove());
    parts.hidden = false;
    setTitle(`${say('job.title', {id})} · ${job.name || ''}`);
    fill(facts, factsOf(job, all), element('div', {class: 'actions'},
      button('reopen', say('job.reopen'), () => reopen(id)),
      isActive(job) && button('cancel', say('job.cancel'), () => cancel(id), 'danger')));
    await output.update(job, outputs);
    if (JSON.stringify(job.states) !== lastStates && !left.aborted) {
      announce(stateBadges(job).textContent || '');
      if (lastStates) await showResults();
      lastStates = JSON.stringify(job.states);
    }
    if (trouble) throw new Trouble('no_answer', trouble);
  });
  return [
    said !== null && notice('good', element('p', {}, say('job.accepted')), quoted(said)),
    troubles, waiting, parts,
  ];
}
