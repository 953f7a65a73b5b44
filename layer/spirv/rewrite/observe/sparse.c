// Marks in the sparse part of the table, where a search finds each page.
#include "spirv/rewrite/observe/code.h"

#include "base/macros.h"

enum { KEY_WORDS = 4 };

void sparse_mark(Marker *marker, Mark mark, uint32_t cache_number) {
    if (!marker->mark) {
        marker->find = rewrite_id(marker->rewriter);
        marker->mark = rewrite_id(marker->rewriter);
        marker->keys = private_variable(marker, marker->uint64);
        marker->pages = private_variable(marker, marker->uint64);
        marker->watched = private_variable(marker, marker->uint64);
        marker->home_count = private_variable(marker, marker->uint32);
        marker->dispatch = private_variable(marker, marker->uint32);
    }
    uint32_t *cache = &marker->caches[cache_number % PAGE_CACHES];
    if (!*cache)
        *cache = private_variable(marker, marker->quad);
    uint32_t source = mark.place ? UINT(BitwiseOr, mark.probe, mark.place) : mark.probe;
    if (!mark.rows) {
        VALUE(marker->rewriter, FunctionCall, marker->nothing, marker->mark, source, mark.index,
              mark.count, *cache);
        return;
    }
    if (!marker->mark_rows)
        marker->mark_rows = rewrite_id(marker->rewriter);
    VALUE(marker->rewriter, FunctionCall, marker->nothing, marker->mark_rows, source, mark.index,
          mark.count, *cache, mark.rows, mark.stride);
}

static uint32_t home_slot(const Marker *marker, uint32_t key) {
    static const uint32_t FACTORS[KEY_WORDS] = {0x9e3779b1, 0x85ebca6b, 0xc2b2ae35, 0x27d4eb2f};
    uint32_t hash = CONSTANT(0);
    for (uint32_t i = 0; i < KEY_WORDS; i++) {
        hash = UINT(BitwiseXor, hash, UINT(ShiftRightLogical, hash, CONSTANT(15)));
        hash = UINT(IAdd, hash, UINT(CompositeExtract, key, i));
        hash = UINT(IMul, hash, CONSTANT(FACTORS[i]));
    }
    uint32_t homes = WIDE(UConvert, UINT(Load, marker->home_count));
    uint32_t scaled = WIDE(IMul, WIDE(UConvert, hash), homes);
    return UINT(UConvert, WIDE(ShiftRightLogical, scaled, CONSTANT(WORD_BITS)));
}

// Claims the next word of the key in a slot, or moves on to the next slot if that is another's.
static void claim_word(const Marker *marker, uint32_t key, uint32_t address, uint32_t slot,
                       uint32_t claimed) {
    uint32_t at = UINT(Load, claimed), wanted = UINT(VectorExtractDynamic, key, at);
    uint32_t zero = CONSTANT(0), relaxed = CONSTANT(SpvMemorySemanticsMaskNone);
    uint32_t word = pointer_to(marker, marker->uint32, item_address(marker, address, at, 4));
    uint32_t old = UINT(AtomicCompareExchange, word, CONSTANT(marker->rewriter->atomic_scope),
                        relaxed, relaxed, wanted, zero);
    uint32_t is_free = BOOL(IEqual, old, zero);
    uint32_t fits = BOOL(LogicalOr, is_free, BOOL(IEqual, old, wanted));
    store(marker, claimed, UINT(Select, fits, UINT(IAdd, at, CONSTANT(1)), zero));
    uint32_t step = UINT(Select, fits, zero, CONSTANT(1));
    store(marker, slot, UINT(IAdd, UINT(Load, slot), step));
}

// uint find(uvec4 key): the key's slot. Nobody waits for anybody: of the invocations that agree on
// the first words of a slot's key, one gets to write the next.
static void emit_find(const Marker *marker) {
    Rewriter *rewriter = marker->rewriter;
    uint32_t signature[] = {marker->uint32, marker->quad};
    begin_function(marker, marker->find, signature, COUNT_OF(signature));
    uint32_t key = signature[1];
    uint32_t slot = local_variable(marker, marker->uint32);
    uint32_t claimed = local_variable(marker, marker->uint32);
    uint32_t home = home_slot(marker, key), all = CONSTANT(KEY_WORDS);
    uint32_t limit = UINT(IAdd, home, CONSTANT(MAX_SEARCH_STEPS));
    store(marker, slot, home);
    store(marker, claimed, CONSTANT(0));

    Loop loop = begin_loop(marker);
    uint32_t keys = WIDE(Load, marker->keys);
    uint32_t address = item_address(marker, keys, UINT(Load, slot), sizeof(PageKey));
    uint32_t seen = load_at(marker, marker->quad, address, sizeof(PageKey));
    uint32_t booleans = rewrite_vector_type(rewriter, marker->boolean, KEY_WORDS);
    uint32_t differs = BOOL(Any, VALUE(rewriter, INotEqual, booleans, seen, key));
    store(marker, claimed, UINT(Select, differs, UINT(Load, claimed), all));
    uint32_t merge = rewrite_if(rewriter, differs);
    claim_word(marker, key, address, slot, claimed);
    rewrite_end_if(rewriter, merge);
    uint32_t is_missing = BOOL(ULessThan, UINT(Load, claimed), all);
    end_loop(marker, loop, BOOL(LogicalAnd, is_missing, BOOL(ULessThan, UINT(Load, slot), limit)));

    merge = rewrite_if(rewriter, is_missing);
    uint32_t block = rewrite_load_block_address(rewriter);
    set_bits(marker, member_address(marker, block, offsetof(ObserveBlock, is_lost)), CONSTANT(1));
    store(marker, slot, UINT(IAdd, UINT(Load, marker->home_count), CONSTANT(MAX_SEARCH_STEPS)));
    rewrite_end_if(rewriter, merge);
    EMIT(rewriter, ReturnValue, UINT(Load, slot));
    rewrite_emit(rewriter, SpvOpFunctionEnd, nullptr, 0);
}

static uint32_t key_word(const Marker *marker, uint32_t index, uint32_t shift) {
    uint32_t part = UINT(UConvert, WIDE(ShiftRightLogical, index, CONSTANT(shift)));
    return UINT(BitwiseOr, part, CONSTANT(KEY_FLAG));
}

// A cache holds a key with the slot in place of the dispatch.
static uint32_t cached_slot(const Marker *marker, uint32_t source, uint32_t index, uint32_t cache) {
    Rewriter *rewriter = marker->rewriter;
    uint32_t element = key_word(marker, index, ELEMENT_SHIFT);
    uint32_t page = key_word(marker, index, PAGE_SHIFT);
    uint32_t key = VALUE(rewriter, CompositeConstruct, marker->quad, UINT(Load, marker->dispatch),
                         source, element, page);
    uint32_t last = VALUE(rewriter, Load, marker->quad, cache), misses = 0;
    for (uint32_t i = 1; i < KEY_WORDS; i++) {
        uint32_t word = UINT(CompositeExtract, last, i);
        uint32_t differs = BOOL(INotEqual, word, UINT(CompositeExtract, key, i));
        misses = misses ? BOOL(LogicalOr, misses, differs) : differs;
    }
    uint32_t merge = rewrite_if(rewriter, misses);
    uint32_t slot = UINT(FunctionCall, marker->find, key);
    store(marker, cache, VALUE(rewriter, CompositeInsert, marker->quad, slot, key, 0));
    rewrite_end_if(rewriter, merge);
    return UINT(CompositeExtract, VALUE(rewriter, Load, marker->quad, cache), 0);
}

// Sets up to `count` bits within one word, and returns how many.
static uint32_t mark_word(const Marker *marker, uint32_t slot, uint32_t index, uint32_t count) {
    uint32_t bit = UINT(BitwiseAnd, UINT(UConvert, index), CONSTANT(PAGE_BITS - 1));
    WordBits word = bits_in_word(marker, bit, count);
    ensure_bits(marker, item_address(marker, WIDE(Load, marker->pages), slot, PAGE_BYTES), bit,
                word.bits);
    return word.count;
}

static uint32_t is_wanted(const Marker *marker, uint32_t source, uint32_t count) {
    uint32_t probe = UINT(BitwiseAnd, source, CONSTANT((1 << KEY_LEVEL_SHIFT) - 1));
    uint32_t shift = smaller(marker, probe, CONSTANT(63));
    uint32_t flags = UINT(UConvert, WIDE(ShiftRightLogical, WIDE(Load, marker->watched), shift));
    uint32_t is_watched = BOOL(INotEqual, UINT(BitwiseAnd, flags, CONSTANT(1)), CONSTANT(0));
    return BOOL(LogicalAnd, is_watched, BOOL(INotEqual, count, CONSTANT(0)));
}

static uint32_t cache_type(const Marker *marker) {
    return rewrite_pointer_type(marker->rewriter, SpvStorageClassPrivate, marker->quad);
}

// void mark(uint source, uint64_t index, uint count, uvec4 *cache)
static void emit_mark(const Marker *marker) {
    uint32_t signature[] = {marker->nothing, marker->uint32, marker->uint64, marker->uint32,
                            cache_type(marker)};
    begin_function(marker, marker->mark, signature, COUNT_OF(signature));
    uint32_t first = signature[2], count = signature[3], cache = signature[4];
    uint32_t progress = local_variable(marker, marker->uint32);
    uint32_t source = UINT(BitwiseOr, signature[1], CONSTANT(KEY_FLAG));
    store(marker, progress, CONSTANT(0));
    uint32_t merge = rewrite_if(marker->rewriter, is_wanted(marker, source, count));
    Loop loop = begin_loop(marker);
    uint32_t done = UINT(Load, progress), index = WIDE(IAdd, first, WIDE(UConvert, done));
    uint32_t slot = cached_slot(marker, source, index, cache);
    done = UINT(IAdd, done, mark_word(marker, slot, index, UINT(ISub, count, done)));
    store(marker, progress, done);
    end_loop(marker, loop, BOOL(ULessThan, done, count));
    rewrite_end_if(marker->rewriter, merge);
    rewrite_end_function(marker->rewriter);
}

// void mark_rows(uint source, uint64_t index, uint count, uvec4 *cache, uint rows, uint stride)
static void emit_mark_rows(const Marker *marker) {
    uint32_t signature[] = {marker->nothing,    marker->uint32, marker->uint64, marker->uint32,
                            cache_type(marker), marker->uint32, marker->uint32};
    begin_function(marker, marker->mark_rows, signature, COUNT_OF(signature));
    uint32_t progress = local_variable(marker, marker->uint32);
    store(marker, progress, CONSTANT(0));
    Loop loop = begin_loop(marker);
    uint32_t row = UINT(Load, progress);
    uint32_t index = WIDE(IAdd, signature[2], WIDE(UConvert, UINT(IMul, row, signature[6])));
    VALUE(marker->rewriter, FunctionCall, marker->nothing, marker->mark, signature[1], index,
          signature[3], signature[4]);
    row = UINT(IAdd, row, CONSTANT(1));
    store(marker, progress, row);
    end_loop(marker, loop, BOOL(ULessThan, row, signature[5]));
    rewrite_end_function(marker->rewriter);
}

void sparse_emit_functions(const Marker *marker) {
    if (!marker->mark)
        return;
    emit_find(marker);
    emit_mark(marker);
    if (marker->mark_rows)
        emit_mark_rows(marker);
}

#define LOAD_PARAMETER(member, type)                                                           \
    store(marker, marker->member,                                                              \
          load_at(marker, type, member_address(marker, block, offsetof(ObserveBlock, member)), \
                  sizeof((ObserveBlock *)nullptr)->member))

void sparse_set_up(const Marker *marker) {
    if (!marker->mark)
        return;
    uint32_t zero = CONSTANT(0), block = rewrite_load_block_address(marker->rewriter);
    uint32_t empty =
        VALUE(marker->rewriter, CompositeConstruct, marker->quad, zero, zero, zero, zero);
    for (uint32_t i = 0; i < PAGE_CACHES; i++)
        if (marker->caches[i])
            store(marker, marker->caches[i], empty);
    LOAD_PARAMETER(keys, marker->uint64);
    LOAD_PARAMETER(pages, marker->uint64);
    LOAD_PARAMETER(watched, marker->uint64);
    LOAD_PARAMETER(home_count, marker->uint32);
    LOAD_PARAMETER(dispatch, marker->uint32);
}
