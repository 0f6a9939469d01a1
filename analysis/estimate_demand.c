// Requires: a function's facts. Provides: the pressures that an estimate is made from.
#include "analysis/estimate.h"

#include "analysis/schedule.h"

// The eighths of a register that a value of each kind takes: when ptxas has registers to spare,
// and when it is short of them.
enum {
    PARAMETER_AT_EASE = 0,
    UNIFORM_AT_EASE = 8,
    CHEAP_AT_EASE = 8,
    PARAMETER_AT_LEAST = 0,
    UNIFORM_AT_LEAST = 2,
    CHEAP_AT_LEAST = 2,
};

static uint8_t *weigh(Arena *arena, const Machine *machine, uint8_t parameter, uint8_t uniform,
                      uint8_t cheap) {
    const uint8_t share[VALUE_KIND_COUNT] = {[VALUE_PARAMETER] = parameter,
                                             [VALUE_UNIFORM] = uniform,
                                             [VALUE_CHEAP] = cheap,
                                             [VALUE_VARYING] = EIGHTHS};
    uint8_t *weight = ARENA_ARRAY(arena, uint8_t, machine->accesses.value_count);
    for (uint32_t value = 0; value < machine->accesses.value_count; value++)
        weight[value] =
            (uint8_t)MIN(machine->slots[value] * share[machine->kind[value]], UINT8_MAX);
    return weight;
}

static uint32_t peak_with_temporaries(const Facts *facts, const Machine *machine,
                                      const Pressure *pressure) {
    uint32_t peak = pressure->peak;
    for (uint32_t i = 0; i < facts->function->code.count; i++)
        if (machine->is_kept[i])
            peak = MAX(peak, pressure->before[i] +
                                 EIGHTHS * temporaries_of(instruction_at(facts, i)->opcode));
    return peak;
}

static void note_calls(const Facts *facts, const Pressure *pressure, Demand *demand) {
    const Function *function = facts->function;
    EACH_ID (call, function->calls) {
        if (!is_reachable(facts, call))
            continue;
        uint32_t symbol = call_target(function, instruction_at(facts, call));
        demand->at_calls = MAX(demand->at_calls, pressure->before[call]);
        demand->calls_extern |=
            symbol != NONE && function->module->symbols.items[symbol].body == NONE;
    }
}

Demand demand_of(Facts *facts) {
    Arena scratch = {0};
    Machine machine = machine_build(&scratch, facts);
    const uint8_t *at_ease =
        weigh(&scratch, &machine, PARAMETER_AT_EASE, UNIFORM_AT_EASE, CHEAP_AT_EASE);
    const uint8_t *at_least =
        weigh(&scratch, &machine, PARAMETER_AT_LEAST, UNIFORM_AT_LEAST, CHEAP_AT_LEAST);
    Pressure easy = pressure_of(&scratch, &facts->cfg, &machine.liveness, at_ease);
    Pressure tight = pressure_of(&scratch, &facts->cfg, &machine.liveness, at_least);

    Demand demand = {.peak_live = facts->pressure.peak,
                     .simplified = easy.peak,
                     .expanded = peak_with_temporaries(facts, &machine, &easy),
                     .scheduled = scheduled_peak(&scratch, facts, &machine, at_ease, EIGHTHS),
                     .least = peak_with_temporaries(facts, &machine, &tight)};
    demand.scheduled = MAX(demand.scheduled, demand.expanded);
    note_calls(facts, &easy, &demand);
    arena_free(&scratch);
    return demand;
}
