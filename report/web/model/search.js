// Which functions the search finds.

import {report} from '../data/loaded.js';
import {placeOf} from './names.js';
import {state} from './state.js';

/** @type {{search: string, hits: boolean[]}} */
let searched = {search: '', hits: []};

/** Whether a function's name or file has every word of the search. @param {number} func */
export function matchesSearch(func) {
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
