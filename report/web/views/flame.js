// The flame graph: each call path as a bar, as wide as its weight, under its caller.

import {CALLS, report, TIME} from '../data/loaded.js';
import {rootBranch} from '../model/branches.js';
import {formatCalls, formatCost} from '../model/cost_text.js';
import {formatShare, formatWeight} from '../model/format.js';
import {currentModel, isMeasured} from '../model/model.js';
import {placeOf, shortName} from '../model/names.js';
import {matchesSearch} from '../model/search.js';
import {setState, state} from '../model/state.js';
import {BAR_HEIGHT, Surface} from '../ui/canvas.js';
import {button, directionChoice, element, fill, hideTooltip, hint, showTooltip,
  weightChoice} from '../ui/widgets.js';
/** @import {Branch} from '../model/branches.js' */
/** @import {Model} from '../model/model.js' */
/** @import {View} from '../ui/widgets.js' */

/** @typedef {{branch: Branch, x: number, width: number}} FlameBar */

/** The bars that are wide enough to see, by depth. @param {Branch} focus @param {number} width */
function layOutFlame(focus, width) {
  const {weight} = state;
  /** @type {FlameBar[][]} */
  const levels = [];
  for (let at = focus.parent; at; at = at.parent) levels[at.depth] = [{branch: at, x: 0, width}];
  const scale = width / focus.total[weight];
  const pending = [{branch: focus, x: 0, width}];
  for (let bar; (bar = pending.pop());) {
    (levels[bar.branch.depth] ??= []).push(bar);
    let {x} = bar;
    for (const branch of bar.branch.children(weight)) {
      const share = branch.total[weight] * scale;
      if (!(share >= 0.5)) break;
      pending.push({branch, x, width: share});
      x += share;
    }
  }
  return levels;
}

/** The share of the weight that is in or under a function that the search finds.
 * @param {Model} model */
function searchedShare({root}) {
  let sum = 0;
  const pending = [...root.children];
  for (let node; (node = pending.pop());) {
    if (matchesSearch(node.func)) sum += node.total[state.weight];
    else for (const child of node.children) pending.push(child);
  }
  return formatShare(sum, root.total[state.weight]);
}

/** Inverted, the amount is the self cost of the callee at the top, and has its marks.
 * @param {Branch} branch */
function totalText(branch) {
  const {weight} = state;
  return (weight === CALLS && branch.isSharedOut() ? '~' : '') +
      formatCost(branch.costsOf(), branch.total[weight], weight, !branch.origins);
}

/** In a diff, the weight of the earlier build; otherwise, or for a part of the report, -1. */
function weightBefore() {
  const weight = report.weights.findIndex(({key}) => key === 'before');
  return weight >= 0 && isMeasured(weight) ? weight : -1;
}

/** Orange for a path whose self time grew, and blue if it shrank. @param {Branch} branch */
function changeColor({self, total}) {
  const before = weightBefore();
  if (before < 0) return undefined;
  const change = (self[TIME] - self[before]) / Math.max(total[TIME], total[before], 1);
  const strength = Math.min(1, 2 * Math.abs(change));
  return `hsl(${change > 0 ? 24 : 207} ${90 * strength}% ${84 - 20 * strength}%)`;
}

/** @returns {View} */
export function flameView() {
  const tools = element('div', 'tools');
  /** @type {FlameBar[][]} */
  let levels = [];

  const focused = () => {
    let focus = rootBranch(currentModel(), state.inverted);
    for (const func of state.focus) {
      const next = focus.children(state.weight).find((child) => child.func === func);
      if (!next?.total[state.weight]) break;
      focus = next;
    }
    return focus;
  };
  const surface = new Surface('Flame graph', (pen) => {
    const focus = focused();
    levels = layOutFlame(focus, surface.width);
    surface.setExtent(levels.length * BAR_HEIGHT);
    const top = surface.pane.scrollTop;
    const first = Math.floor(top / BAR_HEIGHT);
    for (const level of levels.slice(first, first + surface.height / BAR_HEIGHT + 2)) {
      for (const {branch, x, width} of level) {
        pen.globalAlpha = branch.depth < focus.depth ? 0.55 : 1;
        surface.bar(pen, branch.func, x, branch.depth * BAR_HEIGHT - top, width,
            width > 90 ? totalText(branch) : '',
            changeColor(branch));
      }
    }
  });
  surface.pane.classList.add('inset');

  /** @param {MouseEvent} event */
  const branchAt = ({offsetX, offsetY}) =>
    levels[Math.floor((offsetY + surface.pane.scrollTop) / BAR_HEIGHT)]
        ?.find(({x, width}) => x <= offsetX && offsetX < x + width)?.branch;
  /** @param {Branch | undefined} branch @param {boolean} isStep */
  const zoomTo = (branch, isStep) => {
    if (branch) setState({focus: branch.path(), func: branch.func || -1}, isStep);
  };
  surface.canvas.onclick = (event) => zoomTo(branchAt(event), true);
  surface.canvas.onpointermove = (event) => {
    const branch = branchAt(event);
    surface.canvas.style.cursor = branch ? 'pointer' : '';
    if (!branch?.parent) return hideTooltip();
    const {weight} = state;
    const {func, total, self} = branch;
    const calls = (branch.isSharedOut() ? '~' : '') + formatCalls(branch.costsOf(), self[CALLS]);
    showTooltip(event, report.functions[func].name, `${totalText(branch)}, ` +
        `${formatShare(total[weight], currentModel().root.total[weight])} of all`,
    branch.origins && branch.depth > 1 ?
        `of ${shortName(branch.costsOf())} itself, in ${calls} of it` :
        `self ${formatCost(func, self[weight], weight)}, ${calls}`,
    weightBefore() < 0 ? placeOf(func) :
        `self ${formatWeight(self[weightBefore()], TIME)} before`);
  };
  surface.canvas.onkeydown = (event) => {
    const focus = focused();
    const siblings = focus.parent?.children(state.weight) ?? [];
    const at = siblings.indexOf(focus);
    const moves = {ArrowUp: focus.parent, ArrowDown: focus.children(state.weight)[0],
      ArrowLeft: siblings[at - 1], ArrowRight: siblings[at + 1]};
    if (!(event.key in moves)) return;
    event.preventDefault();
    zoomTo(moves[/** @type {keyof moves} */ (event.key)], false);
  };

  const update = () => {
    fill(tools, directionChoice(), weightChoice(),
        state.focus.length > 0 && button('Zoom out', () => setState({focus: []}, true)),
        hint(state.search ? `The search covers ${searchedShare(currentModel())}.` :
        weightBefore() >= 0 ? 'Orange took longer itself than before, and blue less.' :
                            'Click a bar to zoom in, and one above it to zoom out.'));
    surface.draw();
  };
  return {parts: [tools, surface.pane], update};
}
