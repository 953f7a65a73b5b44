// Marks the bytes that a load, a store or a cooperative matrix covers.
#include "spirv/rewrite/observe/parts.h"

enum { MAX_PIECES = 16, MAX_DEPTH = 8, MAX_VALUE_BYTES = 1 << 20 };

// `rows` runs of `bytes`, `stride` apart.
typedef struct {
    uint32_t offset, bytes, rows, stride;
} Piece;

// A value without its padding.
typedef struct {
    Observer *observer;
    Piece pieces[MAX_PIECES];
    uint32_t count;
} Shape;

static bool add_piece(Shape *shape, Piece piece) {
    Piece *last = shape->count ? &shape->pieces[shape->count - 1] : nullptr;
    if (last && last->rows == 1 && piece.rows == 1 && last->offset + last->bytes == piece.offset)
        last->bytes += piece.bytes;
    else if (shape->count < MAX_PIECES)
        shape->pieces[shape->count++] = piece;
    else
        return false;
    return true;
}

// False if it takes too many pieces. NOLINTNEXTLINE(misc-no-recursion): bounded by MAX_DEPTH.
static bool add_value(Shape *shape, Layout layout, Piece at, uint32_t depth) {
    const Module *module = shape->observer->module;
    Inst type = module_definition(module, layout.type);
    LayoutExtent extent = layout_extent(module, layout, nullptr);
    if (depth > MAX_DEPTH || extent.bytes > MAX_VALUE_BYTES ||
        !observer_spend(shape->observer, type.opcode == SpvOpTypeStruct ? 64 : 4))
        return false;
    if (extent.dense)
        return add_piece(shape, (Piece){at.offset, (uint32_t)extent.bytes, at.rows, at.stride});
    uint64_t count = type.opcode == SpvOpTypeStruct ? type.length - 2U : inst_word(type, 3);
    if (type.opcode == SpvOpTypeArray)
        module_constant(module, inst_word(type, 3), &count);
    for (uint32_t i = 0; i < count; i++) {
        Layout part = layout;
        uint32_t offset, stride;
        layout_step(module, &part, i, &offset, &stride);
        if (stride && at.rows == 1)
            return add_value(shape, part, (Piece){at.offset, 0, (uint32_t)count, stride},
                             depth + 1);
        if (!add_value(shape, part, (Piece){at.offset + offset + i * stride, 0, at.rows, at.stride},
                       depth + 1))
            return false;
    }
    return true;
}

static uint32_t first_index(Observer *observer, const Origin *origin, uint32_t pointer) {
    const Marker *marker = &observer->marker;
    uint32_t shift = CONSTANT(observer->unit_shift);
    if (origin->is_physical)
        return WIDE(ShiftRightLogical, WIDE(ConvertPtrToU, pointer), shift);
    uint32_t units = WIDE(UConvert, UINT(ShiftRightLogical, origin->where.offset, shift));
    return WIDE(BitwiseOr, element_index(observer, origin), units);
}

static void mark_element(Observer *observer, const Origin *origin, uint32_t pointer,
                         Manner manner) {
    const Marker *marker = &observer->marker;
    uint32_t index = origin->is_physical ? first_index(observer, origin, pointer)
                                         : element_index(observer, origin);
    probes_mark(observer, origin, manner,
                (Mark){.index = index, .count = CONSTANT(1), .known_count = 1});
}

static void find_shape(Shape *shape, Layout layout, Manner *manner) {
    if (add_value(shape, layout, (Piece){.rows = 1}, 0))
        return;
    uint64_t bytes = layout_extent(shape->observer->module, layout, nullptr).bytes;
    manner->precision = bytes > MAX_VALUE_BYTES ? PRECISION_ELEMENT : PRECISION_LOOSE;
    manner->unknown = "only the bounds of a large value that is moved as a whole are known";
    shape->pieces[0] = (Piece){0, (uint32_t)bytes, 1};
    shape->count = 1;
}

void watch_pointee(Observer *observer, uint32_t pointer, Manner manner) {
    if (!is_memory_pointer(observer->module, pointer))
        return;
    const Marker *marker = &observer->marker;
    rewrite_before(observer->rewriter, observer->inst);
    Origin origin = origin_of(observer, pointer);
    Shape shape = {observer};
    if (manner.precision != PRECISION_ELEMENT)
        find_shape(&shape, origin.layout, &manner);
    if (manner.precision == PRECISION_ELEMENT) {
        mark_element(observer, &origin, pointer, manner);
        return;
    }
    uint32_t first = first_index(observer, &origin, pointer), shift = observer->unit_shift;
    for (const Piece *piece = shape.pieces; piece < shape.pieces + shape.count; piece++) {
        uint32_t steps = (origin.steps | piece->offset) >> shift | PAGE_BITS;
        Mark mark = {.index = first,
                     .count = CONSTANT(piece->bytes >> shift),
                     .known_count = piece->bytes >> shift,
                     .alignment = steps & -steps};
        if (piece->offset)
            mark.index = WIDE(IAdd, first, WIDE_CONSTANT(piece->offset >> shift));
        if (piece->rows > 1) {
            mark.rows = CONSTANT(piece->rows);
            mark.stride = CONSTANT(piece->stride >> shift);
        }
        probes_mark(observer, &origin, manner, mark);
    }
}

// The sizes may be specialization constants, so the shader works them out.
void watch_matrix(Observer *observer, uint32_t pointer, Inst type, uint32_t layout, uint32_t stride,
                  PlanEffect effect) {
    const Marker *marker = &observer->marker;
    const Module *module = observer->module;
    uint32_t pointee = inst_word(module_type_of(module, pointer), 3), shift = observer->unit_shift;
    uint64_t step = layout_extent(module, (Layout){pointee}, nullptr).bytes, order = 0;
    uint32_t component = layout_scalar_bytes(module_definition(module, inst_word(type, 2)));
    module_constant(module, layout, &order);
    if (order > SpvCooperativeMatrixLayoutColumnMajorKHR || !stride || !component ||
        step > MAX_VALUE_BYTES || !is_memory_pointer(module, pointer)) {
        watch_pointee(observer, pointer,
                      (Manner){effect, .precision = PRECISION_ELEMENT,
                               .unknown = "a cooperative matrix has a layout that is not known"});
        return;
    }
    rewrite_before(observer->rewriter, observer->inst);
    Origin origin = origin_of(observer, pointer);
    uint32_t rows = value_as_uint(observer, inst_word(type, 4));
    uint32_t columns = value_as_uint(observer, inst_word(type, 5));
    uint32_t by_rows = BOOL(IEqual, value_as_uint(observer, layout),
                            CONSTANT(SpvCooperativeMatrixLayoutRowMajorKHR));
    Mark mark = {.index = first_index(observer, &origin, pointer)};
    mark.count = UINT(IMul, UINT(Select, by_rows, columns, rows), CONSTANT(component >> shift));
    mark.rows = UINT(Select, by_rows, rows, columns);
    mark.stride = UINT(IMul, value_as_uint(observer, stride), CONSTANT((uint32_t)step >> shift));
    probes_mark(observer, &origin, (Manner){effect}, mark);
}
