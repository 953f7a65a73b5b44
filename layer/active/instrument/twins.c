// Twins are made with the application's pipelines and shader objects, and go with them.
#include "active/instrument/parts.h"
#include "state/chain.h"

static const char NO_ROOM[] = "the push constant ranges of the layout leave no 8 bytes free";
static const char REFUSED[] = "the driver refused the rewritten shader";

// These concern the application's own handle, or the way in which it wants that made.
#define OWN_FLAGS                                                                                  \
    (VK_PIPELINE_CREATE_2_ALLOW_DERIVATIVES_BIT | VK_PIPELINE_CREATE_2_DERIVATIVE_BIT |            \
     VK_PIPELINE_CREATE_2_FAIL_ON_PIPELINE_COMPILE_REQUIRED_BIT |                                  \
     VK_PIPELINE_CREATE_2_EARLY_RETURN_ON_FAILURE_BIT |                                            \
     VK_PIPELINE_CREATE_2_CAPTURE_DATA_BIT_KHR | VK_PIPELINE_CREATE_2_CAPTURE_STATISTICS_BIT_KHR | \
     VK_PIPELINE_CREATE_2_CAPTURE_INTERNAL_REPRESENTATIONS_BIT_KHR |                               \
     VK_PIPELINE_CREATE_2_INDIRECT_BINDABLE_BIT_NV |                                               \
     VK_PIPELINE_CREATE_2_INDIRECT_BINDABLE_BIT_EXT)

typedef struct {
    Twin *twin;
    const Shader *shader;
} PassContext;

static void run_pass(Rewriter *rewriter, void *context) {
    const PassContext *pass = context;
    const InstrumentClient *client = &pass->twin->instrument->client;
    client->rewrite(client->context, rewriter, pass->shader, &pass->twin->data);
}

static Twin *twin_begin(Instrument *instrument, HandleTable *table, uint64_t handle) {
    Twin *twin = instrument->client.rewrite ? handles_create(table, handle) : nullptr;
    if (twin)
        twin->instrument = instrument;
    return twin;
}

// False if the twin has a reason instead.
static bool twin_rewrite(Twin *twin, const Pipeline *own, const char *entry_point, Words *code) {
    const Shader *shader = own ? own->shaders[STAGE_COMPUTE] : nullptr;
    if (!shader || !shader->analysis) {
        twin->reason = shader ? shader->unresolved : "memory ran out";
    } else if (!twin->slot) {
        twin->reason = NO_ROOM;
    } else {
        const ShaderCode *original = shader->analysis->code;
        RewriteSource source = {original->words, original->word_count,
                                entry_point ? entry_point : "main", twin->instrument->slot_offset};
        twin->reason = rewrite_module(&source, run_pass, &(PassContext){twin, shader}, code);
    }
    return !twin->reason;
}

static void twin_end(Twin *twin, Words *code, uint64_t begin_ns) {
    if (!twin->reason && !twin->pipeline && !twin->shader)
        twin->reason = REFUSED;
    twin->instrument->twin_count += !twin->reason;
    twin->instrument->compile_ns += platform_now_ns() - begin_ns;
    VEC_FREE(*code);
}

// If `from` has a structure of this type, puts a copy in front of `*chain`.
static void carry_over(const void **chain, const void *from, VkStructureType type, void *copy,
                       size_t bytes) {
    const void *found = chain_find(from, type);
    if (!found)
        return;
    ((VkBaseInStructure *)memcpy(copy, found, bytes))->pNext = *chain;
    *chain = copy;
}

#define CARRY_OVER(to, from, type, copy) \
    carry_over(&(to).pNext, (from).pNext, VK_STRUCTURE_TYPE_##type, &(copy), sizeof(copy))

// Of the chains it keeps what affects the code, and not feedback, binaries or identifiers.
static void create_pipeline(Twin *twin, const VkComputePipelineCreateInfo *given,
                            VkShaderModule module) {
    const Instrument *instrument = twin->instrument;
    VkComputePipelineCreateInfo info = {given->sType, nullptr,
                                        given->flags & (VkPipelineCreateFlags)~OWN_FLAGS,
                                        given->stage, given->layout};
    VkPipelineCreateFlags2CreateInfo flags = {};
    VkPipelineRobustnessCreateInfo robustness, stage_robustness;
    VkPipelineShaderStageRequiredSubgroupSizeCreateInfo subgroup;
    info.stage.pNext = nullptr;
    info.stage.module = module;
    CARRY_OVER(info, *given, PIPELINE_CREATE_FLAGS_2_CREATE_INFO, flags);
    CARRY_OVER(info, *given, PIPELINE_ROBUSTNESS_CREATE_INFO, robustness);
    CARRY_OVER(info.stage, given->stage, PIPELINE_ROBUSTNESS_CREATE_INFO, stage_robustness);
    CARRY_OVER(info.stage, given->stage, PIPELINE_SHADER_STAGE_REQUIRED_SUBGROUP_SIZE_CREATE_INFO,
               subgroup);
    flags.flags &= ~OWN_FLAGS;
    instrument->next.CreateComputePipelines(instrument->device->handle, VK_NULL_HANDLE, 1, &info,
                                            nullptr, &twin->pipeline);
}

void instrument_add_pipeline(Device *device, VkPipeline handle,
                             const VkComputePipelineCreateInfo *info) {
    Instrument *instrument = device->instrument;
    Twin *twin = instrument
                     ? twin_begin(instrument, &instrument->pipeline_twins, HANDLE_VALUE(handle))
                     : nullptr;
    if (!twin)
        return;
    uint64_t begin_ns = platform_now_ns();
    Words code = {};
    twin->own_pipeline = handle;
    twin->slot = slot_layout_of(instrument, info->layout);
    if (twin_rewrite(twin, FIND(device->pipelines, handle), info->stage.pName, &code)) {
        VkShaderModuleCreateInfo source = {VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
                                           .codeSize = code.count * sizeof *code.items,
                                           .pCode = code.items};
        VkShaderModule module;
        if (instrument->next.CreateShaderModule(device->handle, &source, nullptr, &module) ==
            VK_SUCCESS) {
            create_pipeline(twin, info, module);
            instrument->next.DestroyShaderModule(device->handle, module, nullptr);
        }
    }
    twin_end(twin, &code, begin_ns);
}

void instrument_add_shader(Device *device, VkShaderEXT handle, const VkShaderCreateInfoEXT *given) {
    Instrument *instrument =
        given->stage == VK_SHADER_STAGE_COMPUTE_BIT ? device->instrument : nullptr;
    Twin *twin = instrument
                     ? twin_begin(instrument, &instrument->shader_twins, HANDLE_VALUE(handle))
                     : nullptr;
    if (!twin)
        return;
    uint64_t begin_ns = platform_now_ns();
    Words code = {};
    VkShaderCreateInfoEXT info = *given;
    SlotLayout widened;
    twin->own_shader = handle;
    if (slot_widen(instrument, &widened, &info.pushConstantRangeCount, &info.pPushConstantRanges))
        twin->slot = slot_share(instrument, &widened);
    if (twin_rewrite(twin, FIND(device->shader_objects, handle), info.pName, &code)) {
        info.codeSize = code.count * sizeof *code.items;
        info.pCode = code.items;
        instrument->next.CreateShadersEXT(device->handle, 1, &info, nullptr, &twin->shader);
    }
    twin_end(twin, &code, begin_ns);
}

void twin_bind(Recording *recording, VkCommandBuffer handle, Bound wanted) {
    if (recording->bound == wanted)
        return;
    recording->bound = wanted;
    bool applications_own = wanted == BOUND_OWN;
    const Twin *twin = recording->twin;
    const DeviceFunctions *next = &twin->instrument->next;
    if (twin->pipeline)
        next->CmdBindPipeline(handle, VK_PIPELINE_BIND_POINT_COMPUTE,
                              applications_own ? twin->own_pipeline : twin->pipeline);
    else
        next->CmdBindShadersEXT(handle, 1, &(VkShaderStageFlagBits){VK_SHADER_STAGE_COMPUTE_BIT},
                                applications_own ? &twin->own_shader : &twin->shader);
}

static void release_twin(void *object) {
    Twin *twin = object;
    const Instrument *instrument = twin->instrument;
    if (twin->pipeline)
        instrument->next.DestroyPipeline(instrument->device->handle, twin->pipeline, nullptr);
    if (twin->shader)
        instrument->next.DestroyShaderEXT(instrument->device->handle, twin->shader, nullptr);
    if (twin->data && instrument->client.free_twin_data)
        instrument->client.free_twin_data(instrument->client.context, twin->data);
    twin->reason = "the shader has been destroyed";
}

BENEATH_VOID DestroyPipeline(VkDevice device, VkPipeline handle,
                             const VkAllocationCallbacks *allocator) {
    Instrument *instrument = instrument_of(device);
    DESTROY(instrument->pipeline_twins, handle);
    instrument->next.DestroyPipeline(device, handle, allocator);
}

BENEATH_VOID DestroyShaderEXT(VkDevice device, VkShaderEXT handle,
                              const VkAllocationCallbacks *allocator) {
    Instrument *instrument = instrument_of(device);
    DESTROY(instrument->shader_twins, handle);
    instrument->next.DestroyShaderEXT(device, handle, allocator);
}

BENEATH_VOID CmdBindPipeline(VkCommandBuffer handle, VkPipelineBindPoint point,
                             VkPipeline pipeline) {
    Instrument *instrument = instrument_of(handle);
    Recording *recording = FIND(instrument->recordings, handle);
    if (recording && point == VK_PIPELINE_BIND_POINT_COMPUTE) {
        const Twin *twin = recording->twin = FIND(instrument->pipeline_twins, pipeline);
        bool waits = twin && !twin->reason && instrument->binds_lazily;
        recording->bound = waits ? BOUND_NEITHER : BOUND_OWN;
        if (waits)
            return;
    }
    instrument->next.CmdBindPipeline(handle, point, pipeline);
}

BENEATH_VOID CmdBindShadersEXT(VkCommandBuffer handle, uint32_t count,
                               const VkShaderStageFlagBits *stages, const VkShaderEXT *shaders) {
    Instrument *instrument = instrument_of(handle);
    Recording *recording = FIND(instrument->recordings, handle);
    for (uint32_t i = 0; recording && i < count; i++) {
        if (stages[i] != VK_SHADER_STAGE_COMPUTE_BIT)
            continue;
        recording->twin = shaders ? FIND(instrument->shader_twins, shaders[i]) : nullptr;
        recording->bound = BOUND_OWN;
    }
    instrument->next.CmdBindShadersEXT(handle, count, stages, shaders);
}

static bool is_other_user(const char *command) {
    static const char *const INTERCEPTED[] = {"CmdDispatch", "CmdDispatchIndirect",
                                              "CmdDispatchBase", "CmdDispatchBaseKHR"};
    for (size_t i = 0; i < COUNT_OF(INTERCEPTED); i++)
        if (!strcmp(command, INTERCEPTED[i]))
            return false;
    return strstr(command, "Dispatch") || strstr(command, "Generated");
}

// Whether a command that is not intercepted here may use the bound compute shader.
static bool has_other_users(const Instrument *instrument) {
    bool has = instrument->device->has_unknown_extension;
#define X(name, ...) has |= instrument->next.name && is_other_user(#name);
    ACTION_COMMANDS(X)
#undef X
    return has;
}

void twins_attach(Instrument *instrument) {
    handles_init(&instrument->pipeline_twins, (ObjectType){sizeof(Twin), 0, release_twin});
    handles_init(&instrument->shader_twins, (ObjectType){sizeof(Twin), 0, release_twin});
    if (!instrument->client.rewrite)
        return;
    instrument->binds_lazily = !has_other_users(instrument);
    INTERPOSE(instrument, DestroyPipeline);
    INTERPOSE(instrument, DestroyShaderEXT);
    INTERPOSE(instrument, CmdBindPipeline);
    INTERPOSE(instrument, CmdBindShadersEXT);
}

void twins_detach(Instrument *instrument) {
    handles_free(&instrument->pipeline_twins);
    handles_free(&instrument->shader_twins);
}
