#include "spirv/rewrite/observe/pass.h"

#include <spirv/unified1/GLSL.std.450.h>
#include <spirv/unified1/NonSemanticShaderDebugInfo100.h>

#include "base/alloc.h"
#include "spirv/rewrite/observe/parts.h"

enum {
    MAX_WORK = 1 << 22,
    // Without source lines, up to this many accesses get a probe each. More are mostly the copies
    // of an unrolled loop, whose marks are far cheaper when they join up.
    MAX_SEPARATE_ACCESSES = 16,
};

typedef enum { ROLE_UNUSED, ROLE_DECODER, ROLE_PLAIN } Role;

static bool among(uint32_t opcode, SpvOp first, SpvOp last) {
    return opcode >= first && opcode <= last;
}

static bool is_atomic(uint32_t opcode) {
    return among(opcode, SpvOpAtomicLoad, SpvOpAtomicXor) || opcode == SpvOpAtomicFAddEXT ||
           opcode == SpvOpAtomicFMinEXT || opcode == SpvOpAtomicFMaxEXT;
}

static bool is_sample(uint32_t opcode) {
    return among(opcode, SpvOpImageSampleImplicitLod, SpvOpImageSampleProjDrefExplicitLod) ||
           among(opcode, SpvOpImageGather, SpvOpImageDrefGather) ||
           (among(opcode, SpvOpImageSparseSampleImplicitLod, SpvOpImageSparseDrefGather) &&
            opcode != SpvOpImageSparseFetch);
}

static void watch_atomic(Observer *observer, Inst inst) {
    const Module *module = observer->module;
    uint32_t at = inst.opcode == SpvOpAtomicStore ? 1 : 3, pointer = inst_word(inst, at);
    Inst pointee = module_definition(module, inst_word(module_type_of(module, pointer), 3));
    Manner manner = {inst.opcode == SpvOpAtomicLoad    ? EFFECT_READ
                     : inst.opcode == SpvOpAtomicStore ? EFFECT_WRITE
                                                       : EFFECT_ATOMIC};
    uint64_t scope;
    if (manner.effect == EFFECT_ATOMIC &&
        module_constant(module, inst_word(inst, at + 1), &scope) &&
        (scope <= SpvScopeDevice || scope == SpvScopeQueueFamily))
        manner.atomic_bytes = (uint8_t)layout_scalar_bytes(pointee);
    Inst texel = module_definition(module, pointer);
    if (texel.opcode == SpvOpImageTexelPointer)
        watch_texel(observer, inst_word(texel, 3), inst_word(texel, 4), 0, manner);
    else if (inst_word(module_type_of(module, pointer), 2) == SpvStorageClassImage)
        rewrite_fail(observer->rewriter, "a pointer to a texel is passed around");
    else
        watch_pointee(observer, pointer, manner);
}

static void watch_tensor(Observer *observer, uint32_t pointer, PlanEffect effect) {
    watch_pointee(observer, pointer,
                  (Manner){effect, .precision = PRECISION_ELEMENT,
                           .unknown = "a cooperative matrix's tensor layout cannot be watched"});
}

static bool stores_through_operand(const Module *module, Inst inst) {
    return (inst_word(inst, 4) == GLSLstd450Modf || inst_word(inst, 4) == GLSLstd450Frexp) &&
           module_ext_inst_in(module, inst, "GLSL.std.450");
}

static void watch(Observer *observer, Inst inst) {
    const Module *module = observer->module;
    const Manner reads = {EFFECT_READ}, writes = {EFFECT_WRITE};
    observer->inst = inst;
    switch (inst.opcode) {
    case SpvOpLoad:
        watch_pointee(observer, inst_word(inst, 3), reads);
        break;
    case SpvOpCopyMemory:
        watch_pointee(observer, inst_word(inst, 2), reads);
        [[fallthrough]];
    case SpvOpStore:
        watch_pointee(observer, inst_word(inst, 1), writes);
        break;
    case SpvOpExtInst:
        if (stores_through_operand(module, inst))
            watch_pointee(observer, inst_word(inst, 6), writes);
        break;
    case SpvOpImageRead:
    case SpvOpImageSparseRead:
    case SpvOpImageFetch:
    case SpvOpImageSparseFetch:
        watch_texel(observer, inst_word(inst, 3), inst_word(inst, 4), 5, reads);
        break;
    case SpvOpImageWrite:
        watch_texel(observer, inst_word(inst, 1), inst_word(inst, 2), 4, writes);
        break;
    case SpvOpCooperativeMatrixLoadKHR:
        watch_matrix(observer, inst_word(inst, 3), module_type_of(module, inst_result(inst)),
                     inst_word(inst, 4), inst_word(inst, 5), EFFECT_READ);
        break;
    case SpvOpCooperativeMatrixStoreKHR:
        watch_matrix(observer, inst_word(inst, 1), module_type_of(module, inst_word(inst, 2)),
                     inst_word(inst, 3), inst_word(inst, 4), EFFECT_WRITE);
        break;
    case SpvOpCooperativeMatrixLoadTensorNV:
    case SpvOpCooperativeMatrixLoadNV:
        watch_tensor(observer, inst_word(inst, 3), EFFECT_READ);
        break;
    case SpvOpCooperativeMatrixStoreTensorNV:
    case SpvOpCooperativeMatrixStoreNV:
        watch_tensor(observer, inst_word(inst, 1), EFFECT_WRITE);
        break;
    default:
        if (is_atomic(inst.opcode))
            watch_atomic(observer, inst);
        else if (is_sample(inst.opcode))
            watch_sample(observer);
        else if (!opcode_is_known(inst.opcode))
            rewrite_fail(observer->rewriter, "the shader has an instruction newer than this build");
    }
}

// These bring other ways to reach memory, which would go unseen.
static void refuse_capabilities(Rewriter *rewriter) {
    static const SpvCapability REFUSED[] = {SpvCapabilityUntypedPointersKHR,
                                            SpvCapabilityCooperativeVectorNV,
                                            SpvCapabilityTensorsARM,
                                            SpvCapabilityBindlessTextureNV,
                                            SpvCapabilityRawAccessChainsNV,
                                            SpvCapabilityTextureSampleWeightedQCOM,
                                            SpvCapabilityTextureBoxFilterQCOM,
                                            SpvCapabilityTextureBlockMatchQCOM,
                                            SpvCapabilityTextureBlockMatch2QCOM,
                                            SpvCapabilityFragmentMaskAMD,
                                            SpvCapabilityShader64BitIndexingEXT,
                                            SpvCapabilitySubgroupBufferBlockIOINTEL,
                                            SpvCapabilitySubgroupImageBlockIOINTEL};
    EACH_GLOBAL (inst, rewriter->module)
        for (size_t i = 0; inst.opcode == SpvOpCapability && i < COUNT_OF(REFUSED); i++)
            if (inst_word(inst, 1) == REFUSED[i])
                rewrite_fail(rewriter, "the shader reaches memory through an extension that "
                                       "cannot be watched");
}

// Raises the role of the functions that `inst` calls. True if that changed any.
static bool spread_role(const Module *module, Inst inst, uint8_t role, uint8_t *roles) {
    uint32_t first = 3, end = 4;
    if (inst.opcode == SpvOpCooperativeMatrixLoadTensorNV) {
        role = ROLE_DECODER;
        end = inst.length;
    } else if (inst.opcode == SpvOpCooperativeMatrixPerElementOpNV ||
               inst.opcode == SpvOpCooperativeMatrixReduceNV) {
        first = inst.opcode == SpvOpCooperativeMatrixReduceNV ? 5 : 4;
        end = first + 1;
    } else if (inst.opcode != SpvOpFunctionCall) {
        return false;
    }
    bool changed = false;
    for (uint32_t i = first; i < end; i++) {
        const ModuleFunction *callee = module_function(module, inst_word(inst, i));
        if (callee && roles[callee - module->functions.items] < role) {
            roles[callee - module->functions.items] = role;
            changed = true;
        }
    }
    return changed;
}

static void find_roles(Observer *observer, uint8_t *roles) {
    const Module *module = observer->module;
    const ModuleFunction *functions = module->functions.items;
    roles[module_function(module, observer->rewriter->entry_function) - functions] = ROLE_PLAIN;
    for (bool changed = true; changed && observer_spend(observer, module->word_count / 64);) {
        changed = false;
        for (uint32_t i = 0; i < module->functions.count; i++)
            EACH_INST (inst, module, functions[i].begin, roles[i] ? functions[i].end : 0)
                changed |= spread_role(module, inst, roles[i], roles);
    }
}

static uint32_t count_accesses(const Module *module) {
    uint32_t count = 0;
    EACH_INST (inst, module, module->first_function, module->word_count)
        count += (inst.opcode == SpvOpLoad && is_memory_pointer(module, inst_word(inst, 3))) ||
                 (inst.opcode == SpvOpStore && is_memory_pointer(module, inst_word(inst, 1))) ||
                 among(inst.opcode, SpvOpImageSampleImplicitLod, SpvOpImageWrite);
    return count;
}

// With all these bits of its loop control.
static bool has_loop(const Module *module, uint32_t control) {
    EACH_INST (inst, module, module->first_function, module->word_count)
        if (inst.opcode == SpvOpLoopMerge && (inst_word(inst, 3) & control) == control)
            return true;
    return false;
}

// The file and line that hold after `inst`, as one number; 0 for none.
static uint64_t line_after(const Module *module, Inst inst, uint64_t line) {
    if (inst.opcode == SpvOpLine)
        return (uint64_t)inst_word(inst, 1) << 32 | inst_word(inst, 2);
    if (inst.opcode == SpvOpExtInst &&
        inst_word(inst, 4) == NonSemanticShaderDebugInfo100DebugLine &&
        module_ext_inst_in(module, inst, "NonSemantic.Shader.DebugInfo."))
        return (uint64_t)inst_word(inst, 5) << 32 | inst_word(inst, 6);
    return inst.opcode == SpvOpNoLine ? 0 : line;
}

static void watch_functions(Observer *observer, const uint8_t *roles) {
    const Module *module = observer->module;
    bool keeps_apart = count_accesses(module) <= MAX_SEPARATE_ACCESSES;
    observer->is_unrolled = !keeps_apart || has_loop(module, SpvLoopControlUnrollMask);
    for (uint32_t i = 0; i < module->functions.count; i++) {
        const ModuleFunction *function = &module->functions.items[i];
        uint64_t line = 0;
        observer->is_decoder = roles[i] == ROLE_DECODER;
        EACH_INST (inst, module, function->begin, roles[i] ? function->end : 0) {
            line = line_after(module, inst, line);
            observer->has_source = line != 0;
            observer->line = line || !keeps_apart ? line : inst.offset;
            if (!observer->rewriter->error)
                watch(observer, inst);
        }
    }
}

ProbeTable *observe_pass(Rewriter *rewriter, const PlanInfo *plan, bool has_frail_loops) {
    Observer observer = {marker_begin(rewriter),
                         rewriter,
                         rewriter->module,
                         plan,
                         .avoids_loops = has_frail_loops && has_loop(rewriter->module, 0),
                         .work = MAX_WORK};
    uint8_t *roles = NEW_ARRAY(uint8_t, rewriter->module->functions.count);
    refuse_capabilities(rewriter);
    probes_find_resources(&observer);
    if (roles) {
        find_roles(&observer, roles);
        watch_functions(&observer, roles);
    } else {
        rewrite_fail(rewriter, "memory ran out");
    }
    free(roles);
    if (observer.avoids_loops && marker_has_loops(&observer.marker))
        rewrite_fail(rewriter,
                     "lavapipe before version 26 could run its loops wrongly if it were watched");
    origins_finish(&observer);
    marker_end(&observer.marker);
    return probes_finish(&observer);
}
