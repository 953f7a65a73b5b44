#include "wide_clock.h"

#include <spirv/unified1/spirv.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { HEADER_WORDS = 5, BOUND_WORD = 3, MOST_GROWTH = 6 };

#define OP(name, length) ((length) << SpvWordCountShift | SpvOp##name)
#define APPEND(out, ...) \
    append(out, (const uint32_t[]){__VA_ARGS__}, sizeof((uint32_t[]){__VA_ARGS__}) / 4)

static uint32_t *append(uint32_t *out, const uint32_t *words, size_t count) {
    return (uint32_t *)memcpy(out, words, count * sizeof *words) + count;
}

VkResult create_module_with_wide_clock(PFN_vkCreateShaderModule create, VkDevice device,
                                       const VkShaderModuleCreateInfo *given,
                                       VkShaderModule *module) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    uint64_t now_ns = (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec;
    const uint32_t *in = given->pCode + HEADER_WORDS, *end = given->pCode + given->codeSize / 4;
    uint32_t *code = calloc(MOST_GROWTH, given->codeSize);
    if (!code)
        return VK_ERROR_OUT_OF_HOST_MEMORY;
    uint32_t *out = append(code, given->pCode, HEADER_WORDS), *bound = &code[BOUND_WORD];
    uint32_t now = (*bound)++, mask = (*bound)++;
    for (; in < end; in += *in >> SpvWordCountShift) {
        if (*in == OP(ReadClockKHR, 4)) {
            uint32_t narrow = (*bound)++, difference = (*bound)++, elapsed = (*bound)++;
            out = APPEND(out, in[0], in[1], narrow, in[3]);
            out = APPEND(out, OP(ISub, 5), in[1], difference, narrow, now);
            out = APPEND(out, OP(BitwiseAnd, 5), in[1], elapsed, difference, mask);
            out = APPEND(out, OP(IAdd, 5), in[1], in[2], now, elapsed);
            continue;
        }
        out = append(out, in, *in >> SpvWordCountShift);
        if (*in == OP(TypeInt, 4) && in[2] == 64 && !in[3]) {
            out = APPEND(out, OP(Constant, 5), in[1], now, (uint32_t)now_ns,
                         (uint32_t)(now_ns >> 32));
            out = APPEND(out, OP(Constant, 5), in[1], mask, UINT32_MAX, 0);
        }
    }
    VkShaderModuleCreateInfo info = {given->sType, .codeSize = (size_t)(out - code) * sizeof *code,
                                     .pCode = code};
    VkResult result = create(device, &info, nullptr, module);
    free(code);
    return result;
}
