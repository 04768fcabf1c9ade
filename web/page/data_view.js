// Datasets: the lab's register, searched by `conduct data find`.

import {announce, element, empty, fill, loading, outsideLink, troubleNotice} from './dom.js';
import {Trouble, get} from './server.js';
import {language, say, sizeLabel} from './words.js';

/** @typedef {{name: string, dataset_version: string | null, path: string, owner: string,
 *   date: string, source: string | null, description: string | null, bytes: number,
 *   files: number}} Dataset */

/** @param {Dataset[]} datasets */
function listOf(datasets) {
  const tiles = datasets.map((dataset) => element('li', {class: 'card'},
    element('h2', {}, dataset.name, ' ', element('span', {class: 'dim'}, dataset.dataset_version)),
    dataset.description && element('p', {}, dataset.description),
    element('p', {class: 'settings'}, element('code', {}, dataset.path)),
    element('p', {class: 'hint'}, say('data.about', {
      size: sizeLabel(dataset.bytes), files: dataset.files.toLocaleString(language.page),
      owner: dataset.owner, date: dataset.date,
    })),
    outsideLink(dataset.source) || dataset.source));
  return element('ul', {class: 'tiles wide'}, ...tiles);
}

/** @param {string} name @returns {Promise<import('./dom.js').Child[]>} */
async function search(name) {
  /** @type {{datasets: Dataset[], similar?: Dataset[]}} */
  const {datasets, similar = []} = await get('datasets', {name}).catch((error) => {
    throw /there is no register/.test(error.detail) ? new Trouble('no_register') : error;
  });
  announce(say('data.count', {count: datasets.length + similar.length}));
  return [
    datasets.length > 0 ? listOf(datasets) : empty(say(name ? 'data.not_found' : 'data.none')),
    similar.length > 0 && element('p', {}, say('data.similar')),
    similar.length > 0 && listOf(similar),
  ];
}

/** @type {import('./app.js').View} */
export function dataView() {
  const input = element('input', {type: 'search', id: 'search', 'aria-describedby': 'search-hint'});
  const found = element('div', {id: 'datasets'}, loading());
  let timer = 0;

  async function show() {
    const name = input.value;
    const children = await search(name.trim()).catch((error) => [troubleNotice(error)]);
    if (name === input.value) fill(found, ...children);
  }

  input.addEventListener('input', () => {
    clearTimeout(timer);
    timer = setTimeout(show, 250);
  });
  show();
  return [
    element('div', {class: 'field search', role: 'search'},
      element('label', {for: 'search'}, say('data.search')), input,
      element('p', {class: 'hint', id: 'search-hint'}, say('data.hint'))),
    found,
  ];
}
