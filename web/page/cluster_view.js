// Cluster: the cards and the people of `conduct status`, and the week's exceptions.

import {bar, card, element, empty, livePart, notice, table} from './dom.js';
import {get} from './server.js';
import {mibLabel, momentLabel, say} from './words.js';

const PIPS_MOST = 64;
const EXCEPTIONS_MOST = 50;

/** @param {import('./server.js').Card} kind */
function cardTile({type, memory, total, free, used, yielding, reserved, down}) {
  const counts = Object.entries({used, yielding, reserved, down})
    .filter(([name, count]) => count > 0 || name === 'used')
    .map(([name, count]) => say(`cluster.${name}`, {count}));
  const pips = Array.from({length: Math.min(total, PIPS_MOST)}, (unused, at) => {
    const place = at * Math.max(1, total / PIPS_MOST);
    return element('span', {class: place < used ? 'used' : place < used + free ? 'free' : 'down'});
  });
  return element('li', {class: 'card'},
    element('h3', {}, type, ' ',
      memory !== null && element('span', {class: 'dim'}, mibLabel(memory))),
    element('p', {class: 'figure'}, say('cluster.free', {free, total})),
    element('div', {class: 'pips', 'aria-hidden': 'true'}, ...pips),
    element('p', {class: 'hint'}, counts.join(' · ')));
}

/** @param {import('./server.js').Person} person @param {string} me */
function personRow(person, me) {
  const {user, gpus, counted, waiting} = person;
  const limit = person.exception_limit || person.limit;
  return [
    element('span', {}, user,
      user === me && element('span', {class: 'dim'}, ` (${say('cluster.you')})`)),
    element('span', {}, limit !== null && bar(counted, limit),
      limit === null ? `${gpus}` : say('cluster.held', {held: counted, limit}),
      person.exception_limit !== null &&
        element('span', {class: 'dim'}, ` ${say('cluster.excepted')}`),
      limit !== null && gpus > counted &&
        element('span', {class: 'dim'}, ` ${say('cluster.uncounted', {gpus: gpus - counted})}`)),
    `${waiting}`,
  ];
}

async function exceptions() {
  const report = await get('exceptions').catch((error) => {
    if (!error.detail.includes('Permission denied')) throw error;
  });
  if (!report) return [empty(say('cluster.no_log'))];

  /** @type {{time: string, job_id: number, user: string, rules: string, reason: string}[]} */
  const all = report.exceptions;
  const headings = ['person', 'reason', 'rule', 'job', 'when']
    .map((name) => say(`cluster.${name}`));
  const rows = all.slice(-EXCEPTIONS_MOST).reverse().map((exception) => [
    exception.user, element('bdi', {}, exception.reason), exception.rules, `${exception.job_id}`,
    element('span', {class: 'dim'}, momentLabel(Date.parse(exception.time) / 1000)),
  ]);
  return [rows.length > 0 ? table(headings, rows) : empty(say('cluster.no_exceptions'))];
}

/** @type {import('./app.js').View} */
export function clusterView({left, site}) {
  const now = livePart(left, 5, async () => {
    const status = /** @type {import('./server.js').Status} */ (await get('status'));
    const headings = ['person', 'gpus', 'waiting'].map((name) => say(`cluster.${name}`));
    return [
      status.private.length > 0 && notice('plain', say('cluster.private')),
      element('h2', {class: 'unseen'}, say('cluster.cards')),
      status.cards.length > 0 ? element('ul', {class: 'tiles'}, ...status.cards.map(cardTile))
        : empty(say('cluster.no_cards')),
      card(say('cluster.people'),
        table(headings, status.people.map((person) => personRow(person, site.user)))),
    ];
  });
  return [now, card(say('cluster.exceptions'), livePart(left, 30, exceptions))];
}
