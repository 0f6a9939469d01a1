// What ptxlive puts in the page. `results` is the command's --json document, with a `page` object
// added to each function. Close-ups come from tool/json/closeup.c.
import { byId } from "./dom.js";

/** @typedef {number | null} Known null where it is not */
/** @typedef {{file: string, line: number} | null} SourcePlace */

/**
 * @typedef {{registers: Known, stack: Known, spill_stores: Known, spill_loads: Known,
 *   shared: Known, barriers: Known, origin?: string | null, final?: boolean}} Resources
 * @typedef {{registers?: number, shared?: number, block?: number, percent: number}} OccupancyStep
 * @typedef {{basis: string, registers: number, shared: number, block: number, block_source: string,
 *   blocks_per_sm: number, warps_per_sm: number, percent: number, limits?: Record<string, Known>,
 *   limited_by?: string[], max_registers: Known, next: OccupancyStep | null,
 *   other_block?: OccupancyStep | null, cannot_run?: string | null,
 *   lacks_dynamic_shared?: boolean}} Occupancy
 * @typedef {{algorithm: string, limit: number, registers: number, spilled: string[],
 *   stores: number, loads: number, copies: number}} AllocationSummary
 */

/**
 * @typedef {object} FunctionResult
 * @property {string} name
 * @property {string} demangled
 * @property {string} kind
 * @property {Known} instructions
 * @property {Known} declared
 * @property {{registers: number, predicates: number, line: Known} | null} peak
 * @property {{registers: number, low: number, high: number} | null} estimate
 * @property {Resources | null} ptxas
 * @property {Occupancy | null} occupancy
 * @property {{instructions: number, load_batches: number[], mix: Record<string, number>}}
 *   [machine_code]
 * @property {{code: string, message: string, line: Known, source: SourcePlace,
 *   explanation?: string | null}[] | null} [findings]
 * @property {AllocationSummary[]} [allocations]
 * @property {{name: string, module: string, curve: string | null, closeup: Known,
 *   has_code: boolean, figures: Known[]}} page
 */

/**
 * @typedef {{label: string | null, first: number, end: number, successors: number[], depth: number,
 *   header: boolean, reachable: boolean}} Block a successor past the last block is the return
 * @typedef {{name: string, registers: number, defined: Known, next_use: Known, source: SourcePlace,
 *   next_use_source: SourcePlace, inlined: string | null, address: boolean,
 *   idle_in_loop: boolean}} PeakValue
 * @typedef {{line: Known, source: SourcePlace, stores: number, loads: number, address: Known,
 *   loop_depth: Known}} SpillSite
 * @typedef {{cause: string, bytes: Known, on_stack: boolean | null, unbounded: boolean,
 *   function: string, line: Known, source: SourcePlace, inlined: string | null,
 *   sites?: SpillSite[]}} LocalObject
 * @typedef {{steps: string[], ptxas: Resources, occupancy_percent: number, command: string,
 *   before: Resources | null, occupancy_percent_before: Known,
 *   in_source: string | null, condition: string | null, cures: string[],
 *   values: AdvisedValues[]}} Advice
 * @typedef {{action: string, count: number, name: string | null, line: Known,
 *   source: SourcePlace}} AdvisedValues
 */

/**
 * @typedef {{line: Known, source: SourcePlace, address: Known,
 *   calls?: {file: string, line: number}[] | null}} CodePlace
 * @typedef {CodePlace & {registers: number, reason: string, name: string | null,
 *   opcode: string | null}} Holder
 * @typedef {CodePlace & {registers: number, basis: string, live: number, loop_depth: number,
 *   loop: SourcePlace, held_by: Holder[]}} MachinePeak
 * @typedef {CodePlace & {loop_depth: number, loop: SourcePlace, count: number}} SpillTraffic
 * @typedef {Holder & {loop_depth: number, stores: number, loads: number, cost: number,
 *   space: string, roles: number[], stored_at: SpillTraffic | null,
 *   loaded_at: SpillTraffic | null}} Spill
 * @typedef {[row: number, depth: number, isLoad: boolean]} SpillMark
 * @typedef {{peak: Known, spill_stores: Known, spill_loads: Known}} RoleUse
 * @typedef {RoleUse & {budget: number, action?: string}} RoleFigures no action at the entry
 * @typedef {RoleFigures & CodePlace & {warpgroups: number[] | null}} Role
 * @typedef {RoleUse & {registers: number, read: boolean, from: string | null, pool: Known,
 *   budgets_fit: boolean | null}} RoleEntry
 */

/**
 * Instructions are numbered from 0. The fields from `live_at_peak` on are those of `explain`.
 * Without PTX, the instructions are the machine code's, and there are no rows or registers.
 * @typedef {object} Closeup
 * @property {[line: number, instruction: number, text: string][]} rows -1 for no instruction
 * @property {number[]} pressure before each instruction
 * @property {[name: string, slots: number, ranges: number[], reads: number[], writes: number[]][]}
 *   registers
 * @property {Block[]} blocks
 * @property {{files: string[], rows: [file: number, line: number, text: string | null][],
 *   origins: number[][], origin_of: number[]} | null} source
 * @property {[address: number, line: number, live: Known, text: string, spill: boolean][] | null}
 *   sass
 * @property {[first: number, end: number, depth: number, role: number][]} sass_stretches the role
 *   is -1 before any
 * @property {SpillMark[]} spill_marks
 * @property {number[]} sass_source_rows by machine instruction, if it has no PTX line; else empty
 * @property {string | null} no_sass
 * @property {number[]} load_batches
 * @property {boolean} has_ptx
 * @property {boolean} is_shipped the machine code has no PTX lines
 * @property {[registers: number, meaning: string][]} terms from the peak to the estimate
 * @property {string | null} not_tried
 * @property {PeakValue[] | null} live_at_peak
 * @property {LocalObject[] | null} local_memory
 * @property {Known} stack_padding
 * @property {Known} stack_unexplained
 * @property {Known} rewrites_tried
 * @property {Advice[] | null} advice
 * @property {Advice | null} bounds_only
 * @property {{in_source: string, blocks: Known, with: Resources, without: Resources} | null}
 *   bound_effect
 * @property {string | null} search_cut_short
 * @property {string | null} advice_refused
 * @property {{step: string, when: string, in_source: string | null}[]} [worth_timing]
 * @property {string | null} source_language
 * @property {MachinePeak | null} machine_peak
 * @property {Spill[] | null} spills
 * @property {Role[] | null} roles
 * @property {RoleEntry | null} role_entry
 * @property {SpillSite[] | null} [other_local_accesses]
 * @property {{reason: string | null, cure: string | null} | null} reassembly
 */

/**
 * @typedef {{file: string, text: string | null, old_line: Known, new_line: Known,
 *   old_registers: Known, new_registers: Known}} LineChange
 * @typedef {{kind: string, gain: number, text: string}} Reason
 * @typedef {{trend: string, summary: string | null, source_lines: LineChange[],
 *   reasons: Reason[], code_changed: boolean | null,
 *   physical_lines: boolean, old: FunctionResult, new: FunctionResult}} Pair
 * @typedef {{file: string, arch: string | null, ptxas_version: string | null, notes?: string[],
 *   functions: FunctionResult[]}} ModuleResult
 * @typedef {{command: string, modules?: ModuleResult[], pairs?: Pair[], notes?: string[],
 *   page?: {old: string, new: string, added: FunctionResult[], removed: FunctionResult[]}}} Results
 */

/**
 * A row of the table.
 * @typedef {object} Entry
 * @property {number} id its place among the entries
 * @property {FunctionResult} shown in a diff, the new version if there is one
 * @property {Pair} [pair]
 * @property {string} [trend]
 * @property {ModuleResult} [module]
 */

/** @type {(id: string) => any} */
export const embedded = (id) => JSON.parse(byId(id).textContent ?? "");

/** @type {Results} */
export const results = embedded("results");

/** @type {string[]} */
export const errors = embedded("errors");

/** @type {Record<string, {text: string, overhead: boolean}>} */
export const holdReasons = embedded("reasons");

/** @type {Record<string, [registers: number, percent: number][]>} */
const curves = embedded("curves");

/**
 * The most registers that give each occupancy.
 * @param {FunctionResult} shown
 */
export const occupancySteps = (shown) => curves[shown.page.curve ?? ""] ?? [];

/** @type {Entry[]} */
export const entries = [
  ...(results.modules ?? []).flatMap((module) =>
    module.functions.map((shown) => ({ shown, module })),
  ),
  ...(results.pairs ?? []).map((pair) => ({ shown: pair.new, pair, trend: pair.trend })),
  ...(results.page?.added ?? []).map((shown) => ({ shown, trend: "added" })),
  ...(results.page?.removed ?? []).map((shown) => ({ shown, trend: "removed" })),
].map((entry, id) => ({ ...entry, id }));
