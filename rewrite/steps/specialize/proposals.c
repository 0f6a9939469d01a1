// A value is worth a test at entry if it decides a condition, a divisor or a stride. A seed or an
// offset that is only added or mixed in gains nothing, and may well differ next time.
#include "rewrite/steps/specialize/proposals.h"

#include "analysis/roles/role_plan.h"
#include "rewrite/steps/specialize/fold_plan.h"

#include <inttypes.h>
#include <stdlib.h>

typedef VEC(ParameterPart) ParameterParts;

// Follows a loaded value through copies and sums.
static bool is_used_as_address(Facts *facts, uint32_t load, const Operand *result) {
    const Webs *webs = facts_webs(facts);
    Arena scratch = {0};
    SparseSet holders = set_new(&scratch, webs->count);
    bool is_address = false;
    set_add(&holders, web_written(webs, load, result));
    EACH_ID (web, holders)
        EACH_ID (reader, lists_at(webs->readers, web)) {
            const Instruction *use = instruction_at(facts, reader);
            Op op = use->opcode->op;
            OPERANDS_OF (operand, use) {
                if (web_read(webs, reader, operand) != web)
                    continue;
                is_address |= op == OP_CVTA || operand->flags & IN_ADDRESS;
                if ((op == OP_MOV || op == OP_ADD || op == OP_SELP ||
                     (op == OP_MAD && operand->position == 3)) &&
                    writes_register(use->operands))
                    set_add(&holders, web_written(webs, reader, use->operands));
            }
        }
    arena_free(&scratch);
    return is_address;
}

static bool have_same_start(ParameterPart a, ParameterPart b) {
    return a.parameter == b.parameter && a.offset == b.offset;
}

static bool has_member(const ParameterParts *members, ParameterPart member) {
    VEC_EACH (known, members)
        if (have_same_start(*known, member))
            return true;
    return false;
}

// The integers that the kernel loads, as `P+OFFSET` would name them.
static ParameterParts integer_members(Facts *facts) {
    ParameterParts members = {0}, pointers = {0}, integers = {0};
    for (uint32_t i = 0; i < facts->function->code.count; i++)
        OPERANDS_OF (result, instruction_at(facts, i)) {
            ParameterPart loaded = member_loaded(facts, i, result);
            if (loaded.bits == facts->function->module->address_size &&
                is_used_as_address(facts, i, result))
                VEC_PUSH(facts->arena, &pointers, loaded);
            else if (loaded.bits && !has_member(&members, loaded))
                VEC_PUSH(facts->arena, &members, loaded);
        }
    VEC_EACH (member, &members) {
        ParameterPart named = member_at(facts, member->parameter, member->offset);
        if (named.bits && !has_member(&pointers, named))
            VEC_PUSH(facts->arena, &integers, named);
    }
    return integers;
}

// No size is as large as an address is.
static bool steady_value(const Function *kernel, const Steady *steady, ParameterPart member,
                         uint64_t *value) {
    const int64_t largest_size = INT64_C(1) << 36;
    uint64_t start = member.offset, total = 0;
    for (uint32_t i = 0; i < kernel->parameter_count; i++) {
        total += kernel->declarations.items[i].bytes;
        start += i < member.parameter ? kernel->declarations.items[i].bytes : 0;
    }
    if (total != steady->arguments.length ||
        memchr(steady->arguments_stay + start, false, member.bits / 8))
        return false;
    *value = 0;
    memcpy(value, steady->arguments.data + start, member.bits / 8);
    return as_signed(*value, member.bits) > -largest_size &&
           as_signed(*value, member.bits) < largest_size;
}

static bool gives_constant(const Ranges *ranges, uint32_t index) {
    const Instruction *instruction = instruction_at(ranges->facts, index);
    return writes_register(instruction->operands) &&
           is_known(range_of(ranges, index, instruction->operands));
}

// Whether knowing this source makes the instruction cheaper, or decides something.
static bool gains_from(const Ranges *ranges, uint32_t index, const Operand *source) {
    const Instruction *instruction = instruction_at(ranges->facts, index);
    Op op = instruction->opcode->op;
    if (op == OP_BRX || (op == OP_SETP && type_is_integer(instruction->opcode->type)))
        return true;
    if (!is_integer_code(instruction) || !is_known(range_of(ranges, index, source)))
        return false;
    if (op == OP_DIV || op == OP_REM)
        return source->position == 2 || gives_constant(ranges, index);
    bool is_stride = op == OP_ADD && loop_around(ranges->facts, index) != NONE &&
                     operand_at(instruction, 3 - source->position)->kind == OPERAND_REGISTER &&
                     operand_at(instruction, 3 - source->position)->id == instruction->operands->id;
    return !gives_constant(ranges, index) &&
           (is_stride || op == OP_MIN || op == OP_MAX ||
            ((op == OP_MUL || op == OP_MAD || op == OP_SHL || op == OP_SHR) &&
             source->position <= 2));
}

static void add_sources(const Ranges *ranges, uint32_t index, bool all, SparseSet *wanted) {
    OPERANDS_OF (source, instruction_at(ranges->facts, index)) {
        uint32_t web = web_read(facts_webs(ranges->facts), index, source);
        if (web != NONE && reads_register(source) && !(source->flags & IS_GUARD) &&
            (all || gains_from(ranges, index, source)))
            set_add(wanted, web);
    }
}

// Goes back from those uses, through what is constant and through counters.
static void keep_what_matters(Facts *facts, Givens *givens) {
    Ranges ranges = ranges_solve(facts, givens);
    const Webs *webs = facts_webs(facts);
    SparseSet wanted = set_new(facts->arena, webs->count);
    for (uint32_t i = 0; i < facts->function->code.count; i++)
        if (may_run(&ranges, i))
            add_sources(&ranges, i, false, &wanted);
    VEC_EACH (given, &givens->values)
        given->is_used = false;
    EACH_ID (web, wanted)
        EACH_ID (writer, lists_at(webs->writers, web)) {
            const Instruction *made = instruction_at(facts, writer);
            Op op = made->opcode->op;
            if (!may_run(&ranges, writer))
                continue;
            OPERANDS_OF (result, made)
                if (writes_register(result) && web_written(webs, writer, result) == web)
                    given_value(givens, member_loaded(facts, writer, result), &(uint64_t){0});
            if (is_integer_code(made) &&
                (gives_constant(&ranges, writer) || op == OP_MOV || op == OP_CVT || op == OP_ADD ||
                 op == OP_SUB || op == OP_NOT || op == OP_NEG))
                add_sources(&ranges, writer, true, &wanted);
        }
    uint32_t kept = 0;
    VEC_EACH (given, &givens->values)
        if (given->is_used)
            givens->values.items[kept++] = *given;
    givens->values.count = kept;
}

static void give_sizes(GivenSize given[3], const uint32_t sizes[3], bool are_known) {
    for (uint32_t axis = 0; axis < 3; axis++)
        if (!given[axis].is_enforced)
            given[axis] = (GivenSize){.size = are_known ? sizes[axis] : 0};
}

static void print_sizes(Buffer *step, const char *keyword, const GivenSize sizes[3]) {
    if ((sizes[0].is_used || sizes[1].is_used || sizes[2].is_used) && !sizes[0].is_enforced)
        buffer_print(step, " %s %u,%u,%u", keyword, sizes[0].size, sizes[1].size, sizes[2].size);
}

static int compare_values(const void *a, const void *b) {
    ParameterPart first = ((const GivenValue *)a)->member, second = ((const GivenValue *)b)->member;
    return ORDER(pair_key(first.parameter, first.offset),
                 pair_key(second.parameter, second.offset));
}

static const char *step_for(Arena *arena, const Function *kernel, Givens *givens) {
    Buffer step = {.arena = arena};
    buffer_print(&step, "specialize");
    VEC_SORT(&givens->values, compare_values);
    VEC_EACH (given, &givens->values) {
        ParameterPart member = given->member;
        buffer_print(&step, " %u", member.parameter + 1);
        if (kernel->declarations.items[member.parameter].bytes * 8 != member.bits)
            buffer_print(&step, "+%u", member.offset);
        buffer_print(&step, "=%" PRId64, as_signed(given->value, member.bits));
    }
    print_sizes(&step, "block", givens->block);
    print_sizes(&step, "grid", givens->grid);
    return buffer_string(&step);
}

// In instructions, roughly. One in a loop counts for several.
static uint32_t work_left(const FoldPlan *plan) {
    enum { DIVISION = 20, IN_LOOP = 8 };
    Facts *facts = plan->ranges.facts;
    uint32_t work = 0;
    for (uint32_t i = 0; i < facts->function->code.count; i++) {
        FoldKind kind = plan->folds[i].kind;
        const Instruction *instruction = instruction_at(facts, i);
        Op op = instruction->opcode->op;
        if (kind == FOLD_DROP || kind == FOLD_COPY || kind == FOLD_CONSTANT || op == OP_MOV ||
            instruction->opcode->space == SPACE_PARAM)
            continue;
        bool divides =
            (op == OP_DIV || op == OP_REM) && kind == FOLD_KEEP && is_integer_code(instruction);
        work += (divides ? DIVISION : 1U) * (loop_around(facts, i) == NONE ? 1 : IN_LOOP);
    }
    return work;
}

typedef struct {
    const char *step; // NULL if the launch has nothing to gain
    bool has_test;
    Odds odds;
} BodyProposal;

static BodyProposal proposal_of(Arena *arena, const FoldPlan *plan, Givens *givens,
                                uint32_t work_before) {
    if (!needs_test(givens) && !plan->divisions && !plan->branches)
        return (BodyProposal){0};
    bool saves_much = plan->divisions || work_left(plan) * 10 < work_before * 9;
    return (BodyProposal){step_for(arena, plan->ranges.facts->function, givens), needs_test(givens),
                          saves_much                               ? ODDS_GOOD
                          : givens->values.count || plan->branches ? ODDS_FAIR
                                                                   : ODDS_LONG};
}

static BodyProposal proposal_for(Arena *arena, Facts *facts, const TunedLaunch *launch) {
    Givens givens = givens_of_kernel(facts->function), none = givens;
    ParameterParts members = integer_members(facts);
    VEC_EACH (member, &members) {
        GivenValue given = {.member = *member};
        if (steady_value(facts->function, &launch->steady, *member, &given.value))
            VEC_PUSH(facts->arena, &givens.values, given);
    }
    give_sizes(givens.block, launch->block, launch->steady.block_stays);
    give_sizes(givens.grid, launch->grid, launch->steady.grid_stays);
    keep_what_matters(facts, &givens);

    Givens gridless = givens;
    give_sizes(gridless.grid, launch->grid, false);
    FoldPlan plain = plan_folds(facts, &none), whole = plan_folds(facts, &givens),
             for_any_grid = plan_folds(facts, &gridless);
    bool grid_pays = work_left(&whole) < work_left(&for_any_grid) ||
                     whole.narrowed > for_any_grid.narrowed ||
                     whole.constants > for_any_grid.constants;
    return grid_pays ? proposal_of(arena, &whole, &givens, work_left(&plain))
                     : proposal_of(arena, &for_any_grid, &gridless, work_left(&plain));
}

// Each kind of launch gets a body, unless that would make every variant slow to assemble. The last
// step's test comes first.
static const char *with_other_launches(const Proposer *proposer, Facts *facts, const char *step) {
    enum { MOST_INSTRUCTIONS = 600 };
    if (proposer->kernel->code.count > MOST_INSTRUCTIONS)
        return step;
    Arena *arena = proposer->arena;
    Strings taken = {0};
    VEC_PUSH(arena, &taken, step);
    VEC_EACH (launch, &proposer->other_launches) {
        BodyProposal other = proposal_for(arena, facts, launch);
        if (other.has_test)
            strings_add_once(arena, &taken, other.step);
    }
    for (uint32_t i = 1; i < taken.count; i++)
        step = format_string(arena, "%s\n%s", taken.items[i], step);
    return step;
}

// A second body would double each setmaxnreg, which `roles` counts.
static bool sets_roles(const Function *kernel) {
    VEC_EACH (instruction, &kernel->code)
        if (is_setmaxnreg(instruction))
            return true;
    return false;
}

void propose_specialize(Proposer *proposer) {
    if (sets_roles(proposer->kernel))
        return;
    Arena scratch = {0};
    Facts *facts = facts_new(&scratch, proposer->kernel);
    BodyProposal own = proposal_for(proposer->arena, facts, &proposer->launch);
    if (own.step)
        add_move(proposer,
                 (Move){SLOT_SPECIALIZE, 1, with_other_launches(proposer, facts, own.step),
                        .odds = own.odds});
    arena_free(&scratch);
}

// Only a launch has the values, so this looks for a division that any value would fold.
void advise_specialize(Adviser *adviser) {
    enum { ANY_SIZE = 24 };
    Arena scratch = {0};
    Facts *facts = facts_new(&scratch, adviser->kernel);
    Givens givens = givens_of_kernel(adviser->kernel);
    ParameterParts members = integer_members(facts);
    VEC_EACH (member, &members)
        VEC_PUSH(&scratch, &givens.values, (GivenValue){*member, .value = ANY_SIZE});
    if (plan_folds(facts, &givens).divisions)
        VEC_PUSH(adviser->arena, &adviser->hunches,
                 (Hunch){"specialize", "the numbers that it divides by seldom change"});
    arena_free(&scratch);
}

const char *specialize_in_source(const SourceQuery *query) {
    Buffer values = {.arena = query->arena};
    VEC_EACH (word, &query->step->names) {
        ValueArgument setting;
        if (!parse_value_argument(*word, &setting))
            continue;
        buffer_print(&values, "%s%s for ", values.length ? ", " : " (", strchr(*word, '=') + 1);
        if (setting.has_offset)
            buffer_print(&values, "byte %u of ", setting.offset);
        buffer_print(&values, "parameter %u", setting.parameter);
    }
    bool has_block = step_has(query->step, "block") && query->language == IN_CUDA,
         has_grid = step_has(query->step, "grid");
    const char *given =
        values.length ? format_string(query->arena, "%s)", buffer_string(&values)) : "";
    bool has_sizes = values.length || !query->step->names.count;
    if (!has_sizes && !has_block && !has_grid)
        return NULL;
    if (query->language == IN_TRITON)
        return format_string(query->arena, "tl.constexpr on the sizes%s%s", given,
                             has_grid ? ", and one in place of tl.num_programs" : "");
    if (query->language == IN_WARP)
        return format_string(query->arena, "wp.constant for the sizes%s", given);
    return format_string(query->arena,
                         "template parameters for %s%s%s%s, and a dispatch on them at the launch",
                         has_sizes ? "the sizes" : "", given,
                         values.length && (has_block || has_grid) ? " and " : "",
                         has_block && has_grid ? "blockDim and gridDim"
                         : has_block           ? "blockDim"
                         : has_grid            ? "gridDim"
                                               : "");
}
