// A file knows costs by slices of time, so its ranges begin and end where slices do.

import {report, timeline} from '../data/loaded.js';
import {lowerBound} from '../data/sorted.js';
import {state} from './state.js';
/** @import {Slices} from '../data/types.js' */

/** @param {Slices} slices @param {number} at */
function nearestEdge({slice, cuts}, at) {
  if (at <= report.begin + 1) return Math.floor(report.begin / slice) * slice;
  if (at >= report.end) return Math.ceil((report.end + 1) / slice) * slice;
  const next = lowerBound(cuts, at);
  return [Math.round(at / slice) * slice, ...cuts.slice(Math.max(0, next - 1), next + 1)]
      .reduce((best, other) => Math.abs(other - at) <= Math.abs(best - at) ? other : best);
}

/** The nearest range whose costs are known exactly. @param {number} one @param {number} other */
export function snappedRange(one, other) {
  const slices = timeline;
  const [from, to] = [one, other].sort((a, b) => a - b)
      .map((at) => slices ? nearestEdge(slices, at) : Math.max(0, Math.round(at)));
  if (from < to) return [from, to];
  const slice = slices?.slice ?? 1;
  const start = Math.max(0, Math.floor(Math.min(one, other) / slice) * slice);
  return [start, start + slice];
}

/** One whose costs are known exactly, and that leaves out nothing of this one.
 * @param {number} from @param {number} to */
export function coveringRange(from, to) {
  const slice = timeline?.slice ?? 1;
  return [Math.max(0, Math.floor(from / slice) * slice), Math.ceil(to / slice) * slice];
}

/** What is counted for the chosen range. It differs from that only if the range is between markers
 * at which no slice begins, or is from a link. */
export function countedRange() {
  return state.range.length ? snappedRange(state.range[0], state.range[1]) : [];
}

export function isRangeMoved() {
  const clamp = (/** @type {number} */ at) => Math.max(report.begin + 1, Math.min(report.end, at));
  return countedRange().some((at, end) => Math.abs(clamp(at) - clamp(state.range[end])) >= 1);
}
