// Recognizes (x / d) * d, by which shaders take a flat index apart.
#pragma once

#include "spirv/symbolic/expr.h"

// times * (value / divisor) * divisor
typedef struct {
    Expr value, divisor;
    uint64_t times;
    // Unless NONE, the quotient is (high half of value * magic + value) / scale. That is the usual
    // way to divide by a number that the host knows, if the host has chosen the two well.
    Expr magic, scale;
} Rounding;

bool match_rounding(const Graph *g, Term term, Rounding *rounding);
// value % divisor; undefined where the quotient might be something else.
Expr rounding_remainder(Graph *g, const Rounding *rounding);
