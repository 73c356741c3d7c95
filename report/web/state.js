// What the reader has chosen. It lives in the URL's fragment, so a link or a reload restores it.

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
  code: false,
  theme: '',
};
/** @typedef {typeof defaultState} State */

let state = defaultState;
let urlTimer = 0;

function readUrl() {
  const given = new URLSearchParams(location.hash.slice(1));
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
  // A diff opens on what changed.
  if (!location.hash && report.weights.some(({key}) => key === 'before')) state.view = 'flame';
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
function noteState(change) {
  state = {...state, ...change};
  clearTimeout(urlTimer);  // Browsers limit how often the history may change.
  urlTimer = setTimeout(() => history.replaceState(null, '', stateUrl()), 200);
}

/** @param {Partial<State>} change @param {boolean} [isStep] Whether Back should undo it. */
function setState(change, isStep = false) {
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

/** @type {{search: string, hits: boolean[]}} */
let searched = {search: '', hits: []};

/** Whether a function's name or file has every word of the search. @param {number} func */
function matchesSearch(func) {
  if (!state.search) return true;
  if (searched.search !== state.search) {
    const words = state.search.toLowerCase().split(/\s+/);
    const hits = report.functions.map(({name}, index) => {
      const text = `${name} ${placeOf(index)}`.toLowerCase();
      return words.every((word) => text.includes(word));
    });
    searched = {search: state.search, hits};
  }
  return searched.hits[func];
}

function pickedThreads() {
  return state.threads.length ? state.threads : report.threads.map((_, index) => index);
}
