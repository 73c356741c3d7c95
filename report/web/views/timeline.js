// The timeline's controls: zooming, pointing at calls, and selecting the range that all views show.

import {CALLS, report} from '../data/loaded.js';
import {lowerBound} from '../data/sorted.js';
import {formatCalls} from '../model/cost_text.js';
import {formatCount, formatMoment, formatTime, formatWeight, plural} from '../model/format.js';
import {currentModel, rowsBySelf} from '../model/model.js';
import {placeOf, threadLabel} from '../model/names.js';
import {noteState, render, setState, state} from '../model/state.js';
import {BAR_HEIGHT, makeScale, Surface} from '../ui/canvas.js';
import {button, card, element, fill, functionLine, hideTooltip, hint, numberCell, shareBar,
  showTooltip} from '../ui/widgets.js';
import {describeGaps} from './gaps.js';
import {AXIS_HEIGHT, formatPlotted, layOutBands, MARKER_HEIGHT, paintTimeline,
  TRACK_TITLE_HEIGHT} from './timeline_paint.js';
/** @import {Timeline} from '../data/types.js' */
/** @import {Band} from './timeline_paint.js' */

/** The nearest moment at which costs are known exactly. @param {Timeline} data
 * @param {number} at */
function snapToSlice({slice, cuts}, at) {
  if (at <= report.begin + 1) return Math.floor(report.begin / slice) * slice;
  if (at >= report.end) return Math.ceil((report.end + 1) / slice) * slice;
  const next = lowerBound(cuts, at);
  return [Math.round(at / slice) * slice, ...cuts.slice(Math.max(0, next - 1), next + 1)]
      .reduce((best, other) => Math.abs(other - at) <= Math.abs(best - at) ? other : best);
}

/** @param {Timeline} data @param {number} one @param {number} other */
function snappedRange(data, one, other) {
  const [from, to] = [one, other].map((at) => snapToSlice(data, at)).sort((a, b) => a - b);
  if (from < to) return [from, to];
  const start = Math.floor(Math.min(one, other) / data.slice) * data.slice;
  return [start, start + data.slice];
}

/** What the page could not hold, in words. @param {Timeline} data */
function timelineOmissions({grain, calls, tracks, pointsLeftOut, markersLeftOut}) {
  const kept = tracks.reduce((sum, {spans}) => sum + spans.begin.length, 0);
  const hasGaps = tracks.some(({gaps}) => gaps.length);
  const parts = [
    grain > 0 && `Showing ${formatCount(kept)} of ${plural(calls, 'call')}` +
        `${hasGaps ? ' outside gaps' : ''}: all that last ` +
        `${formatTime(grain)} or more, and a sample of the shorter ones. Profiles count them all.`,
    pointsLeftOut > 0 &&
        `Plots keep their extremes, and leave out ${plural(pointsLeftOut, 'point')}.`,
    markersLeftOut > 0 && `Left out: ${plural(markersLeftOut, 'later marker')}.`,
  ].filter(Boolean);
  return parts.join(' ');
}

/** @param {number[]} range */
function rangeCommand([from, to]) {
  return element('code', '',
      `ticktree report --from ${Math.floor(from)}ns --to ${Math.ceil(to)}ns -o part.html`);
}

/** The profile of the selected range, in brief. */
function rangeSummary() {
  const model = currentModel();
  const shown = report.weights.flatMap(({key}, weight) =>
    key === 'time' || key === 'allocated' ? [weight] : []);
  return shown.map((weight) => card(`${report.weights[weight].label} in this range`,
      `${formatWeight(model.root.total[weight], weight)}; the other views show it too`,
      ...rowsBySelf(model, weight).slice(0, 5).filter(({self}) => self[weight])
          .map(({func, self}) => functionLine(func, numberCell(formatCalls(func, self[CALLS])),
              numberCell(formatWeight(self[weight], weight)),
              shareBar(self[weight], model.root.total[weight])))));
}

export class TimelineView {
  /** @param {Timeline} data */
  constructor(data) {
    this.data = data;
    /** @type {Set<number>} */
    this.collapsed = new Set();
    /** @type {Band[]} */
    this.bands = [];
    /** @type {{x: number, at: number, selects: boolean, range: number[], moved: boolean} | null} */
    this.drag = null;
    /** @type {number | undefined} The first of two markers. */
    this.anchor = undefined;
    this.surface = new Surface('Timeline', (pen) => paintTimeline(this.surface, pen, this.scale(),
        data, this.bands, this.drag?.range.length ? this.drag.range : state.range));
    this.tools = element('div', 'tools');
    this.omissions = element('p', 'footnote');
    this.summary = element('div', 'cards drawer');
    this.parts = [this.tools, this.surface.pane, this.omissions, this.summary];

    const {canvas} = this.surface;
    canvas.addEventListener('wheel', (event) => this.onWheel(event), {passive: false});
    canvas.onpointerdown = (event) => {
      canvas.setPointerCapture(event.pointerId);
      this.drag = {x: event.offsetX, at: this.scale().at(event.offsetX), range: [], moved: false,
        selects: event.shiftKey || event.offsetY < AXIS_HEIGHT};
    };
    canvas.onpointermove = (event) => this.drag ? this.onDrag(event) : this.onHover(event);
    canvas.onpointerup = (event) => this.onRelease(event);
    canvas.onpointercancel = () => this.drag = null;
    canvas.ondblclick = (event) => {
      const {call} = this.find(event);
      if (call) this.zoomAround(call.begin, call.begin + call.length);
    };
    canvas.onkeydown = (event) => this.onKey(event);
  }

  scale() {
    const [from, to] = state.zoom.length ? state.zoom : [report.begin, report.end + 1];
    return makeScale(from, to, this.surface.pane.clientWidth);
  }

  /** @param {number} from @param {number} length */
  zoom(from, length) {
    const whole = report.end - report.begin;
    length = Math.max(20, length);
    from = Math.max(report.begin, Math.min(report.end - length, from));
    noteState({zoom: length >= whole ? [] : [from, from + length].map((at) => +at.toFixed(2))});
    this.surface.redraw();
    this.describeOmissions();
  }

  /** @param {number} from @param {number} to */
  zoomAround(from, to) {
    this.zoom(from - 0.1 * (to - from), 1.2 * (to - from));
  }

  /** @param {number} factor @param {number} x The pixel that stays in place. */
  zoomBy(factor, x) {
    const {from, to, width, at} = this.scale();
    const length = Math.max(20, (to - from) * factor);
    this.zoom(at(x) - length * x / width, length);
  }

  /** @param {number} pixels */
  pan(pixels) {
    const {from, to, at} = this.scale();
    this.zoom(at(pixels), to - from);
  }

  /** What is under the pointer. @param {MouseEvent} event */
  find({offsetX, offsetY}) {
    const scale = this.scale();
    const {markers, tracks} = this.data;
    if (offsetY < AXIS_HEIGHT) return {};
    if (markers.length && offsetY < AXIS_HEIGHT + MARKER_HEIGHT) {
      const distance = (/** @type {{at: number}} */ {at}) => Math.abs(scale.x(at) + 4 - offsetX);
      const marker = markers.reduce((a, b) => distance(b) < distance(a) ? b : a);
      return distance(marker) < 12 ? {marker} : {};
    }
    const y = offsetY + this.surface.pane.scrollTop;
    const band = this.bands.find(({top, height}) => top <= y && y < top + height);
    if (band?.thread === undefined) return {plot: band?.plot};
    if (y < band.top + TRACK_TITLE_HEIGHT) return {title: band.thread};
    const lane = band.lanes?.[Math.floor((y - band.top - TRACK_TITLE_HEIGHT) / BAR_HEIGHT)];
    const span = lane?.span[lowerBound(lane.end, scale.at(offsetX))];
    const {begin, length, overhead, func} = tracks[band.thread].spans;
    if (span === undefined || begin[span] > scale.at(offsetX + 1)) return {};
    return {call: {func: func[span], begin: begin[span], length: length[span],
      overhead: overhead[span]}};
  }

  /** @param {PointerEvent} event */
  onHover(event) {
    const {call, marker, plot, title} = this.find(event);
    this.surface.canvas.style.cursor = event.offsetY < AXIS_HEIGHT ? 'col-resize' :
        call || marker || title !== undefined ? 'pointer' : 'grab';
    const point = plot ? lowerBound(plot.at, this.scale().at(event.offsetX)) - 1 : -1;
    if (call) {
      showTooltip(event, report.functions[call.func].name, formatTime(call.length - call.overhead) +
          (call.overhead ? `, and ${formatTime(call.overhead)} in the profiler` : ''),
      `from ${formatMoment(call.begin, call.length / 10)}`, placeOf(call.func));
    } else if (marker) {
      showTooltip(event, report.functions[marker.func].name,
          `at ${formatMoment(marker.at, 1000)} in ${threadLabel(marker.thread)}`,
          'Click two markers to select what lies between.');
    } else if (plot && point >= 0) {
      showTooltip(event, plot.name, formatPlotted(plot, plot.value[point]));
    } else {
      hideTooltip();
    }
  }

  /** @param {PointerEvent} event */
  onDrag(event) {
    const {drag} = this;
    if (!drag) return;
    drag.moved ||= Math.abs(event.offsetX - drag.x) + Math.abs(event.movementY) > 3;
    if (!drag.moved) return;
    hideTooltip();
    if (drag.selects) {
      drag.range = snappedRange(this.data, drag.at, this.scale().at(event.offsetX));
      this.surface.redraw();
    } else {
      this.pan(this.scale().x(drag.at) - event.offsetX);
      this.surface.pane.scrollTop -= event.movementY;
    }
  }

  /** @param {PointerEvent} event */
  onRelease(event) {
    const {drag} = this;
    this.drag = null;
    if (drag?.range.length) return setState({range: drag.range}, true);
    if (!drag || drag.moved) return;
    const {call, marker, title} = this.find(event);
    if (marker) return this.pickMarker(marker.at);
    if (title !== undefined && !this.collapsed.delete(title)) this.collapsed.add(title);
    setState(call ? {func: call.func} : event.offsetY < AXIS_HEIGHT ? {range: []} : {});
  }

  /** @param {number} at */
  pickMarker(at) {
    const first = this.anchor;
    this.anchor = first === undefined ? at : undefined;
    if (first === undefined || first === at) render();
    else setState({range: snappedRange(this.data, first, at)}, true);
  }

  /** @param {WheelEvent} event */
  onWheel(event) {
    if (event.altKey) return;
    event.preventDefault();
    hideTooltip();
    const unit = event.deltaMode ? 30 : 1;
    if (event.shiftKey) this.surface.pane.scrollTop += unit * (event.deltaY || event.deltaX);
    else if (Math.abs(event.deltaX) > Math.abs(event.deltaY)) this.pan(unit * event.deltaX);
    else this.zoomBy(Math.exp(unit * event.deltaY / (event.ctrlKey ? 100 : 350)), event.offsetX);
  }

  /** @param {KeyboardEvent} event */
  onKey(event) {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const key = event.key.length === 1 ? event.key.toLowerCase() : event.key;
    const {from, to, width} = this.scale();
    if (['w', '+', '='].includes(key)) this.zoomBy(1 / 1.5, width / 2);
    else if (['s', '-'].includes(key)) this.zoomBy(1.5, width / 2);
    else if (['a', 'ArrowLeft'].includes(key)) this.pan(-width / 8);
    else if (['d', 'ArrowRight'].includes(key)) this.pan(width / 8);
    else if (key === '0') this.zoom(0, Infinity);
    else if (key === 'r') setState({range: snappedRange(this.data, from, to)}, true);
    else return;
    event.preventDefault();
  }

  cancel() {
    const hadMarker = this.anchor !== undefined;
    this.anchor = undefined;
    return hadMarker;
  }

  showSlowestCall() {
    let best = {time: -1, length: 0, begin: 0, y: 0};
    for (const {thread, top} of this.bands) {
      if (thread === undefined) continue;
      const {func, begin, length, overhead, depth} = this.data.tracks[thread].spans;
      func.forEach((each, span) => {
        const time = length[span] - overhead[span];
        if (each !== state.func || time <= best.time) return;
        best = {time, length: length[span], begin: begin[span], y: top + depth[span] * BAR_HEIGHT};
      });
    }
    if (best.time < 0) return fill(this.omissions, 'The timeline holds no call of it.');
    this.zoomAround(best.begin, best.begin + best.length);
    this.surface.pane.scrollTop = best.y - this.surface.height / 2;
  }

  describeOmissions() {
    const text = timelineOmissions(this.data);
    const offers = Boolean(text) && state.zoom.length > 0;
    const gaps = describeGaps(this.data);
    fill(this.omissions, gaps && text ? `${gaps} ${text}` : gaps || text,
        offers && ' For more of this part: ', offers && rangeCommand(state.zoom));
  }

  update() {
    const {bands, height} = layOutBands(this.data, this.collapsed);
    this.bands = bands;
    this.surface.setExtent(height);
    const middle = () => this.surface.width / 2;
    fill(this.tools,
        element('span', 'choice', button('−', () => this.zoomBy(2, middle())),
            button('Fit', () => this.zoom(0, Infinity)),
            button('+', () => this.zoomBy(0.5, middle()))),
        state.func >= 0 && button('Slowest call', () => this.showSlowestCall()),
        state.range.length > 0 &&
            button('Zoom to range', () => this.zoomAround(state.range[0], state.range[1])),
        hint(this.anchor === undefined ?
            'Scroll to zoom, drag to move. Drag along the axis to profile a range.' :
            'Now click a second marker.'));
    this.describeOmissions();
    fill(this.summary, ...state.range.length ? rangeSummary() : []);
    this.surface.draw();
  }
}
