// Pieces that the views are built from. Strings always become text nodes, never markup.

import {report} from '../data/loaded.js';
import {formatShare} from '../model/format.js';
import {clipName, shortName} from '../model/names.js';
import {matchesSearch} from '../model/search.js';
import {setState, state} from '../model/state.js';
import {functionColors} from './colors.js';

/** @typedef {Node | string | false | undefined} Child */
/** @typedef {{parts: HTMLElement[], update: () => void, cancel?: () => boolean}} View `cancel` is
 * for Esc, and returns whether anything was under way. */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string | Partial<HTMLElementTagNameMap[Tag]>} [properties] Or just its classes.
 * @param {Child[]} children
 */
export function element(tag, properties = '', ...children) {
  const made = document.createElement(tag);
  if (typeof properties !== 'string') Object.assign(made, properties);
  else if (properties) made.className = properties;
  fill(made, ...children);
  return made;
}

/** @param {Element} parent @param {Child[]} children */
export function fill(parent, ...children) {
  parent.replaceChildren(...children.filter((child) => child !== false && child !== undefined));
}

/** @param {string} tag @param {Record<string, string | number>} attributes
 * @param {Child[]} children */
export function svgElement(tag, attributes, ...children) {
  const made = document.createElementNS('http://www.w3.org/2000/svg', tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, String(value));
  fill(made, ...children);
  return made;
}

/** @param {string} label @param {() => void} onclick @param {string} [className] */
export function button(label, onclick, className = '') {
  return element('button', {onclick, className}, label);
}

/** A row of buttons of which one is pressed.
 * @param {string[]} labels @param {number} chosen @param {(index: number) => void} choose */
export function choice(labels, chosen, choose) {
  return element('span', 'choice', ...labels.map((label, index) => element('button', {
    ariaPressed: String(index === chosen), name: label, onclick: () => choose(index),
  }, label)));
}

export function weightChoice() {
  return choice(report.weights.map(({label}) => label), state.weight,
      (weight) => setState({weight}));
}

export function directionChoice() {
  return choice(['Top-down', 'Inverted'], Number(state.inverted),
      (index) => setState({inverted: index === 1, focus: []}));
}

/** @param {Child[]} text */
export function hint(...text) {
  return element('span', 'hint', ...text);
}

/** @param {string} title @param {string} subtitle @param {Child[]} children */
export function card(title, subtitle, ...children) {
  return element('section', 'card', element('h2', '', title, hint(subtitle)), ...children);
}

/** @param {string} label @param {boolean} isLoss @param {Child[]} text */
export function notice(label, isLoss, ...text) {
  return element('p', isLoss ? 'notice loss' : 'notice', element('b', '', label),
      element('span', '', ...text));
}

/** One click selects it. @param {string} text */
export function command(text) {
  return element('code', 'shell', text);
}

/** Opens the chart of a function's calls. @param {number} func */
export function showChart(func) {
  setState({view: 'timeline', func, chart: func, call: [],
    budget: func === state.chart ? state.budget : 0});
}

/** @param {string} label @param {string} value @param {string} [detail] */
export function figure(label, value, detail) {
  return element('div', 'figure', hint(label), element('b', '', value), detail && hint(detail));
}

/** @param {number} part @param {number} whole */
export function shareBar(part, whole) {
  const bar = element('i');
  bar.style.width = `${whole ? Math.min(100, 100 * part / whole) : 0}%`;
  return element('span', 'share', element('span', 'bar', bar), formatShare(part, whole));
}

/** @param {number} func */
export function functionLabel(func) {
  const {kind, name, signature, muted, inlined} = report.functions[func];
  const swatch = element('i', 'swatch');
  swatch.style.background = functionColors[func];
  const isHit = state.search && matchesSearch(func);
  return element('span', {className: 'function', title: signature ?? name}, swatch,
      element(isHit ? 'mark' : 'span', 'name', shortName(func)),
      ['region', 'value', 'marker'].includes(kind) && element('span', 'badge', kind),
      inlined && element('span', 'badge', 'inlined'),
      muted && element('span',
          {className: 'badge', title: 'Its calls were counted, and its time is from samples'},
          'muted'));
}

/** A line of a short list, which selects its function. @param {number} func
 * @param {Child[]} cells */
export function functionLine(func, ...cells) {
  return element('button', {
    className: `line${func === state.func ? ' selected' : ''}`,
    name: `function ${func}`,
    onclick({detail: clicks}) {
      const walks = state.view === 'relations';
      // There the first click has already put another line under the pointer.
      if (walks && clicks > 1) return;
      setState(clicks > 1 ? {func, view: 'relations'} : {func}, walks);
    },
  }, functionLabel(func), ...cells);
}

/** @param {string} text */
export function numberCell(text) {
  return element('span', 'number', text);
}

export const tooltip = element('div', {id: 'tooltip', hidden: true});

/** @param {MouseEvent} event @param {string} title @param {string[]} lines */
export function showTooltip(event, title, ...lines) {
  fill(tooltip, element('b', '', clipName(title, 300)),
      ...lines.map((line) => element('div', '', line)));
  tooltip.hidden = false;
  const {offsetWidth: width, offsetHeight: height} = tooltip;
  const below = event.clientY + 18;
  tooltip.style.left = `${Math.max(0, Math.min(event.clientX + 14, innerWidth - width - 8))}px`;
  tooltip.style.top = `${below + height > innerHeight ? event.clientY - height - 8 : below}px`;
}

export function hideTooltip() {
  tooltip.hidden = true;
}
