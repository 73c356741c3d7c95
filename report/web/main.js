// The frame around the views: tabs, search, filters, the selection, and keys that work everywhere.

import {CALLS, isServed, loadReport, loadTimeline, report, timeline, whole} from './data/loaded.js';
import {formatCalls, formatCost} from './model/cost_text.js';
import {formatCount, formatMoment, formatShare, plural} from './model/format.js';
import {followRun, hasProfile, loadChoices, loading} from './model/loading.js';
import {currentModel, isMeasured, rowsBySelf} from './model/model.js';
import {placeOf, threadLabel} from './model/names.js';
import {matchesSearch} from './model/search.js';
import {onChange, readUrl, setState, state} from './model/state.js';
import {assignColors, PALETTE} from './ui/colors.js';
import {button, element, fill, functionLabel, hideTooltip, hint, notice, showChart, svgElement,
  tooltip} from './ui/widgets.js';
import {flameView} from './views/flame.js';
import {rangeWarning} from './views/gaps.js';
import {graphView} from './views/graph.js';
import {memoryView} from './views/memory.js';
import {overviewView} from './views/overview.js';
import {relationsView} from './views/relations.js';
import {sourceView} from './views/source.js';
import {statisticsView} from './views/statistics.js';
import {TimelineView} from './views/timeline.js';
import {treeView} from './views/tree.js';
/** @import {DataSource} from './data/types.js' */
/** @import {View} from './ui/widgets.js' */

/** @type {{key: string, label: string, make: () => View, has?: () => boolean}[]} */
const VIEWS = [
  {key: 'overview', label: 'Overview', make: overviewView},
  {key: 'statistics', label: 'Statistics', make: statisticsView},
  {key: 'tree', label: 'Call tree', make: treeView},
  {key: 'relations', label: 'Relations', make: relationsView},
  {key: 'graph', label: 'Call graph', make: graphView},
  {key: 'flame', label: 'Flame graph', make: flameView},
  {key: 'timeline', label: 'Timeline', make: () => new TimelineView(),
    has: () => report.hasTimeline},
  {key: 'memory', label: 'Memory', make: memoryView, has: () => Boolean(whole.memory)},
  {key: 'source', label: 'Source', make: sourceView},
];

const KEYS = [
  ['1 to 9', 'Go to a view'], ['/', 'Search'], ['Esc', 'Clear the search, selection, then range'],
  ['↑ ↓ ← →', 'Move in a table, the tree or the flame graph'], ['Enter', 'Callers and callees'],
  ['*', 'Open the heavy paths below, in the tree'],
  ['W S A D 0', 'Zoom, move and fit the timeline'],
  ['R', 'Profile what the timeline shows'], ['Shift + drag', 'Profile a range of the timeline'],
  ['Shift + wheel', 'Scroll the timeline up and down'], ['H', 'Hide system code'],
  ['T', 'Light or dark'], ['?', 'This list'],
];

const frame = {
  tabs: element('nav', {role: 'tablist'}),
  filters: element('div', 'filters'),
  search: element('input', {type: 'search', placeholder: 'Search functions', ariaLabel: 'Search'}),
  threads: element('details', 'menu'),
  warning: element('div', 'warning'),
  main: element('main'),
  waiting: element('p', {className: 'empty', role: 'status'}),
  footer: element('footer'),
  help: element('dialog', '', element('h2', '', 'Keys'), ...KEYS.map(([keys, effect]) =>
    element('div', 'line', element('kbd', '', keys), effect))),
};
/** @type {Map<string, {view: View, root: HTMLElement}>} */
const madeViews = new Map();
const prefersDark = matchMedia('(prefers-color-scheme: dark)');

function availableViews() {
  return VIEWS.filter(({has}) => has?.() ?? true);
}

function isDark() {
  return state.theme ? state.theme === 'dark' : prefersDark.matches;
}

function toggleTheme() {
  setState({theme: isDark() ? 'light' : 'dark'});
}

/** @param {string} label @param {boolean} checked @param {() => void} onchange */
function checkbox(label, checked, onchange) {
  return element('label', '', element('input', {type: 'checkbox', name: label, checked, onchange}),
      label);
}

function renderThreadMenu() {
  const {threads} = state;
  frame.threads.hidden = report.threads.length < 2;
  const summary = threads.length === 1 ? threadLabel(threads[0]) :
      threads.length ? plural(threads.length, 'thread') : 'All threads';
  const top = frame.threads.lastElementChild?.scrollTop ?? 0;
  const list = element('div', '',
      checkbox('All threads', !threads.length, () => setState({threads: []}, true)),
      ...(frame.threads.open ? report.threads : []).map((_, index) =>
        checkbox(threadLabel(index), threads.includes(index), () => setState({
          threads: threads.includes(index) ? threads.filter((other) => other !== index) :
                                             [...threads, index].sort((a, b) => a - b),
        }, true))));
  fill(frame.threads, element('summary', {id: 'threads'}, summary), list);
  list.scrollTop = top;
}

function renderFilters() {
  const [from, to] = state.range;
  fill(frame.filters,
      Boolean(whole.mayChange) && checkbox(whole.running ? 'Follow the run' : 'Wait for sealing',
          loading.follows, () => loading.follows = !loading.follows),
      state.range.length > 0 && button(`${formatMoment(from, (to - from) / 100)} to ` +
          `${formatMoment(to, (to - from) / 100)}  ✕`, () => setState({range: []}, true), 'range'),
      (report.memory || report.functions.some(({system}) => system)) &&
          checkbox('Hide system code', state.hideSystem,
              () => setState({hideSystem: !state.hideSystem})));
  renderThreadMenu();
  if (frame.search.value.trim() !== state.search) frame.search.value = state.search;
}

function renderSelection() {
  const {func, weight} = state;
  const {rows, root} = currentModel();
  const row = hasProfile() && rows.get(func);
  /** @param {string} label @param {number} value */
  const cost = (label, value) => element('span', '', hint(`${label} `),
      formatCost(func, value, weight, label === 'total'),
      hint(` ${formatShare(value, root.total[weight])}`));
  const warning = !isMeasured(weight) && element('span', 'badge loss',
      `${report.weights[weight].label} is known only for the whole report`);
  if (func < 0) {
    fill(frame.footer, hint('Select a function, and it stays selected in every view.'), warning);
    return;
  }
  fill(frame.footer, functionLabel(func), hint(placeOf(func)), warning,
      row && cost('self', row.self[weight]), row && cost('total', row.total[weight]),
      row && element('span', '', formatCalls(func, row.self[CALLS])),
      report.hasTimeline && Boolean(report.functions[func].durations) &&
          button('Each call', () => showChart(func)),
      button('Callers', () => setState({view: 'relations'})),
      button('Source', () => setState({view: 'source'})),
      element('button', {ariaLabel: 'Clear the selection', onclick: () => setState({func: -1})},
          '✕'));
}

/** What identifies a control across redraws. @param {Element} control */
function controlName(control) {
  return control.getAttribute('name') ?? control.getAttribute('data-name') ??
      (control.id || control.textContent);
}

function drawPage() {
  document.documentElement.dataset.theme = isDark() ? 'dark' : 'light';
  const views = availableViews();
  const current = views.find(({key}) => key === state.view) ?? views[0];
  const showsTimeline = current.key === 'timeline';
  loadChoices(showsTimeline);
  // A server's timeline can be used while the profile of a range is on its way.
  const isReady = showsTimeline ? isServed() || Boolean(timeline) : hasProfile();
  const focused = document.activeElement;
  hideTooltip();
  frame.waiting.hidden = isReady || Boolean(loading.problem);
  frame.waiting.textContent = isServed() ? 'Reading these calls from the trace…' : 'Opening…';
  fill(frame.tabs, ...views.map(({key, label}) => element('button', {
    role: 'tab', ariaSelected: String(key === current.key), onclick: () => goToView(key),
  }, label)));
  renderFilters();
  renderSelection();
  fill(frame.warning, Boolean(loading.problem) && notice('Failed', true, loading.problem),
      (current.key !== 'memory' || isServed()) && rangeWarning(currentModel()));

  const fresh = isReady && !madeViews.has(current.key) && current.make();
  if (fresh) {
    const root = element('div', {className: 'view', id: current.key}, ...fresh.parts);
    madeViews.set(current.key, {view: fresh, root});
    frame.main.append(root);
  }
  for (const [key, {root}] of madeViews) root.hidden = !isReady || key !== current.key;
  if (isReady) madeViews.get(current.key)?.view.update();

  // Controls are made anew, which must not cost keyboard users their place.
  if (focused && !focused.isConnected) {
    const controls = /** @type {NodeListOf<HTMLElement>} */ (
      document.querySelectorAll('button, input, summary, .node'));
    [...controls].find((control) => controlName(control) === controlName(focused) &&
        !control.closest('[hidden]'))?.focus({preventScroll: true});
  }
}

/** @param {string} key */
async function goToView(key) {
  setState({view: key});
  if (key === 'timeline') await loadTimeline()?.catch(() => {});
  keyTarget()?.focus({preventScroll: true});
}

function shownView() {
  return [...madeViews.values()].find(({root}) => !root.hidden);
}

/** The table or canvas that the shown view's keys go to. */
function keyTarget() {
  const first = shownView()?.root.querySelector('.table, .surface:not(.curve, .chart) canvas');
  return first instanceof HTMLElement ? first : undefined;
}

/** Gives the view a key that was pressed while the focus was elsewhere, as it is after Back, a
 * reload or a button. Returns whether the view took it. @param {KeyboardEvent} event */
function forwardKey({key, target}) {
  const receiver = keyTarget();
  const pressesControl = [' ', 'Enter'].includes(key) && target !== document.body;
  if (!receiver || target === receiver || pressesControl) return false;
  const isTaken = !receiver.dispatchEvent(new KeyboardEvent('keydown', {key, cancelable: true}));
  if (isTaken) receiver.focus({preventScroll: true});
  return isTaken;
}

/** @param {KeyboardEvent} event */
function onGlobalKey(event) {
  if (event.ctrlKey || event.metaKey || event.altKey || frame.help.open) return;
  if (event.target instanceof HTMLInputElement && event.target.type === 'text') return;
  const view = availableViews()[Number(event.key) - 1];
  if (event.key === 'Escape') {
    frame.search.blur();
    if (frame.threads.open) frame.threads.open = false;
    else if (shownView()?.view.cancel?.()) drawPage();
    else setState(state.search ? {search: ''} : state.func >= 0 ? {func: -1} : {range: []});
  } else if (event.target === frame.search) {
    if (event.key !== 'Enter') return;
    const best = rowsBySelf(currentModel(), state.weight).find(({func}) => matchesSearch(func));
    frame.search.blur();
    setState({func: best?.func ?? -1});
  } else if (view) goToView(view.key);
  else if (event.key === '/') frame.search.select();
  else if (event.key.toLowerCase() === 'h') setState({hideSystem: !state.hideSystem});
  else if (event.key.toLowerCase() === 't') toggleTheme();
  else if (event.key === '?') frame.help.showModal();
  else if (!forwardKey(event)) return;
  event.preventDefault();
}

/** @param {unknown} error */
function showFailure(error) {
  const guess = location.protocol === 'file:' ? ' Was the file cut short?' : '';
  fill(document.body, element('p', 'empty', `This report could not be opened.${guess} (${error})`));
}

function buildFrame() {
  const [{program = 'Ticktree', command = ''} = {}] = report.processes;
  const others = report.processes.length - 1;
  document.title = `${program} · Ticktree`;
  const logo = svgElement('svg', {viewBox: '0 0 20 20', width: 20, height: 20},
      ...[[0, 1, 20], [0, 7.5, 12], [13.5, 7.5, 6.5], [0, 14, 7]].map(([x, y, width], index) =>
        svgElement('rect', {x, y, width, height: 5, rx: 1.5, fill: PALETTE[index]})));
  frame.search.oninput = () => setState({search: frame.search.value.trim()});
  frame.threads.ontoggle = drawPage;
  frame.main.append(frame.waiting);
  frame.help.onclick = () => frame.help.close();
  fill(document.body,
      element('header', '', logo, element('b', '', program),
          element('span', {className: 'hint command', title: command}, command,
              others > 0 && ` and ${formatCount(others)} more`),
          frame.filters, frame.threads, frame.search,
          element('button', {onclick: toggleTheme, ariaLabel: 'Light or dark'}, '◐'),
          element('button', {onclick: () => frame.help.showModal(), ariaLabel: 'Keys'}, '?')),
      frame.tabs, frame.warning, frame.main, frame.footer, frame.help, tooltip);
}

/** @param {DataSource} source */
async function open(source) {
  await loadReport(source);
  onChange(drawPage);
  assignColors();
  buildFrame();
  const follow = () => {
    readUrl(location.hash);
    drawPage();
  };
  addEventListener('popstate', follow);
  addEventListener('keydown', onGlobalKey);
  addEventListener('pointerdown', ({target}) => {
    if (target instanceof Node && !frame.threads.contains(target)) frame.threads.open = false;
  });
  prefersDark.onchange = drawPage;
  follow();
  followRun(() => {
    assignColors();
    drawPage();
  });
}

/** Fills the document with the report that `source` holds. @param {DataSource} source */
export function start(source) {
  open(source).catch(showFailure);
}
