// Which functions the search finds.

import {report} from '../data/loaded.js';
import {placeOf, shortName} from './names.js';
import {state} from './state.js';

/** @type {{search: string, hits: boolean[]}} */
let searched = {search: '', hits: []};

/** @param {string} name */
function withoutTemplateArguments(name) {
  let depth = 0;
  return name.replace(/operator(?:<=>|<<?|->|>>?)|[<>]|[^<>]/g, (token) => {
    if (token === '<') depth++;
    const isOutside = depth === 0;
    if (token === '>' && depth > 0) depth--;
    return isOutside ? token : '';
  });
}

/** Whether a function's name or file has every word of the search. Template arguments that are not
 * shown count only for a search that has some.
 * @param {number} func */
export function matchesSearch(func) {
  if (!state.search) return true;
  if (searched.search !== state.search) {
    const words = state.search.toLowerCase().split(/\s+/);
    const hits = report.functions.map(({kind, name}, index) => {
      const isWhole = kind !== 'function' || state.search.includes('<');
      const full = isWhole ? name : withoutTemplateArguments(name);
      const text = `${shortName(index)} ${full} ${placeOf(index)}`.toLowerCase();
      return words.every((word) => text.includes(word));
    });
    searched = {search: state.search, hits};
  }
  return searched.hits[func];
}
