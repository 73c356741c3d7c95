// Gaps: the stretches of a thread whose single calls are not in the trace.

import {timeline, whole} from '../data/loaded.js';
import {pickedThreads, state} from './state.js';
/** @import {Gap} from '../data/types.js' */

/** Where any of these threads has a gap, in order.
 * @param {number[]} threads */
export function gapsOf(threads) {
  /** @type {Gap[]} */
  const merged = [];
  const all = threads.flatMap((thread) => (timeline?.tracks ?? whole.threads)[thread].gaps ?? [])
      .sort((a, b) => a[0] - b[0]);
  for (const [from, to] of all) {
    const last = merged.at(-1);
    if (last && from <= last[1]) last[1] = Math.max(last[1], to);
    else merged.push([from, to]);
  }
  return merged;
}

/** How much of the selected range lies in gaps of the picked threads. */
export function timeInGaps() {
  if (!state.range.length) return 0;
  const [begin, end] = state.range;
  return gapsOf(pickedThreads()).reduce((sum, [from, to]) =>
    sum + Math.max(0, Math.min(to, end) - Math.max(from, begin)), 0);
}
