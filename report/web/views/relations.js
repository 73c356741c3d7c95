// One function between its callers and its callees. Choosing one of those walks the graph.

import {CALLS, report, TIME} from '../data/loaded.js';
import {formatCalls, formatCost, formatDuration, formatInterval} from '../model/cost_text.js';
import {formatShare, formatTime, plural} from '../model/format.js';
import {currentModel, rowsBySelf} from '../model/model.js';
import {clipName, placeOf} from '../model/names.js';
import {state} from '../model/state.js';
import {button, card, element, figure, fill, functionLine, hint, numberCell, shareBar, showChart,
  weightChoice} from '../ui/widgets.js';
/** @import {Durations} from '../data/types.js' */
/** @import {Model, Row} from '../model/model.js' */
/** @import {View} from '../ui/widgets.js' */

/** The selected function, or else the one that took longest. @param {Model} model */
function rowInFocus(model) {
  return state.func < 0 ? rowsBySelf(model, state.weight).at(0) : model.rows.get(state.func);
}

/** How many calls took how long, on logarithmic axes. @param {Durations} durations */
function durationHistogram({min, max, buckets}) {
  const BINS = 48;
  const low = Math.log(Math.max(min, 1));
  const span = Math.log(Math.max(max, 1)) - low || 1;
  const counts = new Array(BINS).fill(0);
  for (const [duration, count] of buckets) {
    const bin = Math.floor(BINS * (Math.log(Math.max(duration, 1)) - low) / span);
    counts[Math.max(0, Math.min(BINS - 1, bin))] += count;
  }
  const tallest = Math.log1p(Math.max(...counts));
  const edge = (/** @type {number} */ bin) => formatTime(Math.exp(low + span * bin / BINS));
  const bars = counts.map((count, bin) => {
    const bar = element('i', {title: `${plural(count, 'call')}: ${edge(bin)} to ${edge(bin + 1)}`});
    bar.style.height = count ? `${Math.max(4, 100 * Math.log1p(count) / tallest)}%` : '0';
    return bar;
  });
  return element('div', '', element('div', 'histogram', ...bars),
      element('div', 'axis', ...[0, BINS / 2, BINS].map((bin) => hint(edge(bin)))));
}

/** @param {Row} row @param {'caller' | 'callee'} end */
function edgeLines(row, end) {
  const {weight} = state;
  const edges = [...(end === 'caller' ? row.callers : row.callees).values()]
      .sort((a, b) => b.total[weight] - a.total[weight]);
  if (!edges.length) return [element('div', 'line hint', 'None was recorded.')];
  return edges.slice(0, 500).map((edge) => /** @type {HTMLElement} */ (functionLine(edge[end],
      numberCell(formatCalls(edge.callee, edge.calls)),
      numberCell(formatCost(edge.callee, edge.total[weight], weight, true)),
      shareBar(edge.total[weight], row.total[weight]))))
      .concat(edges.length > 500 ? [element('div', 'line hint', 'and more')] : []);
}

/** @param {Model} model @param {Row} row */
function functionCard(model, {func, self, total}) {
  const {weight} = state;
  const {name, signature, durations} = report.functions[func];
  /** @param {string} label @param {number} value */
  const share = (label, value) => figure(label, formatCost(func, value, weight, label === 'Total'),
      `${formatShare(value, model.root.total[weight])} of all`);
  const known = model.hasDetails && durations;
  const interval = weight === TIME && formatInterval(func);
  return element('section', 'card focus',
      element('h1', '', element('code', '', clipName(signature ?? name, 400)),
          hint(placeOf(func))),
      element('div', 'figures', share('Total', total[weight]), share('Self', self[weight]),
          figure('Calls', formatCost(func, self[CALLS], CALLS)),
          known && figure('Median', formatDuration(func, known.p50),
              `fastest ${formatDuration(func, known.min)}`),
          known && figure('Slowest', formatDuration(func, known.max),
              `p99 ${formatDuration(func, known.p99)}`)),
      interval && element('p', 'hint', `Nine times in ten, the true self time is ${interval}.`),
      known && known.min < known.max && durationHistogram(known),
      durations && report.hasTimeline && button('Each call over time', () => showChart(func)));
}

/** @returns {View} */
export function relationsView() {
  const tools = element('div', 'tools');
  const page = element('div', 'page narrow');
  const update = () => {
    const model = currentModel();
    const row = rowInFocus(model);
    fill(tools, weightChoice(), hint('Choose a caller or callee to walk there. Back returns.'));
    if (!row) return fill(page, element('p', 'empty', 'It has no calls in what is selected.'));
    fill(page, card('Called by', 'and each one\'s part of its total', ...edgeLines(row, 'caller')),
        functionCard(model, row),
        card('Calls', 'and each one\'s part of its total', ...edgeLines(row, 'callee')));
  };
  return {parts: [tools, page], update};
}
