// Fetches what the reader's choices need, and follows a run that goes on.

import {loadTimeline, reloadReport, showPart, source, timeline, whole} from '../data/loaded.js';
import {currentScope, render, state} from './state.js';

export const loading = {
  /** What last went wrong. */
  problem: '',
  follows: true,
};
let shownKey = '';
let askedKey = '';

/** Differs for choices that need different parts from a server. Empty for the whole report. */
function partKey() {
  const hasCode = state.code && state.view === 'source';
  return state.range.length || state.threads.length || hasCode ?
      `${state.range} ${state.threads} ${hasCode}` : '';
}

/** Shows why a question to the source failed. @param {unknown} error */
export function noteProblem(error) {
  loading.problem = error instanceof Error ? error.message : String(error);
  render();
}

async function loadPart() {
  const key = askedKey = partKey();
  const part = await source.part?.(currentScope(), key.endsWith('true'));
  if (key !== askedKey) return;
  // A newer question from another tab replaced it, so the next drawing asks again.
  if (!part) askedKey = '';
  else showPart(part);
  if (part) shownKey = key;
}

/** Starts to load what the choices need. The page is drawn again when it has come.
 * @param {boolean} showsTimeline */
export function loadChoices(showsTimeline) {
  if (source.timeline) {
    if (timeline || !(showsTimeline || state.range.length) || loading.problem) return;
    loadTimeline()?.then(render, (error) => noteProblem(
        `The timeline could not be opened. Was the file cut short? (${error})`));
  } else if (!partKey()) {
    if (shownKey) showPart(undefined);
    shownKey = askedKey = '';
  } else if (partKey() === shownKey) {
    askedKey = shownKey;
  } else if (partKey() !== askedKey) {
    loading.problem = '';
    loadPart().then(render, noteProblem);
  }
}

/** Whether the profile of the chosen range and threads is at hand. */
export function hasProfile() {
  return source.timeline ? Boolean(timeline) || !state.range.length : shownKey === partKey();
}

/** Reads the report again every second, or less often if that takes long, while it may change.
 * @param {() => void} onNews */
export async function followRun(onNews) {
  for (let spent = 0; whole.mayChange;) {
    await new Promise((resolve) => setTimeout(resolve, Math.max(1000, 3 * spent)));
    if (!loading.follows || document.hidden || !hasProfile()) continue;
    const start = performance.now();
    try {
      await reloadReport();
      if (partKey() && !state.range.length) await loadPart();
      loading.problem = '';
      onNews();
    } catch (error) {
      noteProblem(error);
    }
    spent = performance.now() - start;
  }
}
