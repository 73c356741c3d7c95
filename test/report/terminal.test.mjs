// Holds the page's model to the terminal, from a file and from a server, on a trace that is above
// every limit. test_page.py records it in the current folder, and starts the server.
import assert from 'node:assert/strict';
import {execFileSync, execSync} from 'node:child_process';
import {readFileSync} from 'node:fs';
import {test} from 'node:test';
import {embeddedSource} from '../../report/web/data/embedded.js';
import * as loaded from '../../report/web/data/loaded.js';
import {THINNED_AT_END, THINNED_BEFORE} from '../../report/web/data/marks.js';
import {servedSource} from '../../report/web/data/served.js';
import {rangeCommand} from '../../report/web/model/commands.js';
import {currentModel} from '../../report/web/model/model.js';
import {chosenPoints, countOver, findSlowestCall} from '../../report/web/model/series.js';
import {countedRange, isRangeMoved} from '../../report/web/model/slices.js';
import {currentScope, readUrl} from '../../report/web/model/state.js';

const {CALLS, TIME} = loaded;
const served = servedSource(process.env.VIEWER);

function fileSource(name) {
  const page = readFileSync(name, 'utf8');
  return embeddedSource((id) => page.match(`id="${id}">([^<]*)<`)[1]);
}
const file = fileSource('beyond.html');

const ticktree = (...words) => execFileSync('ticktree', [...words, 'beyond.ticks'],
    {encoding: 'utf8', maxBuffer: 1 << 30});
const between = ([from, to]) => ['--from', `${from}ns`, '--to', `${to}ns`];
const terminalRows = (...words) => JSON.parse(ticktree('report', '--format', 'json', ...words))
    .functions;
const idOf = (name) => loaded.report.functions.findIndex((each) => each.name === name);
const rowOf = (name) => currentModel().rows.get(idOf(name));
const allocationsOf = (row) =>
  row.self[loaded.report.weights.findIndex(({key}) => key === 'allocations')];

async function choose(source, range = []) {
  if (loaded.source !== source) await loaded.loadReport(source);
  readUrl(`#range=${range.join('_')}`);
  if (source === file) await loaded.loadTimeline();
  else loaded.showPart(range.length ? await source.part(currentScope(), false) : undefined);
}

/** @param {boolean} hasTimes A file's times in a range are estimates. */
function assertSameRows(rows, hasTimes) {
  assert.ok(rows.some(({calls}) => calls > 0));
  for (const {name, calls, self_ns: self, allocations = 0, ...rest} of rows) {
    const row = rowOf(name);
    assert.deepEqual([row?.self[CALLS] ?? 0, row ? allocationsOf(row) : 0], [calls, allocations],
        name);
    if (!hasTimes) continue;
    assert.equal(row.self[TIME], self, name);
    const {p50, p99, max} = loaded.report.functions[row.func].durations ?? {};
    assert.deepEqual([p50, p99, max], [rest.p50_ns, rest.p99_ns, rest.max_ns], name);
  }
}

await choose(file);
const {markers, cuts, tracks: [thinned]} = loaded.timeline;
const wholeRows = terminalRows();

test('the trace is above every limit of a file', () => {
  const {timeline, report} = loaded;
  assert.ok(thinned.grain && timeline.pointsLeftOut && timeline.markersLeftOut);
  assert.ok(timeline.slice > (report.end - report.begin) / 32768, 'slices did not widen');
  assert.match(report.diagnostics.at(-1).message, /flattened/);
});

for (const [name, source] of Object.entries({file, served})) {
  test(`the whole profile and the slowest call are the terminal's: ${name}`, async () => {
    await choose(source);
    assertSameRows(wholeRows, true);
    for (const {name: func, calls, max_ns: slowest} of wholeRows) {
      const series = await source.series(idOf(func), currentScope(), {});
      assert.equal(series.calls.reduce((sum, count) => sum + count), calls, func);
      const longest = series.duration.reduce((a, b) => Math.max(a, b));
      assert.ok(Math.abs(longest - slowest) <= 1, func);
      const [, begin] = await findSlowestCall(idOf(func));
      assert.equal(series.duration[series.begin.indexOf(begin)], longest, func);
    }
  });

  test(`two late markers have a hundred calls between them: ${name}`, async () => {
    for (const first of [600, 19000]) {
      await choose(source, [markers[first].at, markers[first + 1].at]);
      assert.ok(!isRangeMoved());
      assert.equal(rowOf('leaf').self[CALLS], 100);
    }
    assertSameRows(terminalRows('--from', 'tick#19001', '--to', 'tick#19002'), source === served);
  });
}

test('a server has any range exactly, and a file says what it counts instead', async () => {
  const range = [cuts[7000] + 301, cuts[7030] + 777];
  const exact = terminalRows(...between(range));
  await choose(served, range);
  assertSameRows(exact, true);
  const {memory, files} = loaded.report;
  assert.equal(memory.figures[2][1], allocationsOf(rowOf('batch')));
  assert.ok(files.some(({lines}) => Object.values(lines).some(({costs, callees}) =>
    callees?.includes(idOf('leaf')) && costs.calls === rowOf('leaf').self[CALLS])));

  await choose(file, range);
  assert.ok(isRangeMoved());
  const [from, to] = countedRange();
  assertSameRows(terminalRows(...between([from, to - 1])), false);
  // The command that it suggests works from any folder.
  execSync(`mkdir elsewhere && cd elsewhere && ${rangeCommand(range)}`);
  await loaded.loadReport(fileSource('elsewhere/part.html'));
  readUrl('');
  assertSameRows(exact, true);
});

test('a server draws every call of a short stretch, and a file marks what it lacks', async () => {
  const range = [markers[5000].at, markers[5003].at];
  await choose(served);
  const inside = ({begin, func, marks}) => [...begin.keys()].filter((i) =>
    func[i] === idOf('leaf') && begin[i] >= range[0] && begin[i] < range[1]).map((i) => marks[i]);
  const {tracks: [track]} = await served.picture({range, threads: []}, 1000);
  assert.equal(track.grain, 0);
  assert.deepEqual(inside(track.spans), Array(300).fill(0));

  await choose(file);
  const isWhole = thinned.spans.marks.map((marks) => !(marks & (THINNED_BEFORE | THINNED_AT_END)));
  // Each batch either has its hundred calls, or says that it has not.
  const {func} = thinned.spans;
  let lacking = 0;
  for (let i = func.indexOf(idOf('batch')); i >= 0; i = func.indexOf(idOf('batch'), i + 1)) {
    let end = i + 1;
    while (thinned.spans.depth[end] === 2 && func[end] === idOf('leaf')) end++;
    const saysWhole = !(thinned.spans.marks[i] & THINNED_AT_END) &&
        isWhole.slice(i + 1, end).every(Boolean);
    assert.equal(saysWhole, end - i - 1 === 100);
    lacking += !saysWhole;
  }
  assert.ok(lacking > 0);
});

test('the count over a budget is exact from a server, and bounded in a file', async () => {
  await choose(file);
  const batches = await file.series(idOf('batch'), currentScope(), {});
  assert.equal(batches.begin.length, 21000);
  const budget = [...batches.duration].sort((a, b) => b - a)[50];
  const over = batches.duration.filter((duration) => duration > budget).length;
  const {p50} = loaded.report.functions[idOf('leaf')].durations;
  const leaves = await file.series(idOf('leaf'), currentScope(), {});
  const {least, most} = countOver(leaves, chosenPoints(leaves).points, p50);

  await choose(served);
  const count = async (name, limit) =>
    (await served.series(idOf(name), currentScope(), {budget: limit})).overBudget;
  assert.equal(await count('batch', budget), over);
  const exact = await count('leaf', p50);
  assert.ok(least <= exact && exact <= most, `${least}, ${exact}, ${most}`);
});

test('a picked call is explained as `why` explains it', async () => {
  await choose(served);
  const text = await served.why(idOf('batch'), await findSlowestCall(idOf('batch')));
  const words = (each) => each.replace(/\s+/g, ' ').trim();
  assert.ok(words(ticktree('why', 'batch')).replace(' #1', '').startsWith(words(text)), text);
});
