// Numbers as people read them.

import {report} from '../data/loaded.js';
/** @import {Unit} from '../data/types.js' */

const countFormat = new Intl.NumberFormat('en-US', {maximumFractionDigits: 0});

/** @param {number} count */
export function formatCount(count) {
  return countFormat.format(count);
}

/** @param {number} count @param {string} noun */
export function plural(count, noun) {
  return `${formatCount(count)} ${noun}${count === 1 ? '' : 's'}`;
}

/** @param {number} value @param {number} step @param {string[]} units */
function scaled(value, step, units) {
  let unit = 0;
  for (; value >= 999.5 && unit + 1 < units.length; unit++) value /= step;
  const digits = unit === 0 || value >= 99.95 ? 0 : value >= 9.995 ? 1 : 2;
  return `${value.toFixed(digits)} ${units[unit]}`;
}

/** @param {number} ns */
export function formatTime(ns) {
  return scaled(ns, 1000, ['ns', 'µs', 'ms', 's']);
}

/** "16.7 ms", in nanoseconds; NaN if it is not a time. @param {string} text */
export function parseTime(text) {
  const [, number, unit] = /^\s*([\d.]+)\s*(n|[uµμ]|m|)s\s*$/.exec(text) ?? [];
  return Number(number) * ({'n': 1, 'm': 1e6, '': 1e9}[unit] ?? 1e3);
}

/** A moment, with the digits that tell it from one `step` later.
 * @param {number} ns @param {number} step */
export function formatMoment(ns, step) {
  const power = Math.min(3, Math.floor(Math.log10(Math.max(report.end, 1)) / 3));
  const digits = Math.max(0, 3 * power - Math.floor(Math.log10(Math.max(step, 1))));
  return `${(ns / 1000 ** power).toFixed(digits)} ${['ns', 'µs', 'ms', 's'][power]}`;
}

/** @param {number} value @param {Unit} unit */
export function formatAmount(value, unit) {
  if (unit === 'ns') return formatTime(value);
  if (unit === 'bytes') return scaled(value, 1024, ['B', 'KiB', 'MiB', 'GiB', 'TiB']);
  return formatCount(value);
}

/** @param {number} value @param {number} weight */
export function formatWeight(value, weight) {
  return formatAmount(value, report.weights[weight].unit);
}

/** @param {number} part @param {number} whole */
export function formatShare(part, whole) {
  const percent = whole ? 100 * part / whole : 0;
  return percent > 0 && percent < 0.05 ? '<0.1%' : `${percent.toFixed(1)}%`;
}
