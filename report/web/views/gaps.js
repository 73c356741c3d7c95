// Shows the gaps of the timeline: in words, as a warning, and as hatching.

import {formatMoment, formatShare, formatTime, plural} from '../model/format.js';
import {gapsOf} from '../model/gaps.js';
import {pickedThreads, state} from '../model/state.js';
import {element} from '../ui/widgets.js';
/** @import {Gap, Timeline} from '../data/types.js' */
/** @import {Model} from '../model/model.js' */
/** @import {Scale, Surface} from '../ui/canvas.js' */

/** @param {Gap} gap */
function formatGap([from, to]) {
  return [from, to].map((at) => formatMoment(at, (to - from) / 100)).join(' to ');
}

/** @param {Timeline} data */
export function describeGaps(data) {
  const gaps = gapsOf(data, pickedThreads());
  if (!gaps.length) return '';
  return `Hatched: calls were not kept from ${gaps.slice(0, 3).map(formatGap).join(', from ')}` +
      `${gaps.length > 3 ? `, and in ${plural(gaps.length - 3, 'more gap')}` : ''}.`;
}

/** For every view, while the range lacks calls. @param {Model} model */
export function gapWarning({inGaps}) {
  const [from, to] = state.range;
  return inGaps > 0 && element('p', {className: 'notice loss', role: 'alert'},
      element('b', '', 'Missing'),
      `${formatTime(inGaps)} of this range (${formatShare(inGaps, to - from)}) lies in a gap ` +
      'of the timeline, where calls were not kept. Counts and times leave those calls out.');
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
