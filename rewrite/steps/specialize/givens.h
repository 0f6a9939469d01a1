// What a specialised body may take for granted about its launch.
#pragma once

#include "rewrite/site.h"

// An integer parameter, or an integer within one.
typedef struct {
    uint32_t parameter; // from 0
    uint32_t offset, bits;
} ParameterPart;

typedef struct {
    ParameterPart member;
    uint64_t value; // zero-extended
    bool is_used;
} GivenValue;

typedef struct {
    uint32_t size;    // 0 if it is not known
    bool is_enforced; // by .reqntid, so it needs no test
    bool is_used;
} GivenSize;

typedef struct {
    VEC(GivenValue) values;
    GivenSize block[3], grid[3];
} Givens;

// The step's arguments, as they are written.
typedef struct {
    uint32_t parameter, offset; // the first from 1
    bool has_offset, is_negative;
    uint64_t magnitude;
} ValueArgument;

bool parse_value_argument(const char *word, ValueArgument *setting);
bool parse_sizes(const char *word, uint32_t sizes[3]);

// What the kernel's own directives say.
Givens givens_of_kernel(const Function *kernel);

// Adds the step's arguments. False, and the kernel is passed over, if they do not fit it.
bool read_givens(Site *site, Givens *givens);

// What one result of an instruction is loaded from. Its `bits` are 0 unless that is a known place
// in a kernel's parameters, and is read as an integer.
ParameterPart member_loaded(Facts *facts, uint32_t instruction, const Operand *result);

// The integer that `P+OFFSET` names: a whole scalar, or the widest that is loaded from that offset
// in a struct. Its `bits` are 0 if there is none.
ParameterPart member_at(Facts *facts, uint32_t parameter, uint32_t offset);

// False unless all its bytes are given. Marks the values that give them as used.
bool given_value(Givens *givens, ParameterPart member, uint64_t *value);

// Whether any is used that a launch may contradict.
bool needs_test(const Givens *givens);
