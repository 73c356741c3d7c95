// The page's model, without a browser. test_page.py makes the reports, in the current folder.
import assert from 'node:assert/strict';
import {readFileSync} from 'node:fs';
import {test} from 'node:test';
import {embeddedSource} from '../../report/web/data/embedded.js';
import {CALLS, TIME, loadReport, loadTimeline} from '../../report/web/data/loaded.js';
import {pruneGraph} from '../../report/web/model/graph_pruning.js';
import {currentModel} from '../../report/web/model/model.js';
import {matchesSearch} from '../../report/web/model/search.js';
import {readUrl} from '../../report/web/model/state.js';

test('any source can feed the model, and a range asks it for the timeline once', async () => {
  let asked = 0;
  await loadReport({
    report: async () => ({
      begin: 0, end: 40, hasTimeline: true, weights: [{key: 'time'}, {key: 'calls'}],
      functions: [{name: 'root'}, {name: 'a'}, {name: 'b'}],
      threads: [{parent: [0, 0, 1], func: [0, 1, 2], self: [[0, 10, 30], [0, 1, 2]], notes: []}],
    }),
    timeline: async () => ++asked && {
      weights: ['time', 'calls'], slice: 20, cuts: [],
      tracks: [{gaps: [],
        cells: {begin: [0, 0, 20], node: [1, 2, 2], self: [[10, 10, 20], [1, 1, 1]]}}],
    },
  });
  readUrl('');
  assert.deepEqual(currentModel().rows.get(1).total, [40, 3]);
  await Promise.all([loadTimeline(), loadTimeline()]);
  readUrl('#range=20_40');
  assert.deepEqual(currentModel().rows.get(2).self, [20, 1]);
  assert.equal(asked, 1);
});

test('a search finds a name as it is shown, and not its hidden template arguments', async () => {
  const name = 'json::Reader<Utf8<char>>::Parse<0u, Stream>';
  await loadReport({report: async () => ({weights: [{}], functions: [{kind: 'function', name,
    label: 'Parse'}]})});
  const finds = (search) => {
    readUrl(`#search=${search}`);
    return matchesSearch(0);
  };
  assert.deepEqual(['Reader::Parse', 'Stream', 'Reader<Utf8'].map(finds), [true, false, true]);
});

for (const [name, weight] of [['time', TIME], ['calls', CALLS]]) {
  test(`the page and the DOT export keep the same graph, by ${name}`, async () => {
    const page = readFileSync('graph.html', 'utf8');
    await loadReport(embeddedSource((id) => page.match(`id="${id}">([^<]*)<`)[1]));
    readUrl('');
    const model = currentModel();
    const {rows, edges, allEdges} = pruneGraph(model, weight, 48, -1);
    assert.ok(model.rows.size > rows.length && allEdges.length > edges.length,
        'nothing was pruned');

    const dot = readFileSync(`${name}.dot`, 'utf8');
    const found = (pattern, text) => [...dot.matchAll(pattern)].map(text);
    assert.deepEqual(rows.map(({func}) => func).sort(),
        found(/^ {2}f(\d+) \[/gm, ([, func]) => Number(func)).sort());
    assert.deepEqual(
        edges.map(({caller, callee, calls, isDirect}) => [caller, callee, calls, isDirect]),
        found(/f(\d+) -> f(\d+) \[label=" ([\d,]+)×(.*)/g, ([, caller, callee, calls, rest]) =>
          [...[caller, callee, calls.replaceAll(',', '')].map(Number), !rest.includes('dashed')]));
  });
}
