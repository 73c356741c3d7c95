// The selected function's source, with costs on the lines that incur them, and its machine code.

import {report, TIME} from '../data/loaded.js';
import {formatCalls, formatCost} from '../model/cost_text.js';
import {formatAmount} from '../model/format.js';
import {currentModel, rowsBySelf} from '../model/model.js';
import {clipName, shortName} from '../model/names.js';
import {setState, state} from '../model/state.js';
import {button, card, choice, element, fill, functionLabel, functionLine, hint,
  numberCell} from '../ui/widgets.js';
/** @import {Frame, Func, SourceFile, Weight} from '../data/types.js' */
/** @import {Model, Row} from '../model/model.js' */
/** @import {Child, View} from '../ui/widgets.js' */

const KEYWORDS = 'auto bool break case catch char class co_await co_return co_yield const ' +
    'constexpr continue default delete do double else enum extern false float for goto if inline ' +
    'int long namespace new noexcept nullptr operator return short signed sizeof static struct ' +
    'switch template this throw true try typedef typename union unsigned using void volatile while';
const TOKEN = new RegExp(
    String.raw`(?<comment>//.*|/\*.*?(?:\*/|$)|^\s*\*(?:\s.*|/|$))` +
    String.raw`|(?<literal>"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|\b\d[\w.']*)` +
    String.raw`|(?<keyword>^\s*#\s*\w+|\b(?:${KEYWORDS.replaceAll(' ', '|')})\b)`, 'g');

/** What only lines have: from samples, and from timed basic blocks. @type {Weight[]} */
const LINE_WEIGHTS = [
  {key: 'sampled', label: 'Self', unit: 'ns', byThread: false},
  {key: 'hits', label: 'Hits', unit: 'count', byThread: false},
  {key: 'own', label: 'Own time', unit: 'ns', byThread: false},
];

/** @param {string} text One line. */
function highlight(text) {
  /** @type {Child[]} */
  const parts = [];
  let done = 0;
  for (const {0: token, index, groups = {}} of text.matchAll(TOKEN)) {
    const kind = Object.keys(groups).find((name) => groups[name] !== undefined);
    parts.push(text.slice(done, index), element('span', kind, token));
    done = index + token.length;
  }
  return [...parts, text.slice(done)];
}

/** A few lines around one. @param {NonNullable<Frame['excerpt']>} excerpt */
export function listExcerpt({first, line, text}) {
  return element('table', 'listing excerpt', ...text.map((each, index) =>
    element('tr', first + index === line ? 'selected' : '',
        element('td', 'number hint', String(first + index)),
        element('td', 'text', ...highlight(each)))));
}

/** @param {Func} func @param {SourceFile} file @param {boolean} showsCode */
function sourceListing(func, file, showsCode) {
  const {line: first = 1, lastLine = 0, code = [], lines = file.lines} = func;
  const {text = {}} = file;
  const numbers = Array.from({length: lastLine - first + 1}, (_, index) => first + index);
  const costOf = (/** @type {number} */ line, /** @type {string} */ key) =>
    lines[line]?.costs[key] ?? 0;
  const columns = [...LINE_WEIGHTS, ...report.weights]
      .filter(({key}) => numbers.some((line) => costOf(line, key)));
  const heat = columns.find(({key}) => key === report.weights[state.weight].key) ?? columns[0];
  const heatOf = (/** @type {number} */ line) => state.weight === TIME ?
      costOf(line, 'time') + (costOf(line, 'own') || costOf(line, 'sampled')) :
      costOf(line, heat?.key);
  const hottest = Math.max(...numbers.map(heatOf));
  /** A line's calls have the marks of its callees.
   * @param {number} line @param {Weight} weight */
  const costText = (line, {key, unit}) => {
    if (!costOf(line, key)) return '';
    const callees = lines[line].callees?.map((callee) => report.functions[callee]) ?? [];
    return (key === 'time' && callees.some(({roughTotal}) => roughTotal) ? '~' : '') +
        formatAmount(costOf(line, key), unit) +
        (key === 'calls' && callees.some(({undercounted}) => undercounted) ? '+' : '');
  };
  const rows = numbers.map((line) => {
    const row = element('tr', '',
        ...columns.map((weight) => element('td', 'number', costText(line, weight))),
        element('td', 'number hint', String(line)),
        element('td', 'text', ...highlight(text[line] ?? ''),
            ...(lines[line]?.callees ?? []).slice(0, 4).map((callee) =>
              button(`→ ${clipName(shortName(callee), 36)}`, () => setState({func: callee}, true),
                  'callee'))));
    if (hottest) row.style.setProperty('--share', `${45 * heatOf(line) / hottest}%`);
    if (showsCode && code.some((instruction) => instruction[2] === line)) {
      row.onpointerenter = () => markInstructions(line);
    }
    return row;
  });
  return element('table', 'listing', element('tr', '',
      ...columns.map(({key, label}) =>
        element('th', 'number', key === 'time' ? 'In calls' : label)),
      element('th'), element('th')),
  ...rows);
}

/** What the listing's lines do not account for.
 * @param {Row | undefined} row @param {Func} func @param {SourceFile} file */
function costsBesideLines(row, func, file) {
  if (!row) return undefined;
  const {line: first = 1, lastLine = 0, lines = file.lines} = func;
  const placed = new Set(Object.entries(lines).flatMap(([line, {callees = []}]) =>
    Number(line) >= first && Number(line) <= lastLine ? callees : []));
  const others = [...row.callees.values()].filter(({callee}) => !placed.has(callee))
      .sort((a, b) => b.total[TIME] - a.total[TIME]);
  return element('div', 'page',
      element('p', 'hint',
          `Besides its calls, ${formatCost(row.func, row.self[TIME], TIME)} was spent in the ` +
          'function itself.'),
      others.length > 0 && card('Also calls', 'through folded or unrecorded code',
          ...others.slice(0, 20).map(({callee, calls, total}) => functionLine(callee,
              numberCell(formatCalls(callee, calls)),
              numberCell(formatCost(callee, total[TIME], TIME, true))))));
}

/** @param {number} line */
function markInstructions(line) {
  for (const row of document.querySelectorAll('[data-line]')) {
    row.classList.toggle('selected', row.getAttribute('data-line') === String(line));
  }
}

/** @param {NonNullable<Func['code']>} code */
function codeListing(code) {
  const most = code.reduce((sum, instruction) => Math.max(sum, instruction[3]), 0);
  const head = element('tr', '', most > 0 && element('th', 'number', 'Samples'),
      element('th', 'number', 'Line'), element('th', 'number', 'Address'), element('th'));
  return element('table', 'listing machine', head, ...code.map((instruction, index) => {
    const [address, text, line, samples] = instruction;
    const row = element('tr', '',
        most > 0 && element('td', 'number', samples ? formatAmount(samples, 'count') : ''),
        element('td', 'number', line && line !== code[index - 1]?.[2] ? String(line) : ''),
        element('td', 'number hint', address), element('td', 'text', text));
    if (samples) row.style.setProperty('--share', `${45 * samples / most}%`);
    row.dataset.line = String(line);
    return row;
  }));
}

/** @param {Func} func @param {SourceFile | undefined} file */
function whyNoSource(func, file) {
  const {kind, name} = func;
  if (!report.hasSource) return 'This report was made with --no-source.';
  if (kind === 'root') return 'There are no calls in what is selected.';
  if (file?.text && !currentModel().rows.has(report.functions.indexOf(func))) {
    return 'It has no calls in what is selected.';
  }
  if (file) return `${file.path} is not in this report: it is a system file, or could not be read.`;
  if (kind === 'function') return 'No source file is known for it. Build with -g.';
  return `${name} is not a function, and has no source. The call tree shows where it occurs.`;
}

/** The heaviest that has source, or failing that the heaviest function. @param {Model} model */
function defaultSource(model) {
  const funcs = rowsBySelf(model, state.weight).map(({func}) => func);
  return funcs.find((func) => report.functions[func].lastLine) ??
      funcs.find((func) => report.functions[func].kind === 'function') ?? funcs.at(0) ?? 0;
}

/** @returns {View} */
export function sourceView() {
  const tools = element('div', 'tools');
  const panes = element('div', 'panes');
  let shown = '';
  /** @type {Model | undefined} */
  let shownModel;
  const update = () => {
    const model = currentModel();
    const id = state.func < 0 ? defaultSource(model) : state.func;
    const func = report.functions[id];
    const file = report.files[func.file ?? -1];
    fill(tools, choice(['Source', 'With machine code'], Number(state.code),
        (index) => setState({code: index === 1})), functionLabel(id), hint(file?.path),
    file?.changed && element('span', 'badge loss', 'changed since the recording'),
    Boolean(func.instances) &&
        element('span', 'badge loss', `lines add up all ${func.instances} instances`),
    !model.hasDetails && hint('Lines show the whole report.'));
    const key = `${id} ${state.code} ${state.weight}`;
    if (key === shown && model === shownModel) return;
    const top = key === shown ? panes.firstElementChild?.scrollTop : 0;
    [shown, shownModel] = [key, model];
    fill(panes,
        element('div', {tabIndex: 0}, ...func.lastLine ?
            [sourceListing(func, file, state.code),
              costsBesideLines(model.rows.get(id), func, file)] :
            [element('p', 'empty', whyNoSource(func, file))]),
        state.code && element('div', {tabIndex: 0}, func.code ? codeListing(func.code) :
            element('p', 'empty', report.hasSource ? 'Machine code is kept for the heaviest ' +
                'functions, if objdump is installed and the program has not been rebuilt.' :
                whyNoSource(func, file))));
    panes.firstElementChild?.scrollTo(0, top ?? 0);
  };
  return {parts: [tools, panes], update};
}
