// The source of a page that `ticktree view` serves: the other side of viewer/session.cpp.

import {addUp} from './sorted.js';
/** @import {DataSource, Picture, Scope, Series} from './types.js' */

/** @param {Scope} scope */
function scopeParameters({range: [from, to], threads, version}) {
  return {version, threads: threads.join('_') || undefined,
    from: from && Math.max(0, Math.floor(from)), to: to && Math.max(0, Math.ceil(to))};
}

/** @param {string} address The page's own, which holds the token. @returns {DataSource} */
export function servedSource(address) {
  /** @param {string} question @param {Record<string, string | number | undefined>} [given] */
  const ask = async (question, given = {}) => {
    const query = new URLSearchParams(Object.entries(given).flatMap(([name, value]) =>
      value === undefined ? [] : [[name, String(value)]]));
    const response = await fetch(new URL(`${question}?${query}`, address)).catch(() => {
      throw new Error('ticktree view does not answer. If it was stopped, start it again.');
    });
    if (!response.ok) throw new Error(await response.text() || response.statusText);
    return response.status === 204 ? undefined : response.json();
  };
  return {
    report: () => ask('report'),
    part: (scope, code) => ask('part', {...scopeParameters(scope), code: Number(code)}),
    async picture(scope, pixels) {
      /** @type {Picture | undefined} */
      const picture = await ask('picture', {...scopeParameters(scope), pixels});
      for (const {spans} of picture?.tracks ?? []) addUp(spans.begin);
      return picture && {...picture, window: scope.range};
    },
    async series(func, scope, limits) {
      /** @type {Series | undefined} */
      const series = await ask('series', {...scopeParameters(scope), func, ...limits});
      if (series) addUp(series.begin);
      return series;
    },
    values: (depth, [thread, from, to]) => ask('values', {depth, thread, from, to}),
    why: (func, [thread, from, to]) => ask('why', {func, thread, from, to}),
  };
}
