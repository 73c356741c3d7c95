// The source of a page that stands alone: its data lies in the file, as JSON that is deflated and
// in base64, so that no text of the user's is ever parsed as HTML.

import {addUp} from './sorted.js';
/** @import {DataSource, ReportData, Series, Timeline} from './types.js' */

/** @typedef {{series: Record<number, Series>,
 *             explained: {func: number, thread: number, begin: number, text: string}[]}} Charts */

/** @param {string} base64 @returns {Promise<unknown>} */
function unpack(base64) {
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  const stream = new Response(bytes).body?.pipeThrough(new DecompressionStream('gzip'));
  return new Response(stream).json();
}

/** @param {(id: string) => string} textOf Gives the text of the element with that id.
 * @returns {DataSource} */
export function embeddedSource(textOf) {
  /** @type {Promise<Charts> | undefined} */
  let charts;
  const loadCharts = () => charts ??= unpack(textOf('chart-data')).then((unpacked) => {
    const data = /** @type {Charts} */ (unpacked);
    for (const {begin} of Object.values(data.series)) addUp(begin);
    return data;
  });
  return {
    async report() {
      return /** @type {ReportData} */ (await unpack(textOf('report-data')));
    },
    async timeline() {
      const data = /** @type {Timeline} */ (await unpack(textOf('timeline-data')));
      for (const {spans, cells} of data.tracks) [spans.begin, cells.begin].forEach(addUp);
      return data;
    },
    async series(func) {
      return (await loadCharts()).series[func] ??
          {begin: [], duration: [], overhead: [], thread: [], calls: [], spread: []};
    },
    async why(func, [thread, begin]) {
      return (await loadCharts()).explained.find((call) =>
        call.func === func && call.thread === thread && call.begin === begin)?.text;
    },
  };
}
