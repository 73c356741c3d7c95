// A table of functions that makes elements only for the rows on screen.

import {CALLS, report} from '../data/loaded.js';
import {formatCost} from '../model/cost_text.js';
import {formatAmount} from '../model/format.js';
import {isMeasured} from '../model/model.js';
import {render, setState, state} from '../model/state.js';
import {element, fill} from './widgets.js';
/** @import {Unit} from '../data/types.js' */
/** @import {Costed} from '../model/model.js' */
/** @import {Child} from './widgets.js' */

const ROW_HEIGHT = 26;

/**
 * @template Item
 * @typedef {object} Column
 * @property {string} label
 * @property {string} width A grid track.
 * @property {(item: Item) => Child} cell
 * @property {(item: Item) => number | string} [order] Makes it sortable.
 * @property {boolean} [isText]
 */

/** @template {{func: number}} Item */
export class Table {
  /** @param {string} label */
  constructor(label) {
    /** @type {Column<Item>[]} */
    this.columns = [];
    /** @type {Item[]} */
    this.items = [];
    /** @type {Item | undefined} */
    this.cursor = undefined;
    this.sort = {label: '', isReversed: false};
    this.head = element('div', {className: 'row head', role: 'row'});
    this.body = element('div', {className: 'rows', role: 'rowgroup'});
    this.pane = element('div', {className: 'table', tabIndex: 0, role: 'grid', ariaLabel: label},
        this.head, this.body);
    this.pane.onscroll = () => this.draw();
    this.pane.addEventListener('keydown', (event) => this.onKey(event));
    new ResizeObserver(() => this.draw()).observe(this.pane);
  }

  /** @param {Column<Item>[]} columns @param {Item[]} items */
  show(columns, items) {
    this.columns = columns;
    this.items = items;
    const sorted = columns.find(({label}) => label === this.sort.label);
    if (sorted?.order) {
      const {order, isText} = sorted;
      const sign = Boolean(isText) === this.sort.isReversed ? -1 : 1;
      items.sort((a, b) => order(a) < order(b) ? -sign : order(a) > order(b) ? sign : 0);
    }
    this.pane.style.setProperty('--columns', columns.map(({width}) => width).join(' '));
    this.body.style.height = `${items.length * ROW_HEIGHT}px`;
    fill(this.head, ...columns.map((column) => this.header(column, column === sorted)));
    const isNew = this.cursor?.func !== state.func;
    if (isNew || !this.cursor || !items.includes(this.cursor)) {
      this.cursor = items.find(({func}) => func === state.func);
    }
    if (isNew) this.reveal();
    this.draw();
  }

  /** @param {Column<Item>} column @param {boolean} isSorted */
  header({label, order, isText}, isSorted) {
    const ascends = Boolean(isText) !== this.sort.isReversed;
    const onclick = () => {
      this.sort = {label, isReversed: isSorted && !this.sort.isReversed};
      this.pane.scrollTop = 0;
      render();
    };
    return element('div', {
      role: 'columnheader',
      className: isText ? '' : 'number',
      ariaSort: isSorted ? (ascends ? 'ascending' : 'descending') : null,
    }, order ? element('button', {onclick, name: `sort ${label}`}, label) : label);
  }

  draw() {
    const first = Math.floor(this.pane.scrollTop / ROW_HEIGHT);
    const count = Math.ceil(this.pane.clientHeight / ROW_HEIGHT) + 1;
    fill(this.body, ...this.items.slice(first, first + count).map((item, index) => {
      const row = element('div', {
        className: `row${item === this.cursor ? ' selected' : ''}`,
        role: 'row',
        ariaSelected: String(item === this.cursor),
        onclick: (event) => this.pick(item, event.detail > 1),
      }, ...this.columns.map(({cell, isText}) =>
        element('div', {role: 'gridcell', className: isText ? '' : 'number'}, cell(item))));
      row.style.top = `${(first + index) * ROW_HEIGHT}px`;
      return row;
    }), !this.items.length && element('p', 'empty', 'Nothing matches.'));
  }

  reveal() {
    if (!this.cursor) return;
    const top = this.items.indexOf(this.cursor) * ROW_HEIGHT;
    const least = top + 3 * ROW_HEIGHT - this.pane.clientHeight;
    this.pane.scrollTop = Math.min(top, Math.max(this.pane.scrollTop, least));
  }

  /** @param {Item} item @param {boolean} [opens] */
  pick(item, opens = false) {
    this.cursor = item;
    this.reveal();
    setState(opens ? {func: item.func, view: 'relations'} : {func: item.func});
  }

  /** @param {KeyboardEvent} event */
  onKey(event) {
    if (event.target !== this.pane || !this.items.length) return;
    const page = Math.floor(this.pane.clientHeight / ROW_HEIGHT) - 2;
    const step = {ArrowDown: 1, ArrowUp: -1, PageDown: page, PageUp: -page, End: Infinity,
      Home: -Infinity, Enter: 0}[event.key];
    if (step === undefined) return;
    event.preventDefault();
    const at = this.cursor ? this.items.indexOf(this.cursor) : -1;
    this.pick(this.items[Math.max(0, Math.min(this.items.length - 1, at + step))], step === 0);
  }
}

/** @template Item @param {string} label @param {Unit} unit
 * @param {(item: Item) => number | undefined} value @returns {Column<Item>} */
export function amountColumn(label, unit, value) {
  return {
    label,
    width: unit === 'count' || label.length > 8 ? '104px' : '80px',
    order: (item) => value(item) ?? -1,
    cell(item) {
      const amount = value(item);
      return amount === undefined ? '' : formatAmount(amount, unit);
    },
  };
}

/** @param {string} label @param {number} weight @param {(item: Costed) => number} value
 * @returns {Column<Costed>} */
export function costColumn(label, weight, value) {
  return {...amountColumn(label, report.weights[weight].unit, value),
    cell: (item) => formatCost(item.func, value(item), weight, label === 'Total')};
}

/** The weights that a table does not lead with. What became of blocks would make it too wide, so
 * that is left to tables about memory. */
export function otherWeights() {
  return [...report.weights.keys()].filter((weight) => weight !== state.weight &&
      isMeasured(weight) && (report.weights[weight].byThread || state.weight > CALLS));
}
