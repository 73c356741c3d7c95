// Shows what the timeline lacks: in words, as a warning, and as hatching.

import {timeline, whole} from '../data/loaded.js';
import {rangeCommand, viewCommand} from '../model/commands.js';
import {formatCount, formatMoment, formatShare, formatTime, plural} from '../model/format.js';
import {gapsOf} from '../model/gaps.js';
import {countedRange, isRangeMoved} from '../model/slices.js';
import {pickedThreads, state} from '../model/state.js';
import {command, notice} from '../ui/widgets.js';
/** @import {Gap, Picture, Timeline} from '../data/types.js' */
/** @import {Model} from '../model/model.js' */
/** @import {Scale, Surface} from '../ui/canvas.js' */

/** @param {number[]} gap */
function formatGap([from, to]) {
  return [from, to].map((at) => formatMoment(at, (to - from) / 100)).join(' to ');
}

function describeGaps() {
  const gaps = gapsOf(pickedThreads());
  if (!gaps.length) return '';
  const first = gaps.slice(0, 3).map(formatGap).join(', from ');
  return `Hatched in red: calls were not kept from ${first}` +
      `${gaps.length > 3 ? `, and in ${plural(gaps.length - 3, 'more gap')}` : ''}.`;
}

/** What a file could not hold. @param {Timeline} data */
function describeThinning({calls, lastCalls, tracks, pointsLeftOut, markersLeftOut}) {
  const kept = tracks.reduce((sum, {spans}) => sum + spans.begin.length, 0);
  const grain = tracks.reduce((most, track) => Math.max(most, track.grain), 0);
  const hasGaps = tracks.some(({gaps}) => gaps.length);
  return [
    grain > 0 && `Showing ${formatCount(kept)} of ${plural(calls, 'call')}` +
        `${hasGaps ? ' outside gaps' : ''}: all that last ${formatTime(grain)} or more, each ` +
        `function's slowest, each thread's last ${formatCount(lastCalls)}, and a sample. Grey ` +
        'hatching is where others were. Profiles count them all.',
    pointsLeftOut > 0 &&
        `Plots keep their extremes, and leave out ${plural(pointsLeftOut, 'point')}.`,
    markersLeftOut > 0 && `Left out: ${plural(markersLeftOut, 'later marker')}.`,
  ].filter(Boolean).join(' ');
}

/** The timeline's footnote. @param {Picture} picture */
export function describeOmissions({tracks, window}) {
  const hasMuted = whole.functions.some(({muted}) => muted);
  const gaps = [describeGaps(), hasMuted && 'Muted functions have only their early calls here.']
      .filter(Boolean).map((sentence) => `${sentence} `).join('');
  if (timeline) {
    const thinning = describeThinning(timeline);
    const more = state.zoom.length ?
        [' Or this part alone: ', command(rangeCommand(state.zoom))] : [];
    return thinning ? [gaps, thinning, ' For every call: ', command(viewCommand()), ...more] :
           gaps ? [gaps] : [];
  }
  if (!window) return ['Reading…'];
  const grain = tracks.reduce((most, track) => Math.max(most, track.grain), 0);
  return [gaps, grain ? `Calls shorter than ${formatTime(grain)}, values and markers are sampled ` +
      'at this scale. Zoom in for every one.' : 'Every call in view is drawn.'];
}

/** For every view, while the range lacks calls or is not counted as it was chosen.
 * @param {Model} model */
export function rangeWarning({inGaps}) {
  const [from, to] = state.range;
  const warning = inGaps > 0 ? notice('Missing', true,
      `${formatTime(inGaps)} of this range (${formatShare(inGaps, to - from)}) lies in a gap ` +
      'of the timeline, where calls were not kept. Counts and times leave those calls out.') :
    isRangeMoved() && notice('Inexact', true, 'This file has no sums for just this range, and ' +
        `counts ${formatGap(countedRange())} instead. For the exact one: `,
    command(rangeCommand(state.range)));
  if (warning) warning.role = 'alert';
  return warning;
}

/** @param {Surface} surface @param {CanvasRenderingContext2D} pen @param {Scale} scale
 * @param {Gap[]} gaps @param {number} top @param {number} bottom @param {boolean} isLabelled */
export function paintGaps({colors, height}, pen, scale, gaps, top, bottom, isLabelled) {
  const LABEL = 'calls not kept';
  [top, bottom] = [Math.max(top, 0), Math.min(bottom, height)];
  const size = bottom - top;
  for (const [from, to] of gaps) {
    if (to <= scale.from || from >= scale.to || size <= 0) continue;
    const left = Math.max(0, scale.x(from));
    const width = Math.max(2, Math.min(scale.width, scale.x(to)) - left);
    pen.save();
    pen.beginPath();
    pen.rect(left, top, width, size);
    pen.clip();
    pen.beginPath();
    for (let x = left - size; x < left + width; x += 8) {
      pen.moveTo(x, bottom);
      pen.lineTo(x + size, top);
    }
    pen.strokeStyle = pen.fillStyle = colors.loss;
    pen.globalAlpha = 0.3;
    pen.stroke();
    pen.globalAlpha = 1;
    const text = pen.measureText(LABEL).width;
    if (isLabelled && width > text + 24) {
      const x = left + (width - text) / 2;
      pen.fillStyle = colors.panel;
      pen.fillRect(x - 6, top + size / 2 - 9, text + 12, 18);
      pen.fillStyle = colors.loss;
      pen.fillText(LABEL, x, top + size / 2);
    }
    pen.restore();
  }
}
