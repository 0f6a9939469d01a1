// A model of ptxas's instruction scheduler.
// Requires: the machine's values and their liveness, loops. Provides: the peak after scheduling.
//
// A load is issued long before its result is used, so the results of several loads are live at
// once even if the PTX uses each at once. We schedule each region backwards. Time counts up from
// its end, one instruction to a tick, and each instruction takes the first free tick that is at
// least its latency away from its first reader. Every write starts a new value, as after renaming.
#include "analysis/schedule.h"

enum {
    GLOBAL_TICKS = 48,
    SHARED_TICKS = 20,
    SHUFFLE_TICKS = 20,
    SPECIAL_TICKS = 8,
    DOUBLE_TICKS = 8,
    TENSOR_TICKS = 4,
    FLOAT_TICKS = 4,
    ALU_TICKS = 4,
    PREDICATED_LENGTH = 8, // a branch around no more instructions than this becomes guards
    UNROLLED_LENGTH = 20,  // a loop no longer than this is unrolled...
    UNROLL_FACTOR = 4,     // ...this often
};

// The time at which things happen, from the region's end.
typedef struct {
    uint32_t last_read, first_read, written;
} Lifetime;

typedef struct {
    uint32_t next_free; // a later tick to try; itself if this one is free
    int32_t change;     // in pressure, from the tick before
} Tick;

typedef struct {
    uint32_t load, store; // the earliest placed so far
} MemoryOrder;

typedef struct {
    Arena *arena;
    const Facts *facts;
    const Machine *machine;
    const uint8_t *weight;
    uint32_t unit;
    Lifetime *lifetimes; // by value
    SparseSet live;
    VEC(Tick) ticks;
    uint32_t floor; // nothing more may be placed below this
    uint32_t top;   // above all that has been placed
    MemoryOrder memory[SPACE_TEX + 1];
    uint32_t peak;
} Scheduler;

static uint32_t ticks_of(const Opcode *opcode) {
    switch (opcode->latency) {
    case LATENCY_TEXTURE:
        return GLOBAL_TICKS;
    case LATENCY_MEMORY:
        if (opcode->space == SPACE_PARAM || opcode->space == SPACE_CONST)
            return ALU_TICKS;
        return opcode->space == SPACE_SHARED ? SHARED_TICKS : GLOBAL_TICKS;
    case LATENCY_SHUFFLE:
        return SHUFFLE_TICKS;
    case LATENCY_SPECIAL:
        return SPECIAL_TICKS;
    case LATENCY_TENSOR:
        return TENSOR_TICKS;
    default:
        if (opcode->type.kind != TYPE_FLOAT)
            return ALU_TICKS;
        return opcode->type.bits == 64 ? DOUBLE_TICKS : FLOAT_TICKS;
    }
}

static Tick *tick_at(Scheduler *s, uint32_t time) {
    while (s->ticks.count <= time)
        VEC_PUSH(s->arena, &s->ticks, (Tick){s->ticks.count, 0});
    return &s->ticks.items[time];
}

// Takes the first free tick from `time` on. Halving the path keeps later searches short.
static uint32_t take_tick(Scheduler *s, uint32_t time) {
    while (tick_at(s, time)->next_free != time) {
        uint32_t further = tick_at(s, s->ticks.items[time].next_free)->next_free;
        s->ticks.items[time].next_free = further;
        time = further;
    }
    s->ticks.items[time].next_free = time + 1;
    s->top = MAX(s->top, time + 1);
    return time;
}

static void occupy(Scheduler *s, uint32_t from, uint32_t to, uint32_t weight) {
    tick_at(s, to)->change -= (int32_t)weight;
    tick_at(s, from)->change += (int32_t)weight;
}

// The hardware has no divide: ptxas calls a routine, at least on a slow path.
static bool calls_routine(const Opcode *opcode) {
    return opcode->latency == LATENCY_SPECIAL && temporaries_of(opcode) &&
           (opcode->type.kind == TYPE_FLOAT || opcode->type.bits == 64);
}

static bool is_wall(const Opcode *opcode) {
    return opcode->traits & WALL || opcode->op == OP_CALL || opcode->op == OP_PMEVENT ||
           calls_routine(opcode);
}

// A generic address is most likely global.
static MemoryOrder *memory_of(Scheduler *s, const Opcode *opcode) {
    return &s->memory[opcode->space == SPACE_GENERIC ? SPACE_GLOBAL : opcode->space];
}

static bool keeps_memory_order(const Opcode *opcode) {
    return opcode->traits & (LOADS | STORES) && !(opcode->modifiers & MOD_NC);
}

static uint32_t earliest_tick(Scheduler *s, uint32_t i, const Opcode *opcode) {
    if (is_wall(opcode))
        return s->top;
    uint32_t time = s->floor, latency = ticks_of(opcode);
    ACCESSES_OF (access, &s->machine->accesses, i)
        if (access->kind != ACCESS_READ && set_has(&s->live, access->value))
            time = MAX(time, s->lifetimes[access->value].first_read + latency);
    if (opcode->traits & FENCE)
        for (size_t space = 0; space < COUNT_OF(s->memory); space++)
            time = MAX(time, MAX(s->memory[space].load, s->memory[space].store));
    if (keeps_memory_order(opcode)) {
        const MemoryOrder *order = memory_of(s, opcode);
        time = MAX(time, order->store);
        if (opcode->traits & (STORES | ATOMIC))
            time = MAX(time, order->load);
    }
    return time;
}

static void note_memory_order(Scheduler *s, const Opcode *opcode, uint32_t time) {
    if (opcode->traits & FENCE)
        for (size_t space = 0; space < COUNT_OF(s->memory); space++)
            s->memory[space].store = time;
    if (keeps_memory_order(opcode)) {
        MemoryOrder *order = memory_of(s, opcode);
        if (opcode->traits & STORES)
            order->store = time;
        else
            order->load = MAX(order->load, time);
    }
}

static void note_read(Scheduler *s, uint32_t value, uint32_t time) {
    Lifetime *lifetime = &s->lifetimes[value];
    if (set_add(&s->live, value))
        lifetime->first_read = lifetime->last_read = time;
    lifetime->first_read = MAX(lifetime->first_read, time);
    lifetime->last_read = MIN(lifetime->last_read, time);
}

static void note_write(Scheduler *s, uint32_t value, uint32_t time) {
    if (set_remove(&s->live, value))
        occupy(s, s->lifetimes[value].last_read, time, s->weight[value]);
    s->lifetimes[value].written = time;
}

static void place(Scheduler *s, uint32_t i) {
    const Opcode *opcode = instruction_at(s->facts, i)->opcode;
    uint32_t time = take_tick(s, earliest_tick(s, i, opcode));
    note_memory_order(s, opcode, time);
    if (is_wall(opcode))
        s->floor = time;
    if (opcode->latency == LATENCY_SPECIAL)
        occupy(s, time, time + 1, temporaries_of(opcode) * s->unit);
    ACCESSES_OF (access, &s->machine->accesses, i)
        if (access->kind == ACCESS_WRITE ||
            (access->kind == ACCESS_MAY_WRITE &&
             list_contains(lists_at(s->machine->liveness.born, i), access->value)))
            note_write(s, access->value, time);
    ACCESSES_OF (access, &s->machine->accesses, i)
        if (access->kind == ACCESS_READ)
            note_read(s, access->value, time);
}

// An instruction that only names a constant is folded into its readers.
static bool takes_a_tick(const Scheduler *s, uint32_t i) {
    return s->machine->is_kept[i] && instruction_at(s->facts, i)->opcode->op != OP_BRA;
}

static void place_block(Scheduler *s, uint32_t id) {
    // What a skipped block writes must also have its old value, up to that write.
    EACH_ID (value, lists_at(s->machine->liveness.live_out, id))
        if (!set_has(&s->live, value))
            note_read(s, value, MIN(s->lifetimes[value].written, s->top));
    Block block = s->facts->cfg.blocks[id];
    for (uint32_t i = block.end; i-- > block.first;)
        if (takes_a_tick(s, i))
            place(s, i);
}

// Blocks `first` to `last`, one after the other, `copies` times over.
static void schedule_region(Scheduler *s, uint32_t first, uint32_t last, uint32_t copies) {
    s->ticks.count = s->floor = s->top = 0;
    memset(s->memory, 0, sizeof s->memory);
    set_clear(&s->live);
    for (uint32_t copy = 0; copy < copies; copy++)
        for (uint32_t block = last + 1; block-- > first;)
            place_block(s, block);
    EACH_ID (value, lists_at(s->machine->liveness.live_in, first))
        note_write(s, value, s->top);

    int32_t pressure = 0;
    VEC_EACH (tick, &s->ticks) {
        pressure += tick->change;
        s->peak = MAX(s->peak, (uint32_t)MAX(pressure, 0));
    }
}

static uint32_t length_of(const Scheduler *s, uint32_t first, uint32_t last) {
    uint32_t length = 0;
    for (uint32_t i = s->facts->cfg.blocks[first].first; i < s->facts->cfg.blocks[last].end; i++)
        length += takes_a_tick(s, i);
    return length;
}

// Whether `block` either runs the short block after it or skips it, and nothing else leads there.
static bool guards_next(const Scheduler *s, uint32_t block) {
    const Cfg *cfg = &s->facts->cfg;
    uint32_t body = block + 1, join = block + 2;
    return join < cfg_return_block(cfg) && lists_at(cfg->successors, block).count == 2 &&
           list_contains(lists_at(cfg->successors, block), join) &&
           lists_at(cfg->predecessors, body).count == 1 &&
           lists_at(cfg->successors, body).count == 1 &&
           lists_at(cfg->successors, body).items[0] == join &&
           lists_at(cfg->predecessors, join).count == 2 &&
           length_of(s, body, body) <= PREDICATED_LENGTH;
}

// The blocks that a "nounroll" pragma stands in.
static bool *find_rolled_blocks(Arena *arena, const Facts *facts) {
    const Function *function = facts->function;
    bool *is_rolled = ARENA_ARRAY(arena, bool, facts->cfg.count);
    bool are_all_rolled = function->module->no_unrolling;
    VEC_EACH (pragma, &function->pragmas) {
        if (!slice_is(pragma->text, "nounroll"))
            continue;
        are_all_rolled |= pragma->instruction == NONE;
        if (pragma->instruction < function->code.count)
            is_rolled[facts->cfg.block_of[pragma->instruction]] = true;
    }
    return are_all_rolled ? memset(is_rolled, true, facts->cfg.count) : is_rolled;
}

uint32_t scheduled_peak(Arena *arena, Facts *facts, const Machine *machine, const uint8_t *weight,
                        uint32_t unit) {
    const Cfg *cfg = &facts->cfg;
    uint32_t values = machine->accesses.value_count;
    Scheduler s = {.arena = arena,
                   .facts = facts,
                   .machine = machine,
                   .weight = weight,
                   .unit = unit,
                   .lifetimes = ARENA_ARRAY(arena, Lifetime, values),
                   .live = set_new(arena, values)};
    const bool *is_rolled = find_rolled_blocks(arena, facts);
    for (uint32_t first = 0, last = 0; first < cfg_return_block(cfg); first = ++last) {
        if (!cfg_reaches(cfg, first))
            continue;
        while (guards_next(&s, last))
            last += 2;
        bool is_unrolled = list_contains(lists_at(cfg->successors, last), first) &&
                           !is_rolled[first] && length_of(&s, first, last) <= UNROLLED_LENGTH;
        schedule_region(&s, first, last, is_unrolled ? UNROLL_FACTOR : 1);
    }
    return s.peak;
}
