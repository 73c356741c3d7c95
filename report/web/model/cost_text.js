// A function's costs as text, with the marks that say how far to trust them.

import {CALLS, report, TIME} from '../data/loaded.js';
import {formatCount, formatTime, formatWeight, plural} from './format.js';
import {currentModel} from './model.js';
import {state} from './state.js';

/** @param {number} func */
export function isUndercounted(func) {
  const {undercounted, muted} = report.functions[func];
  const {hasDetails, inGaps} = currentModel();
  return undercounted || (muted && state.range.length > 0 && !hasDetails) || inGaps > 0;
}

/** A function's cost, with ~ before a rough time and + after a count that is a lower bound.
 * @param {number} func @param {number} value @param {number} weight @param {boolean} [isTotal] */
export function formatCost(func, value, weight, isTotal = false) {
  const {rough, roughTotal, onlySampled} = report.functions[func];
  if (weight === CALLS && onlySampled && !value) return '-';
  const isTime = weight === TIME || report.weights[weight].key === 'running';
  return (isTime && (isTotal ? roughTotal : rough) ? '~' : '') +
      formatWeight(value, weight) + (weight === CALLS && isUndercounted(func) ? '+' : '');
}

/** @param {number} func @param {number} count */
export function formatCalls(func, count) {
  if (report.functions[func].onlySampled) return 'not counted';
  return isUndercounted(func) ? `${formatCount(count)}+ calls` : plural(count, 'call');
}

/** A percentile of its calls. @param {number} func @param {number} duration */
export function formatDuration(func, duration) {
  return (report.functions[func].roughDurations ? '~' : '') + formatTime(duration);
}

/** Where its true self time lies nine times in ten, if that is known. @param {number} func */
export function formatInterval(func) {
  const {interval} = report.functions[func];
  return interval && currentModel().hasDetails && !state.hideSystem ?
      interval.map((end) => formatTime(end)).join(' to ') : '';
}
