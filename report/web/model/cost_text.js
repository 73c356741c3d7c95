// A function's costs as text, with the marks that say how far to trust them.

import {CALLS, report, TIME} from '../data/loaded.js';
import {formatCount, formatWeight, plural} from './format.js';
import {currentModel} from './model.js';

/** @param {number} func */
function isUndercounted(func) {
  return report.functions[func].undercounted || currentModel().inGaps > 0;
}

/** A function's cost, with ~ before a rough time and + after a count that is a lower bound.
 * @param {number} func @param {number} value @param {number} weight @param {boolean} [isTotal] */
export function formatCost(func, value, weight, isTotal = false) {
  const {rough, roughTotal} = report.functions[func];
  return (weight === TIME && (isTotal ? roughTotal : rough) ? '~' : '') +
      formatWeight(value, weight) + (weight === CALLS && isUndercounted(func) ? '+' : '');
}

/** @param {number} func @param {number} count */
export function formatCalls(func, count) {
  return isUndercounted(func) ? `${formatCount(count)}+ calls` : plural(count, 'call');
}
