// The call graph, drawn: the heaviest functions, and the calls between them.

import {CALLS, report} from '../data/loaded.js';
import {formatCost} from '../model/cost_text.js';
import {formatShare, plural} from '../model/format.js';
import {pruneGraph} from '../model/graph_pruning.js';
import {currentModel, rowsBySelf} from '../model/model.js';
import {distinctLabels, shortName} from '../model/names.js';
import {matchesSearch} from '../model/search.js';
import {render, setState, state} from '../model/state.js';
import {button, choice, element, fill, svgElement, weightChoice} from '../ui/widgets.js';
import {layOutGraph, makeBox} from './graph_layout.js';
/** @import {GraphEdge} from '../model/graph_pruning.js' */
/** @import {Model, Row} from '../model/model.js' */
/** @import {View} from '../ui/widgets.js' */
/** @import {Box, Link} from './graph_layout.js' */

const GRAPH_SIZES = [12, 24, 48, 96];
const NODE_HEIGHT = 44;
const LAYER_HEIGHT = 92;
const GRAPH_MARGIN = 70;

/** @typedef {{x: number, y: number, width: number}} Label Its middle, and its width. */

/** The first place along an edge, from its arrow back, where a count covers no other.
 * @param {number[][]} points Each two are a curve. @param {number} width @param {Label[]} taken */
function placeCount(points, width, taken) {
  for (let end = points.length - 1; end > 0; end -= 2) {
    const [[x1, y1], [x2, y2]] = [points[end - 1], points[end]];
    for (const t of [0.85, 0.5, 0.2]) {
      const x = x1 + (x2 - x1) * t * t * (3 - 2 * t);
      const y = y1 + (y2 - y1) * t * (1.5 - 1.5 * t + t * t);
      for (const side of [1, -1]) {
        const label = {x: x + side * (width / 2 + 5), y, width};
        if (taken.some((other) => Math.abs(other.y - y) < 13 &&
            Math.abs(other.x - label.x) < (other.width + width) / 2 + 10)) continue;
        taken.push(label);
        return label;
      }
    }
  }
  return undefined;
}

/** @param {Link} link @param {GraphEdge} edge @param {number} share @param {Label[]} taken */
function drawLink({route, isReversed}, edge, share, taken) {
  const {isDirect} = edge;
  // Ends lean toward the next box, so that edges do not all meet in one point.
  const lean = (/** @type {Box} */ box, /** @type {Box} */ toward) => box.x +
      Math.max(-0.35 * box.width, Math.min(0.35 * box.width, (toward.x - box.x) / 5)) +
      (isReversed && box.width ? 16 : 0);
  const steps = route.slice(1).map((box, index) => [
    [lean(route[index], box), route[index].layer * LAYER_HEIGHT + NODE_HEIGHT],
    [lean(box, route[index]), box.layer * LAYER_HEIGHT],
  ]);
  const points = isReversed ? steps.flat().reverse() : steps.flat();
  points[points.length - 1][1] += isReversed ? 7 : -7;
  const path = points.map(([x, y], index) => {
    if (index % 2 === 0) return `${index ? 'L' : 'M'}${x},${y}`;
    const [fromX, fromY] = points[index - 1];
    return `C${fromX},${(y + fromY) / 2} ${x},${(y + fromY) / 2} ${x},${y}`;
  }).join('');
  const count = `${formatCost(edge.callee, edge.calls, CALLS)}×`;
  const isCounted = isDirect && !report.functions[edge.callee].onlySampled;
  const label = isCounted && placeCount(points, 6.8 * count.length, taken);
  const isNear = edge.caller === state.func || edge.callee === state.func;
  return svgElement('g', {class: `edge${isNear ? ' near' : ''}${isDirect ? '' : ' indirect'}`},
      svgElement('path', {'d': path, 'stroke-width': 1 + 4 * share, 'marker-end': 'url(#arrow)'}),
      svgElement('title', {}, `${shortName(edge.caller)} → ${shortName(edge.callee)}`,
          isCounted && `: ${count}`),
      label && svgElement('text', {x: label.x, y: label.y + 4}, count));
}

/** @param {Row} row @param {Box} box @param {number} whole @param {string} [label] */
function drawNode({func, self, total, callees}, {x, width, layer}, whole, label) {
  const {weight} = state;
  const recursion = callees.get(func);
  const classes = ['node', func === state.func && 'selected', !matchesSearch(func) && 'dim'];
  const node = svgElement('g', {
    'class': classes.filter(Boolean).join(' '),
    'tabindex': 0, 'role': 'button', 'data-name': `node ${func}`,
    'transform': `translate(${x - width / 2},${layer * LAYER_HEIGHT})`,
  },
  svgElement('title', {}, report.functions[func].signature ?? report.functions[func].name),
  svgElement('rect', {class: 'box', width, height: NODE_HEIGHT, rx: 7}),
  svgElement('rect', {class: 'heat', width, height: NODE_HEIGHT, rx: 7,
    opacity: 0.75 * Math.sqrt(self[weight] / whole)}),
  svgElement('rect', {class: 'total', x: 6, y: NODE_HEIGHT - 5, height: 2.5, rx: 1,
    width: (width - 12) * total[weight] / whole}),
  svgElement('text', {x: width / 2, y: 17, class: 'name'}, label),
  svgElement('text', {x: width / 2, y: 32},
      `${formatCost(func, total[weight], weight, true)} · ` +
      `self ${formatShare(self[weight], whole)}`),
  recursion && svgElement('text', {x: width + 2, y: -3},
      `↻ ${formatCost(func, recursion.calls, CALLS)}×`));
  node.onclick = (event) => setState(event.detail > 1 ? {func, view: 'relations'} : {func});
  node.onkeydown = (event) => event.key === 'Enter' ? setState({func}) : undefined;
  return node;
}

/** @param {Model} model @param {Row[]} rows @param {GraphEdge[]} edges */
function drawGraph(model, rows, edges) {
  const whole = model.root.total[state.weight] || 1;
  const labels = distinctLabels(rows.map(({func}) => func), 32);
  const boxes = new Map([...labels].map(([func, label]) =>
    [func, makeBox(Math.max(150, 20 + 7.6 * label.length))]));
  const boxOf = (/** @type {number} */ func) => /** @type {Box} */ (boxes.get(func));
  // Recursion is a mark on its box.
  const links = edges.filter(({caller, callee}) => caller !== callee).map((edge) =>
    ({from: boxOf(edge.caller), to: boxOf(edge.callee), route: [], edge}));
  const laid = layOutGraph([...boxes.values()], links);
  // The marks of recursion.
  const taken = rows.filter(({func, callees}) => callees.has(func)).map(({func}) => {
    const box = boxOf(func);
    return {x: box.x + box.width / 2, y: box.layer * LAYER_HEIGHT - 7, width: 90};
  });
  const width = laid.width + 2 * GRAPH_MARGIN;
  const height = laid.layers * LAYER_HEIGHT;
  const svg = svgElement('svg', {viewBox: `${-GRAPH_MARGIN} -24 ${width} ${height}`},
      svgElement('marker', {id: 'arrow', markerUnits: 'userSpaceOnUse', markerWidth: 9,
        markerHeight: 10, refX: 2, refY: 5, orient: 'auto'},
      svgElement('path', {d: 'M0,0 9,5 0,10'})),
      ...links.map((link) => drawLink(link, link.edge, link.edge.total / whole, taken)),
      ...rows.map((row) => drawNode(row, boxOf(row.func), whole, labels.get(row.func))));
  return {svg, width, height};
}

/** @returns {View} */
export function graphView() {
  const tools = element('div', 'tools');
  const pane = element('div', 'graph');
  const footnote = element('p', 'footnote');
  let size = 1;
  let showsAllEdges = false;
  let scale = 0;  // 0 fits the pane, as far as the text stays legible.
  let shownFunc = NaN;

  pane.onpointermove = (event) => {
    if (event.buttons === 1) pane.scrollBy(-event.movementX, -event.movementY);
  };
  const update = () => {
    const model = currentModel();
    const graph = pruneGraph(model, state.weight, GRAPH_SIZES[size], state.func);
    const {rows, allEdges} = graph;
    const edges = showsAllEdges ? allEdges : graph.edges;
    const {svg, width, height} = drawGraph(model, rows, edges);
    const fitted = Math.min(1.15, pane.clientWidth / width, (pane.clientHeight - 8) / height);
    const used = scale || Math.max(0.9, fitted);
    svg.setAttribute('width', String(width * used));
    /** @param {number} next */
    const zoom = (next) => {
      scale = Math.max(0.05, Math.min(3, next));
      render();
    };
    fill(tools, weightChoice(),
        choice(GRAPH_SIZES.map(String), size, (index) => {
          size = index;
          shownFunc = NaN;
          render();
        }),
        element('span', 'choice', button('−', () => zoom(used / 1.25)),
            button('Fit', () => zoom(fitted)), button('+', () => zoom(used * 1.25))));
    const toggleEdges = () => {
      showsAllEdges = !showsAllEdges;
      render();
    };
    fill(footnote, `${rows.length} of ${plural(model.rows.size, 'function')}, and ` +
        `${edges.length} of the ${plural(allEdges.length, 'edge')} between them. Shading is ` +
        'self, the underline is total, and dashed edges skip functions. Point at one for its ' +
        'count.',
    graph.edges.length < allEdges.length &&
        button(showsAllEdges ? 'Hide the light edges' : 'Draw all edges', toggleEdges, 'callee'));
    const {scrollLeft, scrollTop} = pane;
    fill(pane, svg);
    pane.scrollTo(scrollLeft, scrollTop);
    if (Number.isNaN(shownFunc)) pane.scrollLeft = (pane.scrollWidth - pane.clientWidth) / 2;
    if (shownFunc !== state.func) {
      const [hottest] = Number.isNaN(shownFunc) ? rowsBySelf(model, state.weight) : [];
      const place = hottest ? 'center' : 'nearest';
      (svg.querySelector('.selected') ?? svg.querySelector(`[data-name="node ${hottest?.func}"]`))
          ?.scrollIntoView({block: place, inline: place});
    }
    shownFunc = state.func;
  };
  return {parts: [tools, pane, footnote], update};
}
