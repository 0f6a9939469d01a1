// `prefetch N`: issues a loop's loads N iterations at a time.
//
// A scout runs ahead of the loop. It is a copy of the loop's slice on registers of its own, and it
// carries a predicate that says whether its iteration will really run, so no load is speculative.
// The body is written out N times, and takes its values from what the scout has loaded.
//
//     grouped                          overlapped
//                                           scout x N -> next
//     top:  scout x N -> loaded        top: loaded = next
//           body x N                        scout x N -> next
//           bra top                         body x N
//                                           bra top
#include "rewrite/places.h"
#include "rewrite/prefetch_plan.h"
#include "rewrite/steps.h"

typedef struct {
    Site *site;
    const PrefetchPlan *plan;
    uint32_t depth, wave; // iterations in flight, and issued together
    Insertion out;
    const char *stem;    // of this loop's labels
    const char **scout;  // by register: the scout's own, or NULL if it reads the real one
    const char *runs;    // whether the scout's iteration runs
    bool surely_runs;    // it has passed no exit test yet
    bool *feeds_slice;   // by web
    const bool *dead;    // by instruction: it served only the loads
    const char **loaded; // by instruction: the stem of a load's buffers
    const char **next;   // the same, for those in flight; equal to `loaded` when grouped
    bool *needs_label;   // by block, in the copy being written
    bool *exit_labelled; // by block
} Prefetcher;

// The buffer for one result of a load, in one iteration.
static const char *buffer_name(const Prefetcher *p, const char *stem, uint32_t result,
                               uint32_t iteration) {
    return format_string(p->site->arena, "%s%c%u", stem, 'a' + result, iteration);
}

#define RESULTS_OF(result, instruction)                                                            \
    for (uint32_t result = 0; result < (instruction)->operand_count; result++)                     \
        if (writes_register(&(instruction)->operands[result]))

static const char *declare_buffers(Prefetcher *p, uint32_t load, const char *role) {
    Editor *editor = &p->site->editor;
    const Instruction *instruction = instruction_at(p->site->facts, load);
    const char *stem = fresh_name(editor, format_string(editor->arena, "%%%s%u_", role,
                                                        instruction_line(editor->function, load)));
    RESULTS_OF (result, instruction)
        declare_like(editor, instruction->operands[result].id,
                     format_string(editor->arena, "%s%c<%u>", stem, 'a' + result, p->depth));
    return stem;
}

static void declare_registers(Prefetcher *p) {
    Site *site = p->site;
    Editor *editor = &site->editor;
    const Webs *webs = facts_webs(site->facts);
    const char *stem = fresh_name(editor, "%scout");
    EACH_ID (index, p->plan->slice)
        ACCESSES_OF (access, &site->facts->accesses, index)
            if (access->kind == ACCESS_READ && web_of(webs, access) != NONE)
                p->feeds_slice[web_of(webs, access)] = true;
    EACH_ID (index, p->plan->slice) {
        ACCESSES_OF (access, &site->facts->accesses, index) {
            bool is_needed = access->kind != ACCESS_READ && (!p->plan->is_prefetched[index] ||
                                                             p->feeds_slice[web_of(webs, access)]);
            if (!is_needed || p->scout[access->value])
                continue;
            const char *name = register_name(site->arena, site->function, access->value);
            p->scout[access->value] = format_string(
                site->arena, "%s%c%s", stem, *name == '%' ? '_' : '$', name + (*name == '%'));
            declare_like(editor, access->value, p->scout[access->value]);
        }
        if (p->plan->is_prefetched[index]) {
            p->loaded[index] = declare_buffers(p, index, "loaded");
            p->next[index] =
                site->step->is_grouped ? p->loaded[index] : declare_buffers(p, index, "next");
        }
    }
    p->runs = fresh_name(editor, "%runs");
    emit_declaration(editor, ".reg .pred \t%s;", p->runs);
}

static void emit_move(Prefetcher *p, Point point, const char *guard, uint32_t reg, const char *to,
                      const char *from) {
    emit(&p->site->editor, point, "%smov.%s \t%s, %s;", guard,
         untyped_suffix(p->site->function, reg), to, from);
}

// "%p" or "!%p": the scout's copy of a guard, or its opposite.
static const char *scout_condition(const Prefetcher *p, const Operand *guard, bool opposite) {
    const char *name =
        p->scout[guard->id] ? p->scout[guard->id] : operand_text(&p->site->editor, guard);
    return format_string(p->site->arena, "%s%s",
                         ((guard->flags & IS_NEGATED) != 0) != opposite ? "!" : "", name);
}

static void scout_exit_test(Prefetcher *p, uint32_t branch) {
    Site *site = p->site;
    uint32_t target = jump_target(site, branch);
    bool jump_stays =
        target != NONE && facts_loops(site->facts)->innermost[target] == p->plan->loop;
    const char *stays =
        scout_condition(p, instruction_guard(instruction_at(site->facts, branch)), !jump_stays);
    if (p->surely_runs)
        emit(&site->editor, p->out.point, "mov.pred \t%s, %s;", p->runs, stays);
    else
        emit(&site->editor, p->out.point, "and.pred \t%s, %s, %s;", p->runs, p->runs, stays);
    p->surely_runs = false;
}

static void scout_instruction(Prefetcher *p, uint32_t index, uint32_t iteration) {
    Site *site = p->site;
    const Instruction *instruction = instruction_at(site->facts, index);
    const char *condition = instruction_guard(instruction)
                                ? scout_condition(p, instruction_guard(instruction), false)
                                : NULL;
    const char *own_guard = condition ? format_string(site->arena, "@%s ", condition) : "",
               *guard = own_guard;
    if (!is_pure(site->function, instruction) && !p->surely_runs) {
        const char *both = condition ? temporary(&site->editor, 1) : p->runs;
        if (condition)
            emit(&site->editor, p->out.point, "and.pred \t%s, %s, %s;", both, p->runs, condition);
        guard = format_string(site->arena, "@%s ", both);
    }

    const char **names = ARENA_ARRAY(site->arena, const char *, instruction->operand_count);
    for (uint32_t i = 0; i < instruction->operand_count; i++)
        if (instruction->operands[i].kind == OPERAND_REGISTER)
            names[i] = p->scout[instruction->operands[i].id];
    if (p->plan->is_prefetched[index])
        RESULTS_OF (result, instruction)
            names[result] = buffer_name(p, p->next[index], result, iteration);
    insert_copy(&p->out, index, guard, names);

    RESULTS_OF (result, instruction) {
        const Operand *operand = &instruction->operands[result];
        if (p->plan->is_prefetched[index] &&
            p->feeds_slice[web_written(facts_webs(site->facts), index, operand)])
            emit_move(p, p->out.point, own_guard, operand->id, p->scout[operand->id],
                      names[result]);
    }
}

static void emit_scouts(Prefetcher *p, uint32_t first, uint32_t end) {
    Editor *editor = &p->site->editor;
    // Past the loop's end there is nothing to do. The branch also keeps the loads from sinking.
    bool may_skip = !p->surely_runs;
    if (may_skip)
        emit(editor, p->out.point, "@!%s bra \t%s_skip%u;", p->runs, p->stem, first);
    p->surely_runs = true;
    for (uint32_t iteration = first; iteration < end; iteration++)
        EACH_ID (index, p->plan->slice)
            if (has_traits(instruction_at(p->site->facts, index), CONTROL))
                scout_exit_test(p, index);
            else
                scout_instruction(p, index, iteration);
    if (may_skip)
        emit(editor, p->out.point, "%s_skip%u:", p->stem, first);
}

// Frees one iteration's buffers for the scout.
static void hand_over(Prefetcher *p, uint32_t iteration) {
    EACH_ID (load, p->plan->slice) {
        const Instruction *instruction = instruction_at(p->site->facts, load);
        RESULTS_OF (result, instruction)
            if (p->plan->is_prefetched[load])
                emit_move(p, p->out.point, "", instruction->operands[result].id,
                          buffer_name(p, p->loaded[load], result, iteration),
                          buffer_name(p, p->next[load], result, iteration));
    }
}

static void take_loaded(Prefetcher *p, Point point, uint32_t load, uint32_t iteration) {
    const Instruction *instruction = instruction_at(p->site->facts, load);
    Editor *editor = &p->site->editor;
    RESULTS_OF (result, instruction)
        emit_move(p, point, guard_of(editor, load), instruction->operands[result].id,
                  operand_text(editor, &instruction->operands[result]),
                  buffer_name(p, p->loaded[load], result, iteration));
}

// The label for going to a block from within one copy of the body.
static const char *label_for(Prefetcher *p, uint32_t block, uint32_t from, uint32_t iteration) {
    Site *site = p->site;
    uint32_t branch = site->facts->cfg.blocks[from].end - 1;
    if (facts_loops(site->facts)->innermost[block] == p->plan->loop) {
        p->needs_label[block] = true;
        return format_string(site->arena, "%s_%u_%u", p->stem, iteration, block);
    }
    if (jump_target(site, branch) == block)
        return operand_text(&site->editor, operand_at(instruction_at(site->facts, branch), 0));
    p->exit_labelled[from] = true;
    return format_string(site->arena, "%s_done%u", p->stem, from);
}

// Ends a copy of a block, given the block whose copy comes next.
static void emit_transfer(Prefetcher *p, uint32_t block, uint32_t following, uint32_t iteration) {
    Site *site = p->site;
    Editor *editor = &site->editor;
    uint32_t last = site->facts->cfg.blocks[block].end - 1, taken = jump_target(site, last),
             otherwise = block + 1;
    const Operand *guard = instruction_guard(instruction_at(site->facts, last));
    if (taken != NONE && !guard) {
        otherwise = taken;
    } else if (taken != NONE && taken != otherwise) {
        bool flip = taken == following;
        emit(editor, p->out.point, "@%s%s bra \t%s;",
             ((guard->flags & IS_NEGATED) != 0) != flip ? "!" : "", operand_text(editor, guard),
             label_for(p, flip ? otherwise : taken, block, iteration));
        otherwise = flip ? taken : otherwise;
    }
    if (otherwise != following)
        emit(editor, p->out.point, "bra \t%s;", label_for(p, otherwise, block, iteration));
}

static void emit_body(Prefetcher *p, uint32_t iteration) {
    Site *site = p->site;
    const IdVec *blocks = &p->plan->blocks;
    for (uint32_t k = 0; k < blocks->count; k++) {
        uint32_t id = blocks->items[k];
        if (p->needs_label[id])
            emit(&site->editor, p->out.point, "%s:", label_for(p, id, id, iteration));
        p->needs_label[id] = false;
        for (uint32_t i = site->facts->cfg.blocks[id].first; i < site->facts->cfg.blocks[id].end;
             i++) {
            const Scope *braces = outermost_braces(site->function, i);
            if (braces) {
                insert_location_of(&p->out, i);
                emit(&site->editor, p->out.point, "%.*s",
                     SLICE_ARG(function_text(site->function, braces->span)));
                i = instruction_from(site->function, braces->span.end) - 1;
            } else if (p->plan->is_prefetched[i]) {
                take_loaded(p, p->out.point, i, iteration);
            } else if (!p->dead[i] && jump_target(site, i) == NONE) {
                insert_copy(&p->out, i, guard_of(&site->editor, i), NULL);
            }
        }
        emit_transfer(p, id, blocks->items[(k + 1) % blocks->count], iteration);
    }
}

// The original body serves as the last copy.
static void edit_original(Prefetcher *p) {
    Site *site = p->site;
    Editor *editor = &site->editor;
    const Cfg *cfg = &site->facts->cfg;
    EACH_ID (id, p->plan->blocks) {
        uint32_t last = cfg->blocks[id].end - 1;
        for (uint32_t i = cfg->blocks[id].first; i <= last; i++)
            if (p->plan->is_prefetched[i])
                take_loaded(p, replace_instruction(editor, i), i, p->depth - 1);
            else if (p->dead[i] && !outermost_braces(site->function, i))
                remove_instruction(editor, i);

        const Scope *braces = outermost_braces(site->function, last);
        Point after = braces ? point_after_text(editor, braces->span) : point_after(editor, last);
        const Instruction *ending = instruction_at(site->facts, last);
        if (p->exit_labelled[id])
            emit(editor, after, "%s_done%u:", p->stem, id);
        if (jump_target(site, last) == p->plan->header)
            replace_text(editor, operand_at(ending, 0)->span, p->stem);
        if (id + 1 == p->plan->header && may_fall_through(ending))
            emit(editor, after, "bra \t%s;", p->stem);
    }
    VEC_EACH (pragma, &site->function->pragmas)
        if (pragma->instruction == cfg->blocks[p->plan->header].first &&
            slice_is(pragma->text, "nounroll") && pragma->span.end <= p->plan->head.offset)
            remove_text(editor, pragma->span);
}

static void start_scout(Prefetcher *p) {
    Site *site = p->site;
    emit(&site->editor, p->out.point,
         "// A scout runs %u iteration%s at a time ahead of this loop, to issue its loads.",
         p->depth, plural(p->depth));
    EACH_ID (reg, lists_at(site->facts->liveness.live_in, p->plan->header))
        if (p->scout[reg])
            emit_move(p, p->out.point, "", reg, p->scout[reg],
                      register_name(site->arena, site->function, reg));
    p->surely_runs = true;
    if (!site->step->is_grouped)
        emit_scouts(p, 0, p->depth);
}

static void emit_wave(Prefetcher *p, uint32_t first, uint32_t end) {
    for (uint32_t iteration = first; !p->site->step->is_grouped && iteration < end; iteration++)
        hand_over(p, iteration);
    emit_scouts(p, first, end);
    if (p->site->step->has_barrier)
        emit(&p->site->editor, p->out.point, "%s", plain_barrier);
}

static void rewrite_loop(Prefetcher *p) {
    Site *site = p->site;
    Editor *editor = &site->editor;
    declare_registers(p);
    start_scout(p);
    insertion_close(&p->out);
    emit(editor, p->out.point, "%s:", p->stem);
    emit(editor, p->out.point, ".pragma \"nounroll\";");
    for (uint32_t iteration = 0; iteration < p->depth; iteration++) {
        if (iteration % p->wave == 0)
            emit_wave(p, iteration, MIN(iteration + p->wave, p->depth));
        if (iteration + 1 < p->depth)
            emit_body(p, iteration);
    }
    insertion_close(&p->out);
    edit_original(p);
}

static bool is_live_on_leaving(const Site *site, const PrefetchPlan *plan, uint32_t reg) {
    EACH_ID (block, plan->blocks)
        EACH_ID (next, lists_at(site->facts->cfg.successors, block))
            if (facts_loops(site->facts)->innermost[next] != plan->loop &&
                list_contains(lists_at(site->facts->liveness.live_in, next), reg))
                return true;
    return false;
}

// The body no longer needs the loads' addresses. It still needs their guards, and whatever a later
// run of the loop may start its scout from.
static const bool *find_dead(Site *site, const PrefetchPlan *plan) {
    Facts *facts = site->facts;
    const Webs *webs = facts_webs(facts);
    IdVec kept = {0};
    EACH_ID (index, plan->slice)
        OPERANDS_OF (operand, instruction_at(facts, index))
            if (reads_register(operand) &&
                ((plan->is_prefetched[index] && operand->flags & IS_GUARD) ||
                 (loop_depth(facts_loops(facts), plan->header) > 1 &&
                  is_live_on_leaving(site, plan, operand->id))))
                VEC_PUSH(facts->arena, &kept, web_read(webs, index, operand));
    // Code outside the loop stays, and so does all that it reads.
    for (uint32_t i = 0; i < site->function->code.count; i++)
        ACCESSES_OF (access, &facts->accesses, i)
            if (access->kind == ACCESS_READ && loop_around(facts, i) != plan->loop)
                VEC_PUSH(facts->arena, &kept, web_of(webs, access));
    return newly_dead(facts, plan->is_prefetched, &kept);
}

// Overlapping holds two sets of values. Where those would crowd the register file, the second set
// is issued in waves, each just before the uses of the values that it replaces.
static uint32_t wave_size(const Site *site, const PrefetchPlan *plan) {
    enum { MOST_HELD = 192, WAVE_SLOTS = 32 };
    uint32_t slots = 0, depth = site->step->count;
    EACH_ID (load, plan->slice)
        OPERANDS_OF (operand, instruction_at(site->facts, load))
            if (plan->is_prefetched[load] && writes_register(operand))
                slots += register_slots(site->function, operand->id);
    return site->step->is_grouped || 2 * depth * slots <= MOST_HELD ? depth
                                                                    : MAX(WAVE_SLOTS / slots, 1);
}

static void prefetch_loop(Site *site, const PrefetchPlan *plan) {
    Facts *facts = site->facts;
    Arena *arena = facts->arena;
    uint32_t count = site->function->code.count;
    Prefetcher p = {.site = site,
                    .plan = plan,
                    .depth = site->step->count,
                    .wave = wave_size(site, plan),
                    .out = insertion_open(&site->editor, plan->head),
                    .stem = fresh_name(&site->editor, "$L__prefetch"),
                    .scout = ARENA_ARRAY(arena, const char *, site->function->registers.count),
                    .feeds_slice = ARENA_ARRAY(arena, bool, facts_webs(facts)->count),
                    .dead = find_dead(site, plan),
                    .loaded = ARENA_ARRAY(arena, const char *, count),
                    .next = ARENA_ARRAY(arena, const char *, count),
                    .needs_label = ARENA_ARRAY(arena, bool, facts->cfg.count),
                    .exit_labelled = ARENA_ARRAY(arena, bool, facts->cfg.count)};
    rewrite_loop(&p);
    acted(site, "loop");
    expect(site, (Effect){.kind = EFFECT_BATCH, .amount = p.wave});
}

void step_prefetch(Site *site) {
    const Loops *loops = facts_loops(site->facts);
    const bool *picked = loops_at_place(site);
    for (uint32_t loop = 0; loop < loops->list.count; loop++) {
        uint32_t first = site->facts->cfg.blocks[loops->list.items[loop].header].first;
        PrefetchPlan plan;
        if (picked[loop] && !loops->list.items[loop].is_innermost &&
            site->step->place.kind != PLACE_NONE)
            pass_over(site, first, "the loop at %s holds another loop", quote(site, first));
        if (picked[loop] && loops->list.items[loop].is_innermost &&
            plan_prefetch(site, loop, &plan) &&
            (!site->step->has_barrier || barrier_is_available(site)))
            prefetch_loop(site, &plan);
    }
}
