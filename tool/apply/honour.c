#include "tool/apply/honour.h"

#include "ptx/coarse.h"
#include "ptx/names.h"

#include <inttypes.h>

// One effect, looked for in one kernel.
typedef struct {
    Arena *arena;
    const Draft *draft;
    const Effect *effect;
    uint32_t author; // the step's number
    const FunctionReport *before, *after;
    const char *arch;
    const char *complaint;
} Inquiry;

static Verdict PRINTF_LIKE(3) holds_if(Inquiry *inquiry, bool condition, const char *format, ...) {
    if (condition)
        return VERDICT_YES;
    va_list arguments;
    va_start(arguments, format);
    inquiry->complaint = format_string_v(inquiry->arena, format, arguments);
    va_end(arguments);
    return VERDICT_NO;
}

static LineHistory history_of(const Inquiry *inquiry, uint32_t position) {
    uint32_t line = inquiry->after->machine->code->code.items[position].ptx_line;
    return line ? draft_history(inquiry->draft, line) : (LineHistory){0, 0};
}

static uint32_t code_length(const FunctionReport *function) {
    return function->machine->code->code.count;
}

// Where a line's code is. Its address arithmetic carries the line too, so an access counts first.
static uint32_t position_of(const Inquiry *inquiry, uint32_t line, uint32_t *copies) {
    uint32_t first = NONE, first_access = NONE;
    *copies = 0;
    for (uint32_t i = 0; i < code_length(inquiry->after); i++) {
        if (history_of(inquiry, i).origin != line)
            continue;
        first = MIN(first, i);
        if (inquiry->after->machine->code->code.items[i].class <= SASS_LOCAL) {
            first_access = MIN(first_access, i);
            ++*copies;
        }
    }
    return first_access != NONE ? first_access : first;
}

static bool is_unchanged(const Inquiry *inquiry) {
    const SassFunction *before = inquiry->before->machine->code,
                       *after = inquiry->after->machine->code;
    bool same = before->code.count == after->code.count;
    for (uint32_t i = 0; same && i < after->code.count; i++)
        same = string_is(before->code.items[i].text, after->code.items[i].text);
    return same;
}

static Verdict check_order(Inquiry *inquiry) {
    const Effect *effect = inquiry->effect;
    uint32_t latest = 0, earliest = NONE, latest_line = 0, earliest_line = 0, copies, at;
    EACH_ID (line, effect->earlier)
        if ((at = position_of(inquiry, line, &copies)) != NONE && at >= latest) {
            latest = at;
            latest_line = line;
        }
    EACH_ID (line, effect->later)
        if ((at = position_of(inquiry, line, &copies)) < earliest) {
            earliest = at;
            earliest_line = line;
        }
    if (latest_line && earliest_line)
        return holds_if(
            inquiry, latest < earliest,
            "ptxas undid it: line %u is still ahead of line %u; add `%s` to hold the order",
            earliest_line, latest_line, effect->cure);
    return is_unchanged(inquiry)
               ? holds_if(
                     inquiry, false,
                     "ptxas undid it: the machine code is as before; add `%s` to hold the order",
                     effect->cure)
               : VERDICT_UNCHECKED;
}

static Verdict check_not_unrolled(Inquiry *inquiry) {
    uint32_t fewest = NONE, copies;
    EACH_ID (line, inquiry->effect->earlier)
        if (position_of(inquiry, line, &copies) != NONE && copies)
            fewest = MIN(fewest, copies);
    return fewest == NONE ? VERDICT_UNCHECKED
                          : holds_if(inquiry, fewest <= inquiry->effect->amount,
                                     "the loop's body is there %u times", fewest);
}

// The instructions of a class that the step wrote. SASS_CLASS_COUNT stands for any class.
static uint32_t count_own(const Inquiry *inquiry, SassClass class) {
    uint32_t count = 0;
    for (uint32_t i = 0; i < code_length(inquiry->after); i++)
        count += history_of(inquiry, i).author == inquiry->author &&
                 (class == SASS_CLASS_COUNT ||
                  inquiry->after->machine->code->code.items[i].class == class);
    return count;
}

static bool has_own_access(const Inquiry *inquiry, uint32_t bytes) {
    for (uint32_t i = 0; i < code_length(inquiry->after); i++) {
        const SassInstruction *access = &inquiry->after->machine->code->code.items[i];
        if (history_of(inquiry, i).author == inquiry->author && access->class < SASS_LOCAL &&
            4 * sass_words_moved(access) >= bytes)
            return true;
    }
    return false;
}

static bool has_instruction(const FunctionReport *function, const Effect *effect) {
    VEC_EACH (instruction, &function->machine->code->code)
        if (slice_starts_with(instruction->mnemonic, effect->mnemonic) &&
            (!effect->modifier || sass_has(instruction, effect->modifier)))
            return true;
    return false;
}

static Verdict check_blocks(Inquiry *inquiry) {
    const OccupancyReport *occupancy = inquiry->after->occupancy;
    if (!occupancy || occupancy->cannot_run)
        return VERDICT_UNCHECKED;
    return holds_if(inquiry, occupancy->figures.blocks_per_sm >= inquiry->effect->amount,
                    "only %" PRId64 " such blocks fit on an SM", occupancy->figures.blocks_per_sm);
}

static Verdict check(Inquiry *inquiry) {
    const FunctionReport *before = inquiry->before, *after = inquiry->after;
    uint32_t amount = inquiry->effect->amount, batch = largest_batch(after->machine);
    switch (inquiry->effect->kind) {
    case EFFECT_NONE:
        break;
    case EFFECT_ORDER:
        return check_order(inquiry);
    case EFFECT_INSTRUCTION:
        return holds_if(inquiry, has_instruction(after, inquiry->effect), "%s",
                        inquiry->effect->if_missing);
    case EFFECT_BATCH:
        return holds_if(inquiry, batch >= amount, "the longest run of loads is %u, not %u", batch,
                        amount);
    case EFFECT_OWN_SHARED_LOADS:
        return holds_if(inquiry, count_own(inquiry, SASS_SHARED_LOAD),
                        "ptxas kept the values in registers");
    case EFFECT_OWN_CODE:
        return holds_if(inquiry, count_own(inquiry, SASS_CLASS_COUNT) && !is_unchanged(inquiry),
                        "ptxas merged the copies again");
    case EFFECT_OWN_ACCESS:
        return holds_if(inquiry, has_own_access(inquiry, amount),
                        "ptxas kept no access of %u bytes", amount);
    case EFFECT_NO_LOCAL:
        return holds_if(inquiry,
                        !after->ptxas.stack || after->ptxas.stack < before->ptxas.stack ||
                            count_class(after->machine, SASS_LOCAL) <
                                count_class(before->machine, SASS_LOCAL),
                        "the stack frame is still %" PRId64 " B", after->ptxas.stack);
    case EFFECT_REGISTERS:
        return holds_if(inquiry, after->ptxas.registers <= amount,
                        "ptxas uses %" PRId64 " registers", after->ptxas.registers);
    case EFFECT_BLOCKS:
        return check_blocks(inquiry);
    case EFFECT_NOT_UNROLLED:
        return check_not_unrolled(inquiry);
    case EFFECT_SHARED_SPILLS:
        return holds_if(inquiry, after->ptxas.shared > before->ptxas.shared,
                        "nothing was spilled to shared memory");
    }
    return VERDICT_UNCHECKED;
}

// A callee's code is part of each kernel that calls it.
static bool holds_code_of(const FunctionReport *kernel, const Draft *draft, const char *name) {
    if (string_is(kernel->name, name))
        return true;
    VEC_EACH (module, &draft->file->modules)
        VEC_EACH (function, &(*module)->functions) {
            if ((*function)->is_kernel || !string_is((*function)->name, name))
                continue;
            uint32_t first = source_line(&draft->file->source, (*function)->span.begin),
                     last = source_line(&draft->file->source, (*function)->span.end);
            VEC_EACH (instruction, &kernel->machine->code->code)
                if (instruction->ptx_line >= first && instruction->ptx_line <= last)
                    return true;
        }
    return false;
}

static void record(Inquiry *inquiry, StepReport *step, bool name_the_kernel) {
    Verdict verdict = check(inquiry);
    if (step->honoured == VERDICT_NO || verdict == VERDICT_UNCHECKED)
        return;
    step->honoured = verdict;
    if (verdict == VERDICT_NO)
        step->reason = format_string(
            inquiry->arena, "%s%s%s%s", step->reason ? step->reason : "", step->reason ? "; " : "",
            name_the_kernel
                ? format_string(inquiry->arena, "in %.*s on %s, ",
                                SLICE_ARG(bare_name(inquiry->after->demangled)), inquiry->arch)
                : "",
            inquiry->complaint);
}

static void judge_in_kernel(Inquiry inquiry, const Rewrite *rewrite, RewriteReport *report) {
    bool is_one_kernel = report->after.count == 1 && report->kernels_selected.count == 1;
    for (uint32_t step = 0; step < rewrite->results.count; step++)
        VEC_EACH (effect, &rewrite->results.items[step].effects) {
            inquiry.effect = effect;
            inquiry.author = step + 1;
            if (holds_code_of(inquiry.after, inquiry.draft, effect->function))
                record(&inquiry, &report->steps.items[step], !is_one_kernel);
        }
}

void judge_steps(Arena *arena, const Rewrite *rewrite, RewriteReport *report) {
    for (uint32_t m = 0; m < MIN(report->before.count, report->after.count); m++) {
        FunctionIndex originals = index_functions(arena, &report->before.items[m]);
        VEC_EACH (after, &report->after.items[m].functions) {
            const char *origin = slice_copy(arena, name_before_coarsening(after->name));
            Inquiry inquiry = {.arena = arena,
                               .draft = &rewrite->draft,
                               .before = find_function(&originals, origin),
                               .after = after,
                               .arch = report->after.items[m].arch};
            if (inquiry.before && inquiry.before->machine && after->machine)
                judge_in_kernel(inquiry, rewrite, report);
        }
    }
}
