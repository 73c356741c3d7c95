// The calls in a function's chart: choosing among them, and counting those over a budget.

import {isServed, report, source} from '../data/loaded.js';
import {currentScope, state} from './state.js';
/** @import {Series} from '../data/types.js' */

/** The chosen budget, or else twice the median, in round figures. */
export function currentBudget() {
  const median = report.functions[state.chart].durations?.p50 ?? 0;
  return Math.round(state.budget || Number((2 * median).toPrecision(2)));
}

/** The indices of the points in the chosen range and threads. A file's groups mix threads, so with
 * any group they are of all threads. @param {Series} series */
export function chosenPoints({begin, duration, overhead, thread, calls}) {
  const isMixed = !isServed() && state.threads.length > 0 && calls.some((count) => count > 1);
  const threads = new Set(isMixed ? [] : state.threads);
  const [from = -Infinity, to = Infinity] = state.range;
  const points = [...begin.keys()].filter((i) => (!threads.size || threads.has(thread[i])) &&
      begin[i] >= from && begin[i] + duration[i] + overhead[i] <= to);
  return {points, isMixed};
}

/** At least and at most so many calls took longer. The two differ where a group lies across it.
 * @param {Series} series @param {number[]} points @param {number} budget */
export function countOver({duration, calls, spread}, points, budget) {
  let [least, most] = [0, 0];
  for (const i of points) {
    if (duration[i] <= budget) continue;
    const isAllOver = duration[i] - spread[i] > budget;
    least += isAllOver ? calls[i] : 1;
    most += isAllOver ? calls[i] : calls[i] - 1;
  }
  return {least, most};
}

/** As `state.call` has it. @param {Series} series @param {number} i */
export function callAt({thread, begin, duration, overhead}, i) {
  return [thread[i], begin[i], begin[i] + duration[i] + overhead[i]];
}

/** In the chosen range and threads, by duration without the profiler's cost.
 * @param {number} func */
export async function findSlowestCall(func) {
  // A server need not read the stretches that have no call so long.
  const slowest = report.functions[func].durations?.max ?? 0;
  for (const least of [Math.floor(0.9 * slowest), 0]) {
    const series = await source.series(func, currentScope(), {least});
    const {points} = series ? chosenPoints(series) : {points: []};
    if (!series || !points.length) continue;
    return callAt(series, points.reduce((a, b) => series.duration[b] > series.duration[a] ? b : a));
  }
  return undefined;
}
