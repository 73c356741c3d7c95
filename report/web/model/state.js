// What the reader has chosen. It lives in the URL's fragment, so a link or a reload restores it.

import {report, TIME} from '../data/loaded.js';

const defaultState = {
  view: 'overview',
  func: -1,
  search: '',
  /** @type {number[]} All if empty. */
  threads: [],
  hideSystem: false,
  weight: 0,
  inverted: false,
  /** @type {number[]} The part of the timeline that all views describe: none, or both ends. */
  range: [],
  /** @type {number[]} The part of the timeline that is on screen. */
  zoom: [],
  /** @type {number[]} The call path that fills the flame graph. */
  focus: [],
  /** @type {number[]} The call path of the selected row in the call tree. */
  row: [],
  /** The function whose calls are charted above the timeline. */
  chart: -1,
  /** In nanoseconds; 0 for twice its median. */
  budget: 0,
  /** @type {number[]} The call that was picked in the chart: its thread, beginning and end. */
  call: [],
  code: false,
  theme: '',
};
/** @typedef {typeof defaultState} State */

export let state = defaultState;
let urlTimer = 0;
let changeListener = () => {};

/** @param {() => void} listener Draws the page. It is called after each change of state. */
export function onChange(listener) {
  changeListener = listener;
}

/** Draws the page again, after a change that a view keeps to itself. */
export function render() {
  changeListener();
}

/** @param {string} hash The URL's fragment, with its #. */
export function readUrl(hash) {
  clearTimeout(urlTimer);
  const given = new URLSearchParams(hash.slice(1));
  const entries = Object.entries(defaultState).map(([key, fallback]) => {
    const text = given.get(key);
    if (!text) return [key, fallback];
    if (Array.isArray(fallback)) return [key, text.split('_').map(Number).filter(Number.isFinite)];
    if (typeof fallback === 'number') return [key, Number(text)];
    return [key, typeof fallback === 'boolean' ? text === 'true' : text];
  });
  // The link may have been made for another report.
  state = /** @type {State} */ (Object.fromEntries(entries));
  if (!report.functions[state.func]) state.func = -1;
  if (!report.functions[state.chart]) state.chart = -1;
  if (state.chart < 0 || state.call.length !== 3 || !report.threads[state.call[0]]) state.call = [];
  if (!(state.budget > 0 && state.budget < 2 ** 53)) state.budget = 0;
  // A diff opens on what changed.
  if (!hash && report.weights.some(({key}) => key === 'before')) state.view = 'flame';
  if (!report.weights[state.weight]) state.weight = TIME;
  state.threads = [...new Set(state.threads)].filter((index) => report.threads[index]);
  if (!(state.range[0] < state.range[1]) || !report.hasTimeline) state.range = [];
  if (!(state.zoom[0] < state.zoom[1])) state.zoom = [];
}

function stateUrl() {
  const given = new URLSearchParams();
  for (const [key, value] of Object.entries(state)) {
    if (String(value) === String(defaultState[/** @type {keyof State} */ (key)])) continue;
    given.set(key, Array.isArray(value) ? value.join('_') : String(value));
  }
  return `#${given}`;
}

/** Records a change that the caller draws itself, many times a second.
 * @param {Partial<State>} change */
export function noteState(change) {
  state = {...state, ...change};
  clearTimeout(urlTimer);  // Browsers limit how often the history may change.
  urlTimer = setTimeout(() => history.replaceState(null, '', stateUrl()), 200);
}

/** @param {Partial<State>} change @param {boolean} [isStep] Whether Back should undo it. */
export function setState(change, isStep = false) {
  if (isStep || 'view' in change) {
    clearTimeout(urlTimer);
    history.replaceState(null, '', stateUrl());
    state = {...state, ...change};
    history.pushState(null, '', stateUrl());
  } else {
    noteState(change);
  }
  render();
}

export function pickedThreads() {
  return state.threads.length ? state.threads : report.threads.map((_, index) => index);
}

/** The chosen range and threads, for a question to the source. */
export function currentScope() {
  return {range: state.range, threads: state.threads, version: report.version};
}
