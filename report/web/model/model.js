// The profile that the views show: the picked threads merged, over the selected range, with or
// without system code. Nothing here recurses, since stacks can be very deep.

import {CALLS, isServed, report, timeline} from '../data/loaded.js';
import {lowerBound} from '../data/sorted.js';
import {plural} from './format.js';
import {timeInGaps} from './gaps.js';
import {countedRange} from './slices.js';
import {pickedThreads, state} from './state.js';
/** @import {Note, ReportData} from '../data/types.js' */

/**
 * @typedef {{func: number, self: number[], total: number[]}} Costed Costs are by weight.
 * @typedef {Costed & {parent?: TreeNode, children: TreeNode[], byFunc?: Map<number, TreeNode>,
 *                     notes?: Note[], isSharedOut?: boolean}} TreeNode
 * @typedef {{caller: number, callee: number, calls: number, total: number[]}} Edge
 * @typedef {Costed & {callers: Map<number, Edge>, callees: Map<number, Edge>}} Row
 * @typedef {object} Model
 * @property {string} key Differs whenever the choices that it was made from do.
 * @property {TreeNode} root
 * @property {TreeNode[]} nodes Parents come first.
 * @property {Map<number, Row>} rows Totals count recursion once.
 * @property {Map<number, number[]>} threadTotals
 * @property {boolean} hasDetails Durations, lines and memory are of just these threads and range.
 * @property {number} inGaps How much of the range lacks calls.
 */

export function noCosts() {
  return report.weights.map(() => 0);
}

/** @param {number[]} sum @param {number[]} costs */
export function addCosts(sum, costs) {
  for (let weight = 0; weight < sum.length; weight++) sum[weight] += costs[weight];
}

/** A thread's own costs within the selected range, by weight and node. @param {number} index */
function costsInRange(index) {
  const thread = report.threads[index];
  if (!state.range.length || !timeline) return thread.self;
  const self = thread.self.map((column) => column.map(() => 0));
  const {cells} = timeline.tracks[index];
  const [first, last] = countedRange().map((at) => lowerBound(cells.begin, at));
  timeline.weights.forEach((key, column) => {
    const sums = self[report.weights.findIndex((weight) => weight.key === key)];
    for (let i = first; sums && i < last; i++) sums[cells.node[i]] += cells.self[column][i];
  });
  return self;
}

/** @param {Model} model @param {TreeNode} parent @param {number} func */
function childOf(model, parent, func) {
  // Most nodes have few children, and a map each would double the time to open a large report.
  if (parent.children.length > 16) {
    parent.byFunc ??= new Map(parent.children.map((node) => [node.func, node]));
  }
  let child = parent.byFunc ? parent.byFunc.get(func) :
                              parent.children.find((node) => node.func === func);
  if (!child) {
    child = {func, parent, children: [], self: noCosts(), total: noCosts()};
    parent.children.push(child);
    parent.byFunc?.set(func, child);
    model.nodes.push(child);
  }
  return child;
}

/** Returns its totals. @param {Model} model
 * @param {{parent: number[], func: number[], self: number[][], notes?: Note[],
 *          sharedOut?: number[]}} tree */
function mergeTree(model, {parent, func, self, notes = [], sharedOut = []}) {
  const isSliced = state.range.length > 0 && !isServed();
  const used = new Uint8Array(parent.length).fill(isSliced ? 0 : 1);
  for (let id = parent.length - 1; id > 0 && isSliced; id--) {
    if (used[id] || self.some((column) => column[id])) used[id] = used[parent[id]] = 1;
  }
  const merged = [model.root];
  const totals = noCosts();
  for (let id = 1; id < parent.length; id++) {
    const above = merged[parent[id]];
    // System code that nothing of the user's called stays, or its time would have no place.
    const folds = state.hideSystem && report.functions[func[id]].system && above !== model.root;
    merged.push(folds || !used[id] ? above : childOf(model, above, func[id]));
    for (let weight = 0; weight < self.length; weight++) {
      if (folds && weight === CALLS) continue;
      merged[id].self[weight] += self[weight][id];
      totals[weight] += self[weight][id];
    }
  }
  self.forEach((column, weight) => model.root.self[weight] += column[0]);
  if (isSliced) return totals;
  for (const note of notes) (merged[note.node].notes ??= []).push(note);
  for (const id of sharedOut) merged[id].isSharedOut ||= merged[id].func === func[id];
  return totals;
}

/** @param {Model} model */
function deriveRows({root, rows}) {
  /** @type {Map<Row | Edge, number>} How often each is on the current path. */
  const open = new Map();
  /** @type {(TreeNode | (Row | Edge)[])[]} Nodes to enter, and what to close on leaving. */
  const pending = [...root.children];
  for (let next; (next = pending.pop());) {
    if (Array.isArray(next)) {
      for (const entry of next) open.set(entry, (open.get(entry) ?? 0) - 1);
      continue;
    }
    const {func, self, total, parent} = next;
    let row = rows.get(func);
    if (!row) {
      row = {func, self: noCosts(), total: noCosts(), callers: new Map(), callees: new Map()};
      rows.set(func, row);
    }
    addCosts(row.self, self);
    /** @type {(Row | Edge)[]} */
    const entered = [row];
    const caller = parent && rows.get(parent.func);
    if (caller) {
      let edge = row.callers.get(caller.func);
      if (!edge) {
        edge = {caller: caller.func, callee: func, calls: 0, total: noCosts()};
        row.callers.set(caller.func, edge);
        caller.callees.set(func, edge);
      }
      edge.calls += self[CALLS];
      entered.push(edge);
    }
    for (const entry of entered) {
      const depth = open.get(entry) ?? 0;
      if (!depth) addCosts(entry.total, total);
      open.set(entry, depth + 1);
    }
    pending.push(entered);
    for (const child of next.children) pending.push(child);
  }
}

/** @type {WeakMap<ReportData, Model>} The latest. */
const cachedModels = new WeakMap();

export function currentModel() {
  const key = `${state.threads} ${state.hideSystem} ${state.range} ${Boolean(timeline)}`;
  const cached = cachedModels.get(report);
  if (cached?.key === key) return cached;
  /** @type {TreeNode} */
  const root = {func: 0, children: [], self: noCosts(), total: noCosts()};
  const hasDetails = isServed() ||
      (!state.range.length && pickedThreads().length === report.threads.length);
  /** @type {Model} */
  const model = {key, root, nodes: [root], rows: new Map(), threadTotals: new Map(), hasDetails,
    inGaps: timeInGaps()};
  for (const index of pickedThreads()) {
    const tree = {...report.threads[index], self: costsInRange(index)};
    model.threadTotals.set(index, mergeTree(model, tree));
  }
  if (hasDetails && report.shared) mergeTree(model, report.shared);
  for (let id = model.nodes.length - 1; id >= 0; id--) {
    const {parent, self, total} = model.nodes[id];
    addCosts(total, self);
    if (parent) addCosts(parent.total, total);
  }
  deriveRows(model);
  cachedModels.set(report, model);
  return model;
}

/** @param {Model} model @param {number} weight */
export function rowsBySelf(model, weight) {
  return [...model.rows.values()].sort((a, b) => b.self[weight] - a.self[weight]);
}

/** One note for each name, from those of many nodes. @param {Note[]} notes */
export function mergeNotes(notes) {
  /** @type {Map<number, Note>} */
  const merged = new Map();
  for (const note of notes) {
    const sum = merged.get(note.func);
    if (!sum) {
      merged.set(note.func, {...note});
      continue;
    }
    sum.count += note.count;
    if (Number(note.min) < Number(sum.min)) sum.min = note.min;
    if (Number(note.max) > Number(sum.max)) sum.max = note.max;
    if (note.lastAt >= sum.lastAt) Object.assign(sum, {last: note.last, lastAt: note.lastAt});
  }
  return [...merged.values()];
}

/** @param {Note} note */
export function describeNote({count, min, max, last}) {
  if (last === undefined) return plural(count, 'time');
  return min === max ? last : `${last} (${min} to ${max}, ${plural(count, 'time')})`;
}

/** Whether a weight is known for the picked threads and range. @param {number} weight */
export function isMeasured(weight) {
  const {key, byThread} = report.weights[weight];
  if (state.range.length && timeline) return timeline.weights.includes(key);
  return byThread || currentModel().hasDetails;
}
