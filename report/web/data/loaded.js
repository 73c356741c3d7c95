// What has been loaded from the page's source. Other modules read it, and only this one sets it.

import {overlay} from './part.js';
/** @import {DataSource, ReportData, Timeline} from './types.js' */

/** The indices of the two weights that every report has. */
export const TIME = 0;
export const CALLS = 1;

/** @type {ReportData} */
export let whole;
/** @type {ReportData} What the views show: the whole, or a server's report on a part of it. */
export let report;
/** @type {Timeline | undefined} Only a file has one. */
export let timeline;
/** @type {DataSource} */
export let source;
/** @type {ReportData | undefined} */
let shownPart;
/** @type {Promise<void> | undefined} */
let timelineLoading;

/** @param {DataSource} given */
export async function loadReport(given) {
  whole = report = await given.report();
  source = given;
  timeline = timelineLoading = shownPart = undefined;
}

/** For a run that goes on. */
export async function reloadReport() {
  whole = await source.report();
  showPart(shownPart);
}

/** @param {ReportData | undefined} part */
export function showPart(part) {
  shownPart = part;
  report = part ? overlay(whole, part) : whole;
}

export function isServed() {
  return Boolean(source.part);
}

export function loadTimeline() {
  timelineLoading ??= source.timeline?.().then((data) => {
    timeline = data;
  });
  return timelineLoading;
}
