// Chooses the functions and edges of the drawn call graph. The rule is that of
// callgraph/answers/graph_pruning.h, which states it. The page applies it again to each choice of
// threads and range, and a test holds the two to the same result.

import {CALLS} from '../data/loaded.js';
/** @import {Edge, Model, Row, TreeNode} from './model.js' */

/**
 * @typedef {{caller: number, callee: number, isDirect: boolean, calls: number, total: number,
 *            open: number}} GraphEdge If not direct, it stands for paths through pruned functions.
 */

const SELF_COUNTS_EXTRA = 4;
const ALWAYS_KEPT = 12;
const LEAST_OF_EQUAL_SHARE = 0.02;
const EDGES_PER_FUNCTION = 4 / 3;

/** @param {Map<number, Edge>} edges @param {number} weight */
function heaviestFew(edges, weight) {
  return [...edges.values()].filter(({caller, callee}) => caller !== callee)
      .sort((a, b) => b.total[weight] - a.total[weight]).slice(0, 3);
}

/** @param {Model} model @param {number} weight @param {number} size @param {number} selected */
function keptFunctions({root, rows}, weight, size, selected) {
  const score = (/** @type {Row} */ {self, total}) =>
    total[weight] + SELF_COUNTS_EXTRA * self[weight];
  const best = [...rows.values()].sort((a, b) => score(b) - score(a) || a.func - b.func);
  const least = LEAST_OF_EQUAL_SHARE * root.total[weight] / size;
  const kept = new Set(best.slice(0, size)
      .filter(({total}, rank) => rank < ALWAYS_KEPT || total[weight] > least)
      .map(({func}) => func));
  const row = rows.get(selected);
  if (row && !kept.has(selected)) {
    kept.add(selected);
    for (const {caller} of heaviestFew(row.callers, weight)) kept.add(caller);
    for (const {callee} of heaviestFew(row.callees, weight)) kept.add(callee);
  }
  return kept;
}

/** From each kept function to the nearest kept ones below it, heaviest first.
 * @param {Model} model @param {number} weight @param {Set<number>} kept */
function edgesBetween({root}, weight, kept) {
  /** @type {Map<string, GraphEdge>} */
  const edges = new Map();
  /** @type {({node: TreeNode, caller: number} | GraphEdge)[]} To enter, and to close. */
  const pending = root.children.map((node) => ({node, caller: -1}));
  for (let next; (next = pending.pop());) {
    if (!('node' in next)) {
      next.open--;
      continue;
    }
    const {node: {func, parent, children, self, total}, caller} = next;
    if (kept.has(func) && caller >= 0) {
      const isDirect = parent?.func === caller;
      const key = `${caller} ${func} ${isDirect}`;
      const edge = edges.get(key) ?? {caller, callee: func, isDirect, calls: 0, total: 0, open: 0};
      edges.set(key, edge);
      edge.calls += self[CALLS];
      if (edge.open++ === 0) edge.total += total[weight];
      pending.push(edge);
    }
    for (const node of children) pending.push({node, caller: kept.has(func) ? func : caller});
  }
  return [...edges.values()].sort((a, b) => b.total - a.total || a.caller - b.caller ||
      a.callee - b.callee || Number(a.isDirect) - Number(b.isDirect));
}

/** Keeps `size` functions, and the `selected` one with its neighbours.
 * @param {Model} model @param {number} weight @param {number} size @param {number} selected */
export function pruneGraph(model, weight, size, selected) {
  const kept = keptFunctions(model, weight, size, selected);
  const all = edgesBetween(model, weight, kept);
  const reached = new Set();
  /** @type {GraphEdge[]} */
  const edges = [];
  for (const edge of all) {
    const isFirst = edge.caller !== edge.callee && !reached.has(edge.callee);
    if (isFirst) reached.add(edge.callee);
    if (isFirst || edges.length < Math.round(size * EDGES_PER_FUNCTION)) edges.push(edge);
  }
  const rows = [...kept].flatMap((func) => model.rows.get(func) ?? []);
  return {rows, edges, allEdges: all};
}
