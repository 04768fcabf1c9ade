// What the rules say of the draft: notes beside its fields, and a summary beside its script.

import {announce, byId, element, fill, notice, outsideLink, quoted, troubleNotice} from './dom.js';
import {draft} from './draft.js';
import {fieldOf, findingsOf, remedyFor} from './fixes.js';
import {post} from './server.js';
import {canSay, language, say} from './words.js';

/**
 * @typedef {import('./draft.js').Form} Form
 * @typedef {import('./server.js').Finding} Finding
 * @typedef {{finding: Finding, field?: string, remedy?: import('./fixes.js').Remedy}} Note
 * @typedef {{mistakes: Record<string, string>, notes: Note[],
 *   verdict?: import('./server.js').Verdict, trouble?: unknown}} Judgement
 * @typedef {(changes: Partial<Form>, focus: string) => void} Apply
 */

/** These leave a form unfinished, but the rules can judge the rest. */
const UNFINISHED = ['no_command', 'no_program', 'no_upload'];

/**
 * @param {{key: string, form: Form}} job
 * @param {{script: string, mistakes: Record<string, string>}} written
 * @returns {Promise<Judgement>}
 */
export async function judge(job, {script, mistakes}) {
  if (!Object.values(mistakes).every((word) => UNFINISHED.includes(word)))
    return {mistakes, notes: []};
  try {
    const verdict = await post('check', job);
    const faults = findingsOf(verdict).filter(({outcome}) => /^(refused|warned)$/.test(outcome));
    const notes = await Promise.all(faults.map(async (finding) => {
      const remedy = await remedyFor(finding, verdict, job, script);
      const [field] = remedy ? Object.keys(remedy.changesTo(job.form))
        : [fieldOf(finding, job.form)];
      return {finding, remedy, field};
    }));
    return {mistakes, notes, verdict};
  } catch (trouble) {
    return {mistakes, notes: [], trouble};
  }
}

/** @param {string | null} sentence */
const ruleWords = (sentence) => element('span', {lang: language.rules}, sentence);

/** @param {Note} note @param {number} id @param {boolean} mayBeWaived @param {Apply} apply */
function noteNotice({finding, field, remedy}, id, mayBeWaived, apply) {
  return notice(finding.outcome === 'refused' ? 'bad' : 'warn',
    element('p', {}, element('strong', {}, ruleWords(finding.text)), ' ', ruleWords(finding.why)),
    finding.fix && element('p', {}, `${say('verdict.fix')} `, ruleWords(finding.fix)),
    element('div', {class: 'actions'},
      remedy && element('button', {
        type: 'button', id: `fix-${id}`,
        click: () => apply(remedy.changesTo(draft.form), field || 'verdict'),
      }, remedy.options ? say('verdict.apply', {options: remedy.options}) : say('verdict.no_gpus')),
      mayBeWaived && element('button', {
        type: 'button', id: `waive-${id}`, class: 'quiet',
        click: () => apply({exception: true}, 'reason'),
      }, say('verdict.ask')),
      outsideLink(finding.link, say('more')),
      element('a', {href: `#rules/${finding.rule}`, class: 'rule'}, finding.rule)));
}

/**
 * Sentences on what the rules will do to an accepted job.
 * @param {Judgement} judgement
 */
export function rewritesOf({verdict}) {
  if (!verdict || !verdict.accepted) return [];
  const findings = findingsOf(verdict);
  const told = findings.filter(({outcome}) => outcome === 'told');
  const changes = verdict.components.flatMap((component) => component.changes)
    .filter(({applied}) => applied);

  /** @param {string} rule @param {Node | string} words */
  const item = (rule, words) =>
    element('li', {}, words, ' ', element('a', {href: `#rules/${rule}`, class: 'rule'}, rule));
  const settings = changes.filter(({field}) => !canSay(`change.${field}`));

  // The wider limit is news only where the usual one does not apply.
  const hasQuota = changes.some(({field}) => field === 'gpu_quota');
  const worded = changes.filter((change) =>
    !settings.includes(change) && !(hasQuota && change.field === 'gpu_ceiling'));
  return [
    ...told.map(({rule, text}) => item(rule, ruleWords(text))),
    ...findings.filter(({outcome}) => outcome === 'waived')
      .map(({rule}) => item(rule, say('verdict.waived'))),
    ...worded.map(({rule, field, value}) => item(rule, say(`change.${field}`, {value}))),
    ...[...new Set(settings.map(({rule}) => rule))].map((rule) => item(rule, element('code', {},
      settings.filter((change) => change.rule === rule)
        .map(({field, value}) => `${field}=${value}`).join('  ')))),
  ];
}

/** @param {Judgement} judgement @returns {['good' | 'warn' | 'bad' | 'plain', string]} */
function headlineOf({mistakes, notes, verdict}) {
  const words = Object.values(mistakes);
  if (verdict && !verdict.accepted) return ['bad', say('verdict.refused')];
  if (words.length === 1 && [...UNFINISHED, 'no_script'].includes(words[0]))
    return ['plain', say(`mistake.${words[0]}`)];
  if (words.length > 0) return ['bad', say('verdict.mistakes')];
  if (!verdict) return ['warn', say('verdict.unknown')];
  return notes.length > 0 ? ['warn', say('verdict.warned')] : ['good', say('verdict.accepted')];
}

/**
 * Moves to a field without a change of address.
 * @param {string} field
 */
function fieldLink(field) {
  return element('button',
    {type: 'button', class: 'link', id: `to-${field}`, click: () => byId(field).focus()},
    say(`field.${field}`));
}

/**
 * @param {Judgement} judgement
 * @param {{form: Form, waivable: string[], showsUnfinished: boolean, apply: Apply}} context
 */
export function showJudgement(judgement, {form, waivable, showsUnfinished, apply}) {
  const {verdict, notes} = judgement;
  const mistakes = Object.entries(judgement.mistakes)
    .filter(([, word]) => showsUnfinished || ![...UNFINISHED, 'no_script'].includes(word));

  // The message offers an exception only where one would help.
  const offersException = form.source !== 'script' && !form.exception &&
    verdict !== undefined && verdict.message.includes('exception=');
  /** @param {Note} note */
  const noticeOf = (note) => noteNotice(note, notes.indexOf(note), offersException &&
    note.finding.outcome === 'refused' && waivable.includes(note.finding.rule), apply);

  const marked = [];
  for (const {id} of document.querySelectorAll('.notes')) {
    const field = id.replace(/-notes$/, '');
    const own = notes.filter((note) => note.field === field);
    const [, word] = mistakes.find(([name]) => name === field) || [];
    fill(byId(id), word && notice('bad', say(`mistake.${word}`)), ...own.map(noticeOf));
    byId(field).setAttribute('aria-invalid',
      `${word !== undefined || own.some(({finding}) => finding.outcome === 'refused')}`);
    if (word || own.length > 0) marked.push(field);
  }

  const [tone, headline] = headlineOf(judgement);
  const rewrites = rewritesOf(judgement);
  const failed = verdict && !verdict.accepted && !notes.length ? verdict.message : '';
  fill(byId('verdict'),
    notice(tone, element('p', {}, element('strong', {}, headline)),
      marked.length > 0 &&
        element('p', {class: 'marked'}, say('verdict.see'), ...marked.map(fieldLink)),
      quoted(failed), quoted(verdict && verdict.complaint || '')),
    judgement.trouble !== undefined && troubleNotice(judgement.trouble),
    ...notes.filter(({field}) => !field).map(noticeOf),
    rewrites.length > 0 && element('h3', {}, say('verdict.rewrites')),
    rewrites.length > 0 && element('ul', {class: 'rewrites'}, ...rewrites));
  announce([headline, ...mistakes.map(([, word]) => say(`mistake.${word}`)),
    ...notes.map(({finding}) => finding.text)].join(' '));
}
