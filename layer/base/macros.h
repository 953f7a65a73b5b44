#pragma once

#include <stdckdint.h>
#include <stdint.h>
#include <sys/param.h> // MIN, MAX

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define BIT(index) (UINT64_C(1) << (index))

// Runs the statement that follows with `index` set to each set bit of `mask`, lowest first.
#define EACH_BIT(index, mask)                                        \
    for (uint64_t index##_rest = (mask), index;                      \
         index##_rest && (index = __builtin_ctzll(index##_rest), 1); \
         index##_rest &= index##_rest - 1)

static inline uint64_t add_saturating(uint64_t a, uint64_t b) {
    return a + b < a ? UINT64_MAX : a + b;
}

static inline uint64_t greatest_common_divisor(uint64_t a, uint64_t b) {
    while (b) {
        uint64_t rest = a % b;
        a = b;
        b = rest;
    }
    return a;
}

static inline uint64_t multiply_saturating(uint64_t a, uint64_t b) {
    uint64_t product;
    return ckd_mul(&product, a, b) ? UINT64_MAX : product;
}
