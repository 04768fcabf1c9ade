// The form's two lists of files: the program, and its inputs.

import {announce, byId, element, fill, notice, troubleNotice} from './dom.js';
import {changeDraft, draft} from './draft.js';
import {Trouble, post, upload} from './server.js';
import {say, sizeLabel} from './words.js';

/** @typedef {'upload' | 'inputs'} FileField */

/** @type {Record<string, string>} */
const INTERPRETERS = {py: 'python3', sh: 'bash', r: 'Rscript', jl: 'julia', jar: 'java -jar'};

/**
 * What is on its way, or failed.
 * @type {Record<FileField, HTMLElement[]>}
 */
const transfers = {upload: [], inputs: []};
let running = 0;
let onChange = () => {};

export const isUploading = () => running > 0;

/** @param {FileField} field */
const namesIn = (field) =>
  field === 'inputs' ? draft.form.inputs : [draft.form.upload].filter(Boolean);

/** @param {FileField} field @param {string} name */
async function remove(field, name) {
  await post('remove-upload', {key: draft.key, name}).catch((error) => {
    // The file is then part of a job that was submitted from another tab, and stays there.
    if (error.word !== 'key_used') throw error;
  });
  changeDraft(field === 'upload'
    ? {upload: ''} : {inputs: draft.form.inputs.filter((other) => other !== name)});
}

/** @param {FileField} field @param {string} name */
function removeButton(field, name) {
  const click = async () => {
    transfers[field] = await remove(field, name)
      .then(() => [], (error) => [element('li', {}, troubleNotice(error))]);
    byId(field).focus();
    onChange();
  };
  return element('button',
    {type: 'button', class: 'quiet', 'aria-label': say('files.remove_named', {name}), click},
    say('files.remove'));
}

export function forgetFailedUploads() {
  transfers.upload = [];
  transfers.inputs = [];
}

export function showUploads() {
  for (const field of /** @type {FileField[]} */ (['upload', 'inputs']))
    byId(`${field}-list`).replaceChildren(
      ...namesIn(field).map((name) =>
        element('li', {}, element('code', {}, name), removeButton(field, name))),
      ...transfers[field]);
}

/** @param {FileField} field @param {File} file @param {number} most @param {HTMLElement} row */
async function send(field, file, most, row) {
  const {name} = file;
  const {key} = draft;
  const progress = element('progress', {'aria-label': name});

  // The server refuses these too, but a browser that is still sending may not hear why.
  if (file.size > most)
    throw new Trouble('too_large', `${sizeLabel(file.size)} > ${sizeLabel(most)}`);
  if (name.startsWith('.')) throw new Trouble('file_name');
  if (field === 'upload' && draft.form.upload) await remove(field, draft.form.upload);
  if (name === draft.form.upload || draft.form.inputs.includes(name))
    throw new Trouble('file_exists');

  fill(row, element('code', {}, name), progress);
  await upload({key, name, program: field === 'upload' ? 'yes' : ''}, file, (share) => {
    progress.value = share;
  });
  if (key !== draft.key) return;

  const [, extension = ''] = /\.(py|sh|r|jl|jar)$/i.exec(name) || [];
  changeDraft(field === 'inputs' ? {inputs: [...draft.form.inputs, name]}
    : {upload: name, interpreter: INTERPRETERS[extension.toLowerCase()] || ''});
  announce(say('files.done', {name}));
}

/** @param {FileField} field @param {number} most */
async function sendChosen(field, most) {
  const input = /** @type {HTMLInputElement} */ (byId(field));
  const files = [...input.files || []];
  input.value = '';
  if (running++ === 0) forgetFailedUploads();
  for (const file of files) {
    const row = element('li', {'aria-live': 'polite'});
    transfers[field].push(row);
    showUploads();
    await send(field, file, most, row).then(() => {
      transfers[field] = transfers[field].filter((other) => other !== row);
    }, (error) => fill(row, notice('bad', element('code', {}, file.name), troubleNotice(error))));
    onChange();
  }
  running--;
}

/** @param {number} most Bytes in one file. @param {() => void} changed */
export function watchUploads(most, changed) {
  onChange = changed;
  for (const field of /** @type {FileField[]} */ (['upload', 'inputs'])) {
    byId(field).addEventListener('change', () => sendChosen(field, most));
    fill(byId(`${field}-hint`), say(`hint.${field}`, {most: sizeLabel(most)}));
  }
}
