// Arranges a picture for drawing: plots and threads in bands, and each thread's calls in lanes.

import {report, whole} from '../data/loaded.js';
import {THINNED_AT_END, THINNED_BEFORE} from '../data/marks.js';
import {threadLabel} from '../model/names.js';
import {pickedThreads, state} from '../model/state.js';
import {BAR_HEIGHT} from '../ui/canvas.js';
import {describeEnding} from './endings.js';
/** @import {Picture, Plot, Track} from '../data/types.js' */

export const AXIS_HEIGHT = 26;
export const MARKER_HEIGHT = 22;
export const TRACK_TITLE_HEIGHT = 24;
const PLOT_HEIGHT = 64;
/** Further plots go below the threads, which they would otherwise push off the screen. */
const MOST_PLOTS_ABOVE = 3;

/**
 * @typedef {object} Lane The calls at one depth, in order.
 * @property {number[]} end
 * @property {number[]} span
 * @property {{begin: number[], end: number[]}} thinned Where calls were left out.
 *
 * @typedef {{top: number, height: number, title: string, plot?: Plot, thread?: number,
 *            lanes?: Lane[], hasFailed?: boolean}} Band
 */

/** @param {Track} track @param {number} thread */
function makeLanes({spans: {begin, length, depth, func, marks}, endsThinned}, thread) {
  /** @type {Lane[]} */
  const lanes = [];
  const laneAt = [0];  // By recorded depth.
  /** @param {number} index */
  const laneOf = (index) => {
    while (lanes.length <= index) lanes.push({end: [], span: [], thinned: {begin: [], end: []}});
    return lanes[index];
  };
  let now = Math.min(whole.threads[thread]?.begin ?? 0, begin[0] ?? Infinity);
  /** @param {number} to @param {number} level @param {number | boolean} isThinned */
  const advance = (to, level, isThinned) => {
    if (isThinned) {
      const {thinned} = laneOf(laneAt[level]);
      thinned.begin.push(now);
      thinned.end.push(to);
    }
    now = to;
  };
  /** @type {number[]} */
  const open = [];
  /** @param {number} level */
  const closeTo = (level) => {
    for (; open.length > level; open.pop()) {
      const span = open[open.length - 1];
      advance(begin[span] + length[span], open.length, marks[span] & THINNED_AT_END);
    }
  };
  for (let span = 0; span < begin.length; span++) {
    closeTo(depth[span]);
    advance(begin[span], depth[span], marks[span] & THINNED_BEFORE);
    open.push(span);
    const index = laneAt[depth[span]];
    const isHidden = state.hideSystem && index > 0 && report.functions[func[span]].system;
    laneAt[depth[span] + 1] = isHidden ? index : index + 1;
    if (isHidden) continue;
    const lane = laneOf(index);
    lane.end.push(begin[span] + length[span]);
    lane.span.push(span);
  }
  closeTo(0);
  advance(Math.max(now, whole.threads[thread]?.end ?? 0), 0, endsThinned);
  return lanes;
}

/** @type {WeakMap<Track, Lane[][]>} With system code, and without. */
const cachedLanes = new WeakMap();
/** @type {number[]} By thread. Bands do not shrink, or they would jump with each new picture. */
const mostLanes = [];

/** @param {Track} track @param {number} thread */
function lanesOf(track, thread) {
  const both = cachedLanes.get(track) ?? [];
  cachedLanes.set(track, both);
  return both[Number(state.hideSystem)] ??= makeLanes(track, thread);
}

/** @param {Plot} plot */
export function plotName({name, func = 0}) {
  return name ?? report.functions[func].name;
}

/** @param {Picture} data @param {Set<number>} collapsed Threads that show their title alone. */
export function layOutBands(data, collapsed) {
  /** @type {Band[]} */
  const bands = [];
  let top = AXIS_HEIGHT + (data.markers.length ? MARKER_HEIGHT : 0);
  /** @param {Omit<Band, 'top'>} band */
  const add = (band) => {
    bands.push({top, ...band});
    top += band.height;
  };
  const addPlot = (/** @type {Plot} */ plot) =>
    add({height: PLOT_HEIGHT, title: plotName(plot), plot});
  const plots = [...whole.memory?.plots ?? [], ...data.plots];
  plots.slice(0, MOST_PLOTS_ABOVE).forEach(addPlot);
  const endings = new Map(whole.endings.map((ending) => [ending.last?.thread, ending]));
  for (const thread of pickedThreads().filter((each) => data.tracks[each])) {
    const isOpen = !collapsed.has(thread);
    const lanes = isOpen ? lanesOf(data.tracks[thread], thread) : [];
    mostLanes[thread] = Math.max(data.window ? mostLanes[thread] ?? 0 : 0, lanes.length);
    const rows = isOpen ? mostLanes[thread] : 0;
    const ending = endings.get(thread);
    add({height: TRACK_TITLE_HEIGHT + rows * BAR_HEIGHT + (rows ? 8 : 0), thread, lanes,
      hasFailed: Boolean(ending), title: `${isOpen ? '▾' : '▸'} ${threadLabel(thread)}` +
          (ending ? `: its process ${describeEnding(ending)}` : '')});
  }
  plots.slice(MOST_PLOTS_ABOVE).forEach(addPlot);
  return {bands, height: top};
}
