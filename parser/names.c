// Name binding, by ptxas's rules.
//
// A variable or register binds from its declaration to the end of its scope, so those live on a
// stack. A label binds across its whole scope, so a name that is not yet known waits until its
// scope closes and is then looked for among that scope's labels, and so on outwards.
#include "parser/builder.h"
#include "ptx/special.h"

void names_start_module(Parser *p) {
    p->names.index = (NameMap){0};
    p->names.entries.count = p->names.bindings.count = 0;
}

// Splits "%r010" into "%r" and 10. False if the name does not end in a number.
static bool split_number(Slice name, Slice *stem, uint32_t *number) {
    *stem = name;
    while (stem->length > 1 && is_digit(stem->data[stem->length - 1]))
        stem->length--;
    int64_t value;
    if (!slice_to_number(slice_from(name, stem->length), 0, UINT32_MAX - 1, &value))
        return false;
    *number = (uint32_t)value;
    return true;
}

static uint32_t intern(Parser *p, Slice name) {
    uint32_t *slot = name_map_slot(&p->scratch, &p->names.index, name);
    if (*slot == NONE) {
        *slot = p->names.entries.count;
        VEC_PUSH(&p->scratch, &p->names.entries, (NameEntry){NONE, NONE, NONE});
    }
    return *slot;
}

// The innermost binding of a name, or NULL. `number` tells which member of a range it is.
static Binding *look_up(const Names *names, Slice name, uint32_t *number) {
    uint32_t range = NONE, entry;
    bool may_be_plain = true;
    Slice stem;
    if (split_number(name, &stem, number)) {
        if ((entry = name_map_get(&names->index, stem)) == NONE)
            return NULL;
        range = names->entries.items[entry].range;
        while (range != NONE && *number >= names->bindings.items[range].count)
            range = names->bindings.items[range].hides;
        may_be_plain = names->entries.items[entry].numbered != NONE;
    }
    entry = may_be_plain ? name_map_get(&names->index, name) : NONE;
    uint32_t plain = entry == NONE ? NONE : names->entries.items[entry].plain;
    if (range != NONE && (plain == NONE || range > plain))
        return &names->bindings.items[range];
    *number = 0;
    return plain == NONE ? NULL : &names->bindings.items[plain];
}

static void push_binding(Parser *p, Slice name, Binding binding) {
    Names *names = &p->names;
    Slice stem;
    binding.name = intern(p, name);
    binding.scope = p->scope;
    binding.stem = NONE;
    if (!binding.is_range && split_number(name, &stem, &binding.number)) {
        binding.stem = intern(p, stem);
        binding.previous_numbered = names->entries.items[binding.stem].numbered;
        names->entries.items[binding.stem].numbered = names->bindings.count;
    }
    NameEntry *entry = &names->entries.items[binding.name];
    uint32_t *innermost = binding.is_range ? &entry->range : &entry->plain;
    binding.hides = *innermost;
    *innermost = names->bindings.count;
    VEC_PUSH(&p->scratch, &names->bindings, binding);
}

static void pop_binding(Names *names) {
    Binding binding = VEC_POP(&names->bindings);
    NameEntry *entry = &names->entries.items[binding.name];
    *(binding.is_range ? &entry->range : &entry->plain) = binding.hides;
    if (binding.stem != NONE)
        names->entries.items[binding.stem].numbered = binding.previous_numbered;
}

static uint32_t find_label(const Parser *p, Slice name, uint32_t scope) {
    const FunctionNames *local = &p->names.local;
    uint32_t name_id = name_map_get(&local->label_names, name);
    return name_id == NONE ? NONE : number_map_get(&local->labels, pair_key(scope, name_id));
}

static void report_duplicate(Parser *p, Span name, Span first) {
    parse_error(p, name, "'%.*s' is already declared, on line %u", SLICE_ARG(text_at(p, name)),
                source_line(&p->file->source, first.begin));
}

// A binding in the current scope that a new range would overlap, or NULL.
static const Binding *range_clash(Parser *p, Slice stem, uint32_t count) {
    uint32_t index = intern(p, stem);
    NameEntry entry = p->names.entries.items[index];
    const Binding *bindings = p->names.bindings.items;
    if (entry.range != NONE && bindings[entry.range].scope == p->scope)
        return &bindings[entry.range];
    for (uint32_t at = entry.numbered; at != NONE && bindings[at].scope == p->scope;
         at = bindings[at].previous_numbered)
        if (bindings[at].number < count)
            return &bindings[at];
    return NULL;
}

void bind_declaration(Parser *p, uint32_t index) {
    const Function *function = p->function;
    const Declaration *declaration = &function->declarations.items[index];
    Slice name = text_at(p, declaration->name);
    uint32_t number, label = declaration->is_range ? NONE : find_label(p, name, p->scope);
    const Binding *old = declaration->is_range ? range_clash(p, name, declaration->count)
                                               : look_up(&p->names, name, &number);
    if (old && old->scope == p->scope && old->declaration != NONE && !slice_is(name, "_"))
        report_duplicate(p, declaration->name, function->declarations.items[old->declaration].name);
    else if (label != NONE)
        report_duplicate(p, declaration->name, function->labels.items[label].name);
    push_binding(
        p, name,
        (Binding){.declaration = index,
                  .count = declaration->count,
                  .is_range = declaration->is_range,
                  .kind = declaration->space == SPACE_REG ? OPERAND_REGISTER : OPERAND_SYMBOL,
                  .id = NONE});
}

uint32_t bind_global(Parser *p, Symbol symbol) {
    Module *module = p->module;
    uint32_t number;
    const Binding *old = look_up(&p->names, symbol.name, &number);
    if (old && old->declaration == NONE) {
        Symbol *first = &module->symbols.items[old->id];
        if (first->is_function && symbol.is_function)
            return old->id;
        if (first->is_function || symbol.is_function || !(first->is_extern || symbol.is_extern))
            report_duplicate(p, symbol.statement, first->statement);
    }
    symbol.owner = symbol.declaration = symbol.body = NONE;
    VEC_PUSH(p->arena, &module->symbols, symbol);
    bool is_range = !symbol.is_function && p->declared.is_range;
    push_binding(p, symbol.name,
                 (Binding){.declaration = NONE,
                           .count = p->declared.count,
                           .is_range = is_range,
                           .kind = OPERAND_SYMBOL,
                           .id = module->symbols.count - 1});
    return module->symbols.count - 1;
}

uint32_t use_declaration(Parser *p, uint32_t index, uint32_t number) {
    Function *function = p->function;
    FunctionNames *local = &p->names.local;
    uint32_t *id = number_map_slot(&local->arena, &local->members, pair_key(index, number));
    if (*id != NONE)
        return *id;
    const Declaration *declaration = &function->declarations.items[index];
    if (declaration->space == SPACE_REG) {
        VEC_PUSH(&local->arena, &function->registers, (Register){index, number});
        return *id = function->registers.count - 1;
    }
    Symbol symbol = {.name = text_at(p, declaration->name),
                     .statement = declaration->statement,
                     .space = declaration->space,
                     .align = declaration->align,
                     .bytes = declaration->bytes,
                     .owner = function->index,
                     .declaration = index,
                     .body = NONE};
    if (declaration->is_range)
        symbol.name = slice_of(format_string(p->arena, "%.*s%u", SLICE_ARG(symbol.name), number));
    VEC_PUSH(p->arena, &p->module->symbols, symbol);
    return *id = p->module->symbols.count - 1;
}

void bind_label(Parser *p, uint32_t index) {
    const Function *function = p->function;
    FunctionNames *local = &p->names.local;
    Span span = function->labels.items[index].name;
    uint32_t *name_id = name_map_slot(&local->arena, &local->label_names, text_at(p, span));
    if (*name_id == NONE)
        *name_id = index;
    uint32_t *label = number_map_slot(&local->arena, &local->labels, pair_key(p->scope, *name_id));
    uint32_t number;
    const Binding *other = look_up(&p->names, text_at(p, span), &number);
    if (*label != NONE)
        parse_error(p, span, "label '%.*s' is already defined, on line %u",
                    SLICE_ARG(text_at(p, span)),
                    source_line(&p->file->source, function->labels.items[*label].name.begin));
    else if (other && other->scope == p->scope && other->declaration != NONE)
        report_duplicate(p, span, function->declarations.items[other->declaration].name);
    if (*label == NONE)
        *label = index;
}

static void use_symbol(Parser *p, Operand *operand, uint32_t symbol) {
    FunctionNames *local = &p->names.local;
    operand->kind = OPERAND_SYMBOL;
    operand->id = symbol;
    if (p->module->symbols.items[symbol].space == SPACE_REG)
        operand->flags |= IS_OUTSIDE_REGISTER;
    uint32_t *seen = number_map_slot(&local->arena, &local->symbols_seen, symbol);
    if (*seen == NONE)
        VEC_PUSH(p->arena, &p->function->symbols, symbol);
    *seen = symbol;
}

// OptiX links its intrinsics by name, and older versions of it gave them no prototype.
static bool is_optix_intrinsic(Slice name) {
    return slice_starts_with(name, "_optix_") || slice_starts_with(name, "_rt_");
}

static bool resolve_now(Parser *p, Operand *operand, Slice name) {
    uint32_t number;
    const Binding *binding = look_up(&p->names, name, &number);
    if (binding) {
        uint32_t id = binding->declaration == NONE
                          ? binding->id
                          : use_declaration(p, binding->declaration, number);
        operand->kind = (uint8_t)binding->kind;
        operand->id = id;
        if (binding->kind == OPERAND_SYMBOL)
            use_symbol(p, operand, id);
    } else if ((operand->id = special_named(name)) != NONE) {
        operand->kind = OPERAND_SPECIAL;
    } else if (is_optix_intrinsic(name)) {
        p->module->uses_optix = true;
        Symbol symbol = {.name = name, .is_function = true, .is_extern = true};
        use_symbol(p, operand, bind_global(p, symbol));
    } else {
        return false;
    }
    return true;
}

void resolve_name(Parser *p, Operand *operand, Slice name, bool must_be_label) {
    if (!must_be_label && resolve_now(p, operand, name))
        return;
    operand->kind = OPERAND_NONE;
    FunctionNames *local = &p->names.local;
    VEC_PUSH(&local->arena, &local->references, (Reference){operand, name, must_be_label});
}

// Initializers may also name sampler modes and what is declared later, so a miss is no error.
void take_address(Parser *p, Span name) {
    uint32_t number;
    const Binding *binding = look_up(&p->names, text_at(p, name), &number);
    if (binding && binding->declaration == NONE)
        p->module->symbols.items[binding->id].address_taken = true;
}

void open_scope(Parser *p, Span brace) {
    FunctionNames *local = &p->names.local;
    VEC_PUSH(p->arena, &p->function->scopes, (Scope){brace, p->scope});
    VEC_PUSH(&local->arena, &local->first_reference, local->references.count);
    p->scope = p->function->scopes.count - 1;
    p->statement_start = brace.end;
    if (local->first_reference.count > SCOPE_DEPTH_LIMIT)
        stop_at_limit(p, brace, "this is nested too deeply: it", SCOPE_DEPTH_LIMIT, "open braces");
}

// Says why a name is unknown, if something like it is declared elsewhere in the function.
static const char *hint_for(Parser *p, Slice name, uint32_t offset, bool is_label) {
    const Function *function = p->function;
    const Source *source = &p->file->source;
    uint32_t label = name_map_get(&p->names.local.label_names, name), number = 0;
    if (label != NONE)
        return format_string(&p->scratch, "; the label on line %u cannot be seen outside its { }",
                             source_line(source, function->labels.items[label].name.begin));
    if (is_label)
        return "";
    Slice stem;
    bool is_numbered = split_number(name, &stem, &number);
    VEC_EACH (declaration, &function->declarations) {
        Slice declared = text_at(p, declaration->name);
        if (declaration->is_range ? !is_numbered || !slice_equals(declared, stem)
                                  : !slice_equals(declared, name))
            continue;
        uint32_t line = source_line(source, declaration->name.begin);
        if (declaration->is_range && number >= declaration->count)
            return format_string(&p->scratch, "; %.*s<%u> on line %u stops short of it",
                                 SLICE_ARG(declared), declaration->count, line);
        return format_string(&p->scratch, "; its declaration on line %u %s", line,
                             declaration->name.begin > offset ? "comes later"
                                                              : "is in another { }");
    }
    return "";
}

static void report_unknown(Parser *p, const Reference *reference) {
    Slice name = reference->name, stem;
    uint32_t number, begin = reference->operand->span.begin;
    if (p->errors > ERROR_LIMIT || name_map_get(&p->forgiven, name) != NONE ||
        (split_number(name, &stem, &number) && name_map_get(&p->forgiven, stem) != NONE))
        return;
    *name_map_slot(&p->scratch, &p->forgiven, name) = 0; // One report for each name is enough.
    const char *what = reference->must_be_label ? "label"
                       : name.data[0] == '%'    ? "register"
                                                : "name";
    parse_error(p, (Span){begin, begin + (uint32_t)name.length}, "%s '%.*s' is not %s%s", what,
                SLICE_ARG(name), reference->must_be_label ? "defined" : "declared",
                hint_for(p, name, begin, reference->must_be_label));
}

void close_scope(Parser *p, Span brace) {
    FunctionNames *local = &p->names.local;
    Scope *scope = &p->function->scopes.items[p->scope];
    scope->span.end = brace.end;

    uint32_t waiting = VEC_POP(&local->first_reference);
    for (uint32_t i = waiting; i < local->references.count; i++) {
        Reference reference = local->references.items[i];
        reference.operand->id = find_label(p, reference.name, p->scope);
        if (reference.operand->id != NONE)
            reference.operand->kind = OPERAND_LABEL;
        else if (scope->parent == NONE)
            report_unknown(p, &reference);
        else
            local->references.items[waiting++] = reference;
    }
    local->references.count = waiting;

    while (p->names.bindings.count && VEC_LAST(&p->names.bindings).scope == p->scope)
        pop_binding(&p->names);
    p->scope = scope->parent;
}
