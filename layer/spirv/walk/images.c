// Texel coordinates and image size queries.
#include "base/macros.h"
#include "spirv/walk/walk.h"

typedef struct {
    Inst inst;
    PlanEffect effect;
    Expr coordinate, level; // NONE when sampling.
} TexelUse;

static uint32_t axis_count(Inst image) {
    switch (inst_word(image, IMAGE_DIM)) {
    case SpvDimBuffer:
        return 1;
    case SpvDim1D:
        return 1 + (inst_word(image, IMAGE_ARRAYED) != 0);
    case SpvDim3D:
    case SpvDimCube:
    case SpvDimSubpassData:
        return 3;
    default:
        return 2 + (inst_word(image, IMAGE_ARRAYED) != 0);
    }
}

static Expr coordinate_part(const Graph *g, Expr coordinate, uint32_t axis) {
    if (expr_is(g, coordinate, OP_COMPOSITE))
        return expr_part(g, coordinate, axis);
    return axis == 0 ? coordinate : NONE;
}

void place_texel(Walk *w, Access *access, Expr coordinate) {
    Inst image = descriptor_type(w, access->variable);
    uint32_t axes = axis_count(image);
    // An attachment's coordinate is relative to the fragment.
    if (access->slot.target == TARGET_INPUT_ATTACHMENT)
        coordinate = NONE;
    for (uint32_t axis = 0; axis < axes; axis++)
        access->at[axis] = coordinate_part(w->g, coordinate, axis);
    if (!coordinate && access->slot.target == TARGET_SAMPLED_IMAGE)
        access->at[AXIS_LEVEL] = NONE;
    if (axes == 3 || inst_word(image, IMAGE_ARRAYED))
        access->slot.layer_axis = axes - 1;
    // Two accesses to one texel may still go to different samples.
    access->sure &= !inst_word(image, IMAGE_MULTISAMPLED);
}

static Expr use_texel(Walk *w, Expr image, const void *context) {
    const TexelUse *use = context;
    Access access = access_to(w, use->inst, expr_bits(w->g, image) ? NONE : image, use->effect);
    access.cause = use->coordinate ? CAUSE_OPERATION : CAUSE_SAMPLING;
    access.sure = true;
    access.at[AXIS_LEVEL] = use->level;
    place_texel(w, &access, use->coordinate);
    record_access(w, access);
    return NONE;
}

static Expr add_offset(Graph *g, Expr coordinate, Expr offset) {
    Expr parts[3];
    for (uint32_t axis = 0; axis < 3; axis++) {
        Expr moved = coordinate_part(g, offset, axis);
        parts[axis] = coordinate_part(g, coordinate, axis);
        if (moved || !offset)
            parts[axis] =
                expr_add(g, parts[axis], expr_resize_signed(g, moved, expr_bits(g, parts[axis])));
    }
    return expr_composite(g, parts, 3);
}

// `image` is the word that holds the image, and `mask` the one with the image operands.
static void use_exact_texel(Walk *w, Inst inst, PlanEffect effect, uint32_t image, uint32_t mask) {
    TexelUse use = {inst, effect, operand(w, inst, image + 1), expr_constant(w->g, 32, 0)};
    uint32_t operands = inst_word(inst, mask), at = mask + 1;
    if (operands & SpvImageOperandsLodMask)
        use.level = operand(w, inst, at++);
    if (operands & (SpvImageOperandsConstOffsetMask | SpvImageOperandsOffsetMask))
        use.coordinate = add_offset(w->g, use.coordinate, operand(w, inst, at));
    each_choice(w, operand(w, inst, image), use_texel, &use);
}

static Expr point_at_texel(Walk *w, Expr image, const void *coordinate) {
    if (!expr_is(w->g, image, OP_RESOURCE))
        return NONE;
    Expr parts[] = {graph_operand(w->g, image, 0), *(const Expr *)coordinate};
    return expr_structure(w->g, OP_RESOURCE, expr_value(w->g, image), parts, 2);
}

static Expr image_size(Walk *w, Inst inst) {
    Graph *g = w->g;
    Inst image = module_type_of(w->module, inst_word(inst, 3));
    uint32_t axes = axis_count(image);
    uint64_t level = 0;
    if (inst.opcode == SpvOpImageQuerySizeLod &&
        (!constant_of(w, inst_word(inst, 4), &level) || level))
        return NONE;
    Expr parts[3] = {NONE};
    for (uint32_t axis = 0; axis < axes; axis++) {
        bool layers = inst_word(image, IMAGE_DIM) == SpvDim1D && axis == 1;
        Expr size = descriptor_size(w, operand(w, inst, 3), layers ? 2 : axis);
        // The limit tells signed comparisons that a size is not negative.
        parts[axis] =
            expr_resize(g, expr_apply(g, OP_MIN, size, expr_constant(g, 64, INT32_MAX)), 32);
    }
    if (inst_word(image, IMAGE_DIM) == SpvDimCube)
        parts[2] = NONE;
    return axes == 1 ? parts[0] : expr_composite(g, parts, axes);
}

static bool is_sampling(uint32_t opcode) {
    return (opcode >= SpvOpImageSampleImplicitLod && opcode <= SpvOpImageDrefGather) ||
           (opcode >= SpvOpImageSparseSampleImplicitLod && opcode <= SpvOpImageSparseDrefGather);
}

bool execute_image(Walk *w, Inst inst, Expr *result, uint32_t *cause) {
    Expr image = operand(w, inst, 3), coordinate = operand(w, inst, 4);
    switch (inst.opcode) {
    case SpvOpSampledImage:
    case SpvOpImage:
        *result = image;
        return true;
    case SpvOpImageTexelPointer:
        *result = each_choice(w, image, point_at_texel, &coordinate);
        return true;
    case SpvOpImageQuerySize:
    case SpvOpImageQuerySizeLod:
        *cause = CAUSE_SIZE;
        *result = image_size(w, inst);
        return true;
    case SpvOpImageWrite:
        use_exact_texel(w, inst, EFFECT_WRITE, 1, 4);
        return true;
    case SpvOpImageRead:
    case SpvOpImageFetch:
    case SpvOpImageSparseRead:
    case SpvOpImageSparseFetch:
        use_exact_texel(w, inst, EFFECT_READ, 3, 5);
        break;
    default:
        if (!is_sampling(inst.opcode))
            return false;
        each_choice(w, image, use_texel, &(TexelUse){inst, EFFECT_READ});
    }
    if (expr_is(w->g, image, OP_RESOURCE))
        *cause = (uint32_t)expr_value(w->g, image);
    return true;
}
