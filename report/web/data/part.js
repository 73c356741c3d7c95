// Lays a server's report on a range or on some threads over the whole report, so that functions,
// threads and weights keep their numbers and every view can show it.

/** @import {ReportData, Thread} from './types.js' */

/** @param {ReportData} whole @param {ReportData} part @returns {ReportData} */
export function overlay(whole, part) {
  const weights = whole.weights.map(({key}) => part.weights.findIndex((each) => each.key === key));
  /** @template {Pick<Thread, 'parent' | 'self'>} Tree @param {Tree} tree */
  const reweighed = (tree) =>
    ({...tree, self: weights.map((weight) => tree.self[weight] ?? tree.parent.map(() => 0))});
  const trees = new Map(part.threads.map((tree) => [`${tree.process} ${tree.stream}`, tree]));
  const nothing = {parent: [0], func: [0], self: [], notes: [], sharedOut: []};
  const count = Math.max(whole.functions.length, part.functions.length);
  const functions = Array.from({length: count}, (_, func) => {
    const [known, own] = [whole.functions[func], part.functions[func]];
    if (own && (!known || own.kind !== 'unused')) return {...own, label: known?.label ?? own.label};
    const {kind, name, label, signature, module, file, line, system} = known;
    return {kind, name, label, signature, module, line, system,
      file: file === undefined ? file : part.files.length + file};
  });
  return {
    ...whole,
    functions,
    files: [...part.files, ...whole.files],
    threads: whole.threads.map((thread) =>
      reweighed({...thread, ...trees.get(`${thread.process} ${thread.stream}`) ?? nothing})),
    shared: part.shared && reweighed(part.shared),
    memory: part.memory,
    waits: part.waits,
    calls: part.calls,
    correction: part.correction,
    slowdown: part.slowdown,
    mostlyIdle: part.mostlyIdle,
    outliers: part.outliers,
    diagnostics: part.diagnostics,
  };
}
