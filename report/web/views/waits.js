// The overview's cards for a run with --waits.

import {report} from '../data/loaded.js';
import {formatAmount, formatCount, formatTime, plural} from '../model/format.js';
import {clipName, shortName} from '../model/names.js';
import {card, element, functionLine, hint, numberCell} from '../ui/widgets.js';
/** @import {Waits} from '../data/types.js' */
/** @import {Model} from '../model/model.js' */

/** @param {number} count */
function restInTerminal(count) {
  return count > 0 && element('div', 'line hint', `and ${count} more: see ticktree waits`);
}

/** @param {Waits} waits @param {string} scope */
function contentionCard({contention, contentionCount}, scope) {
  const lines = contention.flatMap(({waiter, holder, waits, time, thread}) => [
    holder ? functionLine(holder, numberCell(formatTime(time))) :
             element('div', 'line', element('span', 'function', 'Unrecorded code'),
                 numberCell(formatTime(time))),
    element('div', 'line detail hint',
        `held a lock in ${thread}, and kept ` +
        `${waiter ? clipName(shortName(waiter), 40) : 'a thread'} waiting ` +
        (waits === 1 ? 'once' : plural(waits, 'time'))),
  ]);
  return lines.length > 0 && card('Contended locks',
      `${scope}how long others waited, by what the holder was doing`,
      ...lines, restInTerminal(contentionCount - contention.length));
}

/** The name leads, since a long path is cut at its end. @param {string} path */
function pathLabel(path) {
  const slash = path.lastIndexOf('/');
  return element('span', {className: 'function', title: path},
      element('span', 'name', element('b', '', path.slice(slash + 1)), ' ',
          hint(path.slice(0, slash + 1))));
}

/** @param {Waits['files'][number]} file */
function describeUses({opens, reads, writes, syncs, failures, read, written}) {
  return [opens && plural(opens, 'open'),
    reads && `${plural(reads, 'read')} (${formatAmount(read, 'bytes')})`,
    writes && `${plural(writes, 'write')} (${formatAmount(written, 'bytes')})`,
    syncs && plural(syncs, 'sync'),
    failures && `${formatCount(failures)} failed`].filter(Boolean).join(', ');
}

/** @param {Waits} waits @param {string} scope */
function filesCard({files, fileCount}, scope) {
  const lines = files.flatMap((file) => [
    element('div', 'line', pathLabel(file.path), numberCell(formatTime(file.time))),
    element('div', 'line detail hint', describeUses(file)),
    ...file.callers.map(({func, time}) => {
      const line = functionLine(func, numberCell(formatTime(time)));
      line.classList.add('detail');
      return line;
    }),
  ]);
  return lines.length > 0 && card('Files', `${scope}by time, with their main callers`, ...lines,
      restInTerminal(fileCount - files.length));
}

/** @param {Model} model */
export function waitCards({hasDetails}) {
  const scope = hasDetails ? '' : 'in the whole report: ';
  return report.waits ? [contentionCard(report.waits, scope), filesCard(report.waits, scope)] : [];
}
