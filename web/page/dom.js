// The parts that every view is made of. A string is only ever added as text.

import {Trouble} from './server.js';
import {say} from './words.js';

/** @typedef {Node | string | false | null | undefined} Child */

/** @param {Child[]} children */
const present = (children) => /** @type {(Node | string)[]} */ (children.filter(Boolean));

/**
 * A function among the attributes listens to the event of that name.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, string | boolean | ((event: Event) => void)>} attributes
 * @param {Child[]} children
 */
export function element(tag, attributes, ...children) {
  const made = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === 'function') made.addEventListener(name, value);
    else if (value !== false) made.setAttribute(name, value === true ? '' : value);
  }
  made.append(...present(children));
  return made;
}

/** @param {string} id */
export const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/**
 * Replaces the content, unless it is the same, and keeps the focus on the element of that id.
 * @param {HTMLElement} container @param {Child[]} children
 */
export function fill(container, ...children) {
  const fresh = /** @type {HTMLElement} */ (container.cloneNode());
  const focused = container.contains(document.activeElement) && document.activeElement;
  fresh.append(...present(children));
  if (fresh.isEqualNode(container)) return;
  container.replaceChildren(...fresh.childNodes);
  if (focused && focused.id && byId(focused.id)) byId(focused.id).focus({preventScroll: true});
}

/**
 * Tells a screen reader, if it is news.
 * @param {string} sentence
 */
export const announce = (sentence) => fill(byId('announcer'), sentence);

/** @param {'good' | 'warn' | 'bad' | 'plain'} tone @param {Child[]} children */
export const notice = (tone, ...children) => element('div', {class: `notice ${tone}`}, ...children);

/** @param {string} words What a tool printed. */
export const quoted = (words) => words.trim() && element('pre', {class: 'said'}, words.trim());

/**
 * What went wrong, and what to do.
 * @param {unknown} error
 */
export function troubleNotice(error) {
  const {word, detail} = error instanceof Trouble ? error : new Trouble('system', `${error}`);
  return notice('bad', element('p', {}, say(`error.${word}`)), quoted(detail));
}

export const loading = () => element('p', {class: 'empty loading'}, say('loading'));

/** @param {Child[]} children */
export const empty = (...children) => element('p', {class: 'empty'}, ...children);

/** @param {string} heading @param {Child[]} children */
export const card = (heading, ...children) =>
  element('section', {class: 'card'}, element('h2', {}, heading), ...children);

/**
 * The address comes from a settings file or a colleague.
 * @param {string | null} url
 */
export function outsideLink(url, label = url) {
  return url !== null && /^https?:\/\//i.test(url) &&
    element('a', {href: url, target: '_blank', rel: 'noopener noreferrer'}, label);
}

/**
 * On a narrow screen each row becomes a block, and its cells take the headings as labels.
 * @param {string[]} headings @param {Child[][]} rows
 */
export function table(headings, rows) {
  const head = headings.map((heading) => element('th', {scope: 'col'}, heading));
  const body = rows.map((cells) => element('tr', {role: 'row'}, ...cells.map((cell, at) => at === 0
    ? element('th', {scope: 'row', role: 'rowheader'}, cell)
    : element('td', {'data-label': headings[at], role: 'cell'}, cell))));
  return element('table', {role: 'table'},
    element('thead', {}, element('tr', {}, ...head)), element('tbody', {}, ...body));
}

/**
 * A bar beside a figure that says the same.
 * @param {number} value @param {number} most
 */
export function bar(value, most) {
  const filled = element('span', {});
  filled.style.width = `${Math.min(100, 100 * value / (most || 1))}%`;
  return element('span', {class: 'bar', 'aria-hidden': 'true'}, filled);
}

/**
 * Runs `step` now, and again after each pause while the page is in sight, until `left` says that
 * the view is gone. A failure shows in `troubles` until a later step succeeds.
 * @param {AbortSignal} left @param {number} seconds @param {HTMLElement} troubles
 * @param {() => Promise<void>} step
 */
export async function poll(left, seconds, troubles, step) {
  troubles.setAttribute('aria-live', 'polite');
  for (let isFirst = true; !left.aborted; isFirst = false) {
    if (isFirst || !document.hidden)
      await step().then(() => fill(troubles), (error) => fill(troubles, troubleNotice(error)));
    await new Promise((resolve) => setTimeout(resolve, seconds * 1000));
  }
}

/**
 * Adds a part to a view that loads itself, and keeps what it last showed under any failure.
 * @param {AbortSignal} left @param {number} seconds @param {() => Promise<Child[]>} render
 */
export function livePart(left, seconds, render) {
  const troubles = element('div', {});
  const waiting = loading();
  const content = element('div', {}, waiting);
  poll(left, seconds, troubles, () =>
    render().then((children) => fill(content, ...children)).finally(() => waiting.remove()));
  return element('div', {}, troubles, content);
}

/** @param {Blob} bytes @param {string} name */
export function saveAs(bytes, name) {
  const href = URL.createObjectURL(bytes);
  element('a', {href, download: name}).click();
  setTimeout(() => URL.revokeObjectURL(href), 60000);
}
