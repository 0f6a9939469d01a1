// The scanner's interface. Tokens point into the source; nothing is copied.
#pragma once

#include "support/source.h"

// Punctuation of one character is its own code. The grammar repeats these numbers, and the parser
// checks at compile time that they agree.
// clang-format off
#define TOKEN_KINDS(X) \
    X(NAME, 258) X(DOT_WORD, 259) X(INTEGER, 260) X(FLOAT, 261) \
    X(STRING, 262) X(SPACE, 263) X(LINKAGE, 264) X(ENTRY, 265) \
    X(FUNC, 266) X(VERSION, 267) X(TARGET, 268) X(ADDRESS_SIZE, 269) \
    X(FILE, 270) X(LOC, 271) X(PRAGMA, 272) X(SECTION, 273) \
    X(ALIAS, 274) X(ALIGN, 275) X(ATTRIBUTE, 276) X(BRANCH_TARGETS, 277) \
    X(CALL_TARGETS, 278) X(CALL_PROTOTYPE, 279) X(SHIFT_LEFT, 280) X(SHIFT_RIGHT, 281) \
    X(LESS_EQUAL, 282) X(GREATER_EQUAL, 283) X(EQUAL, 284) X(NOT_EQUAL, 285) \
    X(AND, 286) X(OR, 287) X(STRAY_CHARACTER, 288) X(OPEN_COMMENT, 289) \
    X(OPEN_STRING, 290)
// clang-format on

typedef enum {
    TOKEN_END,
#define X(name, number) TOKEN_##name = (number),
    TOKEN_KINDS(X)
#undef X
} TokenKind;

typedef struct {
    Span span; // first, so that it is passed and stored as one word
    int kind;  // a TokenKind or a character
} Token;

typedef struct {
    Slice text; // followed by a NUL
    uint32_t offset;
} Scanner;

// Skips white space and comments. Bad text comes back as one of the last three kinds.
Token scanner_next(Scanner *scanner);

// Skips the dot words that follow with no space before them, and returns where they end.
uint32_t scanner_take_modifiers(Scanner *scanner);
