// Every function in one sortable table.

import {report, TIME} from '../data/loaded.js';
import {formatDuration, formatInterval} from '../model/cost_text.js';
import {plural} from '../model/format.js';
import {currentModel} from '../model/model.js';
import {placeOf, shortName} from '../model/names.js';
import {matchesSearch} from '../model/search.js';
import {state} from '../model/state.js';
import {amountColumn, costColumn, otherWeights, Table} from '../ui/table.js';
import {element, fill, functionLabel, hint, shareBar, weightChoice} from '../ui/widgets.js';
/** @import {Model, Row} from '../model/model.js' */
/** @import {Column} from '../ui/table.js' */
/** @import {View} from '../ui/widgets.js' */

/** @param {string} label @param {'min' | 'p50' | 'p99' | 'max'} key @returns {Column<Row>} */
function durationColumn(label, key) {
  const durationOf = (/** @type {Row} */ {func}) => report.functions[func].durations?.[key];
  return {...amountColumn(label, 'ns', durationOf), cell(row) {
    const duration = durationOf(row);
    return duration === undefined ? '' : formatDuration(row.func, duration);
  }};
}

/** @param {Model} model @returns {Column<Row>[]} */
function statisticsColumns(model) {
  const {weight} = state;
  const hasTimes = model.hasDetails && weight === TIME;
  /** @type {['min' | 'p50' | 'p99' | 'max', string][]} */
  const durations = [['p50', 'Median'], ['p99', 'p99'], ['max', 'Slowest']];
  return [
    {label: 'Function', width: 'minmax(220px, 1fr)', isText: true,
      cell: ({func}) => functionLabel(func), order: ({func}) => shortName(func).toLowerCase()},
    {label: 'Share', width: '140px',
      cell: ({self}) => shareBar(self[weight], model.root.total[weight])},
    costColumn('Self', weight, ({self}) => self[weight]),
    ...hasTimes ? [{label: 'Likely self', width: '150px',
      cell: (/** @type {Row} */ {func}) => hint(formatInterval(func))}] : [],
    costColumn('Total', weight, ({total}) => total[weight]),
    ...otherWeights().map((other) =>
      costColumn(report.weights[other].label, other, ({self}) => self[other])),
    ...(hasTimes ? durations : []).map(([key, label]) => durationColumn(label, key)),
    {label: 'Where', width: '160px', isText: true, cell: ({func}) => hint(placeOf(func)),
      order: ({func}) => placeOf(func)},
  ];
}

/** @returns {View} */
export function statisticsView() {
  const tools = element('div', 'tools');
  /** @type {Table<Row>} */
  const table = new Table('Statistics');
  table.sort.label = 'Self';
  const update = () => {
    const model = currentModel();
    const rows = [...model.rows.values()].filter(({func}) => matchesSearch(func));
    fill(tools, weightChoice(), hint(`${plural(rows.length, 'function')}. Self leaves out ` +
        'callees; total includes them, and counts recursion once. ~ marks a time that ' +
        'may be off by a third or more.'));
    table.show(statisticsColumns(model), rows);
  };
  return {parts: [tools, table.pane], update};
}
