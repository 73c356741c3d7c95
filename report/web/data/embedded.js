// The source of a page that stands alone: its data lies in the file, as JSON that is deflated and
// in base64, so that no text of the user's is ever parsed as HTML.

/** @import {DataSource, ReportData, Timeline} from './types.js' */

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
  return {
    async report() {
      return /** @type {ReportData} */ (await unpack(textOf('report-data')));
    },
    async timeline() {
      const data = /** @type {Timeline} */ (await unpack(textOf('timeline-data')));
      // Moments are stored as differences, which compress far better.
      for (const {spans, cells} of data.tracks) {
        for (const column of [spans.begin, cells.begin]) {
          for (let i = 1; i < column.length; i++) column[i] += column[i - 1];
        }
      }
      return data;
    },
  };
}
