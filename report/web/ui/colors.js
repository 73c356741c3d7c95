// A colour for each function, the same in every view.

import {TIME, whole} from '../data/loaded.js';

// Paul Tol's light scheme, which stays distinct under the common kinds of colour blindness.
export const PALETTE = [
  '#77aadd', '#ee8866', '#eedd88', '#44bb99', '#ffaabb', '#99ddff', '#bbcc33',
];
const SYSTEM_COLOR = '#c3c8d0';
export const INK_ON_COLOR = '#14181f';
/** @type {string[]} */
export let functionColors = [];

/** Deals colours out by time, so that the functions that matter most differ from each other and
 * from their callers and callees. */
export function assignColors() {
  const times = whole.functions.map(() => 0);
  /** @type {Set<number>[]} */
  const neighbours = whole.functions.map(() => new Set());
  for (const {func, parent, self} of whole.threads) {
    const total = [...self[TIME]];
    for (let id = func.length - 1; id > 0; id--) {
      total[parent[id]] += total[id];
      times[func[id]] = Math.max(times[func[id]], total[id]);
      neighbours[func[id]].add(func[parent[id]]);
      neighbours[func[parent[id]]].add(func[id]);
    }
  }
  // While a run is followed, functions keep the colours that they have.
  const known = functionColors;
  functionColors = times.map((_, func) => known[func] ?? SYSTEM_COLOR);
  const queue = [...PALETTE];  // Least recently used first.
  for (const func of [...times.keys()].sort((a, b) => times[b] - times[a])) {
    const {system, kind} = whole.functions[func];
    if (system || (kind !== 'function' && kind !== 'region')) continue;
    if (functionColors[func] !== SYSTEM_COLOR) continue;
    const taken = new Set([...neighbours[func]].map((other) => functionColors[other]));
    const [color] = queue.splice(Math.max(0, queue.findIndex((each) => !taken.has(each))), 1);
    queue.push(functionColors[func] = color);
  }
}
