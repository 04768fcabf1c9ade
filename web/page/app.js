// Starts the page, and shows the view that the address names: #VIEW or #VIEW/ARGUMENT.

import {clusterView} from './cluster_view.js';
import {dataView} from './data_view.js';
import {byId, element, fill, troubleNotice} from './dom.js';
import {loadDraft} from './draft.js';
import {formView, prepareForm} from './form_view.js';
import {jobView} from './job_view.js';
import {jobsView} from './jobs_view.js';
import {rulesView} from './rules_view.js';
import {get, takeToken} from './server.js';
import {language, loadWords, say} from './words.js';

/**
 * A view gives its parts, and keeps them up to date until `left` is aborted.
 * @typedef {(context: {site: import('./server.js').Site, argument: string, left: AbortSignal,
 *   setTitle: (title: string) => void}) => import('./dom.js').Child[]} View
 */

const VIEWS = new Map(Object.entries(
  {new: formView, jobs: jobsView, cluster: clusterView, rules: rulesView, data: dataView}));

let leaving = new AbortController();

/** @param {import('./server.js').Site} site */
function showView(site) {
  const [asked, argument = ''] = location.hash.slice(1).split('/');
  const name = VIEWS.has(asked) ? asked : 'new';
  const view = name === 'jobs' && argument ? jobView : VIEWS.get(name) || formView;

  leaving.abort();
  leaving = new AbortController();
  const left = leaving.signal;
  /** @param {string} title */
  const setTitle = (title) => {
    if (left.aborted) return;
    fill(byId('title'), title);
    document.title = `${title} · conduct`;
  };

  setTitle(say(`view.${name}`));
  for (const link of document.querySelectorAll('nav a'))
    link.setAttribute('aria-current', link.getAttribute('href') === `#${name}` ? 'page' : 'false');
  byId('new').hidden = name !== 'new';
  byId('view').replaceChildren(element('div', {}, ...view({site, argument, left, setTitle})));
}

async function start() {
  const choice = /** @type {HTMLSelectElement} */ (byId('language'));

  takeToken();
  addEventListener('hashchange', () => takeToken() && location.reload());
  choice.addEventListener('change', () => {
    localStorage.setItem('conduct.language', choice.value);
    location.reload();
  });
  byId('skip').addEventListener('click', () => byId('title').focus());

  const site = await get('site').catch((error) => error);
  await loadWords(site.language || navigator.language);
  choice.value = language.page;
  if (site instanceof Error) {
    fill(byId('title'), say('view.closed'));
    fill(byId('view'), troubleNotice(site));
    return;
  }
  fill(byId('user'), site.user);
  loadDraft(site.user);
  prepareForm(site);
  showView(site);
  addEventListener('hashchange', () => {
    showView(site);
    scrollTo(0, 0);
    byId('title').focus({preventScroll: true});
  });
}

start();
