#include "tool/timing/subject.h"

#include "ptx/names.h"
#include "tool/inputs/choose.h"

static bool check_selection(Session *session, const Subjects *subjects) {
    Arena *arena = session->arena;
    Strings names = {0};
    NameMap selected = {0};
    VEC_EACH (subject, subjects)
        VEC_EACH (module, &subject->file->modules)
            VEC_EACH (function, &(*module)->functions) {
                const char *name = (*function)->name, *demangled = demangle(arena, name);
                if (!(*function)->is_kernel || coarsening_in(*function).kernel)
                    continue;
                VEC_PUSH(arena, &names, demangled);
                if (session_selects(session, name, demangled))
                    *name_map_slot(arena, &selected, slice_of(name)) = 0;
            }
    if (!names.count)
        return fail(session->diagnostics, STATUS_BAD_INPUT, "%s has no kernel",
                    subjects->items[0].input->name);
    if (!selected.count)
        report_no_match(session->diagnostics, session->settings.kernels.items[0], &names);
    if (selected.count > 1 && !session->settings.kernels.count)
        return fail(session->diagnostics, STATUS_BAD_CALL,
                    "there are %u kernels; name the one to time with -k", selected.count);
    return selected.count > 0;
}

bool subjects_load(Session *session, const Strings *arguments, Target gpu, Subjects *subjects) {
    Targets given = session->settings.targets;
    if (given.count > 1)
        return fail(session->diagnostics, STATUS_BAD_CALL, "timing takes one --arch");
    if (!given.count)
        VEC_PUSH(session->arena, &session->settings.targets, gpu);
    VEC_EACH (argument, arguments) {
        TimingSubject subject = {.input = input_choose(session, *argument)};
        if (subject.input)
            subject.file = input_load(session->arena, subject.input, NULL, session->diagnostics);
        if (!subject.file)
            return false;
        VEC_PUSH(session->arena, subjects, subject);
    }
    session->settings.targets = given;
    return check_selection(session, subjects);
}

// Whether a name, and not only numbers, follows the "=".
static bool starts_with_addresses(const Module *module, const Symbol *symbol) {
    Slice text = source_slice(module->source, symbol->statement);
    if (!slice_skip_past(&text, "="))
        return false;
    for (size_t i = 0; i < text.length; i++)
        if (is_name_character(text.data[i]) && !is_digit(text.data[i]) &&
            (i == 0 || !(is_name_character(text.data[i - 1]) || text.data[i - 1] == '.')))
            return true;
    return false;
}

static void list_variables(Arena *arena, TimingSubject *subject, const bool *is_named) {
    const Module *module = subject->kernel->module;
    bool reaches_all = false;
    for (uint32_t i = 0; i < module->symbols.count; i++) {
        const Symbol *symbol = &module->symbols.items[i];
        if (symbol->is_function || (symbol->space != SPACE_GLOBAL && symbol->space != SPACE_CONST))
            continue;
        int kind = starts_with_addresses(module, symbol) ? VARIABLE_PRIVATE
                   : symbol->space == SPACE_CONST        ? VARIABLE_CONSTANT
                                                         : VARIABLE_WRITABLE;
        const char *entry = format_string(arena, "%c%.*s", kind, SLICE_ARG(symbol->name));
        VEC_PUSH(arena, &subject->variables, entry);
        if (is_named[i])
            VEC_PUSH(arena, &subject->used, entry);
        reaches_all |= is_named[i] && kind == VARIABLE_PRIVATE;
    }
    if (reaches_all)
        subject->used = subject->variables;
}

static uint32_t floats_in(const Opcode *opcode) {
    static const struct {
        const char *type;
        uint32_t flag;
    } types[] = {{"f16", FLOATS_F16},     {"f16x2", FLOATS_F16}, {"bf16", FLOATS_BF16},
                 {"bf16x2", FLOATS_BF16}, {"f32", FLOATS_F32},   {"f64", FLOATS_F64}};
    uint32_t floats = 0;
    for (size_t i = 0; i < COUNT_OF(types); i++)
        floats |= opcode_has(opcode, types[i].type) ? types[i].flag : 0;
    return floats;
}

static void obstruct(Arena *arena, TimingSubject *subject, const Function *function, uint32_t index,
                     const char *why) {
    if (!subject->obstacle)
        subject->obstacle = format_string(arena, "%s (%s:%u)", why, subject->input->name,
                                          instruction_line(function, index));
}

static bool is_allocator(const Symbol *callee) {
    return slice_is(callee->name, "malloc") || slice_is(callee->name, "free");
}

// The driver supplies a few functions itself.
static bool needs_linking(const Symbol *callee) {
    return callee->is_extern && callee->body == NONE && !slice_is(callee->name, "vprintf") &&
           !slice_is(callee->name, "__assertfail") && !is_allocator(callee);
}

static void examine_function(Arena *arena, TimingSubject *subject, const Function *function) {
    const Module *module = function->module;
    for (uint32_t i = 0; i < function->code.count; i++) {
        const Instruction *instruction = &function->code.items[i];
        Op op = instruction->opcode->op;
        uint32_t callee = op == OP_CALL ? call_target(function, instruction) : NONE;
        subject->plan.floats |= floats_in(instruction->opcode);
        subject->plan.prints |=
            callee != NONE && slice_is(module->symbols.items[callee].name, "vprintf");
        if (callee != NONE && needs_linking(&module->symbols.items[callee])) {
            subject->plan.prints = subject->plan.calls_unread_code = true;
            subject->outside_call =
                format_string(arena, "it calls a function of another module (-rdc) (%s:%u)",
                              subject->input->name, instruction_line(function, i));
        }
        if (callee != NONE && is_allocator(&module->symbols.items[callee]))
            obstruct(arena, subject, function, i,
                     "it calls malloc or free, which cannot be undone in the device heap");
        if (op == OP_SUST || op == OP_SURED)
            obstruct(arena, subject, function, i,
                     "it writes to a surface, which cannot be restored");
        OPERANDS_OF (operand, instruction) {
            if (operand->kind != OPERAND_SYMBOL)
                continue;
            const Symbol *symbol = &module->symbols.items[operand->id];
            Slice declaration = source_slice(module->source, symbol->statement);
            if (symbol->space == SPACE_TEX ||
                (has_traits(instruction, ANYWHERE) && !symbol->is_function &&
                 (slice_contains(declaration, ".texref") ||
                  slice_contains(declaration, ".surfref"))))
                obstruct(arena, subject, function, i,
                         "it uses a texture reference, which is bound to the program's own module");
        }
    }
}

bool subject_choose(Arena *arena, TimingSubject *subject, const char *name) {
    *subject =
        (TimingSubject){subject->input, subject->file, .kernel = find_kernel(subject->file, name)};
    if (!subject->kernel)
        return false;
    const Module *module = subject->kernel->module;
    bool *is_named = ARENA_ARRAY(arena, bool, module->symbols.count);
    subject->graph = call_graph_build(arena, module);
    subject->functions = call_tree(arena, &subject->graph, subject->kernel->index);
    IdVec may_run = subject->functions;
    const Function *coarse = coarsening_of(module, name).kernel;
    if (coarse) {
        may_run = call_tree(arena, &subject->graph, coarse->index);
        EACH_ID (index, subject->functions)
            VEC_PUSH(arena, &may_run, index);
    }
    EACH_ID (index, may_run) {
        const Function *function = module->functions.items[index];
        examine_function(arena, subject, function);
        EACH_ID (symbol, function->symbols)
            is_named[symbol] = true;
    }
    list_variables(arena, subject, is_named);
    return true;
}
