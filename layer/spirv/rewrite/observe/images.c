// Marks the texels that a fetch, a store or a sample covers.
#include "spirv/rewrite/observe/parts.h"

enum { TILE_MASK = (1 << TILE_SHIFT) - 1, MAX_COORDINATE = 1 << (TILE_SHIFT + TILE_COLUMN_BITS) };

// Samplers place a coordinate to within this much of a texel. [subTexelPrecisionBits is 4 or more]
constexpr float ROUNDING = 0.0625F;
// A neighbour with a weight below this counts as not read.
constexpr float NO_WEIGHT = 0.001953125F;

// Ids of unsigned values.
typedef struct {
    uint32_t x, y, slice, level;
} Position;

static Inst image_type(const Module *module, uint32_t image) {
    Inst type = module_type_of(module, image);
    if (type.opcode == SpvOpTypePointer)
        type = module_definition(module, inst_word(type, 3));
    return type.opcode == SpvOpTypeSampledImage ? module_definition(module, inst_word(type, 2))
                                                : type;
}

// The first id that belongs to an image operand, or 0. Good up to the offsets.
static uint32_t image_operand(Inst inst, uint32_t at, uint32_t wanted) {
    uint32_t mask = at ? inst_word(inst, at) : 0, before = mask & (wanted - 1);
    return mask & wanted ? inst_word(inst, at + 1 + __builtin_popcount(before) +
                                               !!(before & SpvImageOperandsGradMask))
                         : 0;
}

// As unsigned; 0 for a component that the scalar or vector lacks.
static uint32_t component(Observer *observer, uint32_t id, uint32_t index) {
    const Marker *marker = &observer->marker;
    Inst type = module_type_of(observer->module, id);
    if (type.opcode != SpvOpTypeVector)
        return id && !index ? value_as_uint(observer, id) : CONSTANT(0);
    if (index >= inst_word(type, 3))
        return CONSTANT(0);
    uint32_t value = VALUE(observer->rewriter, CompositeExtract, inst_word(type, 2), id, index);
    Inst scalar = module_definition(observer->module, inst_word(type, 2));
    if (inst_word(scalar, 2) != 32)
        return UINT(SConvert, value);
    return inst_word(scalar, 3) ? UINT(Bitcast, value) : value;
}

static uint32_t shifted(const Marker *marker, uint32_t value, uint32_t shift) {
    return UINT(ShiftLeftLogical, value, CONSTANT(shift));
}

static uint32_t within(const Marker *marker, uint32_t so_far, uint32_t value, uint32_t limit) {
    uint32_t fits = BOOL(ULessThan, value, CONSTANT(limit));
    return so_far ? BOOL(LogicalAnd, so_far, fits) : fits;
}

// Marks nothing unless `condition`, which may be 0, holds. What no image can hold is out of bounds.
static void mark_position(Observer *observer, const Origin *origin, Position at, uint32_t condition,
                          Manner manner) {
    const Marker *marker = &observer->marker;
    condition = within(marker, condition, UINT(BitwiseOr, at.x, at.y), MAX_COORDINATE);
    condition = within(marker, condition, at.slice, KEY_SLICES);
    condition = within(marker, condition, at.level, KEY_LEVELS);
    uint32_t mask = CONSTANT(TILE_MASK), shift = CONSTANT(TILE_SHIFT);
    uint32_t row = shifted(marker, UINT(BitwiseAnd, at.y, mask), TILE_SHIFT);
    uint32_t inside = UINT(BitwiseOr, row, UINT(BitwiseAnd, at.x, mask));
    uint32_t tiles = shifted(marker, UINT(ShiftRightLogical, at.y, shift), TILE_COLUMN_BITS);
    uint32_t tile = UINT(BitwiseOr, tiles, UINT(ShiftRightLogical, at.x, shift));
    Mark mark = {.index = WIDE(ShiftLeftLogical, WIDE(UConvert, tile), CONSTANT(PAGE_SHIFT))};
    mark.index = WIDE(BitwiseOr, mark.index, WIDE(UConvert, inside));
    mark.index = WIDE(BitwiseOr, mark.index, element_index(observer, origin));
    mark.place = shifted(marker, at.slice, KEY_SLICE_SHIFT);
    mark.place = UINT(BitwiseOr, mark.place, shifted(marker, at.level, KEY_LEVEL_SHIFT));
    mark.count = UINT(Select, condition, CONSTANT(1), CONSTANT(0));
    probes_mark(observer, origin, manner, mark);
}

static uint32_t offset_operand(Inst inst, uint32_t operands) {
    uint32_t offset = image_operand(inst, operands, SpvImageOperandsConstOffsetMask);
    return offset ? offset : image_operand(inst, operands, SpvImageOperandsOffsetMask);
}

void watch_texel(Observer *observer, uint32_t image, uint32_t coordinate, uint32_t operands,
                 Manner manner) {
    const Marker *marker = &observer->marker;
    rewrite_before(observer->rewriter, observer->inst);
    Origin origin = origin_of(observer, image);
    Inst type = image_type(observer->module, image);
    uint32_t dimensions = inst_word(type, 3), offset = offset_operand(observer->inst, operands);
    uint32_t axes[3];
    for (uint32_t i = 0; i < 3; i++) {
        axes[i] = component(observer, coordinate, i);
        axes[i] = offset ? UINT(IAdd, axes[i], component(observer, offset, i)) : axes[i];
    }
    if (dimensions == SpvDimBuffer) {
        uint32_t texel = WIDE(UConvert, axes[0]);
        uint32_t index = WIDE(BitwiseOr, element_index(observer, &origin), texel);
        probes_mark(observer, &origin, manner, (Mark){.index = index, .count = CONSTANT(1)});
        return;
    }
    uint32_t zero = CONSTANT(0),
             lod = image_operand(observer->inst, operands, SpvImageOperandsLodMask);
    bool has_slices = dimensions == SpvDim3D || dimensions == SpvDimCube || inst_word(type, 5);
    Position at = {axes[0], dimensions == SpvDim1D ? zero : axes[1],
                   has_slices ? axes[dimensions == SpvDim1D ? 1 : 2] : zero,
                   component(observer, lod, 0)};
    if (inst_word(type, 6)) {
        manner.precision = PRECISION_LOOSE;
        manner.unknown = "the samples of a texel are not told apart";
    }
    mark_position(observer, &origin, at, 0, manner);
}

// Where a sample falls on one axis. `low` and `high` are the texels that a linear filter weighs.
typedef struct {
    uint32_t nearest, low, high;
    uint32_t is_inside; // No address mode applies to any of them.
    uint32_t is_clear;  // Rounding cannot change the nearest.
} Footprint;

static uint32_t float_type(const Observer *observer) {
    return rewrite_type(observer->rewriter, SpvOpTypeFloat, OPERANDS(32));
}

static uint32_t plus(Observer *observer, uint32_t value, float addend) {
    uint32_t bits, type = float_type(observer);
    memcpy(&bits, &addend, sizeof bits);
    uint32_t other =
        VALUE(observer->rewriter, Bitcast, type, rewrite_uint(observer->rewriter, bits));
    return VALUE(observer->rewriter, FAdd, type, value, other);
}

static Footprint footprint_of(Observer *observer, uint32_t coordinate, uint32_t sizes,
                              uint32_t axis) {
    const Marker *marker = &observer->marker;
    Rewriter *rewriter = observer->rewriter;
    uint32_t type = float_type(observer);
    uint32_t size = VALUE(rewriter, ConvertUToF, type, UINT(CompositeExtract, sizes, axis));
    uint32_t given = VALUE(rewriter, CompositeExtract, type, coordinate, axis);
    uint32_t at = VALUE(rewriter, FMul, type, given, size);
    uint32_t low = plus(observer, at, NO_WEIGHT - 0.5F),
             high = plus(observer, at, 0.5F - NO_WEIGHT);
    Footprint footprint = {UINT(ConvertFToU, plus(observer, at, -ROUNDING))};
    footprint.low = UINT(ConvertFToU, low);
    footprint.high = UINT(ConvertFToU, high);
    footprint.is_inside =
        BOOL(FOrdGreaterThanEqual, low, VALUE(rewriter, Bitcast, type, CONSTANT(0)));
    footprint.is_inside = BOOL(LogicalAnd, footprint.is_inside, BOOL(FOrdLessThan, high, size));
    footprint.is_clear =
        BOOL(IEqual, footprint.nearest, UINT(ConvertFToU, plus(observer, at, ROUNDING)));
    return footprint;
}

static uint32_t sizes_of(Observer *observer, uint32_t sampled, Inst type) {
    Rewriter *rewriter = observer->rewriter;
    uint32_t image = VALUE(rewriter, Image, inst_result(type), sampled);
    rewrite_capability(rewriter, SpvCapabilityImageQuery);
    if (module_decoration(observer->module, sampled, NO_MEMBER, SpvDecorationNonUniform, nullptr))
        rewrite_decorate(rewriter, SpvOpDecorate, OPERANDS(image, SpvDecorationNonUniform));
    return VALUE(rewriter, ImageQuerySizeLod,
                 rewrite_vector_type(rewriter, observer->marker.uint32, 2), image,
                 rewrite_uint(rewriter, 0));
}

// Returns whether the marks cover the sample.
static uint32_t mark_footprint(Observer *observer, const Origin *origin, Inst type) {
    const Marker *marker = &observer->marker;
    uint32_t sizes = sizes_of(observer, inst_word(observer->inst, 3), type), zero = CONSTANT(0);
    Footprint x = footprint_of(observer, inst_word(observer->inst, 4), sizes, 0);
    Footprint y = footprint_of(observer, inst_word(observer->inst, 4), sizes, 1);
    uint32_t is_inside = BOOL(LogicalAnd, x.is_inside, y.is_inside);
    uint32_t is_clear = BOOL(LogicalAnd, x.is_clear, y.is_clear);
    mark_position(observer, origin, (Position){x.nearest, y.nearest, zero, zero},
                  BOOL(LogicalAnd, is_inside, is_clear), (Manner){.sample_part = SAMPLE_NEAREST});
    // One mark says it all: the slice tells how far the footprint reaches to the right and down.
    uint32_t down = shifted(marker, UINT(ISub, y.high, y.low), 1);
    uint32_t reach = UINT(BitwiseOr, down, UINT(ISub, x.high, x.low));
    mark_position(observer, origin, (Position){x.low, y.low, reach, zero}, is_inside,
                  (Manner){.precision = PRECISION_LOOSE,
                           .sample_part = SAMPLE_AROUND,
                           .unknown = "the texel is read only if the sampler filters"});
    return is_inside;
}

void watch_sample(Observer *observer) {
    const Marker *marker = &observer->marker;
    Inst inst = observer->inst;
    rewrite_before(observer->rewriter, inst);
    Origin origin = origin_of(observer, inst_word(inst, 3));
    Inst type = image_type(observer->module, inst_word(inst, 3));
    Inst coordinate = module_type_of(observer->module, inst_word(inst, 4));
    Mark mark = {.index = element_index(observer, &origin), .count = CONSTANT(1)};
    if (inst.opcode == SpvOpImageSampleExplicitLod &&
        inst_word(inst, 5) == SpvImageOperandsLodMask && inst_word(type, 3) == SpvDim2D &&
        !inst_word(type, 5) && inst_word(coordinate, 2) == float_type(observer))
        mark.count =
            UINT(Select, mark_footprint(observer, &origin, type), CONSTANT(0), CONSTANT(1));
    probes_mark(observer, &origin,
                (Manner){.precision = PRECISION_ELEMENT,
                         .unknown = "which texels it reads depends on a sampler"},
                mark);
}
