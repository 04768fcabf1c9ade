// Rules: those in force, with this site's values and grants.

import {element, empty, livePart, notice, outsideLink, quoted} from './dom.js';
import {get} from './server.js';
import {language, say} from './words.js';

/** @param {import('./server.js').Rule} rule @param {boolean} isChosen */
function ruleCard(rule, isChosen) {
  const mode = rule.mode === 'enforce' && rule.waivable ? 'waivable' : rule.mode;
  const settings = Object.entries(rule.settings).filter(([, value]) => value !== 'none');
  return element('li', {class: `card ${isChosen ? 'chosen' : ''}`},
    element('p', {class: 'badges'}, element('span', {class: 'rule'}, rule.id),
      element('span', {class: `badge ${rule.mode === 'enforce' ? '' : 'warn'}`},
        say(`rules.${mode}`))),
    element('h2', {lang: language.rules}, rule.summary),
    rule.why && element('p', {class: 'dim', lang: language.rules}, rule.why),
    settings.length > 0 && element('p', {class: 'settings'},
      ...settings.map(([key, value]) => element('code', {}, `${key} = ${value}`))),
    ...rule.grants.map(({user, group, account, until, terms}) => element('p', {class: 'hint'},
      say('rules.grant', {who: [user, group, account].filter(Boolean).join(', '), until, terms}))),
    outsideLink(rule.link, say('more')));
}

/**
 * The rule that a finding's link names comes first.
 * @type {import('./app.js').View}
 */
export function rulesView({left, argument}) {
  return [livePart(left, 30, async () => {
    /** @type {{rules: import('./server.js').Rule[], complaint?: string}} */
    const {rules, complaint} = await get('rules');
    const inForce = rules.filter(({mode}) => mode !== 'off').reverse()
      .sort((a, b) => Number(b.id === argument) - Number(a.id === argument));
    return [
      complaint && notice('warn', say('rules.mistakes'), quoted(complaint)),
      inForce.length === 0 ? empty(say('rules.none')) : element('ul', {class: 'tiles wide'},
        ...inForce.map((rule) => ruleCard(rule, rule.id === argument))),
    ];
  })];
}
