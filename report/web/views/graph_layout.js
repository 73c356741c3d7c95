// Lays a directed graph out in layers, from the top down (Sugiyama's method).

/**
 * @typedef {object} Box A node, or a bend of an edge that passes through a layer.
 * @property {number} width
 * @property {number} layer
 * @property {number} x Of its centre.
 * @property {Box[]} above
 * @property {Box[]} below
 *
 * @typedef {{from: Box, to: Box, route: Box[], isReversed?: boolean}} Link Its route runs downward.
 */

const BOX_GAP = 22;

/** @param {number} width @param {number} [layer] @returns {Box} */
export function makeBox(width, layer = 0) {
  return {width, layer, x: 0, above: [], below: []};
}

/** Reverses the links that close cycles, and gives each box a layer below all its callers.
 * @param {Box[]} boxes @param {Link[]} links */
function assignLayers(boxes, links) {
  /** @type {Box[]} */
  const finished = [];
  const seen = new Set();
  /** @param {Box} box */
  const visit = (box) => {
    if (seen.has(box)) return;
    seen.add(box);
    for (const link of links.filter(({from}) => from === box)) {
      link.isReversed = seen.has(link.to) && !finished.includes(link.to);
      visit(link.to);
    }
    finished.push(box);
  };
  boxes.filter((box) => !links.some(({to}) => to === box)).forEach(visit);
  boxes.forEach(visit);
  for (const link of links) {
    link.route = link.isReversed ? [link.to, link.from] : [link.from, link.to];
  }
  for (const box of finished.reverse()) {
    for (const {route: [top, bottom]} of links) {
      if (top === box) bottom.layer = Math.max(bottom.layer, box.layer + 1);
    }
  }
}

/** Puts a layer's boxes as near as they fit to where each wants to be, keeping their order.
 * @param {Box[]} layer @param {number[]} wanted */
function packLayer(layer, wanted) {
  /** @type {{sum: number, count: number}[]} Runs of boxes that touch, and move as one. */
  const runs = [];
  let edge = 0;
  const offsets = layer.map(({width}) => (edge += width + BOX_GAP) - width / 2);
  offsets.forEach((offset, index) => {
    const run = {sum: wanted[index] - offset, count: 1};
    for (let last; (last = runs.at(-1)) && last.sum / last.count > run.sum / run.count;) {
      run.sum += last.sum;
      run.count += last.count;
      runs.pop();
    }
    runs.push(run);
  });
  let index = 0;
  for (const {sum, count} of runs) {
    for (const end = index + count; index < end; index++) {
      layer[index].x = sum / count + offsets[index];
    }
  }
}

/** Sets every box's place and every link's route. No link may join a box to itself.
 * @param {Box[]} boxes @param {Link[]} links */
export function layOutGraph(boxes, links) {
  assignLayers(boxes, links);
  /** @type {Box[][]} */
  const layers = [];
  for (const box of boxes) (layers[box.layer] ??= []).push(box);
  for (const {route} of links) {
    const [top, bottom] = route;
    for (let layer = top.layer + 1; layer < bottom.layer; layer++) {
      const bend = makeBox(0, layer);
      route.splice(-1, 0, bend);
      layers[layer].push(bend);
    }
    for (let i = 1; i < route.length; i++) {
      route[i].above.push(route[i - 1]);
      route[i - 1].below.push(route[i]);
    }
  }
  for (const layer of layers) packLayer(layer, layer.map(() => 0));
  // Sweeps down and up move each box toward its neighbours, which also undoes most crossings.
  for (let sweep = 0; sweep <= 24; sweep++) {
    for (const layer of sweep % 2 ? [...layers].reverse() : layers) {
      /** @param {Box} box */
      const wanted = ({x, above, below}) => {
        const near = sweep > 16 ? [...above, ...below] : sweep % 2 ? below : above;
        return near.length ? near.reduce((sum, box) => sum + box.x, 0) / near.length : x;
      };
      layer.sort((a, b) => wanted(a) - wanted(b));
      packLayer(layer, layer.map(wanted));
    }
  }
  const all = layers.flat();
  const left = Math.min(...all.map(({x, width}) => x - width / 2));
  for (const box of all) box.x -= left;
  return {width: Math.max(0, ...all.map(({x, width}) => x + width / 2)), layers: layers.length};
}
