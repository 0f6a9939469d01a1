// The parser's state, and the builders that the grammar's actions call. Private to parser/.
#pragma once

#include "lexer/token.h"
#include "parser/constant.h"
#include "ptx/model.h"
#include "support/diagnostics.h"
#include "support/map.h"

#define NO_SPAN ((Span){0, 0})

enum { ERROR_LIMIT = 20 };

// What a name means from its declaration to the end of its scope.
typedef struct {
    uint32_t name;        // in Names.entries
    uint32_t hides;       // the binding that it shadows, or NONE
    uint32_t scope;       // NONE outside functions
    uint32_t declaration; // NONE outside functions
    uint32_t count;       // of a range
    bool is_range;
    OperandKind kind;
    uint32_t id;     // NONE until it is used
    uint32_t stem;   // for "%r4", the entry of "%r"; else NONE
    uint32_t number; // and the 4
    uint32_t previous_numbered;
} Binding;

// The innermost bindings of one name.
typedef struct {
    uint32_t plain, range;
    uint32_t numbered; // the latest plain binding that is this name plus digits
} NameEntry;

// A name that may turn out to be a label further down.
typedef struct {
    Operand *operand;
    Slice name;
    bool must_be_label;
} Reference;

// What is forgotten at the end of each function.
typedef struct {
    Arena arena;
    NumberMap members; // (declaration, number) to register or symbol
    NameMap label_names;
    NumberMap labels; // (scope, label name) to label
    NumberMap locations;
    NumberMap symbols_seen;
    VEC(Reference) references;
    IdVec first_reference; // for each open scope
    uint32_t operand_count;
    uint64_t scope_searches; // at worst, each operand is looked for in each open scope
    bool has_jump_table;
} FunctionNames;

typedef struct {
    NameMap index;
    VEC(NameEntry) entries;
    VEC(Binding) bindings; // a stack
    FunctionNames local;
} Names;

// A function's header, kept until a body or a semicolon shows what it was.
typedef struct {
    bool is_open, is_kernel, is_extern;
    uint32_t begin, symbol, result_count;
    Span name;
    VEC(Declaration) parameters;
    VEC(Pragma) pragmas;
    Directive directives[DIRECTIVE_COUNT];
} Header;

typedef struct {
    Arena *arena;  // the model's
    Arena scratch; // freed after parsing
    Diagnostics *diagnostics;
    uint32_t errors;
    bool has_given_up;  // at a limit
    size_t size_before; // of the model's arena
    uint32_t token_count;
    PtxFile *file;
    Module *module;
    Function *function; // NULL between functions
    uint32_t scope;
    Names names;

    Scanner scanner;
    Token token, previous;
    uint32_t statement_start; // where the last whole statement ended
    NameMap forgiven;         // names in broken statements: their absence is no news

    NameMap opcode_index, unknown_mnemonics;
    VEC(const Opcode *) opcodes;
    VEC(Operand) operands; // of the statement being read
    uint8_t position;
    uint32_t location, inlined_at;
    Span inlined_name; // holds while inlined_at is not NONE

    Header header;
    Declaration storage, declared; // the type being read, and the name being declared with it
    bool is_extern, is_pointer, is_unsized;
    uint32_t first_declaration, first_symbol; // of the statement being read
} Parser;

static inline Slice text_at(const Parser *p, Span span) {
    return (Slice){p->file->code.data + span.begin, span.end - span.begin};
}

// The generated parser.
int ptx_grammar(Parser *p);

// errors.c
void parse_error(Parser *p, Span span, const char *format, ...) PRINTF_LIKE(3);
void report_syntax_error(Parser *p, const char *const *expected, int count);
bool skip_statement(Parser *p);
bool skip_top_level(Parser *p);
Token first_token(const Parser *p); // of the statement being read

// limits.c
void stop_at_limit(Parser *p, Span span, const char *what, int limit, const char *unit);
void check_model_size(Parser *p, Span span);
void check_long_token(Parser *p, Token token);
void check_range_name(Parser *p, Span name);
void check_instruction_size(Parser *p, Span span);
void check_jump_tables(Parser *p);

// names.c
void names_start_module(Parser *p);
void bind_declaration(Parser *p, uint32_t index);
uint32_t bind_global(Parser *p, Symbol symbol);
uint32_t use_declaration(Parser *p, uint32_t index, uint32_t number);
void bind_label(Parser *p, uint32_t index);
void resolve_name(Parser *p, Operand *operand, Slice name, bool must_be_label);
void take_address(Parser *p, Span name);
void open_scope(Parser *p, Span brace);
void close_scope(Parser *p, Span brace);

// module.c
Module *current_module(Parser *p);
void build_version(Parser *p, Span directive, Span number);
void build_target(Parser *p, Span name);
void build_section(Parser *p, Span name, Span contents);
void build_file(Parser *p, uint32_t number, Span path, Span folder);
void build_pragmas(Parser *p, Span statement, Span strings);

// declarations.c
void start_declaration(Parser *p, Span space);
void add_type_word(Parser *p, Span word);
void set_alignment(Parser *p, uint32_t bytes);
void start_declarator(Parser *p, Span name);
void make_range(Parser *p, uint32_t count);
void declare_variable(Parser *p);
void size_from_initializer(Parser *p, uint32_t elements);
void finish_declarations(Parser *p, Span statement);
void start_header(Parser *p, Span keyword, bool is_kernel);
void add_parameter(Parser *p, Span span);
void add_directive(Parser *p, Span name, Span last, uint32_t x, uint32_t y, uint32_t z);
void name_function(Parser *p, Span name);
void finish_prototype(Parser *p, Span span);
void start_body(Parser *p, Span brace);
void finish_function(Parser *p, Span span);

// statements.c
uint32_t small_integer(Parser *p, Span literal);
Constant cast_constant(Parser *p, Span type, Constant value);
Constant fold(Parser *p, Span where, int op, Constant left, Constant right);
uint32_t push_name(Parser *p, Span span);
uint32_t push_offset_name(Parser *p, Span span, Constant offset);
uint32_t push_constant(Parser *p, Span span, Constant constant);
uint32_t push_sink(Parser *p, Span span);
void push_element(Parser *p, Span array, uint32_t index);
void push_name_range(Parser *p, Span stem, uint32_t count);
uint32_t mark_operands(Parser *p, uint32_t first, uint16_t flags);
void end_operand(Parser *p, Span operand);
void build_instruction(Parser *p, Span span, Span mnemonic, Span guard, bool negated);
void build_label(Parser *p, Span statement, Span name, LabelKind kind);
void build_call_site(Parser *p, Span callee, uint32_t file, uint32_t line, uint32_t column);
void build_location(Parser *p, Span span, uint32_t file, uint32_t line, uint32_t column);
