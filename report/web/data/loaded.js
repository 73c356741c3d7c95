// What has been loaded from the page's source. Other modules read it, and only this one sets it.

/** @import {DataSource, ReportData, Timeline} from './types.js' */

/** The indices of the two weights that every report has. */
export const TIME = 0;
export const CALLS = 1;

/** @type {ReportData} */
export let report;
/** @type {Timeline | undefined} */
export let timeline;
/** @type {DataSource} */
let currentSource;
/** @type {Promise<void> | undefined} */
let timelineLoading;

/** @param {DataSource} source */
export async function loadReport(source) {
  report = await source.report();
  currentSource = source;
  timeline = timelineLoading = undefined;
}

export function loadTimeline() {
  timelineLoading ??= currentSource.timeline().then((data) => {
    timeline = data;
  });
  return timelineLoading;
}
