// The heap: its curve and peak, tags and heaps, and what was never freed.

import {report} from '../data/loaded.js';
import {formatAmount, formatWeight, plural} from '../model/format.js';
import {currentModel, rowsBySelf} from '../model/model.js';
import {clipName} from '../model/names.js';
import {matchesSearch} from '../model/search.js';
import {state} from '../model/state.js';
import {makeScale, Surface} from '../ui/canvas.js';
import {card, element, figure, fill, functionLine, hint, numberCell,
  shareBar} from '../ui/widgets.js';
import {AXIS_HEIGHT, paintAxis, paintPlot} from './timeline_paint.js';
/** @import {Frame, Leak, Memory, MemoryTable} from '../data/types.js' */
/** @import {View} from '../ui/widgets.js' */

/** @param {MemoryTable} table */
function memoryTableCard({title, columns, rows}) {
  const lines = rows.map(({name, depth, values}) => {
    const label = element('span', 'function', element('span', 'name', name));
    label.style.paddingLeft = `${16 * depth}px`;
    return element('div', 'line', label,
        ...values.map((value, index) => numberCell(formatAmount(value, columns[index][1]))));
  });
  return card(title, '', element('div', 'line hint', element('span', 'function'),
      ...columns.map(([label]) => numberCell(label))), ...lines);
}

/** A frame that was recorded as a call can be selected. @param {Frame} frame */
function frameLine({name, place, func}) {
  if (func !== undefined) return functionLine(func, hint(place));
  return element('div', 'line', element('span', {className: 'function', title: name},
      element('i', 'swatch'), element('span', 'name hint', name)), hint(place));
}

/** @param {Leak} leak @param {number} rank */
function leakDetails({bytes, blocks, state: fate, path}, rank) {
  const own = path.filter(({system}) => !system);
  const [first] = own.length ? own : path;
  return element('details', {open: rank === 0 || path.some(({func}) => func === state.func)},
      element('summary', '', element('b', '', formatAmount(bytes, 'bytes')),
          ` in ${plural(blocks, 'block')} ${fate}`, first && ', from ',
          first && element('code', '', clipName(first.name, 60))),
      ...(state.hideSystem && own.length ? own : path).map(frameLine));
}

/** @param {Memory} memory @returns {View} */
export function memoryView(memory) {
  const page = element('div', 'page');
  const curve = new Surface('The heap over time', (pen) => {
    const scale = makeScale(report.begin, report.end + 1, curve.width);
    paintPlot(curve, pen, scale, memory.plots[0], AXIS_HEIGHT, curve.height - AXIS_HEIGHT);
    paintAxis(curve, pen, scale, []);
  });
  curve.pane.classList.add('curve');
  const update = () => {
    const model = currentModel();
    const weight = report.weights.findIndex(({key}) => key === 'allocated');
    const count = report.weights.findIndex(({key}) => key === 'allocations');
    const outside = model.root.self[weight];
    const leaks = memory.leaks.filter(({path}) => !state.search || path.some(({name, place}) =>
      `${name} ${place}`.toLowerCase().includes(state.search.toLowerCase())));
    fill(page, element('h1', '', memory.verdict),
        element('div', 'figures', ...memory.figures.map(([label, value, unit]) =>
          figure(label, formatAmount(value, unit)))),
        !model.isWhole && element('p', 'notice', element('b', '', 'Note'),
            'Only "Who allocates" follows the chosen threads and range.'),
        memory.plots.length > 0 && element('section', 'card', curve.pane),
        element('div', 'cards',
            card('Who allocates', 'without callees', ...rowsBySelf(model, weight)
                .filter(({func, self}) => self[count] && matchesSearch(func)).slice(0, 12)
                .map(({func, self}) => functionLine(func, numberCell(plural(self[count], 'block')),
                    numberCell(formatWeight(self[weight], weight)),
                    shareBar(self[weight], model.root.total[weight]))),
            outside > 0 && element('div', 'line hint',
                `${formatWeight(outside, weight)} was allocated outside any recorded call.`)),
            leaks.length > 0 && card('Never freed', 'by call path, innermost first',
                ...leaks.map(leakDetails), memory.leaksLeftOut > 0 && element('div', 'line hint',
                    `${plural(memory.leaksLeftOut, 'smaller path')} left out.`)),
            ...memory.tables.map(memoryTableCard)));
    curve.redraw();
  };
  return {parts: [page], update};
}
