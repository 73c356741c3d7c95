// What the page is given: the other side of report/html/data.cpp.
//
// Times are in nanoseconds. A field that was not measured is absent.

/**
 * Where the page gets its data. The file itself has one `timeline`, thinned to fit, from which the
 * page works out the profile of a range. A server is asked for each `picture` and `part`.
 * A promise of nothing means that a newer question has replaced this one.
 * @typedef {object} DataSource
 * @property {() => Promise<ReportData>} report
 * @property {() => Promise<Timeline>} [timeline] Asked only if the report `hasTimeline`.
 * @property {(scope: Scope, code: boolean) => Promise<ReportData | undefined>} [part]
 * @property {(scope: Scope, pixels: number) => Promise<Picture | undefined>} [picture]
 * @property {(func: number, scope: Scope, limits: {budget?: number, least?: number}) =>
 *            Promise<Series | undefined>} series A file has one for all scopes and limits.
 * @property {(func: number, call: number[]) => Promise<string | undefined>} why The call is given
 *           by its thread, beginning and end.
 * @property {(depth: number, call: number[]) => Promise<string | undefined>} [values] Likewise. A
 *           server's pictures have none.
 *
 * @typedef {{range: number[], threads: number[], version?: number}} Scope Each is all if empty.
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
 * @property {SourceFile['lines']} [lines] Its own costs, where other functions share its lines.
 * @property {number} [instances] Or else how many functions the costs on those lines add up.
 * @property {boolean} [recursive]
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
 * @property {number} stream
 * @property {number} begin
 * @property {number} end
 * @property {number[]} parent
 * @property {number[]} func
 * @property {number[][]} self By weight, then by node.
 * @property {number[]} sharedOut The nodes whose calls were counted by caller, and not by path.
 * @property {Gap[]} [gaps] From a server.
 * @property {Note[]} notes
 *
 * @typedef {{func: number, node: number, count: number, min?: string, max?: string,
 *            last?: string, lastAt: number}} Note Numbers are text, to keep all 64 bits.
 */

/**
 * @typedef {object} Memory
 * @property {string} verdict
 * @property {[label: string, value: number, unit: Unit, detail: string][]} figures
 * @property {Plot[]} plots Of all processes together.
 * @property {Plot[]} processPlots The largest few, if there are several.
 * @property {number} atPeak
 * @property {{frame: Frame, bytes: number}[]} holders At the peak.
 * @property {BadFree[]} badFrees
 * @property {number} badFreesLeftOut
 * @property {MemoryTable[]} tables
 * @property {Leak[]} leaks
 * @property {number} leaksLeftOut
 *
 * @typedef {{title: string, columns: [label: string, unit: Unit][],
 *            rows: {name: string, depth: number, values: number[]}[]}} MemoryTable
 * @typedef {{bytes: number, blocks: number, state: string, path: Frame[]}} Leak
 * @typedef {{count: number, freed: Frame[], bytes?: number, firstFreed?: Frame[],
 *            allocated?: Frame[]}} BadFree Only a double free has the last three.
 * @typedef {{name: string, place: string, system: boolean, func?: number,
 *            excerpt?: {first: number, line: number, text: string[]}}} Frame Innermost first.
 * @typedef {{name?: string, func?: number, unit?: Unit, at: number[], value: number[]}} Plot
 */

/**
 * A process that failed, or that vanished with no status known.
 * @typedef {object} Ending
 * @property {number} process
 * @property {boolean} cutShort It did not get to its exit.
 * @property {number} [status]
 * @property {string} [signal]
 * @property {{thread: number, certain: boolean, at: number, depth: number, open: number[]}} [last]
 *           The innermost open calls, outermost first, and when the last of them began.
 */

/**
 * @typedef {object} ReportData
 * @property {{pid: number, program: string, command: string}[]} processes
 * @property {Ending[]} endings
 * @property {string} arguments For a shell: the filters and traces that it was made from, if known.
 * @property {string} window And its --from and --to.
 * @property {number} [version] These three are from a server.
 * @property {boolean} [running]
 * @property {boolean} [mayChange]
 * @property {number[]} outliers Functions whose slowest call stands out.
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
 * What the timeline draws.
 * @typedef {object} Picture
 * @property {Track[]} tracks By thread.
 * @property {Plot[]} plots
 * @property {{func: number, at: number, thread: number, color?: string}[]} markers By time.
 * @property {number[]} [window] It has little outside this range.
 *
 * @typedef {object} Track
 * @property {number} grain If not 0, some calls that are shorter than this are left out.
 * @property {{begin: number[], length: number[], overhead: number[], depth: number[],
 *             func: number[], marks: number[]}} spans In order of entry; see marks.js.
 * @property {Record<number, string>} [values] By span: its arguments, texts and results, a line
 *           each. Empty if the file had no room for them.
 * @property {boolean} endsThinned Calls are left out after the last span.
 * @property {Gap[]} gaps In order. They have no spans and no cells.
 */

/**
 * What a file has besides its picture. Asked for only when it is needed.
 * @typedef {object} Slices
 * @property {number} calls How many there were.
 * @property {number} lastCalls So many of each thread are kept, however short.
 * @property {number} slice Costs are known for slices that start at its multiples and at `cuts`.
 * @property {number[]} cuts
 * @property {string[]} weights The keys of those that slices have.
 * @property {number} pointsLeftOut
 * @property {number} markersLeftOut
 *
 * @typedef {{begin: number[], node: number[], self: number[][]}} Cells By slice.
 * @typedef {Omit<Picture, 'tracks'> & Slices & {tracks: (Track & {cells: Cells})[]}} Timeline
 */

/**
 * One function's calls, by time. If there are too many, the slowest still have a point each, and
 * another point is the slowest of a group of neighbours.
 * @typedef {object} Series
 * @property {number[]} begin
 * @property {number[]} duration
 * @property {number[]} overhead The profiler's time within it.
 * @property {number[]} thread
 * @property {number[]} calls In its group.
 * @property {number[]} spread How much faster the fastest of those was.
 * @property {number} [overBudget] From a server.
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
