// A machine instruction names the PTX line that it came from, and a fused one names the sum's. That
// shows what became of each copy that is there. It does not show a copy that ptxas worked out
// itself after unrolling, so where that is possible, the copies are counted against those of the
// instructions beside them.
#include "tool/arithmetic/treatment.h"

#include "rewrite/steps/specialize/folded_body.h"
#include "tool/arithmetic/fusion.h"

typedef struct {
    ModuleVersion *version;
    MachineCopies copies;
    // For the function in hand.
    const Leeway *leeway;
    uint32_t function;
    uint32_t *block_copies, *loop_copies; // see copies_of_block(); NONE until it is asked for
} KernelReading;

static const Opcode *opcode_at(const KernelReading *reading, uint32_t index) {
    return instruction_at(reading->leeway->facts, index)->opcode;
}

// CHOSE_NO_CODE for a machine instruction that only assists.
static Observation examine(const KernelReading *reading, uint32_t index, MachineCopy copy) {
    const SassInstruction *instruction = machine_instruction(copy);
    const Opcode *opcode = opcode_at(reading, index);
    LeewayKind kind = leeway_kind(opcode);
    if (scale_of(instruction))
        return (Observation){CHOSE_SCALING, scale_of(instruction)};
    if (kind == LEEWAY_APPROXIMATION)
        return sass_is(instruction, "MUFU")
                   ? (Observation){CHOSE_AS_WRITTEN, hash_slice(instruction->modifiers)}
                   : (Observation){0};
    Arithmetic arithmetic = arithmetic_of(instruction);
    if (arithmetic.precision != precision_of(opcode))
        return (Observation){0};
    if (kind == LEEWAY_SUM && arithmetic.operation >= DOES_PRODUCT)
        return arithmetic.operation == DOES_BOTH
                   ? fused_product(&reading->copies, reading->version, reading->leeway, index, copy)
                   : (Observation){CHOSE_SOME_PRODUCT, 0};
    bool adds = arithmetic.operation == DOES_BOTH &&
                (arithmetic.addend->kind != SASS_IMMEDIATE || arithmetic.addend->value != 0);
    return (Observation){adds ? CHOSE_SOME_PRODUCT : CHOSE_AS_WRITTEN, 0};
}

static bool has_only_constants(const KernelReading *reading, uint32_t index) {
    const Leeway *leeway = reading->leeway;
    return prospects_at(leeway, index, 1) & prospects_at(leeway, index, 2) &
           prospects_at(leeway, index, 3) & MAY_BE_CONSTANT;
}

// How many machine copies there are of an instruction that ptxas cannot work out, and that takes
// one machine instruction. 0 for any other.
static uint32_t copies_as_witness(const KernelReading *reading, uint32_t index) {
    const Opcode *opcode = opcode_at(reading, index);
    bool is_access = (opcode->op == OP_LD || opcode->op == OP_ST) && opcode->space != SPACE_LOCAL;
    bool computes = (opcode->op == OP_ADD || opcode->op == OP_SUB || opcode->op == OP_MUL ||
                     opcode->op == OP_FMA) &&
                    opcode->type.kind == TYPE_FLOAT && !has_only_constants(reading, index);
    uint32_t count = 0;
    IdList copies = copies_of(&reading->copies, reading->function, index);
    EACH_ID (copy, copies) {
        const SassInstruction *instruction = machine_instruction(reading->copies.all.items[copy]);
        count += is_access ? instruction->class < SASS_LOCAL
                           : computes && arithmetic_of(instruction).operation;
    }
    return count;
}

static uint32_t most_copies_in(const KernelReading *reading, Block stretch, uint32_t loop) {
    uint32_t most = 0;
    for (uint32_t i = stretch.first; i < stretch.end; i++) {
        uint32_t own =
            loop_around(reading->leeway->facts, i) == loop ? copies_as_witness(reading, i) : 0;
        most = MAX(most, own);
    }
    return most;
}

// How many times ptxas has laid out the block around an instruction; 0 if nothing tells. A loop
// that may not be unrolled is laid out whole, so there any of its blocks tells.
static uint32_t copies_of_block(const KernelReading *reading, uint32_t index) {
    Facts *facts = reading->leeway->facts;
    uint32_t block = facts->cfg.block_of[index], number = loop_around(facts, index);
    uint32_t *count = &reading->block_copies[block];
    if (*count == NONE)
        *count = most_copies_in(reading, facts->cfg.blocks[block], number);
    const Loop *loop = number == NONE ? NULL : &facts_loops(facts)->list.items[number];
    if (*count || !loop || !loop_is_nounroll(facts->function, &facts->cfg, loop))
        return *count;
    if (reading->loop_copies[number] == NONE)
        reading->loop_copies[number] = most_copies_in(reading, loop->extent, number);
    return reading->loop_copies[number];
}

static uint32_t argument_position(const Opcode *opcode) {
    return opcode->op == OP_DIV ? 2 : 1;
}

static uint32_t argument_web(const KernelReading *reading, uint32_t index) {
    Facts *facts = reading->leeway->facts;
    const Instruction *instruction = instruction_at(facts, index);
    return web_read(facts_webs(facts), index,
                    operand_at(instruction, argument_position(instruction->opcode)));
}

// Whether an approximation's argument is the same in all the copies that unrolling makes.
static bool has_fixed_argument(const KernelReading *reading, uint32_t index) {
    Facts *facts = reading->leeway->facts;
    uint32_t web = argument_web(reading, index);
    if (web != NONE)
        EACH_ID (writer, lists_at(facts_webs(facts)->writers, web))
            if (loop_around(facts, writer) != NONE &&
                facts->cfg.stage[facts->cfg.block_of[writer]] ==
                    facts->cfg.stage[facts->cfg.block_of[index]])
                return false;
    return facts->function->is_kernel;
}

// Whether ptxas might work out, or cancel, some copies and not others.
static bool may_vanish(const KernelReading *reading, uint32_t index) {
    const Opcode *opcode = opcode_at(reading, index);
    if (leeway_kind(opcode) != LEEWAY_APPROXIMATION)
        return has_only_constants(reading, index);
    return prospects_at(reading->leeway, index, argument_position(opcode)) &
           (MAY_BE_CONSTANT | MAY_BE_APPROXIMATE);
}

static bool shows_every_copy(const KernelReading *reading, uint32_t index, uint32_t shown) {
    Facts *facts = reading->leeway->facts;
    const Opcode *opcode = opcode_at(reading, index);
    bool is_approximation = leeway_kind(opcode) == LEEWAY_APPROXIMATION;
    uint32_t expected =
        copies_of_block(reading, index) * (is_approximation && is_packed(opcode) ? 2 : 1);
    if (facts->function->is_kernel && loop_around(facts, index) == NONE)
        return shown && shown >= expected;
    return shown && ((is_approximation && has_fixed_argument(reading, index)) ||
                     (expected && shown >= expected));
}

static void join(Treatment *treatment, Observation observation) {
    if (!observation.choice)
        return;
    bool differs = treatment->choice && (treatment->choice != observation.choice ||
                                         treatment->detail != observation.detail);
    treatment->choice = differs ? CHOSE_VARIOUSLY : observation.choice;
    treatment->detail = differs ? 0 : observation.detail;
}

// Returns how many copies there are.
static uint32_t examine_copies(const KernelReading *reading, uint32_t index, Treatment *treatment) {
    uint32_t shown = 0, latest_loop = NONE;
    IdList copies = copies_of(&reading->copies, reading->function, index);
    EACH_ID (number, copies) {
        MachineCopy copy = reading->copies.all.items[number];
        Observation observation = examine(reading, index, copy);
        if (!observation.choice)
            continue;
        shown++;
        join(treatment, observation);
        uint32_t block = copy.section->flow.cfg.block_of[copy.index];
        uint32_t loop = copy.section->loops.innermost[block];
        uint64_t place = pair_key(loop_depth(&copy.section->loops, block), loop != latest_loop);
        treatment->layout =
            hash_mix(hash_mix(treatment->layout, place), observation.detail + observation.choice);
        latest_loop = loop;
    }
    return shown;
}

// Divisions by one value share a reciprocal, which names the line of any one of them.
static void borrow_reciprocal(const KernelReading *reading, uint32_t index, Treatment *treatment) {
    uint32_t web = argument_web(reading, index);
    Op op = opcode_at(reading, index)->op;
    if (web == NONE || (op != OP_DIV && op != OP_RCP))
        return;
    EACH_ID (twin, lists_at(facts_webs(reading->leeway->facts)->readers, web)) {
        const Opcode *opcode = opcode_at(reading, twin);
        if ((opcode->op != OP_DIV && opcode->op != OP_RCP) || leeway_kind(opcode) == LEEWAY_NONE ||
            argument_web(reading, twin) != web)
            continue;
        uint32_t shown = examine_copies(reading, twin, treatment);
        if (shown) {
            treatment->may_hide_copies =
                may_vanish(reading, twin) && !shows_every_copy(reading, twin, shown);
            return;
        }
    }
}

// A sum that left no code of its own was most likely fused if a multiply behind it left none too.
static PtxasChoice guess_for_absent(const KernelReading *reading, uint32_t sum) {
    for (uint32_t position = 1; position <= 2; position++) {
        uint32_t product = direct_source(reading->leeway->facts, sum, position).instruction;
        if (product != NONE && leeway_kind(opcode_at(reading, product)) == LEEWAY_PRODUCT &&
            !has_only_constants(reading, sum) && !copies_as_witness(reading, product))
            return position == 1 ? CHOSE_FIRST_PRODUCT : CHOSE_SECOND_PRODUCT;
    }
    return CHOSE_AS_WRITTEN;
}

static Treatment treat(const KernelReading *reading, uint32_t index) {
    const Leeway *leeway = reading->leeway;
    const Opcode *opcode = opcode_at(reading, index);
    LeewayKind kind = leeway_kind(opcode);
    Treatment treatment = {.first_copy = {leeway->facts->function, index}};
    if (may_be_regrouped(leeway, index))
        return (Treatment){.first_copy = treatment.first_copy,
                           .choice = CHOSE_AS_WRITTEN,
                           .may_hide_copies = true,
                           .is_unreadable = true,
                           .guess = CHOSE_AS_WRITTEN};
    uint32_t shown = examine_copies(reading, index, &treatment);
    if (treatment.choice <= CHOSE_AS_WRITTEN &&
        (kind == LEEWAY_PRODUCT || (kind == LEEWAY_SUM && !leaves_a_choice(leeway, index))))
        return (Treatment){.first_copy = treatment.first_copy,
                           .choice = CHOSE_AS_WRITTEN,
                           .guess = CHOSE_AS_WRITTEN};

    treatment.strays = kind == LEEWAY_SUM ? reading->copies.strays[precision_of(opcode)] : 0;
    treatment.may_hide_copies =
        treatment.strays || ((kind == LEEWAY_PRODUCT || may_vanish(reading, index)) &&
                             !shows_every_copy(reading, index, shown));
    if (kind == LEEWAY_APPROXIMATION && !shown)
        borrow_reciprocal(reading, index, &treatment);
    treatment.guess = kind != LEEWAY_SUM ? CHOSE_VARIOUSLY
                      : shown && treatment.choice != CHOSE_SOME_PRODUCT
                          ? treatment.choice
                          : guess_for_absent(reading, index);
    if (treatment.may_hide_copies && !treatment.strays)
        treatment.layout = hash_mix(treatment.layout, copies_of_block(reading, index));
    return treatment;
}

static void add_copy(Arena *arena, Treatments *treatments, Treatment copy, uint32_t body) {
    uint32_t *at = number_map_slot(arena, &treatments->by_origin, pair_key(body, copy.origin));
    if (*at == NONE) {
        *at = treatments->list.count;
        VEC_PUSH(arena, &treatments->list, copy);
        return;
    }
    Treatment *all = &treatments->list.items[*at];
    join(all, (Observation){copy.choice, copy.detail});
    all->may_hide_copies |= copy.may_hide_copies;
    all->is_unreadable |= copy.is_unreadable;
    all->layout = hash_mix(all->layout + 1, copy.layout);
}

Treatments read_treatments(Arena *arena, ModuleVersion *version, const ObjectCode *object,
                           const char *kernel) {
    Arena scratch = {0};
    IdVec tree = version_tree(version, version_function(version, kernel));
    KernelReading reading = {.version = version,
                             .copies = machine_copies(&scratch, version, object, AS_LIST(tree))};
    Treatments treatments = {0};
    EACH_ID (function, tree) {
        reading.function = function;
        reading.leeway = version_leeway(version, function);
        Facts *facts = reading.leeway->facts;
        reading.block_copies = none_array(&scratch, facts->cfg.count);
        reading.loop_copies = none_array(&scratch, facts_loops(facts)->list.count);
        IdVec bodies = added_bodies(&scratch, &version->lineage.draft, facts->function);
        for (uint32_t i = 0; i < facts->function->code.count; i++) {
            if (leeway_kind(opcode_at(&reading, i)) == LEEWAY_NONE || !is_reachable(facts, i))
                continue;
            Treatment copy = treat(&reading, i);
            copy.origin = version_origin(version, instruction_at(facts, i));
            add_copy(arena, &treatments, copy, FIRST_WHERE(k, bodies.count, bodies.items[k] > i));
        }
    }
    arena_free(&scratch);
    return treatments;
}

const Treatment *treatment_of(const Treatments *treatments, uint32_t origin) {
    uint32_t at = number_map_get(&treatments->by_origin, origin);
    return at == NONE ? NULL : &treatments->list.items[at];
}

bool is_certain(const Treatment *treatment) {
    PtxasChoice choice = treatment->choice;
    return !treatment->may_hide_copies && choice != CHOSE_NO_CODE && choice != CHOSE_SOME_PRODUCT &&
           choice != CHOSE_VARIOUSLY;
}

// Where copies differ or hide, equal sets of choices prove nothing: the same runs of the
// instruction must get each. They do if the copies are laid out in the same way.
bool treatments_agree(const Treatment *original, const Treatment *rewritten) {
    if (original->choice != rewritten->choice || original->detail != rewritten->detail ||
        original->strays != rewritten->strays || original->is_unreadable ||
        rewritten->is_unreadable)
        return false;
    return (is_certain(original) && is_certain(rewritten)) || original->choice == CHOSE_NO_CODE ||
           original->layout == rewritten->layout;
}
