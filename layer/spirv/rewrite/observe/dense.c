// Marks in a window. Drivers inline this at each access of each unrolled loop, so the usual mark is
// a comparison, a load and at most one atomic.
#include "base/macros.h"
#include "spirv/rewrite/observe/code.h"

#define WINDOW_MEMBER(window, member) \
    UINT(CompositeExtract, window, offsetof(Window, member) / sizeof(uint32_t))

static uint32_t load_window(const Marker *marker, uint32_t number) {
    uint32_t address = member_address(marker, rewrite_load_block_address(marker->rewriter),
                                      offsetof(ObserveBlock, windows) + number * sizeof(Window));
    return load_at(marker, marker->quad, address, sizeof(Window));
}

static uint32_t window_of(Marker *marker, uint32_t number) {
    if (number >= KEPT_WINDOWS)
        return load_window(marker, number);
    if (!marker->windows[number])
        marker->windows[number] = private_variable(marker, marker->quad);
    return VALUE(marker->rewriter, Load, marker->quad, marker->windows[number]);
}

static void call_put(const Marker *marker, uint32_t window, uint32_t index, uint32_t bits) {
    VALUE(marker->rewriter, FunctionCall, marker->nothing, marker->put, window, index, bits);
}

void dense_mark(Marker *marker, Mark mark, uint32_t window_number) {
    uint32_t window = window_of(marker, window_number), index = UINT(UConvert, mark.index);
    if (!marker->put)
        marker->put = rewrite_id(marker->rewriter);
    if (mark.rows || !mark.known_count || mark.known_count > WORD_BITS) {
        if (!marker->put_rows)
            marker->put_rows = rewrite_id(marker->rewriter);
        VALUE(marker->rewriter, FunctionCall, marker->nothing, marker->put_rows, window, index,
              mark.count, mark.rows ? mark.rows : CONSTANT(1),
              mark.rows ? mark.stride : CONSTANT(0));
        return;
    }
    uint32_t low = UINT32_MAX >> (WORD_BITS - mark.known_count);
    uint32_t shift = UINT(BitwiseAnd, index, CONSTANT(WORD_BITS - 1));
    call_put(marker, window, index, UINT(ShiftLeftLogical, CONSTANT(low), shift));
    if (mark.known_count <= MAX(mark.alignment, 1))
        return;
    uint32_t room = UINT(ISub, CONSTANT(WORD_BITS - 1), shift);
    call_put(marker, window, UINT(IAdd, index, CONSTANT(WORD_BITS)),
             UINT(ShiftRightLogical, CONSTANT(low >> 1), room));
}

// void put(uvec4 window, uint index, uint bits)
static void emit_put(const Marker *marker) {
    Rewriter *rewriter = marker->rewriter;
    uint32_t signature[] = {marker->nothing, marker->quad, marker->uint32, marker->uint32};
    begin_function(marker, marker->put, signature, COUNT_OF(signature));
    uint32_t window = signature[1], bit = UINT(ISub, signature[2], WINDOW_MEMBER(window, first));
    uint32_t merge = rewrite_if(rewriter, BOOL(ULessThan, bit, WINDOW_MEMBER(window, count)));
    uint32_t pair = rewrite_vector_type(rewriter, marker->uint32, 2);
    uint32_t address = WIDE(Bitcast, VALUE(rewriter, VectorShuffle, pair, window, window, 0, 1));
    ensure_bits(marker, address, bit, signature[3]);
    rewrite_end_if(rewriter, merge);
    rewrite_end_function(rewriter);
}

// void put_rows(uvec4 window, uint index, uint count, uint rows, uint stride)
static void emit_put_rows(const Marker *marker) {
    uint32_t signature[] = {marker->nothing, marker->quad,   marker->uint32,
                            marker->uint32,  marker->uint32, marker->uint32};
    begin_function(marker, marker->put_rows, signature, COUNT_OF(signature));
    uint32_t window = signature[1], count = signature[3], zero = CONSTANT(0);
    uint32_t rows_done = local_variable(marker, marker->uint32);
    uint32_t bits_done = local_variable(marker, marker->uint32);
    store(marker, rows_done, zero);
    store(marker, bits_done, zero);
    uint32_t most = smaller(marker, count, WINDOW_MEMBER(window, count));
    uint32_t merge = rewrite_if(marker->rewriter, BOOL(INotEqual, most, zero));
    Loop loop = begin_loop(marker);
    uint32_t row = UINT(Load, rows_done), done = UINT(Load, bits_done);
    uint32_t index = UINT(IAdd, UINT(IAdd, signature[2], done), UINT(IMul, row, signature[5]));
    WordBits word = bits_in_word(marker, index, UINT(ISub, count, done));
    call_put(marker, window, index, word.bits);
    done = UINT(IAdd, done, word.count);
    uint32_t goes_on = BOOL(ULessThan, done, count);
    row = UINT(Select, goes_on, row, UINT(IAdd, row, CONSTANT(1)));
    store(marker, rows_done, row);
    store(marker, bits_done, UINT(Select, goes_on, done, zero));
    end_loop(marker, loop, BOOL(ULessThan, row, signature[4]));
    rewrite_end_if(marker->rewriter, merge);
    rewrite_end_function(marker->rewriter);
}

void dense_emit_functions(const Marker *marker) {
    if (marker->put)
        emit_put(marker);
    if (marker->put_rows)
        emit_put_rows(marker);
}

void dense_set_up(const Marker *marker) {
    for (uint32_t i = 0; i < KEPT_WINDOWS; i++)
        if (marker->windows[i])
            store(marker, marker->windows[i], load_window(marker, i));
}
