// The first view: the answer in a sentence, then where to look next.

import {CALLS, report, TIME} from '../data/loaded.js';
import {rootBranch} from '../model/branches.js';
import {formatCost, formatDuration, isUndercounted} from '../model/cost_text.js';
import {formatAmount, formatCount, formatShare, formatTime, plural} from '../model/format.js';
import {currentModel, describeNote, isMeasured, mergeNotes, rowsBySelf} from '../model/model.js';
import {clipName, shortName, threadLabel} from '../model/names.js';
import {matchesSearch} from '../model/search.js';
import {setState, state} from '../model/state.js';
import {card, element, figure, fill, functionLabel, functionLine, notice, numberCell, shareBar,
  showChart} from '../ui/widgets.js';
import {endingNotices} from './endings.js';
import {waitCards} from './waits.js';
/** @import {Model} from '../model/model.js' */
/** @import {View} from '../ui/widgets.js' */

/** The path from the top that follows the heaviest child while it matters. @param {Model} model */
function hotPath(model) {
  const path = [];
  for (let at = rootBranch(model, false); at.hasChildren();) {
    const next = at.children(TIME)[0];
    if (next.total[TIME] < 0.1 * at.total[TIME]) break;
    path.push(at = next);
  }
  return path;
}

/** @param {Model} model */
function hotPathCard(model) {
  const lines = hotPath(model).map(({func, total}, depth) => {
    const line = functionLine(func, numberCell(formatCost(func, total[TIME], TIME, true)),
        shareBar(total[TIME], model.root.total[TIME]));
    line.style.paddingLeft = `${8 + 10 * Math.min(depth, 12)}px`;
    return /** @type {HTMLElement} */ (line);
  });
  const extra = lines.length - 11;
  if (extra > 1) lines.splice(4, extra, element('div', 'line hint', `${extra} more calls deep`));
  return card('Hot path', 'total time, following the heaviest call', ...lines);
}

/** @param {Model} model */
function threadsCard(model) {
  const busiest = [...model.threadTotals].sort((a, b) => b[1][TIME] - a[1][TIME]);
  const lines = busiest.slice(0, 12).map(([index, totals]) => element('button', {
    className: 'line', onclick: () => setState({threads: [index]}, true),
  }, element('span', 'function', element('span', 'name', threadLabel(index))),
  numberCell(plural(totals[CALLS], 'call')), numberCell(formatTime(totals[TIME])),
  shareBar(totals[TIME], model.root.total[TIME])));
  return card('Threads', 'choose one to see it alone', ...lines,
      busiest.length > 12 && element('div', 'line hint', `and ${busiest.length - 12} more`));
}

/** Functions whose slowest call stands far out from the usual one. @param {Model} model */
function outliersCard(model) {
  const lines = report.outliers.map((func) => {
    const {p50 = 0, max = 0} = report.functions[func].durations ?? {};
    const line = functionLine(func, numberCell(formatDuration(func, p50)),
        numberCell(formatDuration(func, max)));
    if (report.hasTimeline) line.onclick = () => showChart(func);
    return line;
  });
  const subtitle = `${model.hasDetails ? '' : 'in the whole report: '}the median and the slowest`;
  return lines.length > 0 && card('Unusually slow calls',
      report.hasTimeline ? `${subtitle}; choose one to chart its calls` : subtitle, ...lines);
}

/** @param {Model} model */
function notesCard(model) {
  const notes = mergeNotes(model.nodes.flatMap((node) => node.notes ?? []));
  return notes.length > 0 && card('Values and markers', 'as last logged',
      ...notes.slice(0, 12).map((note) =>
        element('div', 'line', functionLabel(note.func), numberCell(describeNote(note)))),
      notes.length > 12 && element('div', 'line hint', 'The call tree has the rest.'));
}

/** @param {Model} model */
function overviewFigures({root, rows, threadTotals, hasDetails}) {
  const isLowerBound = [...rows.keys()].some(isUndercounted);
  const folded = report.calls - root.total[CALLS];
  const [begin, end] = state.range.length ? state.range : [report.begin, report.end];
  return element('div', 'figures',
      figure('Elapsed', formatTime(end - begin), 'by the wall clock'),
      figure('Time in calls', formatTime(root.total[TIME]),
          `over ${plural(threadTotals.size, 'thread')}`),
      figure('Calls', formatCount(root.total[CALLS]) + (isLowerBound ? '+' : ''),
          hasDetails && folded > 0 ? `and ${formatCount(folded)} folded away` :
                                  `of ${plural(rows.size, 'function')}`),
      report.raw ? figure('Profiler\'s cost', 'included', 'these times are raw') :
                   figure('Profiler\'s cost', formatTime(report.correction),
                       hasDetails ? `subtracted; it ran ${report.slowdown.toFixed(2)}× as long` :
                                 'of the whole report, subtracted'),
      ...report.weights.map(({key, label, unit}, weight) =>
        ['allocated', 'lost'].includes(key) && isMeasured(weight) &&
            figure(label, formatAmount(root.total[weight], unit), 'on the heap')),
      ...report.weights.map(({key, label}, weight) =>
        ['blocked', 'preempted'].includes(key) && isMeasured(weight) &&
            figure(label, formatTime(root.total[weight]), 'of the time in calls')));
}

/** Where threads mostly wait, their waits would hide the answer. */
function leadingWeight() {
  const running = report.weights.findIndex(({key}) => key === 'running');
  return report.mostlyIdle && running >= 0 && isMeasured(running) ? running : TIME;
}

/** @returns {View} */
export function overviewView() {
  const page = element('div', 'page');
  const update = () => {
    const model = currentModel();
    const lead = leadingWeight();
    const time = lead === TIME ? 'time' : 'running time';
    const whole = model.root.total[lead];
    const rows = rowsBySelf(model, lead);
    const notices = report.diagnostics.map(({message, loss}) =>
      notice(loss ? 'Warning' : 'Note', loss, message));
    if (!report.hasTimeline) {
      notices.push(notice('Note', false, 'A summary keeps totals and no single calls, so there ' +
          'is no timeline. Record with --mode trace for one.'));
    }
    if (state.range.length && !model.hasDetails && report.functions.some(({muted}) => muted)) {
      notices.push(notice('Note', false, 'In a range, the time of muted functions is their ' +
          'callers\'. A report made with --from and --to has it.'));
    }
    fill(page, ...endingNotices(),
        rows.length ? element('h1', '', element('code', '', clipName(shortName(rows[0].func), 70)),
            ` took the most ${time}: ${formatCost(rows[0].func, rows[0].self[lead], lead)}, or ` +
            `${formatShare(rows[0].self[lead], whole)} of the total.`) :
                      element('h1', '', model.inGaps ? 'The calls made here were not kept.' :
                                                       'No calls were recorded here.'),
        overviewFigures(model), ...notices,
        element('div', 'cards',
            card(`Where the ${time} went`, 'self time, without callees',
                ...rows.filter(({func}) => matchesSearch(func)).slice(0, 10).map(({func, self}) =>
                  functionLine(func, numberCell(formatCost(func, self[lead], lead)),
                      shareBar(self[lead], whole)))),
            hotPathCard(model), outliersCard(model), ...waitCards(model), threadsCard(model),
            notesCard(model)));
  };
  return {parts: [page], update};
}
