// The sorted columns of the timeline.

/** Moments are sent as differences, which compress far better. @param {number[]} column */
export function addUp(column) {
  for (let i = 1; i < column.length; i++) column[i] += column[i - 1];
}

/** The index of the first element that is at least `value`.
 * @param {number[]} sorted @param {number} value */
export function lowerBound(sorted, value) {
  let low = 0;
  for (let high = sorted.length; low < high;) {
    const middle = (low + high) >> 1;
    if (sorted[middle] < value) low = middle + 1;
    else high = middle;
  }
  return low;
}
