// The timeline's controls: zooming, pointing at calls, and selecting the range that all views show.

import {CALLS, report, source, timeline} from '../data/loaded.js';
import {NEVER_ENDED, PART_OF_CALL} from '../data/marks.js';
import {lowerBound} from '../data/sorted.js';
import {formatCalls, formatCost} from '../model/cost_text.js';
import {formatMoment, formatTime, formatWeight} from '../model/format.js';
import {hasProfile, noteProblem} from '../model/loading.js';
import {currentModel, rowsBySelf} from '../model/model.js';
import {placeOf, threadLabel} from '../model/names.js';
import {findSlowestCall} from '../model/series.js';
import {coveringRange, snappedRange} from '../model/slices.js';
import {currentScope, noteState, render, setState, state} from '../model/state.js';
import {BAR_HEIGHT, makeScale, Surface} from '../ui/canvas.js';
import {button, card, element, fill, functionLine, hideTooltip, hint, numberCell, shareBar,
  showTooltip} from '../ui/widgets.js';
import {CallChart} from './call_chart.js';
import {describeOmissions} from './gaps.js';
import {AXIS_HEIGHT, layOutBands, MARKER_HEIGHT, plotName,
  TRACK_TITLE_HEIGHT} from './timeline_layout.js';
import {formatPlotted, paintTimeline, showsThinning} from './timeline_paint.js';
/** @import {Picture} from '../data/types.js' */
/** @import {Band} from './timeline_layout.js' */

/** The profile of the selected range, in brief. */
function rangeSummary() {
  if (!hasProfile()) return [hint('Reading the calls in this range…')];
  const model = currentModel();
  const shown = report.weights.flatMap(({key}, weight) =>
    key === 'time' || key === 'allocated' ? [weight] : []);
  return shown.map((weight) => card(`${report.weights[weight].label} in this range`,
      `${formatWeight(model.root.total[weight], weight)}; the other views show it too`,
      ...rowsBySelf(model, weight).slice(0, 5).filter(({self}) => self[weight])
          .map(({func, self}) => functionLine(func, numberCell(formatCalls(func, self[CALLS])),
              numberCell(formatCost(func, self[weight], weight)),
              shareBar(self[weight], model.root.total[weight])))));
}

export class TimelineView {
  constructor() {
    this.hovered = {key: '', lines: ''};
    /** @type {PointerEvent | undefined} */
    this.pointer = undefined;
    /** @type {Picture} */
    this.data = timeline ?? {tracks: [], plots: [], markers: []};
    /** The question that `data` answers. */
    this.shownPicture = '';
    this.isFetching = false;
    /** The picked call that was last scrolled to. */
    this.revealed = '';
    /** @type {Set<number>} */
    this.collapsed = new Set();
    /** @type {Band[]} */
    this.bands = [];
    /** @type {{x: number, at: number, selects: boolean, range: number[], moved: boolean} | null} */
    this.drag = null;
    /** @type {number | undefined} The first of two markers. */
    this.anchor = undefined;
    this.surface = new Surface('Timeline', (pen) => paintTimeline(this.surface, pen, this.scale(),
        this.data, this.bands, this.drag?.range.length ? this.drag.range : state.range));
    this.tools = element('div', 'tools');
    this.omissions = element('p', 'footnote');
    this.summary = element('div', 'cards drawer');
    this.chart = new CallChart((call) => this.goToCall(call, {call}));
    this.parts = [this.tools, this.chart.panel, this.surface.pane, this.omissions,
      this.chart.explanation, this.summary];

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
    this.chart.surface.redraw();
    fill(this.omissions, ...describeOmissions(this.data));
    this.fetchPicture();
  }

  /** Asks a server for what is in view and a little more, one question at a time. */
  async fetchPicture() {
    const {from, to, width} = this.scale();
    const key = `${from} ${to} ${width} ${state.threads} ${report.version}`;
    if (!source.picture || this.isFetching || key === this.shownPicture || !width) return;
    this.isFetching = true;
    this.shownPicture = key;
    const margin = (to - from) / 8;
    try {
      this.data = await source.picture({...currentScope(), range: [from - margin, to + margin]},
          Math.min(Math.round(1.25 * width), 8192)) ?? this.data;
    } catch (error) {
      noteProblem(error);
    }
    this.isFetching = false;
    this.showPicture();
  }

  showPicture() {
    const {bands, height} = layOutBands(this.data, this.collapsed);
    this.bands = bands;
    this.surface.setExtent(height);
    fill(this.omissions, ...describeOmissions(this.data));
    this.fetchPicture();
    if (!this.isFetching) this.revealCall();
    this.surface.draw();
  }

  /** @param {number[]} call @param {{call: number[], chart?: number}} change */
  goToCall([thread, begin, end], change) {
    const margin = Math.max(0.1 * (end - begin), 10);
    const isHidden = state.threads.length > 0 && !state.threads.includes(thread);
    this.collapsed.delete(thread);
    this.revealed = '';
    setState({...change, func: change.chart ?? state.chart, zoom: [begin - margin, end + margin],
      ...isHidden && {threads: []}}, true);
  }

  /** Scrolls to the picked call, once. */
  revealCall() {
    if (String(state.call) === this.revealed) return;
    this.revealed = String(state.call);
    const [thread, , end] = state.call;
    const band = this.bands.find((each) => each.lanes && each.thread === thread);
    if (!band?.lanes) return;
    const {func} = this.data.tracks[thread].spans;
    const depth = band.lanes.findIndex((lane) => {
      const i = lowerBound(lane.end, end);
      return lane.end[i] === end && func[lane.span[i]] === state.chart;
    });
    this.surface.pane.scrollTop = band.top + Math.max(0, depth - 2) * BAR_HEIGHT - AXIS_HEIGHT -
        (this.data.markers.length ? MARKER_HEIGHT : 0);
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
    if (!lane) return {};
    const track = tracks[band.thread];
    const at = scale.at(offsetX);
    const span = lane.span[lowerBound(lane.end, at)];
    const {begin, length, overhead, depth, func, marks} = track.spans;
    if (span === undefined || begin[span] > scale.at(offsetX + 1)) {
      return {isThinned: showsThinning(track, scale) &&
          lane.thinned.begin[lowerBound(lane.thinned.end, at)] <= at};
    }
    return {call: {func: func[span], begin: begin[span], length: length[span],
      overhead: overhead[span], marks: marks[span], thread: band.thread, depth: depth[span],
      values: track.values?.[span]}};
  }

  /**
   * A call's arguments, a line each. A server is asked for them, and the tooltip then shown again.
   * @param {{thread: number, depth: number, begin: number, length: number, values?: string}} call
   * @param {PointerEvent} event
   */
  valuesOf({thread, depth, begin, length, values}, event) {
    if (values === '') return ['ticktree view shows its arguments.'];
    if (!source.values) return values?.split('\n') ?? [];
    const key = `${thread} ${depth} ${begin}`;
    if (key !== this.hovered.key) {
      const hovered = this.hovered = {key, lines: ''};
      source.values(depth, [thread, begin, begin + length]).then((lines = '') => {
        hovered.lines = lines;
        if (lines && this.hovered === hovered && this.surface.canvas.matches(':hover')) {
          this.onHover(this.pointer ?? event);
        }
      }).catch(noteProblem);
    }
    return this.hovered.lines ? this.hovered.lines.split('\n') : [];
  }

  /** @param {PointerEvent} event */
  onHover(event) {
    this.pointer = event;
    const {call, marker, plot, title, isThinned} = this.find(event);
    this.surface.canvas.style.cursor = event.offsetY < AXIS_HEIGHT ? 'col-resize' :
        call || marker || title !== undefined ? 'pointer' : 'grab';
    const point = plot ? lowerBound(plot.at, this.scale().at(event.offsetX)) - 1 : -1;
    if (call) {
      const values = this.valuesOf(call, event);
      showTooltip(event, report.functions[call.func].name, formatTime(call.length - call.overhead) +
          (call.overhead ? `, and ${formatTime(call.overhead)} in the profiler` : ''),
      `from ${formatMoment(call.begin, call.length / 10)}`,
      call.marks & NEVER_ENDED ? `It ${report.running ? 'has not' : 'never'} ended.` :
          call.marks & PART_OF_CALL ? 'This is a part of the call.' : '',
      placeOf(call.func), ...values);
    } else if (isThinned) {
      showTooltip(event, 'Short calls are left out here',
          timeline ? 'ticktree view shows them all.' : 'Zoom in to see them.');
    } else if (marker) {
      showTooltip(event, report.functions[marker.func].name,
          `at ${formatMoment(marker.at, 1000)} in ${threadLabel(marker.thread)}`,
          'Click two markers to select what lies between.');
    } else if (plot && point >= 0) {
      showTooltip(event, plotName(plot), formatPlotted(plot, plot.value[point]));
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
      drag.range = snappedRange(drag.at, this.scale().at(event.offsetX));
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
    else setState({range: [first, at].sort((a, b) => a - b)}, true);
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
    else if (key === 'r') setState({range: coveringRange(from, to)}, true);
    else return;
    event.preventDefault();
  }

  cancel() {
    const hadMarker = this.anchor !== undefined;
    this.anchor = undefined;
    return hadMarker;
  }

  async showSlowestCall() {
    const {func} = state;
    const call = await findSlowestCall(func);
    if (!call) return fill(this.omissions, 'No whole call of it is in what is selected.');
    this.goToCall(call, {call, chart: func, ...func !== state.chart && {budget: 0}});
  }

  update() {
    const middle = () => this.surface.width / 2;
    fill(this.tools,
        element('span', 'choice', button('−', () => this.zoomBy(2, middle())),
            button('Fit', () => this.zoom(0, Infinity)),
            button('+', () => this.zoomBy(0.5, middle()))),
        state.func >= 0 &&
            button('Slowest call', () => this.showSlowestCall().catch(noteProblem)),
        state.range.length > 0 &&
            button('Zoom to range', () => this.zoomAround(state.range[0], state.range[1])),
        hint(this.anchor === undefined ?
            'Scroll to zoom, drag to move. Drag along the axis to profile a range.' :
            'Now click a second marker.'));
    this.chart.update();
    fill(this.summary, ...state.range.length ? rangeSummary() : []);
    this.summary.hidden = state.call.length > 0;
    this.showPicture();
  }
}
