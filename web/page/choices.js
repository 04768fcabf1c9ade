// The form's choices and hints, from the site's programs and the cluster as it is now.

import {byId, element, fill} from './dom.js';
import {draft} from './draft.js';
import {get} from './server.js';
import {mibLabel, say} from './words.js';

/** @typedef {{name: string, partition: string, max_time: string, cpus: string, memory: string,
 *   memory_used: string, features: string}} NodeRow */

/** @type {NodeRow[]} */
let nodes = [];
/** @type {import('./server.js').Status | undefined} */
let status;

/** Asks both, and fails if either does. */
export async function loadChoices() {
  const answers = await Promise.allSettled([get('nodes'), get('status')]);
  if (answers[0].status === 'fulfilled') nodes = answers[0].value.nodes;
  if (answers[1].status === 'fulfilled') status = answers[1].value;
  for (const answer of answers) if (answer.status === 'rejected') throw answer.reason;
}

// sinfo counts CPUs as allocated/idle/other/total, and marks the default partition with a star.
/** @param {NodeRow} node */
const freeCpus = (node) => Number(node.cpus.split('/')[1]);
/** @param {NodeRow} node */
const allCpus = (node) => Number(node.cpus.split('/')[3]);
/** @param {NodeRow} node */
const freeMemory = (node) => freeCpus(node) ? Number(node.memory) - Number(node.memory_used) : 0;
/** @param {NodeRow} node */
const featuresOf = (node) => node.features.split(',').filter((name) => name && name !== '(null)');
/** @param {string} partition */
const valueOf = (partition) => partition.endsWith('*') ? '' : partition;
/** @param {number[]} numbers */
const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);

/**
 * A value that is not on offer, as from an earlier job, stays chosen.
 * @param {'program' | 'partition' | 'gpu_memory'} field @param {Map<string, string>} labels
 */
function offer(field, labels) {
  const select = /** @type {HTMLSelectElement} */ (byId(field));
  const chosen = draft.form[field];
  if (!labels.has(chosen)) labels.set(chosen, chosen);
  fill(select, ...[...labels].map(([value, label]) => element('option', {value}, label)));
  select.value = chosen;
}

function showPartitions() {
  const labels = new Map([['', say('partition.default')]]);
  for (const partition of new Set(nodes.map((node) => node.partition))) {
    const free = sum(nodes.filter((node) => node.partition === partition).map(freeCpus));
    const name = partition.replace(/\*$/, '');
    labels.set(valueOf(partition),
      say(valueOf(partition) ? 'partition.other' : 'partition.usual', {name, free}));
  }
  offer('partition', labels);
}

function showNodes() {
  const {partition, features} = draft.form;
  const usable = nodes.filter((node) =>
    valueOf(node.partition) === partition || node.partition === `${partition}*`);
  const chosen = features.split(/[, ]+/).filter(Boolean);
  const names = [...new Set([...usable.flatMap(featuresOf), ...chosen])].sort();

  fill(byId('features-list'), ...names.map((name) => {
    const free = sum(usable.filter((node) => featuresOf(node).includes(name)).map(freeCpus));
    const id = `feature-${name}`;
    return element('label', {title: say('features.free', {free})},
      element('input', {type: 'checkbox', name: 'features', value: name, id}), name);
  }), names.length === 0 && element('span', {class: 'hint'}, say('features.none')));
  for (const box of byId('features-list').querySelectorAll('input'))
    box.checked = chosen.includes(box.value);

  const fitting = usable.filter((node) => chosen.every((name) => featuresOf(node).includes(name)));
  /** @param {(node: NodeRow) => number} figure */
  const most = (figure) => Math.max(...fitting.map(figure));
  const isKnown = fitting.length > 0;
  fill(byId('features-hint'), say(isKnown || !usable.length ? 'hint.features' : 'features.clash'));
  fill(byId('cpus-hint'), isKnown
    ? say('free.node', {free: most(freeCpus), most: most(allCpus)}) : say('hint.cpus'));
  fill(byId('memory-hint'), isKnown ? say('free.node', {
    free: mibLabel(most(freeMemory)), most: mibLabel(most((node) => Number(node.memory))),
  }) : say('hint.memory'));
  fill(byId('time-hint'), say('hint.time'), isKnown && /\d/.test(fitting[0].max_time) &&
    ` ${say('time.most', {most: fitting[0].max_time})}`);
}

/** @param {string} user */
function showCards(user) {
  const cards = status ? status.cards : [];
  const me = status && status.people.find((person) => person.user === user);
  const labels = new Map([['', say('gpu_memory.any')]]);

  for (const {memory} of cards) {
    if (memory === null) continue;
    const free = sum(cards.filter((card) => (card.memory || 0) >= memory).map((card) => card.free));
    labels.set(memory % 1024 ? `${memory}M` : `${memory / 1024}G`,
      say('gpu_memory.least', {size: mibLabel(memory), free}));
  }
  offer('gpu_memory', labels);
  const allFree = sum(cards.map((card) => card.free));
  fill(byId('gpus-hint'), cards.length > 0 ? say('free.gpus', {free: allFree}) : say('hint.gpus'),
    me && me.limit !== null && ` ${say('free.mine', {held: me.counted, limit: me.limit})}`);
}

/** @param {import('./server.js').Site} site */
export function showChoices(site) {
  const program = site.programs.find(({name}) => name === draft.form.program);
  const labels = new Map([['', say('program.choose')]]);
  for (const {name} of site.programs) labels.set(name, name);
  offer('program', labels);
  fill(byId('program-hint'), program && program.description || say('hint.program'));
  showPartitions();
  showNodes();
  showCards(site.user);
}
