// Gaps: the stretches of a thread whose single calls are not in the trace.

/** @typedef {[from: number, to: number]} Gap */

/** Where any of these threads has a gap, in order.
 * @param {Timeline} data @param {number[]} threads */
function gapsOf({tracks}, threads) {
  /** @type {Gap[]} */
  const merged = [];
  const all = threads.flatMap((thread) => tracks[thread].gaps).sort((a, b) => a[0] - b[0]);
  for (const [from, to] of all) {
    const last = merged.at(-1);
    if (last && from <= last[1]) last[1] = Math.max(last[1], to);
    else merged.push([from, to]);
  }
  return merged;
}

/** How much of the selected range lies in gaps of the picked threads. */
function timeInGaps() {
  if (!state.range.length || !timeline) return 0;
  const [begin, end] = state.range;
  return gapsOf(timeline, pickedThreads()).reduce((sum, [from, to]) =>
    sum + Math.max(0, Math.min(to, end) - Math.max(from, begin)), 0);
}

/** @param {Gap} gap */
function formatGap([from, to]) {
  return [from, to].map((at) => formatMoment(at, (to - from) / 100)).join(' to ');
}

/** @param {Timeline} data */
function describeGaps(data) {
  const gaps = gapsOf(data, pickedThreads());
  if (!gaps.length) return '';
  return `Hatched: calls were not kept from ${gaps.slice(0, 3).map(formatGap).join(', from ')}` +
      `${gaps.length > 3 ? `, and in ${plural(gaps.length - 3, 'more gap')}` : ''}.`;
}

/** For every view, while the range lacks calls. @param {Model} model */
function gapWarning({inGaps}) {
  const [from, to] = state.range;
  return inGaps > 0 && element('p', {className: 'notice loss', role: 'alert'},
      element('b', '', 'Missing'),
      `${formatTime(inGaps)} of this range (${formatShare(inGaps, to - from)}) lies in a gap ` +
      'of the timeline, where calls were not kept. Counts and times leave those calls out.');
}

/** @param {Surface} surface @param {CanvasRenderingContext2D} pen @param {Scale} scale
 * @param {Gap[]} gaps @param {number} top @param {number} bottom @param {boolean} isLabelled */
function paintGaps({colors, height}, pen, scale, gaps, top, bottom, isLabelled) {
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
