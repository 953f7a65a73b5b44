#include "spirv/symbolic/range_ops.h"

Range range_apply(Op op, unsigned bits, unsigned detail, Range a, Range b, Range c) {
    return range_compute(op, bits, detail, &a, &b, &c);
}
