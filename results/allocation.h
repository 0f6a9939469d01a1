// What `alloc` finds for a function, and its JSON. Each function of the report adds:
//
//   lower_bound   the peak of liveness: no allocation without spills can use fewer registers
//   allocations   [{algorithm, limit, registers, predicates, pinned, stores, loads, copies,
//                   coalesced, local_bytes, checked, ptxas,
//                   fusion_risk: null or {multiply_line, add_line, cause},
//                   spilled: [name],
//                   spills: [{name, variable, line, reason, stores, loads}],
//                   assignment: [{name, variable, slot, width, from_line, to_line}],
//                   predicate_assignment: the same}]
//
// `name` is a register of the input. `variable` tells its unrelated values apart ("%r1", "%r1#2"),
// and is unique in the function. `ptxas` has the figures of the PTX that -o wrote, or is null.
//
// With a lesson (--trace), each function also has
//
//   liveness      {blocks: [{block, from_line, to_line, successors, use, def}],
//                  rounds: [[{block, changed, live_in, live_out}]]}; both empty if it is too large
//   intervals     [{variable, name, width, from_line, to_line, ranges: [[from_line, to_line]]}]
//   interference  {nodes: [variable], edges: [[index, index]]}
//   trace_notes   [sentence]: what was left out of a large function
//
// and each allocation has `steps_left_out` and `steps`: [{kind, variables, slot, line, text}],
// where `slot` and `line` may be null. To replay them, keep a state for each variable:
//
//   round      a new pass or phase begins: forget all slots, merges and the stack, but not the
//   spills assign     variables[0] takes `slot` at `line`; in briggs it also leaves the stack free
//   it gives back `slot`                                   (linear-scan, ssa) spill      it goes to
//   memory: everywhere, or in ssa from `line` until it is reloaded temporary  spill code for it
//   borrows `slot` at `line` alone       (linear-scan, briggs) coalesce   variables[1] is merged
//   into variables[0]               (briggs) simplify   it leaves the graph for the stack, sure of
//   a slot      (briggs) candidate  it leaves the graph for the stack, and may be spilled  (briggs)
//   reload     it comes back from memory at `line`                    (ssa)
//   phi        it gets a phi at `line`                                (ssa)
//   copy       it moves to `slot` at `line`                           (ssa)
//   note       only the sentence
#pragma once

#include "regalloc/allocation.h"
#include "regalloc/lesson.h"
#include "results/json.h"

typedef struct AllocationReport {
    VEC(Allocation) allocations; // each has passed the checker
    const Lesson *lesson;        // NULL unless it was asked for
    bool has_ptxas;              // whether the allocated PTX was assembled
    Resources ptxas;
} AllocationReport;

// The whole document of `alloc --json`.
json_t *allocations_to_json(const Report *report);
