// Commands that the page suggests. Each reads the same traces through the same filters.

import {report} from '../data/loaded.js';

/** @param {string} text */
function shellWord(text) {
  return /^[\w:./+-]+$/.test(text) ? text : `'${text.replaceAll('\'', '\'\\\'\'')}'`;
}

/** A comparison of two builds does not know them. */
function sourceArguments() {
  return report.arguments || ' TRACE';
}

/** @param {number[]} range */
export function rangeCommand([from, to]) {
  return `ticktree report -o part.html --from ${Math.max(0, Math.floor(from))}ns ` +
      `--to ${Math.ceil(to)}ns${sourceArguments()}`;
}

export function viewCommand() {
  return `ticktree view${report.window}${sourceArguments()}`;
}

/** @param {number} func @param {number} rank */
export function whyCommand(func, rank) {
  return `ticktree why ${shellWord(report.functions[func].name)} --call ${rank}` +
      `${report.window}${sourceArguments()}`;
}
