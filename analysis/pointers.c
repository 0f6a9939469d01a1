// Requires: webs and loops. Provides: a root, a base and an offset for each address.
//
// Roots are a forward dataflow over webs. Bases are value numbering within each block, carried
// further for values that cannot change.
#include "analysis/pointers.h"

typedef struct {
    Facts *facts;
    const Webs *webs;
    Root *roots; // by web
} Rooting;

static Root root(RootKind kind) {
    return (Root){kind, NONE};
}

static bool is_pointer(Root r) {
    return r.kind >= ROOT_ARGUMENT;
}

// A value that may be either.
static Root either(Root a, Root b) {
    if (a.kind == ROOT_UNSET || (a.kind == b.kind && a.symbol == b.symbol))
        return b;
    if (b.kind == ROOT_UNSET)
        return a;
    if (a.kind == ROOT_MIXED || b.kind == ROOT_MIXED)
        return root(ROOT_MIXED);
    if (a.symbol == b.symbol && a.symbol != NONE)
        return (Root){ROOT_PARAMETER, a.symbol};
    return root(is_pointer(a) || is_pointer(b) ? ROOT_FOREIGN : ROOT_OPAQUE);
}

static Root sum(Root a, Root b) {
    if (a.kind == ROOT_UNSET || b.kind == ROOT_UNSET)
        return root(ROOT_UNSET);
    if (is_pointer(a) && is_pointer(b))
        return root(ROOT_MIXED);
    if (is_pointer(a) || b.kind == ROOT_NUMBER)
        return a;
    return is_pointer(b) || a.kind == ROOT_NUMBER ? b : root(ROOT_OPAQUE);
}

static Root root_of(const Rooting *rooting, uint32_t index, const Operand *operand) {
    if (operand->kind == OPERAND_SYMBOL)
        return (Root){ROOT_VARIABLE, operand->id};
    if (operand->kind != OPERAND_REGISTER)
        return root(ROOT_NUMBER);
    uint32_t web = web_read(rooting->webs, index, operand);
    return web == NONE || operand->flags & (IN_VECTOR | HAS_PART) ? root(ROOT_OPAQUE)
                                                                  : rooting->roots[web];
}

static Root source(const Rooting *rooting, uint32_t index, uint32_t position) {
    return root_of(rooting, index, operand_at(instruction_at(rooting->facts, index), position));
}

// Multiplying, shifting and the like make a number, unless a pointer goes in.
static Root scrambled(const Rooting *rooting, uint32_t index, uint32_t last_position) {
    Root result = root(ROOT_NUMBER);
    OPERANDS_OF (operand, instruction_at(rooting->facts, index)) {
        Root input = root_of(rooting, index, operand);
        if (!(operand->flags & IS_READ) || operand->position > last_position)
            continue;
        if (input.kind == ROOT_UNSET)
            return input;
        if (is_pointer(input))
            result = root(ROOT_MIXED);
    }
    return result;
}

static Root loaded(const Rooting *rooting, const Instruction *load) {
    const Function *function = rooting->facts->function;
    const Operand *address = address_operand(load);
    uint32_t address_bits = function->module->address_size ? function->module->address_size : 64;
    if (load->opcode->type.bits < address_bits)
        return root(ROOT_NUMBER);
    return is_kernel_parameter(function, address) ? (Root){ROOT_PARAMETER, address->id}
                                                  : root(ROOT_OPAQUE);
}

static Root converted(const Opcode *cvta, Root from) {
    if (from.kind == ROOT_UNSET || from.kind == ROOT_VARIABLE || from.kind == ROOT_MIXED)
        return from;
    return from.symbol != NONE && cvta->space == SPACE_GLOBAL ? (Root){ROOT_ARGUMENT, from.symbol}
                                                              : root(ROOT_FOREIGN);
}

static Root result_root(const Rooting *rooting, uint32_t index) {
    const Instruction *instruction = instruction_at(rooting->facts, index);
    Root first = source(rooting, index, 1), second = source(rooting, index, 2);
    switch (instruction->opcode->op) {
    case OP_MOV:
    case OP_CVT:
        return first;
    case OP_CVTA:
        return converted(instruction->opcode, first);
    case OP_ADD:
    case OP_AND:
    case OP_OR:
        return sum(first, second);
    case OP_SUB:
        return second.kind <= ROOT_NUMBER ? sum(first, second) : root(ROOT_MIXED);
    case OP_NEG:
    case OP_NOT:
        return first.kind <= ROOT_NUMBER ? first : root(ROOT_MIXED);
    case OP_MAD:
        return sum(scrambled(rooting, index, 2), source(rooting, index, 3));
    case OP_SELP:
        return either(first, second);
    case OP_LD:
        return loaded(rooting, instruction);
    case OP_MUL:
    case OP_SHL:
        return scrambled(rooting, index, 2);
    default: // It may hand on a pointer in some way that is not followed here.
        return instruction->opcode->type.bits < 64 && !has_traits(instruction, FENCE | WALL)
                   ? scrambled(rooting, index, GUARD_POSITION - 1)
                   : either(root(ROOT_OPAQUE), scrambled(rooting, index, GUARD_POSITION - 1));
    }
}

static void find_roots(Rooting *rooting) {
    Facts *facts = rooting->facts;
    for (uint32_t i = 0; i < facts->accesses.at_entry.count; i++)
        if (rooting->webs->of_entry[i] != NONE)
            rooting->roots[rooting->webs->of_entry[i]] = root(ROOT_OPAQUE);
    SparseSet pending = set_new(facts->arena, facts->function->code.count);
    for (uint32_t i = facts->function->code.count; i-- > 0;)
        set_add(&pending, i);
    while (pending.count) {
        uint32_t index = VEC_POP(&pending);
        Root result = result_root(rooting, index);
        ACCESSES_OF (access, &facts->accesses, index) {
            uint32_t web = web_of(rooting->webs, access);
            if (access->kind == ACCESS_READ || web == NONE)
                continue;
            Root old = rooting->roots[web], new = either(old, result);
            rooting->roots[web] = new;
            if (new.kind != old.kind || new.symbol != old.symbol)
                EACH_ID (reader, lists_at(rooting->webs->readers, web))
                    set_add(&pending, reader);
        }
    }
}

typedef struct {
    Facts *facts;
    const Webs *webs;
    Address *values;    // by web; only base, is_steady and offset are used
    uint32_t *known_in; // by web: the block whose run `values` describes
    uint32_t block, bases;
} Numbering;

static Address new_base(Numbering *n) {
    return (Address){.base = n->bases++, .is_steady = !loop_depth(facts_loops(n->facts), n->block)};
}

static Address value_of(Numbering *n, uint32_t index, const Operand *operand) {
    uint32_t web = web_read(n->webs, index, operand);
    if (operand->kind == OPERAND_SYMBOL && !(operand->flags & IS_INDEXED))
        return (Address){.base = operand->id, .is_steady = true, .offset = operand->value};
    if (web == NONE || operand->flags & (IN_VECTOR | HAS_PART | IS_NEGATED))
        return new_base(n);
    bool never_changes =
        n->known_in[web] != NONE && n->values[web].is_steady && sole_writer(n->facts, web) != NONE;
    if (n->known_in[web] != n->block && !never_changes) {
        n->values[web] = new_base(n);
        n->known_in[web] = n->block;
    }
    Address value = n->values[web];
    value.offset = (int64_t)((uint64_t)value.offset + (uint64_t)operand->value);
    return value;
}

static Address result_value(Numbering *n, uint32_t index) {
    const Instruction *instruction = instruction_at(n->facts, index);
    const Opcode *opcode = instruction->opcode;
    const Operand *step = operand_at(instruction, 2);
    bool adds_constant = (opcode->op == OP_ADD || opcode->op == OP_SUB) &&
                         step->kind == OPERAND_INTEGER && type_is_integer(opcode->type) &&
                         !(opcode->modifiers & MOD_SAT);
    if (instruction_guard(instruction) ||
        operand_at(instruction, 0)->flags & (IN_VECTOR | HAS_PART) ||
        (opcode->op != OP_MOV && !adds_constant))
        return new_base(n);
    Address value = value_of(n, index, operand_at(instruction, 1));
    uint64_t amount = adds_constant ? (uint64_t)step->value : 0;
    value.offset = (int64_t)((uint64_t)value.offset + (opcode->op == OP_SUB ? 0 - amount : amount));
    return value;
}

static void number_instruction(Numbering *n, uint32_t index, Address *address) {
    const Operand *operand = address_operand(instruction_at(n->facts, index));
    if (operand->kind != OPERAND_NONE)
        *address = value_of(n, index, operand);
    Address result = result_value(n, index);
    ACCESSES_OF (access, &n->facts->accesses, index)
        if (access->kind != ACCESS_READ) {
            n->values[web_of(n->webs, access)] = result;
            n->known_in[web_of(n->webs, access)] = n->block;
            result = new_base(n); // A second result is another value.
        }
}

const Address *addresses_find(Facts *facts) {
    const Webs *webs = facts_webs(facts);
    Arena *arena = facts->arena;
    Rooting rooting = {facts, webs, ARENA_ARRAY(arena, Root, webs->count)};
    find_roots(&rooting);

    // The first bases stand for the module's symbols.
    Numbering numbering = {facts,
                           webs,
                           ARENA_ARRAY(arena, Address, webs->count),
                           none_array(arena, webs->count),
                           0,
                           facts->function->module->symbols.count};
    Address *addresses = ARENA_ARRAY(arena, Address, facts->function->code.count);
    for (uint32_t i = 0; i < facts->function->code.count; i++)
        addresses[i] = (Address){.root = root(ROOT_OPAQUE), .base = NONE};
    EACH_ID (block, facts->cfg.order) {
        numbering.block = block;
        for (uint32_t i = facts->cfg.blocks[block].first; i < facts->cfg.blocks[block].end; i++) {
            number_instruction(&numbering, i, &addresses[i]);
            Root found = root_of(&rooting, i, address_operand(instruction_at(facts, i)));
            addresses[i].root = found.kind == ROOT_UNSET ? root(ROOT_OPAQUE) : found;
        }
    }
    return addresses;
}

Space space_touched(const Function *function, const Instruction *instruction,
                    const Address *address) {
    if (instruction->opcode->space != SPACE_GENERIC || address->root.symbol == NONE)
        return instruction->opcode->space;
    // The host has no way to name a block's shared memory or a thread's local memory.
    if (address->root.kind != ROOT_VARIABLE)
        return SPACE_GLOBAL;
    Space space = function->module->symbols.items[address->root.symbol].space;
    return space == SPACE_PARAM ? SPACE_GENERIC : space; // A parameter's address may be a copy's.
}
