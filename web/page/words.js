// The page's own sentences, from words/LANGUAGE.json, and numbers and times in that language.

const LANGUAGES = ['en', 'es', 'pt'];

/** @type {Record<string, string>} */
let words = {};

/** That of the page, and that in which the rules speak. */
export const language = {page: 'en', rules: 'en'};

/**
 * The reader's choice comes before the site's.
 * @param {string} ofSite
 */
export async function loadWords(ofSite) {
  language.rules = ofSite.slice(0, 2).toLowerCase();
  const wishes = [localStorage.getItem('conduct.language') || '', language.rules];
  language.page = wishes.find((wish) => LANGUAGES.includes(wish)) || 'en';
  words = await (await fetch(`words/${language.page}.json`)).json();
  document.documentElement.lang = language.page;
  for (const element of document.querySelectorAll('[data-word]'))
    element.textContent = say(element.getAttribute('data-word') || '');
}

/** @param {string} key */
export const canSay = (key) => key in words;

/** @param {string} key @param {Record<string, string | number>} [values] */
export function say(key, values = {}) {
  const sentence = canSay(key) ? words[key] : key;
  return sentence.replace(/\{(\w+)\}/g, (all, name) => name in values ? `${values[name]}` : all);
}

/**
 * Rounded, with Slurm's units.
 * @param {number} bytes
 */
export function sizeLabel(bytes) {
  const power = Math.min(4, Math.floor(Math.log2(Math.max(bytes, 1)) / 10));
  const number = (bytes / 1024 ** power).toLocaleString(language.page, {maximumFractionDigits: 1});
  return number + [' B', 'K', 'M', 'G', 'T'][power];
}

/** @param {number} mib */
export const mibLabel = (mib) => sizeLabel(mib * 1024 ** 2);

/** @param {number} seconds Unix time */
export function momentLabel(seconds) {
  return new Date(seconds * 1000).toLocaleString(language.page,
    {month: 'short', day: 'numeric', hour: 'numeric', minute: '2-digit'});
}
