#include "spirv/rewrite/clock.h"

// 2^32 divided by the golden ratio: its multiples spread evenly, and fit no grid.
constexpr uint32_t SPREAD = UINT32_C(0x9e3779b9);

typedef struct {
    Rewriter *rewriter;
    uint32_t boolean, uint32, uint64;
} Clocking;

static uint32_t read_clock(const Clocking *pass) {
    return VALUE(pass->rewriter, ReadClockKHR, pass->uint64,
                 rewrite_uint(pass->rewriter, SpvScopeDevice));
}

static uint32_t low_half(const Clocking *pass, uint32_t value) {
    return VALUE(pass->rewriter, UConvert, pass->uint32, value);
}

static void raise_member(const Clocking *pass, uint32_t condition, uint32_t offset,
                         uint32_t value) {
    Rewriter *rewriter = pass->rewriter;
    uint32_t merge = rewrite_if(rewriter, condition);
    uint32_t block = rewrite_load_block_address(rewriter);
    uint32_t address = VALUE(rewriter, IAdd, pass->uint64, block, rewrite_uint64(rewriter, offset));
    uint32_t pointer =
        VALUE(rewriter, ConvertUToPtr,
              rewrite_pointer_type(rewriter, SpvStorageClassPhysicalStorageBuffer, pass->uint64),
              address);
    VALUE(rewriter, AtomicUMax, pass->uint64, pointer,
          rewrite_uint(rewriter, rewriter->atomic_scope),
          rewrite_uint(rewriter, SpvMemorySemanticsMaskNone), value);
    rewrite_end_if(rewriter, merge);
}

// With a base workgroup the numbers run past the count, and those count as the last.
static uint32_t is_sampled(const Clocking *pass, uint32_t sampled_groups) {
    Rewriter *rewriter = pass->rewriter;
    uint32_t ids = rewrite_load_builtin(rewriter, SpvBuiltInWorkgroupId, 3);
    uint32_t counts = rewrite_load_builtin(rewriter, SpvBuiltInNumWorkgroups, 3);
    uint32_t number = rewrite_uint(rewriter, 0), total = rewrite_uint(rewriter, 1);
    for (uint32_t axis = 3; axis--;) {
        uint32_t id = VALUE(rewriter, CompositeExtract, pass->uint32, ids, axis);
        uint32_t count = VALUE(rewriter, CompositeExtract, pass->uint32, counts, axis);
        number = VALUE(rewriter, IMul, pass->uint32, number, count);
        number = VALUE(rewriter, IAdd, pass->uint32, number, id);
        total = VALUE(rewriter, IMul, pass->uint32, total, count);
    }
    uint32_t wanted = rewrite_uint(rewriter, sampled_groups);
    uint32_t ahead = VALUE(rewriter, IAdd, pass->uint32, number, wanted);
    uint32_t is_last = VALUE(rewriter, UGreaterThanEqual, pass->boolean, ahead, total);
    uint32_t hash = VALUE(rewriter, IMul, pass->uint32, number, rewrite_uint(rewriter, SPREAD));
    uint32_t pair = rewrite_type(rewriter, SpvOpTypeStruct, OPERANDS(pass->uint32, pass->uint32));
    uint32_t product = VALUE(rewriter, UMulExtended, pair, hash, total);
    uint32_t rank = VALUE(rewriter, CompositeExtract, pass->uint32, product, 1);
    uint32_t is_picked = VALUE(rewriter, ULessThan, pass->boolean, rank, wanted);
    return VALUE(rewriter, LogicalOr, pass->boolean, is_last, is_picked);
}

// Whether `wanted` holds, and the bits of `mask` are 0 in this invocation's index in its workgroup.
static uint32_t leads(const Clocking *pass, uint32_t wanted, uint32_t mask) {
    Rewriter *rewriter = pass->rewriter;
    uint32_t index = rewrite_load_builtin(rewriter, SpvBuiltInLocalInvocationIndex, 1);
    uint32_t rest = VALUE(rewriter, BitwiseAnd, pass->uint32, index, rewrite_uint(rewriter, mask));
    uint32_t is_leader = VALUE(rewriter, IEqual, pass->boolean, rest, rewrite_uint(rewriter, 0));
    return VALUE(rewriter, LogicalAnd, pass->boolean, wanted, is_leader);
}

void clock_pass(Rewriter *rewriter, const ClockOptions *options) {
    const Clocking pass = {rewriter, rewrite_type(rewriter, SpvOpTypeBool, nullptr, 0),
                           rewrite_uint_type(rewriter, 32), rewrite_uint_type(rewriter, 64)};
    rewrite_capability(rewriter, SpvCapabilityShaderClockKHR);
    rewrite_capability(rewriter, SpvCapabilityInt64Atomics);
    rewrite_extension(rewriter, "SPV_KHR_shader_clock");

    // All that can comes first: at the end, a cache miss would hold up whatever waits for this.
    rewrite_begin_wrapper(rewriter);
    uint32_t sampled = is_sampled(&pass, options->sampled_groups);
    uint32_t start = read_clock(&pass);
    uint32_t inverted_start = VALUE(rewriter, Not, pass.uint64, start);
    raise_member(&pass, leads(&pass, sampled, UINT32_MAX), offsetof(ClockBlock, inverted_start),
                 inverted_start);

    VALUE(rewriter, FunctionCall, rewrite_type(rewriter, SpvOpTypeVoid, nullptr, 0),
          rewriter->entry_function);

    uint32_t end = read_clock(&pass);
    uint32_t end_half = low_half(&pass, end);
    uint32_t ticks = VALUE(rewriter, ISub, pass.uint32, end_half, low_half(&pass, start));
    uint32_t is_long = VALUE(rewriter, UGreaterThan, pass.boolean, ticks,
                             rewrite_uint(rewriter, options->long_ticks));
    uint32_t wanted = VALUE(rewriter, LogicalOr, pass.boolean, sampled, is_long);
    raise_member(&pass, leads(&pass, wanted, options->subgroup_size - 1), offsetof(ClockBlock, end),
                 end);
    rewrite_end_function(rewriter);
}
