// Every call of one function along the run, against a budget: a game's frame chart, or a server's
// latency chart. It lies above the timeline, and a click on a call goes there and explains it.

import {CALLS, isServed, report, source} from '../data/loaded.js';
import {viewCommand, whyCommand} from '../model/commands.js';
import {formatCount, formatMoment, formatShare, formatTime, parseTime,
  plural} from '../model/format.js';
import {gapsOf} from '../model/gaps.js';
import {hasProfile, noteProblem} from '../model/loading.js';
import {currentModel} from '../model/model.js';
import {threadLabel} from '../model/names.js';
import {callAt, chosenPoints, countOver, currentBudget} from '../model/series.js';
import {currentScope, pickedThreads, render, setState, state} from '../model/state.js';
import {makeScale, Surface} from '../ui/canvas.js';
import {choice, command, element, fill, functionLabel, hideTooltip, hint,
  showTooltip} from '../ui/widgets.js';
import {paintGaps} from './gaps.js';
import {AXIS_HEIGHT} from './timeline_layout.js';
import {paintAxis} from './timeline_paint.js';
/** @import {Series} from '../data/types.js' */

const PADDING = 10;
/** A click picks a call within so many pixels. */
const REACH = 24;

export class CallChart {
  /** @param {(call: number[]) => void} goToCall */
  constructor(goToCall) {
    /** @type {Series | undefined} */
    this.series = undefined;
    /** @type {number[]} Those in the chosen range and threads. */
    this.points = [];
    this.asked = {scope: '', version: report.version, budget: 0};
    this.isFetching = false;
    this.explained = '';
    this.isLogarithmic = false;
    this.surface = new Surface('Each call', (pen) => this.paint(pen));
    this.surface.pane.classList.add('chart');
    this.budget = element('input', {type: 'text', name: 'budget', size: 8, ariaLabel: 'Budget'});
    this.title = element('span', 'filters');
    this.verdict = element('span', 'verdict');
    this.controls = element('span', 'filters');
    this.panel = element('section', 'calls', element('div', 'tools', this.title,
        element('label', '', 'Budget', this.budget), this.verdict, this.controls),
    this.surface.pane);
    this.explanation = element('pre', {className: 'why', tabIndex: 0, ariaLabel: 'Why'});

    this.budget.onchange = () => {
      const budget = this.budget.value.trim() ? parseTime(this.budget.value) : 0;
      this.budget.setCustomValidity(budget < 2 ** 53 ? '' : 'Give a time, such as 16.7 ms.');
      if (this.budget.reportValidity()) setState({budget});
    };
    const {canvas} = this.surface;
    canvas.onpointermove = (event) => this.onHover(event);
    canvas.onclick = (event) => {
      const point = this.nearest(event);
      if (this.series && point !== undefined) goToCall(callAt(this.series, point));
    };
  }

  scales() {
    const {width, height} = this.surface;
    const [from, to] = state.range.length ? state.range : [report.begin, report.end + 1];
    const {duration = [], spread = []} = this.series ?? {};
    const slowest = this.points.reduce((most, i) => Math.max(most, duration[i]), 1);
    const top = Math.max(slowest, currentBudget());
    const bottom = !this.isLogarithmic ? 0 :
        this.points.reduce((least, i) => Math.min(least, duration[i] - spread[i]), currentBudget());
    const warp = this.isLogarithmic ? Math.log1p : (/** @type {number} */ time) => time;
    const perUnit = (height - AXIS_HEIGHT - 3 * PADDING) / (warp(top) - warp(bottom) || 1);
    return {scale: makeScale(from, to, width), slowest,
      y: (/** @type {number} */ time) => height - PADDING - perUnit * (warp(time) - warp(bottom))};
  }

  /** @param {CanvasRenderingContext2D} pen */
  paint(pen) {
    const {colors, width, height} = this.surface;
    const {scale, slowest, y} = this.scales();
    const budget = currentBudget();
    paintGaps(this.surface, pen, scale, gapsOf(pickedThreads()), AXIS_HEIGHT, height, true);
    paintAxis(this.surface, pen, scale, []);
    if (state.zoom.length) {
      const [left, right] = state.zoom.map(scale.x);
      pen.fillStyle = colors.wash;
      pen.fillRect(left - 2, AXIS_HEIGHT, right - left + 4, height);
    }
    if (!this.series || !this.points.length) return;
    const {begin, duration, spread, thread} = this.series;
    const size = this.points.length > width ? 2 : 4;
    for (const i of this.points) {
      const [x, top] = [scale.x(begin[i]), y(duration[i])];
      pen.fillStyle = duration[i] > budget ? colors.loss : colors.accent;
      pen.fillRect(x - size / 2, top - size / 2, size, size);
      // A line runs down to the fastest call of a group, or among few calls to the bottom.
      const bottom = size > 2 ? height - PADDING : y(duration[i] - spread[i]);
      if (bottom - top > size) {
        pen.globalAlpha = 0.3;
        pen.fillRect(x - 0.5, top, 1, bottom - top);
        pen.globalAlpha = 1;
      }
      if (thread[i] !== state.call[0] || begin[i] !== state.call[1]) continue;
      pen.strokeStyle = colors.text;
      pen.strokeRect(x - 5, top - 5, 10, 10);
    }
    /** @param {string} text @param {number} x @param {number} middle @param {string} color */
    const label = (text, x, middle, color) => {
      const length = pen.measureText(text).width;
      const left = Math.min(x, width - length - 8);
      pen.fillStyle = colors.panel;
      pen.fillRect(left - 3, middle - 7, length + 6, 14);
      pen.fillStyle = color;
      pen.fillText(text, left, middle);
    };
    pen.strokeStyle = colors.loss;
    pen.setLineDash([5, 4]);
    pen.stroke(new Path2D(`M0,${Math.round(y(budget)) + 0.5}H${width}`));
    pen.setLineDash([]);
    label(formatTime(budget), width, y(budget) - 9, colors.loss);
    label(`slowest ${formatTime(slowest)}`, 8, AXIS_HEIGHT + PADDING - 1, colors.muted);
  }

  /** @param {MouseEvent} event */
  nearest({offsetX, offsetY}) {
    const {begin = [], duration = []} = this.series ?? {};
    const {scale, y} = this.scales();
    let best = {distance: REACH, point: /** @type {number | undefined} */ (undefined)};
    for (const point of this.points) {
      const distance = Math.hypot(scale.x(begin[point]) - offsetX, y(duration[point]) - offsetY);
      if (distance < best.distance) best = {distance, point};
    }
    return best.point;
  }

  /** @param {MouseEvent} event */
  onHover(event) {
    const i = this.nearest(event);
    this.surface.canvas.style.cursor = i === undefined ? '' : 'pointer';
    if (!this.series || i === undefined) return hideTooltip();
    const {begin, duration, calls, spread, thread} = this.series;
    showTooltip(event, formatTime(duration[i]),
        `at ${formatMoment(begin[i], duration[i])} in ${threadLabel(thread[i])}`,
        calls[i] > 1 ? `The slowest of ${plural(calls[i], 'call')} here; the fastest took ` +
            `${formatTime(duration[i] - spread[i])}.` : '');
  }

  async fetchSeries() {
    const scope = `${state.chart} ${state.range} ${state.threads}`;
    const asked = {scope, version: report.version, budget: currentBudget()};
    if (scope !== this.asked.scope) this.series = undefined;
    this.asked = asked;
    this.isFetching = true;
    const series = await source.series(state.chart, currentScope(), {budget: asked.budget});
    if (asked !== this.asked) return;
    this.isFetching = false;
    this.series = series;
    if (!series) this.asked.scope = '';
    render();
  }

  /** How many calls were over the budget. Only a server can count within groups. */
  describeCount() {
    const {series, points} = this;
    if (!series) return 'Reading its calls…';
    const budget = currentBudget();
    let {least, most} = countOver(series, points, budget);
    if (least < most && isServed()) {
      if (budget !== this.asked.budget) this.fetchSeries().catch(noteProblem);
      if (this.isFetching) return 'Counting…';
      least = most = series.overBudget ?? 0;
    }
    const count = points.reduce((sum, i) => sum + series.calls[i], 0);
    const isCut = state.range.length > 0 && !isServed() && count > points.length;
    const all = `${isCut ? 'about ' : ''}${plural(count, 'call')}`;
    return least < most ? `${formatCount(least)} to ${formatCount(most)} of ${all} over it` :
                          `${formatCount(least)} of ${all} over it (${formatShare(least, count)})`;
  }

  /** What the chart lacks. @param {boolean} isMixed */
  describeLimits(isMixed) {
    const {series, points} = this;
    if (!series || !hasProfile()) return '';
    const count = points.reduce((sum, i) => sum + series.calls[i], 0);
    const lacking = (currentModel().rows.get(state.chart)?.self[CALLS] ?? 0) - count;
    return [isMixed && 'Of all threads.',
      lacking > 0 && !state.range.length && !report.running &&
          `${formatCount(lacking)} more were counted, and not timed one by one.`,
      count > points.length && 'Faster calls are grouped.', 'Click a call to go there.']
        .filter(Boolean).join(' ');
  }

  /** For a call whose explanation a file does not hold. */
  async commandForCall() {
    const [thread, begin] = state.call;
    const series = await source.series(state.chart, currentScope(), {});
    const all = [...series?.begin.keys() ?? []];
    const own = all.find((i) => series?.thread[i] === thread && series.begin[i] === begin);
    if (!series || own === undefined) return viewCommand();
    const {least, most} = countOver(series, all, series.duration[own]);
    const isRanked = least === most && !report.functions[state.chart].recursive;
    return isRanked ? whyCommand(state.chart, least + 1) : viewCommand();
  }

  async explain() {
    const key = state.call.length ? `${state.chart} ${state.call}` : '';
    if (key === this.explained) return;
    this.explained = key;
    fill(this.explanation, key ? 'Setting it against typical calls…' : undefined);
    if (!key) return;
    const text = await source.why(state.chart, state.call).catch((error) => error.message);
    const parts = text ? [text] : ['This file explains only unusually slow calls. For this one: ',
      command(await this.commandForCall())];
    if (key === this.explained) fill(this.explanation, ...parts);
  }

  update() {
    this.panel.hidden = state.chart < 0;
    this.explain().catch(noteProblem);
    if (state.chart < 0) return;
    const isOld = this.asked.version !== report.version && !this.isFetching;
    if (this.asked.scope !== `${state.chart} ${state.range} ${state.threads}` || isOld) {
      this.fetchSeries().catch(noteProblem);
    }
    const {points = [], isMixed = false} = this.series ? chosenPoints(this.series) : {};
    this.points = points;
    if (document.activeElement !== this.budget) this.budget.value = formatTime(currentBudget());
    fill(this.title, functionLabel(state.chart));
    const limits = this.describeLimits(isMixed);
    fill(this.verdict, element('b', '', this.describeCount()), ' ', hint(limits));
    this.verdict.title = limits;
    fill(this.controls,
        choice(['Linear', 'Log'], Number(this.isLogarithmic), (index) => {
          this.isLogarithmic = index === 1;
          render();
        }),
        element('button', {ariaLabel: 'Close the chart',
          onclick: () => setState({chart: -1, call: []})}, '✕'));
    this.surface.draw();
  }
}
