// The call tree from either end, expanded only as far as a view looks.

import {addCosts, noCosts} from './model.js';
/** @import {Model, TreeNode} from './model.js' */

/** A node of the top-down tree, or of the inverted one. */
export class Branch {
  /**
   * @param {Branch | undefined} parent
   * @param {TreeNode[]} nodes Those of the model that it stands for.
   * @param {TreeNode[]} [origins] If inverted: for each of them, the callee whose cost is traced.
   */
  constructor(parent, nodes, origins) {
    this.parent = parent;
    this.nodes = nodes;
    this.origins = origins;
    this.func = parent ? nodes[0].func : 0;
    /** @type {number} */
    this.depth = parent ? parent.depth + 1 : 0;
    this.self = nodes[0].self;
    this.total = nodes[0].total;
    if (origins) {
      this.self = this.total = noCosts();
      for (const origin of origins) addCosts(this.total, origin.self);
    }
    this.isOpen = false;
    this.sortedBy = -1;
    /** @type {Branch[] | undefined} */
    this.expanded = undefined;
  }

  /** The function whose costs it shows: if inverted, the callee at the top. */
  costsOf() {
    return this.origins && this.parent ? this.origins[0].func : this.func;
  }

  /** Whether its calls are an estimate. A muted function's are exact by direct caller. */
  isSharedOut() {
    return this.origins ? this.depth > 2 && this.origins.some((node) => node.isSharedOut) :
                          Boolean(this.nodes[0].isSharedOut);
  }

  hasChildren() {
    if (!this.origins) return this.nodes[0].children.length > 0;
    return !this.parent || this.nodes.some((node) => node.parent?.parent);
  }

  /** Heaviest first. @param {number} weight */
  children(weight) {
    this.expanded ??= this.origins ? this.callers(this.origins) :
                                     this.nodes[0].children.map((node) => new Branch(this, [node]));
    if (this.sortedBy !== weight) this.expanded.sort((a, b) => b.total[weight] - a.total[weight]);
    this.sortedBy = weight;
    return this.expanded;
  }

  /** @param {TreeNode[]} origins @returns {Branch[]} */
  callers(origins) {
    /** @type {Map<number, TreeNode[][]>} */
    const groups = new Map();
    this.nodes.forEach((node, index) => {
      const next = this.parent ? node.parent : node;
      if (!next?.parent) return;
      const group = groups.get(next.func) ?? [[], []];
      groups.set(next.func, group);
      group[0].push(next);
      group[1].push(origins[index]);
    });
    return [...groups.values()].map(([nodes, traced]) => new Branch(this, nodes, traced));
  }

  /** The functions from the top down to this one. */
  path() {
    const funcs = [];
    for (let at = /** @type {Branch} */ (this); at.parent; at = at.parent) funcs.push(at.func);
    return funcs.reverse();
  }
}

/** @type {WeakMap<Model, Branch[]>} */
const rootBranches = new WeakMap();

/** @param {Model} model @param {boolean} inverted */
export function rootBranch(model, inverted) {
  const roots = rootBranches.get(model) ?? [];
  rootBranches.set(model, roots);
  return roots[Number(inverted)] ??= inverted ? new Branch(undefined, model.nodes, model.nodes) :
                                                new Branch(undefined, [model.root]);
}
