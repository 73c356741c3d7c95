// Draws the timeline. A frame costs a few searches for each pixel, however many calls there are.

import {report} from '../data/loaded.js';
import {lowerBound} from '../data/sorted.js';
import {formatAmount, formatMoment, formatTime} from '../model/format.js';
import {gapsOf} from '../model/gaps.js';
import {clipName, shortName, threadLabel} from '../model/names.js';
import {pickedThreads, state} from '../model/state.js';
import {BAR_HEIGHT} from '../ui/canvas.js';
import {paintGaps} from './gaps.js';
/** @import {Plot, Timeline, Track} from '../data/types.js' */
/** @import {Scale, Surface} from '../ui/canvas.js' */

export const AXIS_HEIGHT = 26;
export const MARKER_HEIGHT = 22;
const PLOT_HEIGHT = 64;
export const TRACK_TITLE_HEIGHT = 24;

/**
 * @typedef {{end: number[], span: number[]}} Lane The calls at one depth, in order.
 * @typedef {{top: number, height: number, title: string, plot?: Plot, thread?: number,
 *            lanes?: Lane[]}} Band
 */

/** @type {Map<string, Lane[]>} */
const cachedLanes = new Map();

/** @param {Timeline} data @param {number} thread */
function lanesOf(data, thread) {
  const key = `${thread} ${state.hideSystem}`;
  let lanes = cachedLanes.get(key);
  if (lanes) return lanes;
  cachedLanes.set(key, lanes = []);
  const {begin, length, depth, func} = data.tracks[thread].spans;
  const laneAt = [0];  // By recorded depth.
  for (let span = 0; span < begin.length; span++) {
    const index = laneAt[depth[span]];
    const isHidden = state.hideSystem && index > 0 && report.functions[func[span]].system;
    laneAt[depth[span] + 1] = isHidden ? index : index + 1;
    if (isHidden) continue;
    const lane = lanes[index] ??= {end: [], span: []};
    lane.end.push(begin[span] + length[span]);
    lane.span.push(span);
  }
  return lanes;
}

/** @param {Timeline} data @param {Set<number>} collapsed Threads that show their title alone. */
export function layOutBands(data, collapsed) {
  /** @type {Band[]} */
  const bands = [];
  let top = AXIS_HEIGHT + (data.markers.length ? MARKER_HEIGHT : 0);
  for (const plot of [...report.memory?.plots ?? [], ...data.plots]) {
    bands.push({top, height: PLOT_HEIGHT, title: plot.name, plot});
    top += PLOT_HEIGHT;
  }
  for (const thread of pickedThreads()) {
    const lanes = collapsed.has(thread) ? [] : lanesOf(data, thread);
    const height = TRACK_TITLE_HEIGHT + lanes.length * BAR_HEIGHT + (lanes.length ? 8 : 0);
    const title = `${collapsed.has(thread) ? '▸' : '▾'} ${threadLabel(thread)}`;
    bands.push({top, height, title, thread, lanes});
    top += height;
  }
  return {bands, height: top};
}

/** @param {Plot} plot @param {number} value */
export function formatPlotted({unit}, value) {
  return unit ? formatAmount(value, unit) : String(Number(value.toPrecision(10)));
}

/** A value holds until the next one. @param {Surface} surface
 * @param {CanvasRenderingContext2D} pen @param {Scale} scale @param {Plot} plot
 * @param {number} top @param {number} height */
export function paintPlot({colors}, pen, scale, plot, top, height) {
  const {at, value} = plot;
  const low = value.reduce((a, b) => Math.min(a, b), 0);
  const high = value.reduce((a, b) => Math.max(a, b), low);
  const y = (/** @type {number} */ v) =>
    top + height - (height - 22) * (v - low) / (high - low || 1);
  const first = Math.max(0, lowerBound(at, scale.from) - 1);
  const last = Math.min(at.length - 1, lowerBound(at, scale.to));
  const clamped = (/** @type {number} */ t) => Math.max(-2, Math.min(scale.width + 2, scale.x(t)));
  pen.beginPath();
  pen.moveTo(clamped(at[first]), y(low));
  for (let i = first; i <= last; i++) {
    pen.lineTo(clamped(at[i]), y(value[i]));
    pen.lineTo(clamped(at[i + 1] ?? report.end), y(value[i]));
  }
  pen.strokeStyle = colors.accent;
  pen.stroke();
  pen.lineTo(clamped(at[last + 1] ?? report.end), y(low));
  pen.fillStyle = colors.wash;
  pen.fill();
  pen.fillStyle = colors.muted;
  pen.fillText(`${plot.name}, up to ${formatPlotted(plot, high)}`, 8, top + 12);
}

/** A bar's length on the axis includes the profiler's cost, so that is named where it shows.
 * @param {number} length @param {number} overhead */
function describeLength(length, overhead) {
  return formatTime(length - overhead) +
      (overhead > length / 10 ? ` + ${formatTime(overhead)} in the profiler` : '');
}

/** @param {Surface} surface @param {CanvasRenderingContext2D} pen @param {Scale} scale
 * @param {Track['spans']} spans @param {Lane} lane @param {number} y */
function paintLane(surface, pen, scale, spans, lane, y) {
  // Neighbouring pixels of one function are painted as one bar.
  const run = {func: -1, left: 0, right: 0};
  const flush = () => {
    for (let x = run.left; run.func >= 0 && x < run.right; x += 3) {
      surface.bar(pen, run.func, x, y, Math.min(3, run.right - x));
    }
    run.func = -1;
  };
  for (let i = lowerBound(lane.end, scale.from); i < lane.end.length;) {
    const span = lane.span[i];
    const left = Math.max(0, scale.x(spans.begin[span]));
    if (left >= scale.width) break;
    const right = Math.min(scale.width, scale.x(lane.end[i]));
    const func = spans.func[span];
    if (right - left >= 1) {
      flush();
      surface.bar(pen, func, left, y, right - left,
          right - left > 90 ? describeLength(spans.length[span], spans.overhead[span]) : '');
      i++;
      continue;
    }
    // One call stands for all that end within this pixel.
    const pixel = Math.floor(left);
    if (run.func !== func || run.right < pixel) {
      flush();
      Object.assign(run, {func, left: pixel});
    }
    run.right = pixel + 1;
    i = Math.max(i + 1, lowerBound(lane.end, scale.at(pixel + 1)));
  }
  flush();
}

/** @param {Scale} scale */
function axisTicks({from, to, width}) {
  const least = Math.max(1, (to - from) * 120 / width);
  const power = 10 ** Math.floor(Math.log10(least));
  const step = power * ([1, 2, 5].find((factor) => factor * power >= least) ?? 10);
  const ticks = [];
  for (let at = Math.ceil(from / step) * step; at < to; at += step) ticks.push(at);
  return {ticks, step};
}

/** The axis and the markers, which stay in place as the rest scrolls. @param {Surface} surface
 * @param {CanvasRenderingContext2D} pen @param {Scale} scale
 * @param {Timeline['markers']} markers */
export function paintAxis({colors, height}, pen, scale, markers) {
  const bottom = AXIS_HEIGHT + (markers.length ? MARKER_HEIGHT : 0);
  pen.fillStyle = colors.panel;
  pen.fillRect(0, 0, scale.width, bottom);
  const {ticks, step} = axisTicks(scale);
  pen.fillStyle = colors.line;
  pen.fillRect(0, bottom - 1, scale.width, 1);
  for (const at of ticks) pen.fillRect(Math.round(scale.x(at)), 4, 1, bottom - 4);
  pen.fillStyle = colors.muted;
  for (const at of ticks) pen.fillText(formatMoment(at, step), scale.x(at) + 5, AXIS_HEIGHT / 2);
  let painted = -Infinity;
  markers.forEach(({func, at, color}, index) => {
    const x = Math.round(scale.x(at));
    if (x < 0 || x > scale.width || x - painted < 3) return;
    pen.fillStyle = color ?? colors.accent;
    pen.fillRect(x, AXIS_HEIGHT + 3, 1, x - painted < 12 ? MARKER_HEIGHT : height);
    pen.fill(new Path2D(`M${x},${AXIS_HEIGHT + 3}l10,6l-10,6z`));
    painted = x;
    const room = Math.floor((scale.x(markers[index + 1]?.at ?? Infinity) - x - 18) / 6.6);
    pen.fillStyle = colors.text;
    if (room > 3) pen.fillText(clipName(shortName(func), room), x + 13, AXIS_HEIGHT + 10);
  });
}

/** @param {Surface} surface @param {CanvasRenderingContext2D} pen @param {Scale} scale
 * @param {Timeline} data @param {Band[]} bands @param {number[]} range */
export function paintTimeline(surface, pen, scale, data, bands, range) {
  const {colors, width, height} = surface;
  const allGaps = gapsOf(data, [...data.tracks.keys()]);
  for (const {top, height: size, title, plot, thread = 0, lanes = []} of bands) {
    const y = top - surface.pane.scrollTop;
    if (y > height || y + size < 0) continue;
    pen.fillStyle = colors.line;
    pen.fillRect(0, y + size - 1, width, 1);
    // Any thread may have logged what a plot lacks. The heap's curves are drawn only if whole.
    const gaps = !plot ? data.tracks[thread].gaps : data.plots.includes(plot) ? allGaps : [];
    paintGaps(surface, pen, scale, gaps, y + (lanes.length ? TRACK_TITLE_HEIGHT : 0), y + size - 1,
        !plot);
    pen.fillStyle = colors.text;
    if (plot) paintPlot(surface, pen, scale, plot, y, size - 1);
    else pen.fillText(title, 8, y + TRACK_TITLE_HEIGHT / 2 + 1);
    const first = Math.max(0, Math.floor((-y - TRACK_TITLE_HEIGHT) / BAR_HEIGHT));
    for (let depth = first; depth < lanes.length; depth++) {
      const laneY = y + TRACK_TITLE_HEIGHT + depth * BAR_HEIGHT;
      if (laneY > height) break;
      paintLane(surface, pen, scale, data.tracks[thread].spans, lanes[depth], laneY);
    }
  }
  paintAxis(surface, pen, scale, data.markers);
  if (!range.length) return;
  const [left, right] = range.map((at) => Math.max(-2, Math.min(width + 2, scale.x(at))));
  pen.fillStyle = colors.panel;
  pen.globalAlpha = 0.6;
  pen.fillRect(0, AXIS_HEIGHT, left, height);
  pen.fillRect(right, AXIS_HEIGHT, width - right, height);
  pen.globalAlpha = 1;
  pen.fillStyle = colors.wash;
  pen.fillRect(left, 0, right - left, AXIS_HEIGHT);
  pen.fillStyle = colors.accent;
  for (const x of [left, right]) pen.fillRect(x - 1, 0, 2, height);
}
