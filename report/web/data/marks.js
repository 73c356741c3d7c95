// The bits of a span's `marks`, as report/html/timeline_json.cpp sets them.

/** Calls are left out just before it, beside it. */
export const THINNED_BEFORE = 1;
/** Calls are left out just before its end, beneath it. */
export const THINNED_AT_END = 2;
export const NEVER_ENDED = 4;
/** The call began earlier, or went on later. */
export const PART_OF_CALL = 8;
