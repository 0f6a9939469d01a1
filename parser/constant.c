#include "parser/constant.h"

#include "lexer/token.h"

#include <stdlib.h>

enum { WARP_SIZE = 32 };

static uint64_t read_digits(Slice digits, unsigned base) {
    uint64_t value = 0;
    for (size_t i = 0; i < digits.length; i++) {
        char digit = digits.data[i];
        value = value * base + (unsigned)(is_digit(digit) ? digit - '0' : (digit | ' ') - 'a' + 10);
    }
    return value;
}

// The letter of a prefix such as "0x", in lower case.
static int prefix_letter(Slice literal) {
    return literal.length > 2 && literal.data[0] == '0' ? literal.data[1] | ' ' : 0;
}

static Constant truth(bool value) {
    return (Constant){CONSTANT_SIGNED, .integer = value};
}

static Constant real(double value) {
    return (Constant){CONSTANT_FLOAT, .real = value};
}

Constant constant_integer(Slice literal) {
    if (!is_digit(literal.data[0]))
        return (Constant){CONSTANT_SIGNED, .integer = WARP_SIZE};
    bool is_unsigned = literal.data[literal.length - 1] == 'U';
    literal.length -= is_unsigned;
    int prefix = prefix_letter(literal);
    uint64_t value = prefix == 'x'   ? read_digits(slice_from(literal, 2), 16)
                     : prefix == 'b' ? read_digits(slice_from(literal, 2), 2)
                                     : read_digits(literal, literal.data[0] == '0' ? 8 : 10);
    is_unsigned |= value > INT64_MAX;
    return (Constant){is_unsigned ? CONSTANT_UNSIGNED : CONSTANT_SIGNED, .integer = value};
}

Constant constant_float(Slice literal) {
    int prefix = prefix_letter(literal);
    if (prefix == 'd')
        return (Constant){CONSTANT_FLOAT, .integer = read_digits(slice_from(literal, 2), 16)};
    if (prefix != 'f')
        return real(strtod(literal.data, NULL));
    uint32_t bits = (uint32_t)read_digits(slice_from(literal, 2), 16);
    float single;
    memcpy(&single, &bits, sizeof single);
    return real(single);
}

bool constant_is_true(Constant constant) {
    return constant.kind == CONSTANT_FLOAT ? constant.real != 0 : constant.integer != 0;
}

Constant constant_unary(int op, Constant operand) {
    if (op == '!')
        return truth(!constant_is_true(operand));
    if (op == '~')
        return (Constant){CONSTANT_UNSIGNED, .integer = ~operand.integer};
    if (operand.kind == CONSTANT_FLOAT)
        return real(-operand.real);
    return (Constant){operand.kind, .integer = 0 - operand.integer};
}

static double as_real(Constant constant) {
    return constant.kind == CONSTANT_FLOAT      ? constant.real
           : constant.kind == CONSTANT_UNSIGNED ? (double)constant.integer
                                                : (double)(int64_t)constant.integer;
}

static int compare(ConstantKind kind, Constant left, Constant right) {
    return kind == CONSTANT_FLOAT      ? ORDER(as_real(left), as_real(right))
           : kind == CONSTANT_UNSIGNED ? ORDER(left.integer, right.integer)
                                       : ORDER((int64_t)left.integer, (int64_t)right.integer);
}

static double real_arithmetic(int op, double a, double b) {
    return op == '+' ? a + b : op == '-' ? a - b : op == '*' ? a * b : a / b;
}

static uint64_t integer_arithmetic(int op, bool is_signed, uint64_t a, uint64_t b) {
    switch (op) {
    case '+':
        return a + b;
    case '-':
        return a - b;
    case '*':
        return a * b;
    case '/': // Dividing by -1 is negation, which cannot trap.
        return !is_signed ? a / b : b == UINT64_MAX ? 0 - a : (uint64_t)((int64_t)a / (int64_t)b);
    case '%':
        return a % b;
    case '&':
        return a & b;
    case '|':
        return a | b;
    case '^':
        return a ^ b;
    case TOKEN_SHIFT_LEFT:
        return a << b % 64;
    default:
        return is_signed ? (uint64_t)((int64_t)a >> b % 64) : a >> b % 64;
    }
}

bool constant_binary(int op, Constant left, Constant right, Constant *result) {
    bool is_shift = op == TOKEN_SHIFT_LEFT || op == TOKEN_SHIFT_RIGHT;
    ConstantKind kind = is_shift ? left.kind : MAX(left.kind, right.kind);
    int order = compare(kind, left, right);
    switch (op) {
    case '<':
    case TOKEN_GREATER_EQUAL:
        *result = truth((order < 0) == (op == '<'));
        return true;
    case '>':
    case TOKEN_LESS_EQUAL:
        *result = truth((order > 0) == (op == '>'));
        return true;
    case TOKEN_EQUAL:
    case TOKEN_NOT_EQUAL:
        *result = truth((order == 0) == (op == TOKEN_EQUAL));
        return true;
    case TOKEN_AND:
        *result = truth(constant_is_true(left) && constant_is_true(right));
        return true;
    case TOKEN_OR:
        *result = truth(constant_is_true(left) || constant_is_true(right));
        return true;
    default:
        break;
    }
    *result = (Constant){kind, .integer = 0};
    if (kind == CONSTANT_FLOAT)
        result->real = real_arithmetic(op, as_real(left), as_real(right));
    else if ((op == '/' || op == '%') && right.integer == 0)
        return false;
    else
        result->integer =
            integer_arithmetic(op, kind == CONSTANT_SIGNED, left.integer, right.integer);
    return true;
}
