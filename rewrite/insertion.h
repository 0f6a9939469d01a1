// Moving, copying and deleting instructions, with the line information and pragmas that go with
// them.
#pragma once

#include "analysis/facts.h"
#include "rewrite/editor.h"

// Several lines going in at one point. Closing it restores the .loc that was in force there.
typedef struct {
    Editor *editor;
    Point point;
    uint32_t surrounding, current; // locations
} Insertion;

Insertion insertion_open(Editor *editor, Point point);
void insertion_close(Insertion *insertion);

// The lines that follow belong to this instruction's source line.
void insert_location_of(Insertion *insertion, uint32_t instruction);

// Takes an instruction from where it is, with its comment.
void insert_moved(Insertion *insertion, uint32_t instruction);

// A copy under another guard ("@%p ", or "" for none). `names` has a new name, or NULL, for each
// operand; it may be NULL itself.
void insert_copy(Insertion *insertion, uint32_t instruction, const char *guard,
                 const char *const *names);

// An instruction's own guard in that form.
const char *guard_of(const Editor *editor, uint32_t instruction);

// An operand as it is written.
const char *operand_text(const Editor *editor, const Operand *operand);

// Removes a statement, and its line if nothing else is on it.
void remove_text(Editor *editor, Span statement);
void remove_instruction(Editor *editor, uint32_t instruction);

// Removes an instruction, and returns where its replacement goes.
Point replace_instruction(Editor *editor, uint32_t instruction);

// Declares a register, or a range of them, as wide as one of the function's.
void declare_like(Editor *editor, uint32_t id, const char *name);

// The "b32" with which mov, ld and st handle a register; NULL if they cannot.
const char *untyped_suffix(const Function *function, uint32_t id);

// The instructions that a step leaves with no purpose. `silenced` marks those that will no longer
// read their operands; `kept` lists webs that new code will read. Code that was dead before stays.
bool *newly_dead(Facts *facts, const bool *silenced, const IdVec *kept);
