// The call graph, drawn: the heaviest functions, and the calls between them.

import {CALLS, report} from '../data/loaded.js';
import {formatCost} from '../model/cost_text.js';
import {formatCount, formatShare, plural} from '../model/format.js';
import {pruneGraph} from '../model/graph_pruning.js';
import {currentModel, rowsBySelf} from '../model/model.js';
import {clipName, shortName} from '../model/names.js';
import {matchesSearch} from '../model/search.js';
import {render, setState, state} from '../model/state.js';
import {button, choice, element, fill, hint, svgElement, weightChoice} from '../ui/widgets.js';
import {layOutGraph, makeBox} from './graph_layout.js';
/** @import {GraphEdge} from '../model/graph_pruning.js' */
/** @import {Model, Row} from '../model/model.js' */
/** @import {View} from '../ui/widgets.js' */
/** @import {Box, Link} from './graph_layout.js' */

const GRAPH_SIZES = [12, 24, 48, 96];
const NODE_HEIGHT = 44;
const LAYER_HEIGHT = 92;
const GRAPH_MARGIN = 70;

/** @param {Link} link @param {GraphEdge} edge @param {number} share */
function drawLink({route, isReversed}, edge, share) {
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
  const [[x1, y1], [x2, y2]] = points.slice(-2);
  const isNear = edge.caller === state.func || edge.callee === state.func;
  return svgElement('g', {class: `edge${isNear ? ' near' : ''}${isDirect ? '' : ' indirect'}`},
      svgElement('path', {'d': path, 'stroke-width': 1 + 4 * share, 'marker-end': 'url(#arrow)'}),
      svgElement('text', {'x': x2 + (x1 < x2 - 1 ? -6 : 6), 'y': y2 + (y1 < y2 ? 2 : 6),
        'text-anchor': x1 < x2 - 1 ? 'end' : 'start'},
          isDirect && `${formatCost(edge.callee, edge.calls, CALLS)}×`));
}

/** @param {Row} row @param {Box} box @param {number} whole */
function drawNode({func, self, total, callees}, {x, width, layer}, whole) {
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
  svgElement('text', {x: width / 2, y: 17, class: 'name'}, clipName(shortName(func), 32)),
  svgElement('text', {x: width / 2, y: 32},
      `${formatCost(func, total[weight], weight, true)} · ` +
      `self ${formatShare(self[weight], whole)}`),
  recursion && svgElement('text', {x: width + 2, y: -3}, `↻ ${formatCount(recursion.calls)}×`));
  node.onclick = (event) => setState(event.detail > 1 ? {func, view: 'relations'} : {func});
  node.onkeydown = (event) => event.key === 'Enter' ? setState({func}) : undefined;
  return node;
}

/** @param {Model} model @param {Row[]} rows @param {GraphEdge[]} edges */
function drawGraph(model, rows, edges) {
  const whole = model.root.total[state.weight] || 1;
  const boxes = new Map(rows.map(({func}) =>
    [func, makeBox(Math.max(140, 20 + 7.2 * clipName(shortName(func), 32).length))]));
  const boxOf = (/** @type {number} */ func) => /** @type {Box} */ (boxes.get(func));
  // Recursion is a mark on its box.
  const links = edges.filter(({caller, callee}) => caller !== callee).map((edge) =>
    ({from: boxOf(edge.caller), to: boxOf(edge.callee), route: [], edge}));
  const laid = layOutGraph([...boxes.values()], links);
  const width = laid.width + 2 * GRAPH_MARGIN;
  const height = laid.layers * LAYER_HEIGHT;
  const svg = svgElement('svg', {viewBox: `${-GRAPH_MARGIN} -24 ${width} ${height}`},
      svgElement('marker', {id: 'arrow', markerUnits: 'userSpaceOnUse', markerWidth: 9,
        markerHeight: 10, refX: 2, refY: 5, orient: 'auto'},
      svgElement('path', {d: 'M0,0 9,5 0,10'})),
      ...links.map((link) => drawLink(link, link.edge, link.edge.total / whole)),
      ...rows.map((row) => drawNode(row, boxOf(row.func), whole)));
  return {svg, width, height};
}

/** @returns {View} */
export function graphView() {
  const tools = element('div', 'tools');
  const pane = element('div', 'graph');
  let size = 1;
  let scale = 0;  // 0 fits the pane, as far as the text stays legible.
  let shownFunc = NaN;

  pane.onpointermove = (event) => {
    if (event.buttons === 1) pane.scrollBy(-event.movementX, -event.movementY);
  };
  const update = () => {
    const model = currentModel();
    const {rows, edges, edgeCount} = pruneGraph(model, state.weight, GRAPH_SIZES[size], state.func);
    const {svg, width, height} = drawGraph(model, rows, edges);
    const fitted = Math.min(1.15, pane.clientWidth / width, (pane.clientHeight - 8) / height);
    const used = scale || Math.max(0.75, fitted);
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
            button('Fit', () => zoom(fitted)), button('+', () => zoom(used * 1.25))),
        hint(`${rows.length} of ${plural(model.rows.size, 'function')}, ${edges.length} of ` +
            `${plural(edgeCount, 'edge')} between them. Shading is self, the underline is total; ` +
            'dashed edges skip functions.'));
    const {scrollLeft, scrollTop} = pane;
    fill(pane, svg);
    pane.scrollTo(scrollLeft, scrollTop);
    if (Number.isNaN(shownFunc)) pane.scrollLeft = (pane.scrollWidth - pane.clientWidth) / 2;
    if (shownFunc !== state.func) {
      const [hottest] = Number.isNaN(shownFunc) ? rowsBySelf(model, state.weight) : [];
      (svg.querySelector('.selected') ?? svg.querySelector(`[data-name="node ${hottest?.func}"]`))
          ?.scrollIntoView({block: 'nearest', inline: 'nearest'});
    }
    shownFunc = state.func;
  };
  return {parts: [tools, pane], update};
}
