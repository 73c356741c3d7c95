// Processes that crashed or failed, and the calls that they never ended.

import {report} from '../data/loaded.js';
import {formatMoment, plural} from '../model/format.js';
import {clipName, placeOf, shortName} from '../model/names.js';
import {setState} from '../model/state.js';
import {button, element, hint, notice} from '../ui/widgets.js';
/** @import {Ending} from '../data/types.js' */

const MOST_ENDINGS = 8;
const MOST_CALLERS = 6;

/** @param {Ending} ending */
export function describeEnding({status, signal}) {
  if (signal) return `was killed by ${signal}`;
  return status === undefined ? 'crashed, was killed or called _exit' :
                                `ended with status ${status}`;
}

/** @param {NonNullable<Ending['last']>} last */
function describeLastCalls({thread, certain, at, depth, open}) {
  const [innermost, ...callers] = [...open].reverse();
  const names = callers.slice(0, MOST_CALLERS).map((func) => clipName(shortName(func), 40));
  const {id, end} = report.threads[thread];
  const margin = Math.max(end - at, 2000);
  const show = () => setState({view: 'timeline', func: innermost, range: [], threads: [thread],
    zoom: [at - 2 * margin, end + margin]});
  return [certain ? ', in ' : '. The last thread to be active was in ',
    element('code', '', clipName(shortName(innermost), 80)), ` (${placeOf(innermost)}). `,
    button('Show its last calls', show, 'callee'), '\n',
    hint(`Thread ${id} entered it at ${formatMoment(at, 1000)}`,
        names.length > 0 && `, from ${names.join(' ← ')}`, depth > names.length + 1 && ' ← …',
        `. ${plural(depth, 'call')} never ended.`)];
}

/** The worst first. */
export function endingNotices() {
  const gravity = (/** @type {Ending} */ {signal, status}) => signal ? 2 : Number(Boolean(status));
  const endings = [...report.endings].sort((a, b) => gravity(b) - gravity(a));
  const notices = endings.slice(0, MOST_ENDINGS).map((ending) => {
    const {program, pid} = report.processes[ending.process];
    return notice(['Cut short', 'Failed', 'Crashed'][gravity(ending)], true,
        `${program}${report.processes.length > 1 ? ` (process ${pid})` : ''} `,
        describeEnding(ending), ...ending.last ? describeLastCalls(ending.last) : ['.']);
  });
  const rest = endings.length - notices.length;
  return rest ? [...notices, notice('Failed', true, `And ${rest} more.`)] : notices;
}
