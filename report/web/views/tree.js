// The call tree as an outline, with logged values and markers where they happened.

import {CALLS, report} from '../data/loaded.js';
import {Branch, rootBranch} from '../model/branches.js';
import {formatCost} from '../model/cost_text.js';
import {currentModel, describeNote, mergeNotes} from '../model/model.js';
import {placeOf} from '../model/names.js';
import {matchesSearch} from '../model/search.js';
import {noteState, render, state} from '../model/state.js';
import {costColumn, otherWeights, Table} from '../ui/table.js';
import {directionChoice, element, fill, functionLabel, hint, shareBar,
  weightChoice} from '../ui/widgets.js';
/** @import {Note} from '../data/types.js' */
/** @import {Costed, Model} from '../model/model.js' */
/** @import {Column} from '../ui/table.js' */
/** @import {View} from '../ui/widgets.js' */

/**
 * @typedef {{func: number, depth: number, parent: Branch, note: Note}} NoteLine
 * @typedef {Branch | NoteLine} TreeLine
 */

const MOST_LINES_OPENED = 500;

/** Opens the heavy branches until they fill about a screen, and further along one that holds most
 * of the weight. @param {Branch} root */
function openHeavyBranches(root) {
  const {weight} = state;
  const closed = [root];
  for (let lines = 0, next; (next = closed.pop());) {
    const share = next.total[weight] / root.total[weight];
    if (share < 0.01 || lines >= (share > 0.5 ? MOST_LINES_OPENED : 28)) break;
    next.isOpen = true;
    lines += next.children(weight).length;
    closed.push(...next.children(weight).slice(0, 28));
    closed.sort((a, b) => a.total[weight] - b.total[weight]);
  }
}

/** Opens the way to the heaviest places of the functions that `wanted` accepts.
 * @param {Model} model @param {(func: number) => boolean} wanted @param {number} limit */
function openPathsTo(model, wanted, limit) {
  const {weight} = state;
  const nodes = model.nodes.filter(({func, parent}) => parent && wanted(func))
      .sort((a, b) => b.total[weight] - a.total[weight]).slice(0, limit);
  return nodes.map((node) => {
    const path = [];
    for (let at = node; at.parent; at = at.parent) path.push(at.func);
    let branch = rootBranch(model, false);
    for (const func of path.reverse()) {
      branch.isOpen = true;
      branch = branch.children(weight).find((child) => child.func === func) ?? branch;
    }
    return branch;
  });
}

/** @type {WeakMap<Branch, NoteLine[]>} Kept, since the table knows its cursor by identity. */
const noteLines = new WeakMap();

/** @param {Branch} branch */
function notesOf(branch) {
  const {origins, nodes: [{notes}], depth} = branch;
  if (origins || !notes) return [];
  const lines = noteLines.get(branch) ??
      mergeNotes(notes).map((note) => ({func: note.func, depth: depth + 1, parent: branch, note}));
  noteLines.set(branch, lines);
  return lines;
}

/** @param {Branch} branch */
function canOpen(branch) {
  return branch.hasChildren() || notesOf(branch).length > 0;
}

/** @param {Branch} root */
function visibleLines(root) {
  /** @type {TreeLine[]} */
  const lines = [];
  const pending = [root];
  for (let branch; (branch = pending.pop());) {
    if (branch.origins && branch.depth === 1 && !matchesSearch(branch.func)) continue;
    if (branch !== root) lines.push(branch);
    if (!branch.isOpen) continue;
    for (const line of notesOf(branch)) lines.push(line);
    const children = branch.children(state.weight);
    for (let i = children.length; i--;) pending.push(children[i]);
  }
  return lines;
}

/** @param {TreeLine} line */
function outlineCell(line) {
  const twist = element('span', 'twist');
  if (line instanceof Branch && canOpen(line)) {
    twist.classList.add(line.isOpen ? 'open' : 'closed');
    twist.onclick = (event) => {
      event.stopPropagation();
      line.isOpen = !line.isOpen;
      render();
    };
  }
  const cell = element('span', 'outline', line.depth > 40 && hint(String(line.depth)), twist,
      functionLabel(line.func), 'note' in line && hint(describeNote(line.note)));
  cell.style.paddingLeft = `${14 * (Math.min(line.depth, 40) - 1)}px`;
  return cell;
}

/** Inverted, every row has the costs of the callee at the top, and its heading says so.
 * @param {string} label @param {number} weight @param {(branch: Costed) => number} value
 * @returns {Column<Branch>} */
function branchColumn(label, weight, value, isTotal = false) {
  const heading = state.inverted ? `Callee's ${label.toLowerCase()}` : label;
  return {...costColumn(heading, weight, value), ...state.inverted && {width: '130px'},
    cell: (branch) => (weight === CALLS && branch.isSharedOut() ? '~' : '') +
        formatCost(branch.costsOf(), value(branch), weight, isTotal && !state.inverted)};
}

/** The row that the URL names, with the way to it opened. @param {Branch} root */
function linkedRow(root) {
  /** @type {Branch | undefined} */
  let branch = state.row.at(-1) === state.func ? root : undefined;
  for (const func of state.row) {
    if (branch) branch.isOpen = true;
    branch = branch?.children(state.weight).find((child) => child.func === func);
  }
  return branch;
}

/** @param {Branch} root @returns {Column<TreeLine>[]} */
function treeColumns(root) {
  const {weight, inverted} = state;
  /** @type {Column<Branch>[]} */
  const costs = [
    {label: 'Share', width: '140px',
      cell: ({total}) => shareBar(total[weight], root.total[weight])},
    ...inverted ? [] : [costColumn('Total', weight, ({total}) => total[weight])],
    branchColumn('Self', weight, ({self}) => self[weight]),
    ...otherWeights().map((other) => branchColumn(report.weights[other].label, other,
        ({self, total}) => (other === CALLS ? self : total)[other], other !== CALLS)),
    {label: 'Where', width: '170px', isText: true, cell: ({func}) => hint(placeOf(func))},
  ];
  return [
    {label: 'Function', width: 'minmax(300px, 1fr)', isText: true, cell: outlineCell},
    ...costs.map((column) => ({...column, order: undefined,
      cell: (/** @type {TreeLine} */ line) => line instanceof Branch && column.cell(line)})),
  ];
}

/** @returns {View} */
export function treeView() {
  const tools = element('div', 'tools');
  /** @type {Table<TreeLine>} */
  const table = new Table('Call tree');
  /** @type {{root?: Branch, search?: string, func?: number, row?: string}} */
  let shown = {};

  table.pane.addEventListener('keydown', (event) => {
    const line = table.cursor;
    const branch = line instanceof Branch ? line : undefined;
    if (branch && event.key === 'ArrowRight') branch.isOpen = true;
    else if (branch && event.key === '*') openHeavyBranches(branch);
    else if (event.key !== 'ArrowLeft') return;
    else if (branch?.isOpen && canOpen(branch)) branch.isOpen = false;
    else if (line?.parent?.parent) table.pick(line.parent);
    event.preventDefault();
    render();
  });

  const update = () => {
    const model = currentModel();
    const root = rootBranch(model, state.inverted);
    if (!root.isOpen) openHeavyBranches(root);
    const isNew = shown.root !== root;
    if (!state.inverted && state.search && (isNew || shown.search !== state.search)) {
      openPathsTo(model, matchesSearch, 50);
    }
    // Only for a new selection: the reader may have closed the way to this one.
    if (isNew || shown.row !== String(state.row) ||
        (shown.func !== state.func && table.cursor?.func !== state.func)) {
      table.cursor = linkedRow(root) ??
          (state.inverted ? undefined : openPathsTo(model, (func) => func === state.func, 1)[0]);
    }
    // A path as deep as a runaway recursion would not fit a URL.
    const {cursor} = table;
    const row = cursor instanceof Branch && cursor.depth <= MOST_LINES_OPENED ? cursor.path() : [];
    if (String(row) !== String(state.row)) noteState({row});
    const moved = shown.root !== root || !table.body.querySelector('.selected');
    shown = {root, search: state.search, func: state.func, row: String(row)};
    fill(tools, directionChoice(), weightChoice(), hint(state.inverted ?
        'Each function\'s own cost and calls, split by caller: a nested row has the figures of ' +
        'the function at the top.' : 'Callers above their callees.'));
    const top = table.pane.scrollTop;
    table.show(treeColumns(root), visibleLines(root));
    if (moved && !top) table.reveal();
  };
  return {parts: [tools, table.pane], update};
}
