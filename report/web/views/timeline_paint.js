// Draws the timeline. A frame costs a few searches for each pixel, however many calls there are.

import {report} from '../data/loaded.js';
import {NEVER_ENDED} from '../data/marks.js';
import {lowerBound} from '../data/sorted.js';
import {formatAmount, formatMoment, formatTime} from '../model/format.js';
import {gapsOf} from '../model/gaps.js';
import {clipName, shortName} from '../model/names.js';
import {state} from '../model/state.js';
import {BAR_HEIGHT} from '../ui/canvas.js';
import {paintGaps} from './gaps.js';
import {AXIS_HEIGHT, MARKER_HEIGHT, plotName, TRACK_TITLE_HEIGHT} from './timeline_layout.js';
/** @import {Picture, Plot, Track} from '../data/types.js' */
/** @import {Scale, Surface} from '../ui/canvas.js' */
/** @import {Band, Lane} from './timeline_layout.js' */

/** While a grain is narrower than so many pixels, what was left out could not be seen anyway. */
const HATCHED_FROM = 3;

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
  pen.fillText(`${plotName(plot)}, up to ${formatPlotted(plot, high)}`, 8, top + 12);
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
      const isOpen = spans.marks[span] & NEVER_ENDED;
      surface.bar(pen, func, left, y, right - left,
          right - left > 90 ? describeLength(spans.length[span], spans.overhead[span]) +
              (isOpen ? `, ${report.running ? 'so far' : 'never ended'}` : '') : '');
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

/** Marks a call that never ended. The one that crashed may have no length, so it is named beside.
 * @param {Surface} surface @param {CanvasRenderingContext2D} pen @param {Scale} scale
 * @param {Track['spans']} spans @param {Lane} lane @param {number} y */
function paintOpenEnd({colors}, pen, scale, {begin, func, marks}, {span, end}, y) {
  const last = span.length - 1;
  const right = scale.x(end[last]);
  if (!(marks[span[last]] & NEVER_ENDED) || right < 0 || right > scale.width) return;
  pen.fillStyle = report.running ? colors.muted : colors.loss;
  pen.fillRect(right - 1, y, 3, BAR_HEIGHT - 1);
  if (right - scale.x(begin[span[last]]) > 90 || report.running) return;
  pen.fillText(`${clipName(shortName(func[span[last]]), 60)} never ended`, right + 8,
      y + BAR_HEIGHT / 2);
}

/** @param {CanvasRenderingContext2D} pen @param {string} color */
function hatching(pen, color) {
  const tile = Object.assign(document.createElement('canvas'), {width: 6, height: 6});
  const tilePen = tile.getContext('2d');
  if (!tilePen) return color;
  tilePen.strokeStyle = color;
  tilePen.globalAlpha = 0.55;
  tilePen.stroke(new Path2D('M-1,7L7,-1M-1,1L1,-1M5,7L7,5'));
  return pen.createPattern(tile, 'repeat') ?? color;
}

/** @param {CanvasRenderingContext2D} pen @param {Scale} scale @param {Lane['thinned']} thinned
 * @param {number} y */
function paintThinned(pen, scale, {begin, end}, y) {
  for (let i = lowerBound(end, scale.from); i < end.length && begin[i] < scale.to;) {
    const [left, right] = [Math.max(0, scale.x(begin[i])), Math.min(scale.width, scale.x(end[i]))];
    pen.fillRect(left, y, right - left, BAR_HEIGHT - 1);
    i = Math.max(i + 1, lowerBound(end, scale.at(right + 1)));
  }
}

/** Whether what was left out of a track would show at this scale.
 * @param {Track} track @param {Scale} scale */
export function showsThinning({grain}, {from, to, width}) {
  return grain > HATCHED_FROM * (to - from) / width;
}

/** @param {Surface} surface @param {CanvasRenderingContext2D} pen @param {Scale} scale
 * @param {Track} track @param {Band} band @param {CanvasPattern | string} hatch */
function paintTrack(surface, pen, scale, track, {top, thread, lanes = []}, hatch) {
  const y = top - surface.pane.scrollTop + TRACK_TITLE_HEIGHT;
  for (let depth = Math.max(0, Math.floor(-y / BAR_HEIGHT)); depth < lanes.length; depth++) {
    const laneY = y + depth * BAR_HEIGHT;
    if (laneY > surface.height) break;
    pen.fillStyle = hatch;
    if (showsThinning(track, scale)) paintThinned(pen, scale, lanes[depth].thinned, laneY);
    paintLane(surface, pen, scale, track.spans, lanes[depth], laneY);
    paintOpenEnd(surface, pen, scale, track.spans, lanes[depth], laneY);
  }
  if (state.call[0] !== thread) return;
  // The call that was picked in the chart, whose bar a file may lack.
  pen.fillStyle = surface.colors.accent;
  const [left, right] = state.call.slice(1)
      .map((at) => Math.max(-2, Math.min(scale.width + 2, scale.x(at))));
  pen.fillRect(left, y - 3, Math.max(2, right - left), 2);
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
 * @param {Picture['markers']} markers */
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
 * @param {Picture} data @param {Band[]} bands @param {number[]} range */
export function paintTimeline(surface, pen, scale, data, bands, range) {
  const {colors, width, height} = surface;
  const allGaps = gapsOf([...report.threads.keys()]);
  const hatch = hatching(pen, colors.muted);
  for (const band of bands) {
    const {top, height: size, title, plot, thread = 0, lanes = []} = band;
    const y = top - surface.pane.scrollTop;
    if (y > height || y + size < 0) continue;
    pen.fillStyle = colors.line;
    pen.fillRect(0, y + size - 1, width, 1);
    // Any thread may have logged what a plot lacks. The heap's curves are drawn only if whole.
    const gaps = !plot ? data.tracks[thread].gaps : data.plots.includes(plot) ? allGaps : [];
    paintGaps(surface, pen, scale, gaps, y + (lanes.length ? TRACK_TITLE_HEIGHT : 0), y + size - 1,
        !plot);
    pen.fillStyle = band.hasFailed ? colors.loss : colors.text;
    if (plot) paintPlot(surface, pen, scale, plot, y, size - 1);
    else pen.fillText(title, 8, y + TRACK_TITLE_HEIGHT / 2 + 1);
    if (!plot) paintTrack(surface, pen, scale, data.tracks[thread], band, hatch);
  }
  // What the server has yet to send.
  const [known, knownEnd] = (data.window ?? [-Infinity, Infinity]).map(scale.x);
  pen.fillStyle = hatch;
  if (known > 1) pen.fillRect(0, 0, Math.min(width, known), height);
  if (knownEnd < width - 1) pen.fillRect(Math.max(0, knownEnd), 0, width, height);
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
