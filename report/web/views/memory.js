// The heap: its curve and peak, tags and heaps, and what was never freed.

import {report} from '../data/loaded.js';
import {formatAmount, formatWeight, plural} from '../model/format.js';
import {currentModel, rowsBySelf} from '../model/model.js';
import {clipName} from '../model/names.js';
import {matchesSearch} from '../model/search.js';
import {render, state} from '../model/state.js';
import {makeScale, Surface} from '../ui/canvas.js';
import {card, choice, element, figure, fill, functionLine, hint, notice, numberCell,
  shareBar} from '../ui/widgets.js';
import {listExcerpt} from './source.js';
import {AXIS_HEIGHT} from './timeline_layout.js';
import {paintAxis, paintPlot} from './timeline_paint.js';
/** @import {BadFree, Frame, Leak, Memory, MemoryTable} from '../data/types.js' */
/** @import {Child, View} from '../ui/widgets.js' */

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

/** A frame that was recorded as a call can be selected.
 * @param {Frame} frame @param {Child[]} cells */
function frameLine({name, func}, ...cells) {
  if (func !== undefined) return functionLine(func, ...cells);
  return element('div', 'line', element('span', {className: 'function', title: name},
      element('i', 'swatch'), element('span', 'name hint', name)), ...cells);
}

/** @type {WeakSet<Frame>} */
const openFrames = new WeakSet();

/** Each frame's place opens the source around it. @param {Frame[]} path */
function pathLines(path) {
  const own = path.filter(({system}) => !system);
  return (state.hideSystem && own.length ? own : path).flatMap((frame) => {
    const {place, excerpt} = frame;
    if (!excerpt) return [frameLine(frame, hint(place))];
    const listing = listExcerpt(excerpt);
    listing.hidden = !openFrames.has(frame);
    const onclick = () => {
      if (!openFrames.delete(frame)) openFrames.add(frame);
      listing.hidden = !listing.hidden;
    };
    return [element('div', 'frame', frameLine(frame),
        element('button', {className: 'callee', onclick, title: 'Show this line'}, place)),
    listing];
  });
}

/** @param {BadFree} bad @param {number} rank */
function badFreeDetails({count, bytes, freed, firstFreed, allocated}, rank) {
  /** @param {string} title @param {Frame[] | undefined} path */
  const part = (title, path) =>
    path ? [element('div', 'line', element('b', '', title)), ...pathLines(path)] : [];
  return element('details', {open: rank === 0}, element('summary', '',
      bytes === undefined ? 'Free of an address that was not allocated' :
                            `Double free of ${plural(bytes, 'byte')}`,
      count > 1 && `, ${plural(count, 'time')}`),
  ...part(firstFreed ? 'Freed again in' : 'In', freed), ...part('First freed in', firstFreed),
  ...part('Allocated in', allocated));
}

/** @param {Memory} memory */
function holdersCard({holders, atPeak, processPlots}) {
  return holders.length > 0 && card('Held at the peak',
      processPlots.length ? 'each process at its own' : 'by who allocated it',
      ...holders.map(({frame, bytes}) =>
        frameLine(frame, numberCell(formatAmount(bytes, 'bytes')), shareBar(bytes, atPeak))));
}

/** @param {Leak} leak @param {number} rank */
function leakDetails({bytes, blocks, state: fate, path}, rank) {
  const own = path.filter(({system}) => !system);
  const [first] = own.length ? own : path;
  return element('details', {open: rank === 0 || path.some(({func}) => func === state.func)},
      element('summary', '', element('b', '', formatAmount(bytes, 'bytes')),
          ` in ${plural(blocks, 'block')} ${fate}`, first && ', from ',
          first && element('code', '', clipName(first.name, 60))),
      ...pathLines(path));
}

/** @returns {View} */
export function memoryView() {
  const page = element('div', 'page');
  let chosenPlot = 0;
  const plots = () => [...report.memory?.plots.slice(0, 1) ?? [],
    ...report.memory?.processPlots ?? []];
  const curve = new Surface('The heap over time', (pen) => {
    const [from, to] = state.range.length && currentModel().hasDetails ? state.range :
                                                                         [report.begin, report.end];
    const scale = makeScale(from, to + 1, curve.width);
    const plot = plots()[chosenPlot] ?? plots()[0];
    if (plot) paintPlot(curve, pen, scale, plot, AXIS_HEIGHT, curve.height - AXIS_HEIGHT);
    paintAxis(curve, pen, scale, []);
  });
  curve.pane.classList.add('curve');
  const update = () => {
    const {memory} = report;
    if (!memory) return fill(page, element('p', 'empty', 'The heap was not followed here.'));
    const model = currentModel();
    const weight = report.weights.findIndex(({key}) => key === 'allocated');
    const count = report.weights.findIndex(({key}) => key === 'allocations');
    const outside = model.root.self[weight];
    const leaks = memory.leaks.filter(({path}) => !state.search || path.some(({name, place}) =>
      `${name} ${place}`.toLowerCase().includes(state.search.toLowerCase())));
    fill(page, element('h1', '', memory.verdict),
        element('div', 'figures', ...memory.figures.map(([label, value, unit, detail]) =>
          figure(label, formatAmount(value, unit), detail))),
        !model.hasDetails && notice('Note', false,
            'Only "Who allocates" follows the chosen threads and range.'),
        memory.plots.length > 0 && element('section', 'card', memory.processPlots.length > 0 &&
            choice(['All', ...memory.processPlots.map(({name = ''}) => name)], chosenPlot,
                (index) => {
                  chosenPlot = index;
                  render();
                }), curve.pane),
        element('div', 'cards',
            memory.badFrees.length > 0 && card('Bad frees', 'innermost first',
                ...memory.badFrees.map(badFreeDetails), memory.badFreesLeftOut > 0 &&
                    element('div', 'line hint', `${memory.badFreesLeftOut} more left out.`)),
            holdersCard(memory),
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
