// The heap: its curve and peak, tags and heaps, and what was never freed.

/** @param {MemoryTable} table */
function memoryTableCard({title, columns, rows}) {
  const lines = rows.map(({name, depth, values}) => {
    const label = element('span', 'function', element('span', 'name', name));
    label.style.paddingLeft = `${16 * depth}px`;
    return element('div', 'line', label,
        ...values.map((value, index) => numberCell(formatAmount(value, columns[index][1]))));
  });
  return card(title, '', element('div', 'line hint', element('span', 'function'),
      ...columns.map(([label]) => numberCell(label))), ...lines);
}

/** @param {Leak} leak @param {number} rank */
function leakDetails({bytes, blocks, state: fate, path}, rank) {
  const own = path.filter(({func}) => !report.functions[func].system);
  const frames = state.hideSystem && own.length ? own : path;
  const [first] = own.length ? own : path;
  return element('details', {open: rank === 0 || frames.some(({func}) => func === state.func)},
      element('summary', '', element('b', '', formatAmount(bytes, 'bytes')),
          ` in ${plural(blocks, 'block')} ${fate}`, first && ', from ',
          first && element('code', '', clipName(shortName(first.func), 60))),
      ...frames.map(({func, place}) => functionLine(func, hint(place || placeOf(func)))));
}

/** @param {Memory} memory @returns {View} */
function memoryView(memory) {
  const page = element('div', 'page');
  const curve = new Surface('The heap over time', (pen) => {
    const scale = makeScale(report.begin, report.end + 1, curve.width);
    paintPlot(curve, pen, scale, memory.plots[0], AXIS_HEIGHT, curve.height - AXIS_HEIGHT);
    paintAxis(curve, pen, scale, []);
  });
  curve.pane.classList.add('curve');
  const update = () => {
    const model = currentModel();
    const weight = report.weights.findIndex(({key}) => key === 'allocated');
    const count = report.weights.findIndex(({key}) => key === 'allocations');
    const leaks = memory.leaks.filter(({path}) =>
      !state.search || path.some(({func}) => matchesSearch(func)));
    fill(page, element('h1', '', memory.verdict),
        element('div', 'figures', ...memory.figures.map(([label, value, unit]) =>
          figure(label, formatAmount(value, unit)))),
        !model.isWhole && element('p', 'notice', element('b', '', 'Note'),
            'Only "Who allocates" follows the chosen threads and range.'),
        memory.plots.length > 0 && element('section', 'card', curve.pane),
        element('div', 'cards',
            card('Who allocates', 'without callees', ...rowsBySelf(model, weight)
                .filter(({func, self}) => self[count] && matchesSearch(func)).slice(0, 12)
                .map(({func, self}) => functionLine(func, numberCell(plural(self[count], 'block')),
                    numberCell(formatWeight(self[weight], weight)),
                    shareBar(self[weight], model.root.total[weight])))),
            leaks.length > 0 && card('Never freed', 'by call path, innermost first',
                ...leaks.map(leakDetails), memory.leaksLeftOut > 0 && element('div', 'line hint',
                    `${plural(memory.leaksLeftOut, 'smaller path')} left out.`)),
            ...memory.tables.map(memoryTableCard)));
    curve.redraw();
  };
  return {parts: [page], update};
}
