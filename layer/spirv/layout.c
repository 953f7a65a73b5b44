#include "spirv/layout.h"

#include "base/macros.h"

// Types nest and share parts, so a hostile one could take exponential time to measure.
enum { MAX_DEPTH = 32, MAX_PARTS = 2048 };
static const LayoutExtent UNBOUNDED = {UINT64_MAX, false};

typedef struct {
    const Module *module;
    const ArrayLengths *lengths;
    uint32_t parts;
} Measure;

uint32_t layout_scalar_bytes(Inst type) {
    switch (type.opcode) {
    case SpvOpTypeInt:
    case SpvOpTypeFloat:
        return inst_word(type, 2) <= 64 ? inst_word(type, 2) / 8 : 0;
    case SpvOpTypePointer:
    case SpvOpTypeUntypedPointerKHR:
        return inst_word(type, 2) == SpvStorageClassPhysicalStorageBuffer ? 8 : 0;
    default:
        return 0;
    }
}

bool layout_step(const Module *module, Layout *layout, uint32_t member, uint32_t *offset,
                 uint32_t *stride) {
    uint32_t id = layout->type;
    Inst type = module_definition(module, id);
    *offset = *stride = 0;
    layout->type = inst_word(type, 2);
    Inst part = module_definition(module, layout->type);
    switch (type.opcode) {
    case SpvOpTypeStruct:
        *layout = (Layout){member < type.length ? inst_word(type, 2 + member) : 0};
        layout->row_major = module_decoration(module, id, member, SpvDecorationRowMajor, nullptr);
        module_decoration(module, id, member, SpvDecorationMatrixStride, &layout->matrix_stride);
        return layout->type && module_decoration(module, id, member, SpvDecorationOffset, offset);
    case SpvOpTypeArray:
    case SpvOpTypeRuntimeArray:
        module_decoration(module, id, NO_MEMBER, SpvDecorationArrayStride, stride);
        break;
    case SpvOpTypeMatrix:
        *stride = layout->row_major
                      ? layout_scalar_bytes(module_definition(module, inst_word(part, 2)))
                      : layout->matrix_stride;
        break;
    case SpvOpTypeVector:
        *stride = layout->row_major ? layout->matrix_stride : layout_scalar_bytes(part);
        break;
    default:
        break;
    }
    return *stride != 0;
}

static LayoutExtent measure(Measure *m, Layout layout, uint32_t depth);

static LayoutExtent measure_struct(Measure *m, Layout layout, Inst type, uint32_t depth) {
    LayoutExtent whole = {0, true};
    for (uint32_t i = 0; i + 2 < type.length; i++) {
        Layout member = layout;
        uint32_t offset, stride;
        if (!layout_step(m->module, &member, i, &offset, &stride))
            return UNBOUNDED;
        LayoutExtent part = measure(m, member, depth + 1);
        if (part.bytes == UINT64_MAX)
            return UNBOUNDED;
        whole.dense &= part.dense && offset == whole.bytes;
        whole.bytes = MAX(whole.bytes, add_saturating(offset, part.bytes));
    }
    return whole;
}

static bool element_count(const Measure *m, Inst type, uint64_t *count) {
    *count = inst_word(type, 3);
    if (type.opcode != SpvOpTypeArray)
        return type.opcode == SpvOpTypeVector || type.opcode == SpvOpTypeMatrix;
    return m->lengths ? m->lengths->value(m->lengths->context, inst_word(type, 3), count)
                      : module_constant(m->module, inst_word(type, 3), count);
}

static LayoutExtent measure(Measure *m, Layout layout, uint32_t depth) {
    Inst type = module_definition(m->module, layout.type);
    if (depth > MAX_DEPTH || ++m->parts > MAX_PARTS)
        return UNBOUNDED;
    if (layout_scalar_bytes(type))
        return (LayoutExtent){layout_scalar_bytes(type), true};
    if (type.opcode == SpvOpTypeStruct)
        return measure_struct(m, layout, type, depth);
    uint64_t count;
    uint32_t offset, stride;
    if (!element_count(m, type, &count) || !count || count > UINT32_MAX ||
        !layout_step(m->module, &layout, 0, &offset, &stride))
        return UNBOUNDED;
    LayoutExtent part = measure(m, layout, depth + 1);
    return (LayoutExtent){add_saturating((count - 1) * stride, part.bytes),
                          part.dense && (count == 1 || part.bytes == stride)};
}

LayoutExtent layout_extent(const Module *module, Layout layout, const ArrayLengths *lengths) {
    Measure m = {module, lengths};
    LayoutExtent extent = measure(&m, layout, 0);
    extent.work = m.parts;
    return extent;
}
