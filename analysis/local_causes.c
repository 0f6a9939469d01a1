// Each use of an object suggests a cause, and the most specific one wins.
#include "analysis/local_causes.h"

static bool is_named(const Function *function, uint32_t symbol, const char *part) {
    return symbol != NONE && slice_contains(function->module->symbols.items[symbol].name, part);
}

// The CUDA math library reduces a large angle with a table of the bits of 2/pi.
#define TRIG_TABLE "__cudart_i2opi_"

bool is_trig_slow_path(Facts *facts, uint32_t instruction) {
    const Function *function = facts->function;
    const Instruction *code = instruction_at(facts, instruction);
    if (code->opcode->op == OP_LD)
        return is_named(function, facts_values(facts)->addresses[instruction].origin.symbol,
                        TRIG_TABLE);
    return is_named(function, call_target(function, code), "__internal_trig_reduction_slowpath");
}

bool is_trig_reduction(const Function *function) {
    return is_named(function, function->symbol, "__internal_trig_reduction");
}

// How sure each sign is, from least to most.
typedef enum { TOUCHED = 1, FILLED, INDEXED, ESCAPED, COPIED, RECOGNISED } Evidence;

typedef struct {
    Facts *facts;
    LocalMemory *memory;
    Evidence *evidence; // by object
} CauseJudge;

static void suggest(CauseJudge *judge, uint32_t object, Evidence evidence, Cause cause,
                    uint32_t witness) {
    if (evidence <= judge->evidence[object])
        return;
    judge->evidence[object] = evidence;
    judge->memory->objects.items[object].cause = cause;
    judge->memory->objects.items[object].witness = witness;
}

// Whether a store writes a piece of a parameter that is a struct or an array.
static bool stores_parameter(CauseJudge *judge, uint32_t store) {
    Facts *facts = judge->facts;
    const Function *function = facts->function;
    uint32_t web = web_read(facts_webs(facts), store, operand_at(instruction_at(facts, store), 1));
    uint32_t load = web == NONE ? NONE : sole_writer(facts, web);
    if (load == NONE || instruction_at(facts, load)->opcode->space != SPACE_PARAM)
        return false;
    Origin from = facts_values(facts)->addresses[load].origin;
    if (from.kind != ORIGIN_VARIABLE)
        return false;
    const Symbol *symbol = &function->module->symbols.items[from.symbol];
    return symbol->declaration < header_count(function) &&
           symbol->bytes > function->declarations.items[symbol->declaration].type.bits / 8U;
}

// Clearing an array is a loop of such stores, and is seldom why the array is in memory.
static bool stores_constant(Facts *facts, uint32_t access) {
    const Instruction *store = instruction_at(facts, access);
    if (store->opcode->op != OP_ST)
        return false;
    const Operand *value = operand_at(store, 1);
    uint32_t web =
        value->kind == OPERAND_REGISTER ? web_read(facts_webs(facts), access, value) : NONE;
    uint32_t writer = web == NONE ? NONE : sole_writer(facts, web);
    if (writer != NONE && instruction_at(facts, writer)->opcode->op == OP_MOV)
        value = operand_at(instruction_at(facts, writer), 1);
    return value->kind == OPERAND_INTEGER || value->kind == OPERAND_FLOAT;
}

// The blocks that read the table of 2/pi.
static bool *find_angle_reductions(Facts *facts) {
    bool *reads_table = ARENA_ARRAY(facts->arena, bool, facts->cfg.count);
    for (uint32_t i = 0; i < facts->function->code.count; i++)
        reads_table[facts->cfg.block_of[i]] |=
            instruction_at(facts, i)->opcode->op == OP_LD && is_trig_slow_path(facts, i);
    return reads_table;
}

static void judge_accesses(CauseJudge *judge) {
    Facts *facts = judge->facts;
    const bool *reduces_angle = find_angle_reductions(facts);
    uint64_t *bytes_copied = ARENA_ARRAY(facts->arena, uint64_t, judge->memory->objects.count);

    VEC_EACH (use, &judge->memory->uses) {
        if (use->kind != USE_ACCESS)
            continue;
        const LocalObject *object = &judge->memory->objects.items[use->object];
        const Opcode *opcode = instruction_at(facts, use->instruction)->opcode;
        suggest(judge, use->object, TOUCHED,
                object->bytes > opcode_bytes(opcode) ? CAUSE_INDEXED_ARRAY : CAUSE_ADDRESS_TAKEN,
                use->instruction);
        if (use->offset == UNKNOWN)
            suggest(judge, use->object, stores_constant(facts, use->instruction) ? FILLED : INDEXED,
                    CAUSE_INDEXED_ARRAY, use->instruction);
        if (opcode->op == OP_ST && reduces_angle[facts->cfg.block_of[use->instruction]])
            suggest(judge, use->object, RECOGNISED, CAUSE_TRIG_SLOW_PATH, use->instruction);
        // One field put into an array does not make that array a copy.
        if (opcode->op == OP_ST && use->offset != UNKNOWN &&
            stores_parameter(judge, use->instruction) &&
            (bytes_copied[use->object] += opcode_bytes(opcode)) * 2 >= object->bytes)
            suggest(judge, use->object, COPIED, CAUSE_PARAMETER_COPY, use->instruction);
    }
}

// The call that an instruction is, or passes an argument to; else NONE.
static uint32_t call_fed_by(const Function *function, uint32_t instruction) {
    const Opcode *opcode = function->code.items[instruction].opcode;
    if (opcode->op == OP_CALL || (opcode->op == OP_ST && opcode->space == SPACE_PARAM))
        EACH_ID (call, function->calls)
            if (call >= instruction)
                return call;
    return NONE;
}

static void assign_causes(Facts *facts, LocalMemory *memory) {
    const Function *function = facts->function;
    CauseJudge judge = {facts, memory, ARENA_ARRAY(facts->arena, Evidence, memory->objects.count)};
    judge_accesses(&judge);
    VEC_EACH (escape, &memory->escapes) {
        uint32_t object = escape->key, call = call_fed_by(function, escape->id);
        bool is_handed_over =
            call != NONE || instruction_at(facts, escape->id)->opcode->op == OP_ST;
        memory->objects.items[object].escapes |= is_handed_over;
        // Arithmetic that is not followed is still most likely an index.
        suggest(&judge, object, is_handed_over ? ESCAPED : TOUCHED, CAUSE_ADDRESS_TAKEN,
                call == NONE ? escape->id : call);
        if (call != NONE && is_trig_slow_path(facts, call))
            suggest(&judge, object, RECOGNISED, CAUSE_TRIG_SLOW_PATH, call);
        // Only printf's buffer goes to the call. An array printed with %s escapes into that buffer.
        if (call != NONE &&
            is_named(function, call_target(function, &function->code.items[call]), "vprintf"))
            suggest(&judge, object, RECOGNISED, CAUSE_PRINTF, call);
    }
}

LocalMemory local_memory_explain(Facts *facts) {
    LocalMemory memory = local_memory_find(facts);
    if (memory.arrays.count)
        assign_causes(facts, &memory);
    return memory;
}
