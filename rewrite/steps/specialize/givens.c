#include "rewrite/steps/specialize/givens.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>

static bool take_number(const char **text, uint64_t most, uint64_t *number) {
    bool is_hexadecimal = slice_starts_with(slice_of(*text), "0x") && isxdigit((*text)[2]);
    char *end;
    errno = 0;
    *number = strtoull(*text, &end, is_hexadecimal ? 16 : 10);
    bool is_valid = is_digit(**text) && !errno && *number <= most;
    *text = end;
    return is_valid;
}

static bool take(const char **text, char wanted) {
    bool is_there = **text == wanted;
    *text += is_there;
    return is_there;
}

bool parse_value_argument(const char *word, ValueArgument *setting) {
    uint64_t parameter, offset = 0;
    if (!take_number(&word, INT32_MAX, &parameter) || !parameter)
        return false;
    setting->has_offset = take(&word, '+');
    if ((setting->has_offset && !take_number(&word, INT32_MAX, &offset)) || !take(&word, '='))
        return false;
    setting->parameter = (uint32_t)parameter;
    setting->offset = (uint32_t)offset;
    setting->is_negative = take(&word, '-');
    return take_number(&word, UINT64_MAX, &setting->magnitude) && !*word;
}

bool parse_sizes(const char *word, uint32_t sizes[3]) {
    for (uint32_t axis = 0; axis < 3; axis++) {
        uint64_t size = 1;
        if ((!axis || take(&word, ',')) && (!take_number(&word, INT32_MAX, &size) || !size))
            return false;
        sizes[axis] = (uint32_t)size;
    }
    return !*word;
}

ParameterPart member_loaded(Facts *facts, uint32_t instruction, const Operand *result) {
    const Function *function = facts->function;
    const Instruction *load = instruction_at(facts, instruction);
    const Opcode *opcode = load->opcode;
    if (opcode->op != OP_LD || opcode->traits != LOADS || !type_is_integer(opcode->type) ||
        opcode->type.bits > 64 || !writes_register(result) || !is_reachable(facts, instruction) ||
        (opcode->space != SPACE_PARAM && opcode->space != SPACE_GENERIC) ||
        register_declaration(function, result->id)->lanes != 1)
        return (ParameterPart){0};
    const Values *values = facts_values(facts);
    Origin origin = values->addresses[instruction].origin;
    if (origin.kind != ORIGIN_VARIABLE ||
        !is_kernel_parameter(function, &(Operand){.kind = OPERAND_SYMBOL, .id = origin.symbol}))
        return (ParameterPart){0};
    int64_t offset = offset_in_variable(values, instruction);
    if (offset == UNKNOWN)
        return (ParameterPart){0};
    uint32_t lane = (uint32_t)(result - load->operands);
    return (ParameterPart){function->module->symbols.items[origin.symbol].declaration,
                           (uint32_t)offset + lane * opcode->type.bits / 8, opcode->type.bits};
}

static bool is_scalar(const Declaration *parameter) {
    return parameter->bytes * 8 == parameter->type.bits;
}

ParameterPart member_at(Facts *facts, uint32_t parameter, uint32_t offset) {
    const Declaration *declaration = &facts->function->declarations.items[parameter];
    ParameterPart widest = {parameter, offset, 0};
    if (is_scalar(declaration) && !offset && type_is_integer(declaration->type) &&
        declaration->type.bits <= 64)
        return (ParameterPart){parameter, 0, declaration->type.bits};
    for (uint32_t i = 0; i < facts->function->code.count; i++)
        OPERANDS_OF (result, instruction_at(facts, i)) {
            ParameterPart loaded = member_loaded(facts, i, result);
            if (loaded.parameter == parameter && loaded.offset == offset &&
                offset + loaded.bits / 8 <= declaration->bytes)
                widest.bits = MAX(widest.bits, loaded.bits);
        }
    return widest;
}

static GivenValue *giver_of(const Givens *givens, uint32_t parameter, uint32_t byte) {
    VEC_EACH (given, &givens->values)
        if (given->member.parameter == parameter &&
            byte - given->member.offset < given->member.bits / 8)
            return given;
    return NULL;
}

static uint8_t byte_of(const GivenValue *given, uint32_t byte) {
    return (uint8_t)(given->value >> 8 * (byte - given->member.offset));
}

bool given_value(Givens *givens, ParameterPart member, uint64_t *value) {
    for (uint32_t i = 0; i < member.bits / 8; i++)
        if (!giver_of(givens, member.parameter, member.offset + i))
            return false;
    *value = 0;
    for (uint32_t i = 0; i < member.bits / 8; i++) {
        GivenValue *giver = giver_of(givens, member.parameter, member.offset + i);
        *value |= (uint64_t)byte_of(giver, member.offset + i) << 8 * i;
        giver->is_used = true;
    }
    return member.bits;
}

static bool add_setting(Site *site, Givens *givens, const char *word, ValueArgument setting) {
    const Function *kernel = site->function;
    if (setting.parameter > kernel->parameter_count)
        return pass_over(site, NONE, "%s names parameter %u, and the kernel has %u", word,
                         setting.parameter, kernel->parameter_count);
    ParameterPart member = member_at(site->facts, setting.parameter - 1, setting.offset);
    if (!member.bits && !setting.offset && is_scalar(&kernel->declarations.items[member.parameter]))
        return pass_over(site, NONE, "parameter %u is not an integer", setting.parameter);
    if (!member.bits)
        return pass_over(site, NONE, "the kernel loads no integer from offset %u of parameter %u",
                         setting.offset, setting.parameter);
    uint64_t mask = low_mask(member.bits);
    if (setting.magnitude > (setting.is_negative ? mask / 2 + 1 : mask))
        return pass_over(site, NONE, "%s does not fit the %u bits there", word, member.bits);
    GivenValue given = {
        member, .value = (setting.is_negative ? -setting.magnitude : setting.magnitude) & mask};
    for (uint32_t byte = member.offset; byte < member.offset + member.bits / 8; byte++) {
        const GivenValue *earlier = giver_of(givens, member.parameter, byte);
        if (earlier && byte_of(earlier, byte) != byte_of(&given, byte))
            return pass_over(site, NONE, "%s contradicts an earlier value", word);
    }
    VEC_PUSH(site->arena, &givens->values, given);
    return true;
}

static bool add_sizes(Site *site, Givens *givens, const char *word, bool is_block) {
    static const uint32_t largest[2][3] = {{INT32_MAX, 65535, 65535}, {1024, 1024, 64}};
    uint32_t sizes[3] = {0}, bound = block_bound(site->function);
    parse_sizes(word, sizes);
    bool launches = true;
    for (uint32_t axis = 0; axis < 3; axis++) {
        GivenSize *given = is_block ? &givens->block[axis] : &givens->grid[axis];
        launches &= sizes[axis] <= largest[is_block][axis] &&
                    (!given->is_enforced || given->size == sizes[axis]);
        given->size = sizes[axis];
    }
    if (!launches || (is_block && sizes[0] * sizes[1] * sizes[2] > (bound ? bound : 1024)))
        return pass_over(site, NONE, "the kernel cannot be launched with a %s of %s",
                         is_block ? "block" : "grid", word);
    return true;
}

Givens givens_of_kernel(const Function *kernel) {
    Givens givens = {0};
    const Directive *required = &kernel->directives[REQNTID];
    for (uint32_t axis = 0; axis < 3 && !span_is_empty(required->span); axis++)
        givens.block[axis] = (GivenSize){required->values[axis], .is_enforced = true};
    return givens;
}

bool read_givens(Site *site, Givens *givens) {
    *givens = givens_of_kernel(site->function);
    bool is_block = step_has(site->step, "block");
    VEC_EACH (word, &site->step->names) {
        ValueArgument setting;
        bool is_setting = parse_value_argument(*word, &setting);
        if (is_setting ? !add_setting(site, givens, *word, setting)
                       : !add_sizes(site, givens, *word, is_block))
            return false;
        is_block &= is_setting;
    }
    return true;
}

bool needs_test(const Givens *givens) {
    bool needs = false;
    VEC_EACH (given, &givens->values)
        needs |= given->is_used;
    for (uint32_t axis = 0; axis < 3; axis++)
        needs |= (givens->block[axis].is_used && !givens->block[axis].is_enforced) ||
                 givens->grid[axis].is_used;
    return needs;
}
