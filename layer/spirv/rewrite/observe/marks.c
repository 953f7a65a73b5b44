#include "spirv/rewrite/observe/marks.h"

Marker marker_begin(Rewriter *rewriter) {
    Marker marker = {.rewriter = rewriter};
    marker.nothing = rewrite_type(rewriter, SpvOpTypeVoid, nullptr, 0);
    marker.boolean = rewrite_type(rewriter, SpvOpTypeBool, nullptr, 0);
    marker.uint32 = rewrite_uint_type(rewriter, 32);
    marker.uint64 = rewrite_uint_type(rewriter, 64);
    marker.quad = rewrite_vector_type(rewriter, marker.uint32, 4);
    return marker;
}

void marker_end(Marker *marker) {
    Rewriter *rewriter = marker->rewriter;
    rewrite_at_end(rewriter);
    dense_emit_functions(marker);
    sparse_emit_functions(marker);
    rewrite_begin_wrapper(rewriter);
    dense_set_up(marker);
    sparse_set_up(marker);
    VALUE(rewriter, FunctionCall, marker->nothing, rewriter->entry_function);
    rewrite_end_function(rewriter);
}
