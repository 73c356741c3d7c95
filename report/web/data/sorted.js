// Searches the sorted columns of the timeline.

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
