#include "rewrite/steps/coarsen/lockstep.h"

typedef struct {
    Site *site;
    const LockstepPlan *plan;
    const Turns *turns;
    Builder out;
    Insertion insertion;
    Term *registers;             // for each, one for each turn and then a spare; made on first use
    Term *indexes;               // by turn
    const char *labels, *copies; // stems
    uint32_t copy_count;
    Term restart;
    // While one turn runs a region by itself:
    uint32_t copy;   // counts from 1; 0 in lockstep
    SparseSet spare; // the common registers that the region writes
} Writer;

static Term register_slot(Writer *writer, uint32_t id, uint32_t slot) {
    Term *term = &writer->registers[(size_t)id * (writer->plan->factor + 1) + slot];
    Type type = register_declaration(writer->site->function, id)->type;
    if (!is_present(*term))
        *term = temporary(&writer->site->editor, type.kind == TYPE_PREDICATE ? 1 : type.bits);
    return *term;
}

static Term register_in(Writer *writer, uint32_t id, uint32_t turn) {
    return register_slot(writer, id,
                         writer->plan->of_register[id] ? turn
                         : set_has(&writer->spare, id) ? writer->plan->factor
                                                       : 0);
}

static const char *variable_in(const Writer *writer, uint32_t symbol, uint32_t turn) {
    return format_string(writer->site->arena, "%s%u_%.*s", writer->copies, turn,
                         SLICE_ARG(writer->site->function->module->symbols.items[symbol].name));
}

static Term guard_in(Writer *writer, uint32_t index, uint32_t turn) {
    const Operand *guard = instruction_guard(instruction_at(writer->site->facts, index));
    if (!guard || guard->kind != OPERAND_REGISTER)
        return guard_of(&writer->site->editor, index);
    Term term = register_in(writer, guard->id, turn);
    term.is_negated = guard->flags & IS_NEGATED;
    return term;
}

static void copy_instruction(Writer *writer, uint32_t index, uint32_t turn) {
    const Function *function = writer->site->function;
    const Instruction *instruction = &function->code.items[index];
    Term *renamed = ARENA_ARRAY(writer->site->arena, Term, instruction->operand_count);
    OPERANDS_OF (operand, instruction) {
        Term *term = &renamed[operand - instruction->operands];
        GridRole role = grid_role(function, operand, writer->plan->axis);
        if (operand->kind == OPERAND_REGISTER)
            *term = register_in(writer, operand->id, turn);
        else if (operand->kind == OPERAND_SYMBOL && writer->plan->is_copied[operand->id] && turn)
            *term = symbol_term(variable_in(writer, operand->id, turn));
        else if (role)
            *term = role == BLOCK_INDEX ? writer->indexes[turn] : writer->turns->count;
    }
    insert_copy(&writer->insertion, index, guard_in(writer, index, turn), renamed);
}

static void copy_run(Writer *writer, uint32_t first, WholeRun run, uint32_t turn) {
    Editor *editor = &writer->site->editor;
    uint32_t declared_until = 0;
    if (run.scope) {
        emit(editor, writer->out.point, "{");
        VEC_EACH (declaration, &editor->function->declarations)
            if (declaration->scope == run.scope && declaration->space == SPACE_PARAM &&
                declaration->statement.begin >= declared_until) {
                emit_copy(editor, writer->out.point, declaration->statement, NONE);
                declared_until = declaration->statement.end;
            }
    }
    for (uint32_t i = first; i < run.end; i++)
        copy_instruction(writer, i, turn);
    if (run.scope)
        emit(editor, writer->out.point, "}");
}

static Term label_of(const Writer *writer, uint32_t copy, uint32_t block) {
    return label_term(format_string(writer->site->arena, "%s%u_%u", writer->labels, copy, block));
}

static bool is_jump(const Instruction *instruction) {
    return has_traits(instruction, CONTROL) && instruction->opcode->op != OP_TRAP;
}

// All but the jump that ends it, for the turns from `turn` up to `end`.
static void write_block(Writer *writer, uint32_t block, uint32_t turn, uint32_t end) {
    const Function *function = writer->site->function;
    Block span = writer->site->facts->cfg.blocks[block];
    place_label(writer->out, label_of(writer, writer->copy, block));
    for (uint32_t i = span.first; i < span.end;) {
        PragmaList pragmas = pragmas_before(function, i);
        VEC_EACH (pragma, &pragmas)
            if (slice_contains(pragma->text, "unroll"))
                emit_copy(&writer->site->editor, writer->out.point, pragma->span, NONE);
        if (is_jump(&function->code.items[i]))
            break;
        WholeRun run = writer->plan->runs[i].end ? writer->plan->runs[i] : (WholeRun){.end = i + 1};
        for (uint32_t each = turn; each < (writer->plan->of_instruction[i] ? end : turn + 1);
             each++)
            copy_run(writer, i, run, each);
        i = run.end;
    }
}

// `below` is the block that is written next.
static void write_jump(Writer *writer, uint32_t block, uint32_t turn, uint32_t below) {
    const Branches *branches = writer->plan->branches;
    uint32_t last = last_of(branches, block);
    const Instruction *instruction = instruction_at(branches->facts, last);
    if (is_jump(instruction))
        build_branch(guarded(writer->out, guard_in(writer, last, turn)),
                     label_of(writer, writer->copy, block_taken(branches, block)));
    if (may_fall_through(instruction) && below != block + 1)
        build_branch(writer->out, label_of(writer, writer->copy, block + 1));
}

static void find_spares(Writer *writer, const IdVec *region) {
    const Facts *facts = writer->site->facts;
    EACH_ID (block, *region)
        for (uint32_t i = facts->cfg.blocks[block].first; i < facts->cfg.blocks[block].end; i++)
            OPERANDS_OF (operand, instruction_at(facts, i))
                if (writes_register(operand) && !writer->plan->of_register[operand->id])
                    set_add(&writer->spare, operand->id);
}

static void write_turn_by_turn(Writer *writer, uint32_t branch) {
    Branches *branches = writer->plan->branches;
    const SparseSet *blocks = region_of(branches, branch);
    IdVec region = {blocks->items, blocks->count, 0};
    uint32_t meeting = branches->meeting[branch];
    VEC_SEAL(writer->site->arena, &region);
    sort_ids(region.items, region.count);
    find_spares(writer, &region);
    for (uint32_t turn = 0; turn < writer->plan->factor; turn++) {
        writer->copy = ++writer->copy_count;
        EACH_ID (id, lists_at(branches->facts->liveness.live_out, branch))
            if (set_has(&writer->spare, id))
                build_move(writer->out, register_in(writer, id, turn),
                           register_slot(writer, id, 0));
        uint32_t above = branch;
        EACH_ID (block, region) {
            write_jump(writer, above, turn, block);
            write_block(writer, above = block, turn, turn + 1);
        }
        write_jump(writer, above, turn, meeting);
        place_label(writer->out, label_of(writer, writer->copy, meeting));
    }
    writer->copy = 0;
    set_clear(&writer->spare);
    build_branch(writer->out, label_of(writer, 0, meeting));
}

// Whether all turns go from a branch to this successor.
static Term all_go_to(Writer *writer, uint32_t branch, uint32_t successor) {
    uint32_t last = last_of(writer->plan->branches, branch);
    Term all = guard_in(writer, last, 0);
    bool wants_true = (successor != branch + 1) != all.is_negated;
    all.is_negated = false;
    for (uint32_t turn = 1; turn < writer->plan->factor; turn++) {
        Term both = temporary(&writer->site->editor, 1), own = guard_in(writer, last, turn);
        own.is_negated = false;
        build(writer->out, wants_true ? "and" : "or", PRED, both, all, own);
        all = both;
    }
    return wants_true ? all : negated(all);
}

static Term plain_predicate(Writer *writer, Term predicate) {
    if (!predicate.is_negated)
        return predicate;
    Term plain = temporary(&writer->site->editor, 1);
    build(writer->out, "not", PRED, plain, negated(predicate));
    return plain;
}

static void restart_unless_agreed(Writer *writer, uint32_t branch) {
    const Branches *branches = writer->plan->branches;
    Term agree = temporary(&writer->site->editor, 1);
    Term taken = plain_predicate(writer, all_go_to(writer, branch, block_taken(branches, branch)));
    Term passed = plain_predicate(writer, all_go_to(writer, branch, branch + 1));
    build(writer->out, "or", PRED, agree, taken, passed);
    if (branches->is_divergent[branch] &&
        (writer->plan->has_shared || branches->deeds_ahead[0] & MEETS_BLOCK))
        build(writer->out, "bar.red.and", PRED, agree, immediate(0), agree);
    else if (branches->is_divergent[branch] && branches->deeds_ahead[0] & MEETS_OTHERS)
        build(writer->out, "vote.sync.all", PRED, agree, agree, immediate(-1));
    build_branch(guarded(writer->out, negated(agree)), writer->restart);
}

static void write_fork(Writer *writer, uint32_t block, uint32_t below) {
    const LockstepPlan *plan = writer->plan;
    if (plan->forks[block] == FORK_RESTART)
        restart_unless_agreed(writer, block);
    if (plan->forks[block] <= FORK_RESTART) {
        write_jump(writer, block, 0, below);
        return;
    }
    EACH_ID (successor, lists_at(plan->branches->successors, block))
        if (stays_in_step(plan, block, successor))
            build_branch(guarded(writer->out, all_go_to(writer, block, successor)),
                         label_of(writer, 0, successor));
    write_turn_by_turn(writer, block);
}

static void declare_copies(const Writer *writer) {
    const Function *function = writer->site->function;
    EACH_ID (id, function->symbols) {
        const Symbol *symbol = &function->module->symbols.items[id];
        for (uint32_t turn = 1; writer->plan->is_copied[id] && turn < writer->plan->factor; turn++)
            emit_declaration(&writer->site->editor, ".%s .align %u .b8 %s[%u];",
                             symbol->space == SPACE_SHARED ? "shared" : "local",
                             MAX(symbol->align, 16), variable_in(writer, id, turn),
                             (uint32_t)symbol->bytes);
    }
}

void write_lockstep(Site *site, const LockstepPlan *plan, const Turns *turns) {
    Editor *editor = &site->editor;
    Point entry = point_at_entry(editor);
    uint32_t registers = site->function->registers.count, end = cfg_return_block(&site->facts->cfg);
    Writer writer = {site,
                     plan,
                     turns,
                     builder_at(editor, entry),
                     insertion_open(editor, entry),
                     ARENA_ARRAY(site->arena, Term, (size_t)registers * (plan->factor + 1)),
                     ARENA_ARRAY(site->arena, Term, plan->factor),
                     fresh_name(editor, "$L__step"),
                     fresh_name(editor, "$turn"),
                     .restart = label_term(fresh_name(editor, "$L__restart")),
                     .spare = set_new(site->arena, registers)};
    Term lacks_turn = temporary(editor, 1);
    declare_copies(&writer);
    build(writer.out, "setp.gt", U32, lacks_turn, turns->end, turns->count);
    build_branch(guarded(writer.out, lacks_turn), writer.restart);
    for (uint32_t turn = 0; turn < plan->factor; turn++)
        build(writer.out, "add", U32, writer.indexes[turn] = temporary(editor, 32), turns->index,
              immediate(turn));
    for (uint32_t block = 0, below; block < end; block = below) {
        for (below = block + 1; below < end && !plan->is_in_step[below];)
            below++;
        write_block(&writer, block, 0, plan->factor);
        write_fork(&writer, block, below);
    }
    place_label(writer.out, label_of(&writer, 0, end));
    build_terms(writer.out, "ret", UNTYPED, NULL, 0);
    insertion_close(&writer.insertion);
    place_label(writer.out, writer.restart);
    if (plan->has_shared)
        build(writer.out, "bar.sync", UNTYPED, immediate(0));
}
