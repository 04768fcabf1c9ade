// Which field a finding is about, and the change that mends it. No rule is known here: a fix names
// sbatch's options and the tags, in every language, and the rules themselves confirm each change.

import {post} from './server.js';

/**
 * @typedef {import('./draft.js').Form} Form
 * @typedef {import('./server.js').Finding} Finding
 * @typedef {import('./server.js').Verdict} Verdict
 *
 * It applies to the form as it is at the click. Without options, it drops the GPUs.
 * @typedef {{changesTo: (form: Form) => Partial<Form>, options: string}} Remedy
 */

/** @type {Map<string, keyof Form>} */
const FIELDS = new Map([
  ['--time', 'time'], ['--mem', 'memory'], ['--cpus-per-task', 'cpus'], ['--gpus', 'gpus'],
  ['--gres', 'gpus'], ['gpumem', 'gpu_memory'], ['--partition', 'partition'],
  ['--constraint', 'features'], ['--job-name', 'name'], ['--array', 'runs'],
  ['purpose', 'benchmark'], ['exception', 'reason'],
]);

/** Their values can go into the field as they are. */
const SETTABLE = ['--time', '--mem', '--cpus-per-task', '--gpus', 'gpumem', '--partition'];

/** @param {string | null} sentence */
function optionsIn(sentence) {
  const found = (sentence || '').replace(/--comment="?/g, '')
    .matchAll(/(--[a-z][a-z-]*|\bgpumem\b|\b(?:purpose|exception)(?==))(?:=([\w:.+-]*\w))?/g);
  return [...found].map(([whole, name, value]) => ({whole, name, value}));
}

/** @param {Verdict} verdict */
export const findingsOf = (verdict) => verdict.components.flatMap(({findings}) => findings);

/** @param {Finding} finding @param {Form} form @returns {string | undefined} */
export function fieldOf(finding, form) {
  const [, quotation] = /`(.+)`/.exec(finding.text || '') || [];
  if (form.source === 'script') return 'script';
  if (form.source === 'command' && quotation && form.command.includes(quotation)) return 'command';
  return [...optionsIn(finding.fix), ...optionsIn(finding.text)]
    .map(({name}) => FIELDS.get(name)).find(Boolean);
}

/**
 * Changes the option where it stands, or adds it last.
 * @param {string} script @param {string} option
 */
function withOption(script, option) {
  const lines = script.trimStart().split('\n');
  const commands = lines.findIndex((line) => /^\s*[^#\s]/.test(line));
  const head = lines.slice(0, commands < 0 ? lines.length : commands);
  const earlier = new RegExp(`^(#SBATCH\\s+(?:[^#"']*\\s)?)${option.split('=')[0]}[= ]\\S+`);
  const at = head.map((line) => earlier.test(line)).lastIndexOf(true);
  const last = head.map((line) => line.startsWith('#SBATCH')).lastIndexOf(true);
  if (at >= 0) lines[at] = lines[at].replace(earlier, `$1${option}`);
  else lines.splice(Math.max(last, 0) + 1, 0, `#SBATCH ${option}`);
  return lines.join('\n');
}

/**
 * @param {Finding} finding @param {Form} form @param {string} script
 * @returns {Remedy | undefined}
 */
function candidateFor(finding, form, script) {
  const named = optionsIn(finding.fix)
    .filter(({whole, value}) => value && !script.includes(`#SBATCH ${whole}\n`));
  const options = named.map(({whole}) => whole).join(' ');

  if (form.source === 'script') {
    if (!options || !named.every(({name}) => name.startsWith('--'))) return undefined;
    return {options, changesTo: (now) =>
      ({script: named.reduce((text, {whole}) => withOption(text, whole), now.script)})};
  }
  if (!options && /^[^,;]*GPU/.test(finding.fix || ''))
    return {options, changesTo: () => ({gpus: '0'})};
  if (!options || !named.every(({name}) => SETTABLE.includes(name))) return undefined;
  const changes = Object.fromEntries(named.map(({name, value}) => [FIELDS.get(name), value]));
  return {options, changesTo: () => changes};
}

/**
 * Undefined unless the rule has fewer findings after the change.
 * @param {Finding} finding @param {Verdict} verdict
 * @param {{key: string, form: Form}} job @param {string} script
 */
export async function remedyFor(finding, verdict, {key, form}, script) {
  const remedy = candidateFor(finding, form, script);
  if (!remedy) return undefined;

  /** @param {Verdict} judged */
  const count = (judged) => findingsOf(judged)
    .filter(({rule, outcome}) => rule === finding.rule && outcome === finding.outcome).length;
  const changed = {...form, ...remedy.changesTo(form)};
  const after = await post('check', {key, form: changed}).catch(() => verdict);
  return count(after) < count(verdict) ? remedy : undefined;
}
