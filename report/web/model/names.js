// Functions and threads as people read their names.

import {report} from '../data/loaded.js';

/** @param {number} func */
export function shortName(func) {
  return report.functions[func].label ?? report.functions[func].name;
}

/** Drops a name's outer scopes, and then its end. @param {string} text @param {number} length */
export function clipName(text, length) {
  for (let scope; text.length > length && (scope = /^[^:(]*::/.exec(text));) {
    text = text.slice(scope[0].length);
  }
  return text.length <= length ? text : `${text.slice(0, length - 1)}…`;
}

/** "file.cpp:12", or else the module. @param {number} func */
export function placeOf(func) {
  const {file, line, module} = report.functions[func];
  if (file === undefined) return module ?? '';
  return `${report.files[file].path.split(/[\\/]/).pop()}${line ? `:${line}` : ''}`;
}

/** @param {number} index */
export function threadLabel(index) {
  const {name, id, process} = report.threads[index];
  const {program, pid} = report.processes[process];
  if (report.processes.length > 1 && name === program && id === pid) {
    return `${name} (process ${pid})`;
  }
  return `${name || 'thread'} (${report.processes.length > 1 ? `${program} ${pid}, ` : ''}${id})`;
}

/** Names clipped to about `length`, and less where two would then read the same.
 * @param {number[]} funcs @param {number} length */
export function distinctLabels(funcs, length) {
  const labels = new Map(funcs.map((func) => [func, clipName(shortName(func), length)]));
  for (let longer = length + 8; longer < 4 * length; longer += 8) {
    const all = [...labels.values()];
    for (const [func, label] of labels) {
      if (all.indexOf(label) === all.lastIndexOf(label)) continue;
      labels.set(func, clipName(shortName(func), longer));
    }
  }
  return labels;
}
