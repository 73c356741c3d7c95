// Numbers and names as people read them.

const countFormat = new Intl.NumberFormat('en-US', {maximumFractionDigits: 0});

/** @param {number} count */
function formatCount(count) {
  return countFormat.format(count);
}

/** @param {number} count @param {string} noun */
function plural(count, noun) {
  return `${formatCount(count)} ${noun}${count === 1 ? '' : 's'}`;
}

/** @param {number} value @param {number} step @param {string[]} units */
function scaled(value, step, units) {
  let unit = 0;
  for (; value >= 999.5 && unit + 1 < units.length; unit++) value /= step;
  const digits = unit === 0 || value >= 99.95 ? 0 : value >= 9.995 ? 1 : 2;
  return `${value.toFixed(digits)} ${units[unit]}`;
}

/** @param {number} ns */
function formatTime(ns) {
  return scaled(ns, 1000, ['ns', 'µs', 'ms', 's']);
}

/** A moment, with the digits that tell it from one `step` later.
 * @param {number} ns @param {number} step */
function formatMoment(ns, step) {
  const power = Math.min(3, Math.floor(Math.log10(Math.max(report.end, 1)) / 3));
  const digits = Math.max(0, 3 * power - Math.floor(Math.log10(Math.max(step, 1))));
  return `${(ns / 1000 ** power).toFixed(digits)} ${['ns', 'µs', 'ms', 's'][power]}`;
}

/** @param {number} value @param {Unit} unit */
function formatAmount(value, unit) {
  if (unit === 'ns') return formatTime(value);
  if (unit === 'bytes') return scaled(value, 1024, ['B', 'KiB', 'MiB', 'GiB', 'TiB']);
  return formatCount(value);
}

/** @param {number} value @param {number} weight */
function formatWeight(value, weight) {
  return formatAmount(value, report.weights[weight].unit);
}

/** @param {number} part @param {number} whole */
function formatShare(part, whole) {
  const percent = whole ? 100 * part / whole : 0;
  return percent > 0 && percent < 0.05 ? '<0.1%' : `${percent.toFixed(1)}%`;
}

/** @param {number} func */
function shortName(func) {
  return report.functions[func].label ?? report.functions[func].name;
}

/** @param {number} func */
function isUndercounted(func) {
  return report.functions[func].undercounted || currentModel().inGaps > 0;
}

/** A function's cost, with ~ before a rough time and + after a count that is a lower bound.
 * @param {number} func @param {number} value @param {number} weight @param {boolean} [isTotal] */
function formatCost(func, value, weight, isTotal = false) {
  const {rough, roughTotal} = report.functions[func];
  return (weight === TIME && (isTotal ? roughTotal : rough) ? '~' : '') +
      formatWeight(value, weight) + (weight === CALLS && isUndercounted(func) ? '+' : '');
}

/** @param {number} func @param {number} count */
function formatCalls(func, count) {
  return isUndercounted(func) ? `${formatCount(count)}+ calls` : plural(count, 'call');
}

/** Drops a name's outer scopes, and then its end. @param {string} text @param {number} length */
function clipName(text, length) {
  for (let scope; text.length > length && (scope = /^[^:(]*::/.exec(text));) {
    text = text.slice(scope[0].length);
  }
  return text.length <= length ? text : `${text.slice(0, length - 1)}…`;
}

/** "file.cpp:12", or else the module. @param {number} func */
function placeOf(func) {
  const {file, line, module} = report.functions[func];
  if (file === undefined) return module ?? '';
  return `${report.files[file].path.split(/[\\/]/).pop()}${line ? `:${line}` : ''}`;
}

/** @param {number} index */
function threadLabel(index) {
  const {name, id, process} = report.threads[index];
  const {program, pid} = report.processes[process];
  return `${name || 'thread'} (${report.processes.length > 1 ? `${program} ${pid}, ` : ''}${id})`;
}
