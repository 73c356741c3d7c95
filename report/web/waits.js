// The overview's cards for a run with --waits.

/**
 * The longest few of each. Function 0 is code that was not recorded.
 * @typedef {object} Waits
 * @property {{waiter: number, holder: number, waits: number, time: number,
 *             thread: string}[]} contention
 * @property {{path: string, time: number, opens: number, reads: number, writes: number,
 *             read: number, written: number, callers: {func: number, time: number}[]}[]} files
 * @property {number} contentionCount
 * @property {number} fileCount
 */

/** @param {number} count */
function restInTerminal(count) {
  return count > 0 && element('div', 'line hint', `and ${count} more: see ticktree waits`);
}

/** @param {Waits} waits */
function contentionCard({contention, contentionCount}) {
  const lines = contention.flatMap(({waiter, holder, waits, time, thread}) => [
    holder ? functionLine(holder, numberCell(formatTime(time))) :
             element('div', 'line', 'Unrecorded code', numberCell(formatTime(time))),
    element('div', 'line hint', `kept ${waiter ? clipName(shortName(waiter), 40) : 'a thread'} ` +
        `waiting ${plural(waits, 'time')}, longest in ${thread}`),
  ]);
  return lines.length > 0 && card('Contended locks', 'what the holder was doing', ...lines,
      restInTerminal(contentionCount - contention.length));
}

/** @param {Waits} waits */
function filesCard({files, fileCount}) {
  const lines = files.flatMap(({path, time, opens, reads, writes, read, written, callers}) => [
    element('div', 'line', element('span', 'function', element('span', 'name', path)),
        numberCell(formatTime(time))),
    element('div', 'line hint', `${plural(opens, 'open')}, ` +
        `${plural(reads, 'read')} of ${formatAmount(read, 'bytes')}, ` +
        `${plural(writes, 'write')} of ${formatAmount(written, 'bytes')}`),
    ...callers.map((caller) => functionLine(caller.func, numberCell(formatTime(caller.time)))),
  ]);
  return lines.length > 0 && card('Files', 'by time, with their main callers', ...lines,
      restInTerminal(fileCount - files.length));
}

/** @param {Model} model */
function waitCards({isWhole}) {
  return isWhole && report.waits ? [contentionCard(report.waits), filesCard(report.waits)] : [];
}
