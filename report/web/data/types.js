// What the page is given: the other side of report/html/data.cpp.
//
// Times are in nanoseconds. A field that was not measured is absent.

/**
 * Where the page gets its data. No other module knows whether that is the file itself or a server.
 * @typedef {object} DataSource
 * @property {() => Promise<ReportData>} report
 * @property {() => Promise<Timeline>} timeline Asked only if the report `hasTimeline`.
 */

/**
 * Something that adds up along the tree. Every view offers all that the report lists.
 * @typedef {{key: string, label: string, unit: Unit, byThread: boolean}} Weight
 * @typedef {'ns' | 'count' | 'bytes'} Unit
 */

/**
 * @typedef {object} Func
 * @property {string} kind As in the JSON report.
 * @property {string} name
 * @property {string} [label] What to show, if the name is too long or not unique.
 * @property {string} [signature]
 * @property {string} [module]
 * @property {number} [file] An index into the files.
 * @property {number} [line]
 * @property {number} [lastLine] Where its source ends, if that is in the page.
 * @property {boolean} [system]
 * @property {boolean} [inlined] It has no code of its own, and was seen in samples.
 * @property {boolean} [onlySampled] It has no hooks, so its calls are not known.
 * @property {[low: number, high: number]} [interval] Of its self time in the whole report.
 * @property {boolean} [rough] That interval reaches more than a third of the time to one side.
 * @property {boolean} [roughTotal] The same, of its total.
 * @property {boolean} [roughDurations] They are of early calls, or the samples contradict them.
 * @property {boolean} [muted] Only its early calls were stamped.
 * @property {boolean} [undercounted] And its later calls were not counted.
 * @property {Durations} [durations] Over the whole report.
 * @property {[address: string, text: string, line: number, samples: number][]} [code]
 *
 * @typedef {{min: number, p50: number, p99: number, max: number, buckets: number[][]}} Durations
 */

/**
 * @typedef {object} SourceFile
 * @property {string} path
 * @property {Record<number, string>} [text] By line number; only the lines of recorded functions.
 * @property {boolean} [changed] It is newer than the recording.
 * @property {Record<number, LineCosts>} lines
 *
 * @typedef {{costs: Record<string, number>, callees?: number[]}} LineCosts Costs by weight key.
 */

/**
 * A thread's calling-context tree, in columns. Node 0 is the root, and parents come first.
 * @typedef {object} Thread
 * @property {string} name
 * @property {number} id
 * @property {number} process
 * @property {number} begin
 * @property {number} end
 * @property {number[]} parent
 * @property {number[]} func
 * @property {number[][]} self By weight, then by node.
 * @property {Note[]} notes
 *
 * @typedef {{func: number, node: number, count: number, min?: string, max?: string,
 *            last?: string, lastAt: number}} Note Numbers are text, to keep all 64 bits.
 */

/**
 * @typedef {object} Memory
 * @property {string} verdict
 * @property {[label: string, value: number, unit: Unit][]} figures
 * @property {Plot[]} plots
 * @property {MemoryTable[]} tables
 * @property {Leak[]} leaks
 * @property {number} leaksLeftOut
 *
 * @typedef {{title: string, columns: [label: string, unit: Unit][],
 *            rows: {name: string, depth: number, values: number[]}[]}} MemoryTable
 * @typedef {{bytes: number, blocks: number, state: string, path: Frame[]}} Leak
 * @typedef {{name: string, place: string, system: boolean, func?: number}} Frame Innermost first.
 * @typedef {{name: string, unit?: Unit, at: number[], value: number[]}} Plot
 */

/**
 * @typedef {object} ReportData
 * @property {{pid: number, program: string, command: string, exitStatus?: number}[]} processes
 * @property {number} begin
 * @property {number} end
 * @property {number} calls Also those that were folded into their callers.
 * @property {number} correction The profiler's own cost, which was taken out of the times.
 * @property {number} slowdown How many times as long the program ran for being recorded.
 * @property {boolean} mostlyIdle Then running time is the better first answer.
 * @property {boolean} raw
 * @property {boolean} hasSource
 * @property {boolean} hasTimeline
 * @property {Weight[]} weights Time is first, and calls are second.
 * @property {Func[]} functions
 * @property {SourceFile[]} files
 * @property {Thread[]} threads
 * @property {{message: string, loss: boolean}[]} diagnostics
 * @property {Waits} [waits]
 * @property {Memory} [memory]
 * @property {Pick<Thread, 'parent' | 'func' | 'self'>} [shared] What no one thread accounts for.
 */

/**
 * Asked for only when it is needed.
 * @typedef {object} Timeline
 * @property {number} grain If not 0, only calls that run across a multiple of it are present.
 * @property {number} calls How many there were.
 * @property {number} slice Costs are known for slices that start at its multiples and at `cuts`.
 * @property {number[]} cuts
 * @property {string[]} weights The keys of those that slices have.
 * @property {Track[]} tracks By thread.
 * @property {Plot[]} plots
 * @property {number} pointsLeftOut
 * @property {{func: number, at: number, thread: number, color?: string}[]} markers By time.
 * @property {number} markersLeftOut
 *
 * @typedef {object} Track
 * @property {{begin: number[], length: number[], overhead: number[], depth: number[],
 *             func: number[]}} spans In order of entry.
 * @property {{begin: number[], node: number[], self: number[][]}} cells By slice.
 * @property {Gap[]} gaps In order. They have no spans and no cells.
 */

/** @typedef {[from: number, to: number]} Gap */

/**
 * The longest few of each. Function 0 is code that was not recorded.
 * @typedef {object} Waits
 * @property {{waiter: number, holder: number, waits: number, time: number,
 *             thread: string}[]} contention
 * @property {{path: string, time: number, opens: number, reads: number, writes: number,
 *             syncs: number, failures: number, read: number, written: number,
 *             callers: {func: number, time: number}[]}[]} files
 * @property {number} contentionCount
 * @property {number} fileCount
 */

export {};
