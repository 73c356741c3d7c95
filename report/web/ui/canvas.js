// A canvas that fills a scrolling pane, and the bars that the flame graph and timeline draw on it.

import {clipName, shortName} from '../model/names.js';
import {matchesSearch} from '../model/search.js';
import {state} from '../model/state.js';
import {functionColors, INK_ON_COLOR} from './colors.js';
import {element, hideTooltip} from './widgets.js';

export const BAR_HEIGHT = 20;

/**
 * Between moments and pixels.
 * @typedef {{from: number, to: number, width: number, x: (at: number) => number,
 *            at: (x: number) => number}} Scale
 */

/** @param {number} from @param {number} to @param {number} width @returns {Scale} */
export function makeScale(from, to, width) {
  const perPixel = (to - from) / width;
  return {from, to, width, x: (at) => (at - from) / perPixel, at: (x) => from + x * perPixel};
}

export class Surface {
  /** @param {string} label @param {(pen: CanvasRenderingContext2D) => void} paint */
  constructor(label, paint) {
    this.paint = paint;
    this.canvas = element('canvas', {tabIndex: 0, role: 'img', ariaLabel: label});
    this.extent = element('div', '', this.canvas);
    this.pane = element('div', 'surface', this.extent);
    this.width = 0;
    this.height = 0;
    this.frame = 0;
    this.colors = {text: '', muted: '', line: '', panel: '', accent: '', wash: '', loss: ''};
    this.pane.onscroll = () => this.redraw();
    this.canvas.onpointerleave = hideTooltip;
    new ResizeObserver(() => this.redraw()).observe(this.pane);
  }

  /** @param {number} height Of all that can be scrolled to. */
  setExtent(height) {
    this.extent.style.height = `${height}px`;
  }

  redraw() {
    this.frame ||= requestAnimationFrame(() => {
      this.frame = 0;
      this.draw();
    });
  }

  draw() {
    const {canvas, pane, colors} = this;
    const pen = canvas.getContext('2d');
    if (!pen || !pane.clientWidth) return;
    this.width = pane.clientWidth;
    this.height = pane.clientHeight;
    canvas.width = Math.round(this.width * devicePixelRatio);
    canvas.height = Math.round(this.height * devicePixelRatio);
    canvas.style.width = `${this.width}px`;
    canvas.style.height = `${this.height}px`;
    const style = getComputedStyle(pane);
    for (const name of /** @type {(keyof typeof colors)[]} */ (Object.keys(colors))) {
      colors[name] = style.getPropertyValue(`--${name}`);
    }
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.font = `12px ${style.fontFamily}`;
    pen.textBaseline = 'middle';
    this.paint(pen);
  }

  /** @param {CanvasRenderingContext2D} pen @param {number} func
   * @param {number} x @param {number} y @param {number} width @param {string} [detail]
   * @param {string} [color] */
  bar(pen, func, x, y, width, detail = '', color = functionColors[func]) {
    const inner = width > 3 ? width - 1 : width;
    const isDim = !matchesSearch(func);
    pen.fillStyle = isDim ? this.colors.line : color;
    pen.fillRect(x, y, inner, BAR_HEIGHT - 1);
    if (func === state.func) {
      pen.fillStyle = this.colors.text;
      pen.fillRect(x, y, inner, 2);
      pen.fillRect(x, y + BAR_HEIGHT - 3, inner, 2);
      if (width > 12) {
        for (const edge of [x, x + inner - 2]) pen.fillRect(edge, y, 2, BAR_HEIGHT - 1);
      }
    }
    if (width < 34) return;
    const name = func ? shortName(func) : 'all';
    const room = Math.floor((width - 10) / 6.6);
    const text = name.length + detail.length + 2 <= room ? `${name}  ${detail}` : name;
    pen.fillStyle = isDim ? this.colors.muted : INK_ON_COLOR;
    pen.fillText(clipName(text, room), x + 5, y + BAR_HEIGHT / 2, width - 9);
  }
}
