#include "analysis/values/leaves.h"
#include "ptx/special.h"

#include <math.h>

enum {
    LARGEST_BLOCK = 1024,
    WINDOW_CLEAR_BITS = 8,
    EXTERN_ALIGNMENT = 16, // whoever places an extern array need not honour more
};

// A NaN's payload does not survive the parser's double.
static uint32_t float_literal(ValueTable *table, const Operand *operand, uint32_t bits) {
    float single = (float)operand_real(operand);
    uint32_t word;
    memcpy(&word, &single, sizeof word);
    if (isnan(single) || (bits != 32 && bits != 64))
        return NONE;
    return value_constant(table, bits, bits == 64 ? (uint64_t)operand->value : word);
}

static uint64_t largest_special(const Function *function, Slice name) {
    uint32_t threads = block_bound(function) ? block_bound(function) : LARGEST_BLOCK;
    const struct {
        const char *stem;
        uint64_t most;
    } limits[] = {{"%tid.", threads - 1},
                  {"%ntid.", threads},
                  {"%ctaid.", INT32_MAX - 1},
                  {"%nctaid.", INT32_MAX},
                  {"%laneid", 31}};
    for (size_t i = 0; i < COUNT_OF(limits); i++)
        if (slice_starts_with(name, limits[i].stem))
            return limits[i].most;
    return UINT64_MAX;
}

static uint32_t special_value(ValueTable *table, const Function *function, const Operand *operand,
                              uint32_t bits) {
    if (special_kind(operand->id) == SPECIAL_CHANGING || operand->value)
        return NONE;
    Slice name = function_text(function, operand->span);
    uint64_t most = MIN(largest_special(function, name), low_mask(bits));
    return table_add(table, (Value){.shape = SHAPE_SPECIAL,
                                    .constant = hash_slice(name),
                                    .bounds = bounds_between(bits, 0, most)});
}

const char *launch_size_name(const Value *value) {
    static const char *const names[] = {"%ntid.x",   "%ntid.y",   "%ntid.z",
                                        "%nctaid.x", "%nctaid.y", "%nctaid.z"};
    for (size_t i = 0; value->shape == SHAPE_SPECIAL && i < COUNT_OF(names); i++)
        if (value->constant == hash_slice(slice_of(names[i])))
            return names[i];
    return NULL;
}

static uint32_t symbol_value(ValueTable *table, const Function *function, const Operand *operand,
                             uint32_t bits) {
    const Symbol *symbol = &function->module->symbols.items[operand->id];
    uint32_t align = symbol->is_function || symbol->space == SPACE_PARAM ? 1
                     : symbol->is_extern ? MIN(symbol->align, EXTERN_ALIGNMENT)
                                         : symbol->align;
    Bounds aligned = bounds_ending_in(64, (uint32_t)__builtin_ctz(MAX(align, 1)), 0);
    uint32_t address = table_add(
        table, (Value){.shape = SHAPE_SYMBOL, .constant = operand->id, .bounds = aligned});
    return value_resized(table, value_offset(table, address, (uint64_t)operand->value), bits,
                         false);
}

uint32_t leaf_value(ValueTable *table, const Function *function, const Instruction *instruction,
                    const Operand *operand, uint32_t bits) {
    bool is_float = instruction->opcode->type.kind == TYPE_FLOAT && !(operand->flags & IN_ADDRESS);
    switch (operand->kind) {
    case OPERAND_INTEGER:
        if (bits == 1)
            return value_constant(table, 1, operand->value != 0);
        return is_float ? NONE : value_constant(table, bits, (uint64_t)operand->value);
    case OPERAND_FLOAT:
        return float_literal(table, operand, bits);
    case OPERAND_SPECIAL:
        return special_value(table, function, operand, bits);
    case OPERAND_SYMBOL:
        return operand->flags & (IS_OUTSIDE_REGISTER | HAS_PART)
                   ? NONE
                   : symbol_value(table, function, operand, bits);
    default:
        return NONE;
    }
}

// A global address is the same number as its generic one.
uint32_t window_value(ValueTable *table, const Opcode *cvta) {
    if (cvta->space == SPACE_GLOBAL)
        return value_constant(table, cvta->type.bits, 0);
    Value window = {.shape = SHAPE_WINDOW,
                    .constant = pair_key(cvta->space, strstr(cvta->text, "::cluster") != NULL),
                    .bounds = bounds_ending_in(64, WINDOW_CLEAR_BITS, 0)};
    return value_resized(table, table_add(table, window), cvta->type.bits, false);
}
