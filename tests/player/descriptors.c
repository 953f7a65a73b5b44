// Every way to hand resources and push constants to a shader.
#include <stdio.h>
#include <string.h>

#include "player.h"

enum { MAX_BINDINGS = 8, MAX_DESCRIPTORS = 32, MAX_POINTERS = 2 };

// A way to bind is a set of these.
enum {
    DYNAMIC = 1 << 0,
    COPIED = 1 << 1,
    TEMPLATE = 1 << 2,
    PUSHED = 1 << 3,
    AFTER_BIND = 1 << 4,
    IN_BUFFER = 1 << 5,
    SPILLED = 1 << 6,
    VERSION2 = 1 << 7,
};

static const Named ways[] = {{"set", 0},
                             {"dynamic", DYNAMIC},
                             {"copy", COPIED},
                             {"template", TEMPLATE},
                             {"push", PUSHED},
                             {"after_bind", AFTER_BIND},
                             {"buffer", IN_BUFFER},
                             {"spill", SPILLED},
                             {"2", VERSION2},
                             {}};

// The layout of shaders/player/common.glsl.
typedef struct {
    uint32_t src, dst, n, value;
    VkDeviceAddress pointers[MAX_POINTERS];
} Push;

typedef union {
    VkDescriptorBufferInfo buffer;
    VkDescriptorImageInfo image;
    VkBufferView texels;
} DescriptorData;

typedef struct {
    uint32_t way;
    VkPipelineBindPoint point;
    VkShaderStageFlags stages;
    Layout layout;
    Push push;
    VkDescriptorSetLayoutBinding bindings[MAX_BINDINGS];
    uint32_t binding_count, pointer_count, count, dynamic_count;
    // One of each for every descriptor that is written.
    VkWriteDescriptorSet writes[MAX_DESCRIPTORS];
    DescriptorData data[MAX_DESCRIPTORS];
    Range ranges[MAX_DESCRIPTORS];
    uint32_t dynamic_offsets[MAX_DESCRIPTORS];
} Arguments;

static VkSampler sampler(Player *p) {
    Object *object = find(p, "the sampler");
    if (!object) {
        object = keep(p, VK_OBJECT_TYPE_SAMPLER, "the sampler");
        VkSamplerCreateInfo info = {VK_STRUCTURE_TYPE_SAMPLER_CREATE_INFO};
        CHECK(vkCreateSampler(device(p), &info, nullptr, &object->sampler));
    }
    return object->sampler;
}

static bool is_texel_type(VkDescriptorType type) {
    return type == VK_DESCRIPTOR_TYPE_UNIFORM_TEXEL_BUFFER ||
           type == VK_DESCRIPTOR_TYPE_STORAGE_TEXEL_BUFFER;
}

static DescriptorData describe(Player *p, Arguments *a, VkDescriptorType type, Range r) {
    if (is_image(r))
        return (DescriptorData){.image = {sampler(p), view_of(p, r), VK_IMAGE_LAYOUT_GENERAL}};
    if (is_texel_type(type)) {
        VkBufferViewCreateInfo info = {VK_STRUCTURE_TYPE_BUFFER_VIEW_CREATE_INFO,
                                       .buffer = r.object->buffer, .format = VK_FORMAT_R32_UINT,
                                       .offset = r.offset, .range = r.size};
        Object *view = keep(p, VK_OBJECT_TYPE_BUFFER_VIEW, nullptr);
        CHECK(vkCreateBufferView(device(p), &info, nullptr, &view->buffer_view));
        return (DescriptorData){.texels = view->buffer_view};
    }
    if (a->way & DYNAMIC) {
        a->dynamic_offsets[a->dynamic_count++] = r.offset;
        return (DescriptorData){.buffer = {r.object->buffer, 0, r.size}};
    }
    bool to_end = r.offset + r.size == r.object->size;
    return (DescriptorData){
        .buffer = {r.object->buffer, r.offset, to_end ? VK_WHOLE_SIZE : r.size}};
}

static void add_descriptor(Player *p, Arguments *a, VkDescriptorSetLayoutBinding *binding,
                           Range r) {
    if (is_image(r) && binding->descriptorType == VK_DESCRIPTOR_TYPE_STORAGE_BUFFER)
        binding->descriptorType = VK_DESCRIPTOR_TYPE_STORAGE_IMAGE;
    if (a->way & DYNAMIC && binding->descriptorType == VK_DESCRIPTOR_TYPE_STORAGE_BUFFER)
        binding->descriptorType = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER_DYNAMIC;
    if (a->way & DYNAMIC && binding->descriptorType == VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER)
        binding->descriptorType = VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER_DYNAMIC;
    DescriptorData *data = &a->data[a->count];
    *data = describe(p, a, binding->descriptorType, r);
    // The pointers that do not match the type are ignored, so they may be garbage.
    void *garbage = (void *)8;
    bool texels = is_texel_type(binding->descriptorType);
    a->ranges[a->count] = r;
    a->writes[a->count++] =
        (VkWriteDescriptorSet){VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
                               .dstSet = garbage,
                               .dstBinding = binding->binding,
                               .dstArrayElement = binding->descriptorCount,
                               .descriptorCount = 1,
                               .descriptorType = binding->descriptorType,
                               .pImageInfo = is_image(r) ? &data->image : garbage,
                               .pBufferInfo = is_image(r) || texels ? garbage : &data->buffer,
                               .pTexelBufferView = texels ? &data->texels : garbage};
}

// `[TYPE@]RESOURCE[,RESOURCE...]`, where `none` leaves an element unwritten.
static void add_argument(Player *p, const Statement *s, Arguments *a, const char *text,
                         VkDescriptorSetLayoutBinding binding) {
    static const Named types[] = {{"storage", VK_DESCRIPTOR_TYPE_STORAGE_BUFFER},
                                  {"uniform", VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER},
                                  {"texel", VK_DESCRIPTOR_TYPE_UNIFORM_TEXEL_BUFFER},
                                  {"storage_texel", VK_DESCRIPTOR_TYPE_STORAGE_TEXEL_BUFFER},
                                  {"sampled", VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER},
                                  {}};
    const char *at = strchr(text, '@');
    binding.descriptorType = look_up(s, types, at ? text : "storage");
    char list[MAX_NAME], *rest = list;
    snprintf(list, sizeof(list), "%s", at ? at + 1 : text);
    for (const char *name; (name = strsep(&rest, ",")); binding.descriptorCount++) {
        if (a->count == MAX_DESCRIPTORS || a->binding_count == MAX_BINDINGS)
            reject(s, "too many descriptors");
        if (!is(name, "none"))
            add_descriptor(p, a, &binding, range(p, s, name));
    }
    a->bindings[a->binding_count++] = binding;
}

static void create_set_layout(Player *p, const Arguments *a, Object *layout) {
    VkDescriptorBindingFlags flags[MAX_BINDINGS];
    for (uint32_t i = 0; i < a->binding_count; i++)
        flags[i] =
            VK_DESCRIPTOR_BINDING_UPDATE_AFTER_BIND_BIT | VK_DESCRIPTOR_BINDING_PARTIALLY_BOUND_BIT;
    VkDescriptorSetLayoutBindingFlagsCreateInfo late = {
        VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_BINDING_FLAGS_CREATE_INFO, nullptr,
        a->binding_count, flags};
    VkDescriptorSetLayoutCreateInfo info = {VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
                                            .bindingCount = a->binding_count,
                                            .pBindings = a->bindings};
    if (a->way & AFTER_BIND) {
        info.pNext = &late;
        info.flags = VK_DESCRIPTOR_SET_LAYOUT_CREATE_UPDATE_AFTER_BIND_POOL_BIT;
    } else if (a->way & PUSHED) {
        VK(CmdPushDescriptorSet); // Stops here if the driver lacks it.
        info.flags = VK_DESCRIPTOR_SET_LAYOUT_CREATE_PUSH_DESCRIPTOR_BIT;
    } else if (a->way & IN_BUFFER) {
        VK(GetDescriptorEXT);
        info.flags = VK_DESCRIPTOR_SET_LAYOUT_CREATE_DESCRIPTOR_BUFFER_BIT_EXT;
    }
    CHECK(vkCreateDescriptorSetLayout(device(p), &info, nullptr, &layout->set_layout));
}

static Layout layout_for(Player *p, const Arguments *a) {
    char key[MAX_NAME];
    int length = snprintf(key, sizeof(key), "set layout %u %u", a->way, a->stages);
    for (uint32_t i = 0; i < a->binding_count; i++)
        length += snprintf(key + length, sizeof(key) - length, " %d[%u]",
                           a->bindings[i].descriptorType, a->bindings[i].descriptorCount);
    const char *pipeline_key = key + strlen("set ");
    Layout layout = {.push_range = {a->stages, 0, sizeof(Push)}};
    if (!find(p, key)) {
        Object *set = keep(p, VK_OBJECT_TYPE_DESCRIPTOR_SET_LAYOUT, key);
        create_set_layout(p, a, set);
        VkPipelineLayoutCreateInfo info = {VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
                                           .setLayoutCount = 1, .pSetLayouts = &set->set_layout,
                                           .pushConstantRangeCount = 1,
                                           .pPushConstantRanges = &layout.push_range};
        Object *whole = keep(p, VK_OBJECT_TYPE_PIPELINE_LAYOUT, pipeline_key);
        CHECK(vkCreatePipelineLayout(device(p), &info, nullptr, &whole->pipeline_layout));
    }
    layout.set_layout = find(p, key)->set_layout;
    layout.layout = find(p, pipeline_key)->pipeline_layout;
    layout.pipeline_flags = a->way & IN_BUFFER ? VK_PIPELINE_CREATE_DESCRIPTOR_BUFFER_BIT_EXT : 0;
    return layout;
}

static VkDescriptorUpdateTemplate create_template(Player *p, const Arguments *a) {
    VkDescriptorUpdateTemplateEntry entries[MAX_DESCRIPTORS];
    for (uint32_t i = 0; i < a->count; i++)
        entries[i] = (VkDescriptorUpdateTemplateEntry){
            a->writes[i].dstBinding,     a->writes[i].dstArrayElement, a->writes[i].descriptorCount,
            a->writes[i].descriptorType, i * sizeof(DescriptorData),   sizeof(DescriptorData)};
    VkDescriptorUpdateTemplateCreateInfo info = {
        VK_STRUCTURE_TYPE_DESCRIPTOR_UPDATE_TEMPLATE_CREATE_INFO,
        .descriptorUpdateEntryCount = a->count,
        .pDescriptorUpdateEntries = entries,
        .templateType = a->way & PUSHED ? VK_DESCRIPTOR_UPDATE_TEMPLATE_TYPE_PUSH_DESCRIPTORS
                                        : VK_DESCRIPTOR_UPDATE_TEMPLATE_TYPE_DESCRIPTOR_SET,
        .descriptorSetLayout = a->layout.set_layout,
        .pipelineBindPoint = a->point,
        .pipelineLayout = a->layout.layout};
    Object *object = keep(p, VK_OBJECT_TYPE_DESCRIPTOR_UPDATE_TEMPLATE, nullptr);
    CHECK(vkCreateDescriptorUpdateTemplate(device(p), &info, nullptr, &object->update_template));
    return object->update_template;
}

static void push_descriptors(Player *p, const Arguments *a) {
    VkPipelineLayout layout = a->layout.layout;
    if (a->way & TEMPLATE && a->way & VERSION2) {
        VkPushDescriptorSetWithTemplateInfo info = {
            VK_STRUCTURE_TYPE_PUSH_DESCRIPTOR_SET_WITH_TEMPLATE_INFO,
            nullptr,
            create_template(p, a),
            layout,
            0,
            a->data};
        VK(CmdPushDescriptorSetWithTemplate2)(commands(p), &info);
    } else if (a->way & TEMPLATE) {
        VK(CmdPushDescriptorSetWithTemplate)(commands(p), create_template(p, a), layout, 0,
                                             a->data);
    } else if (a->way & VERSION2) {
        VkPushDescriptorSetInfo info = {VK_STRUCTURE_TYPE_PUSH_DESCRIPTOR_SET_INFO,
                                        nullptr,
                                        a->stages,
                                        layout,
                                        0,
                                        a->count,
                                        a->writes};
        VK(CmdPushDescriptorSet2)(commands(p), &info);
    } else {
        VK(CmdPushDescriptorSet)(commands(p), a->point, layout, 0, a->count, a->writes);
    }
}

static VkDescriptorSet allocate_set(Player *p, const Arguments *a) {
    VkDescriptorPoolSize sizes[MAX_BINDINGS];
    for (uint32_t i = 0; i < a->binding_count; i++)
        sizes[i] =
            (VkDescriptorPoolSize){a->bindings[i].descriptorType, a->bindings[i].descriptorCount};
    VkDescriptorPoolCreateInfo pool_info = {
        VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO,
        .flags = a->way & AFTER_BIND ? VK_DESCRIPTOR_POOL_CREATE_UPDATE_AFTER_BIND_BIT : 0,
        .maxSets = 1, .poolSizeCount = a->binding_count, .pPoolSizes = sizes};
    Object *pool = keep(p, VK_OBJECT_TYPE_DESCRIPTOR_POOL, nullptr);
    CHECK(vkCreateDescriptorPool(device(p), &pool_info, nullptr, &pool->descriptor_pool));
    VkDescriptorSetAllocateInfo info = {VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO, nullptr,
                                        pool->descriptor_pool, 1, &a->layout.set_layout};
    VkDescriptorSet set;
    CHECK(vkAllocateDescriptorSets(device(p), &info, &set));
    return set;
}

static void write_set(Player *p, Arguments *a, VkDescriptorSet set) {
    VkDescriptorSet written = a->way & COPIED ? allocate_set(p, a) : set;
    VkCopyDescriptorSet copies[MAX_DESCRIPTORS];
    for (uint32_t i = 0; i < a->count; i++) {
        VkWriteDescriptorSet *w = &a->writes[i];
        w->dstSet = written;
        copies[i] = (VkCopyDescriptorSet){VK_STRUCTURE_TYPE_COPY_DESCRIPTOR_SET,
                                          nullptr,
                                          written,
                                          w->dstBinding,
                                          w->dstArrayElement,
                                          set,
                                          w->dstBinding,
                                          w->dstArrayElement,
                                          w->descriptorCount};
    }
    if (a->way & TEMPLATE)
        vkUpdateDescriptorSetWithTemplate(device(p), written, create_template(p, a), a->data);
    else
        vkUpdateDescriptorSets(device(p), a->count, a->writes, 0, nullptr);
    if (a->way & COPIED)
        vkUpdateDescriptorSets(device(p), 0, nullptr, a->count, copies);
}

static void bind_set(Player *p, Arguments *a) {
    VkDescriptorSet set = p->last_set = allocate_set(p, a);
    if (!(a->way & AFTER_BIND))
        write_set(p, a, set);
    VkBindDescriptorSetsInfo info = {VK_STRUCTURE_TYPE_BIND_DESCRIPTOR_SETS_INFO,
                                     .stageFlags = a->stages,
                                     .layout = a->layout.layout,
                                     .descriptorSetCount = 1,
                                     .pDescriptorSets = &set,
                                     .dynamicOffsetCount = a->dynamic_count,
                                     .pDynamicOffsets = a->dynamic_offsets};
    if (a->way & VERSION2)
        VK(CmdBindDescriptorSets2)(commands(p), &info);
    else
        vkCmdBindDescriptorSets(commands(p), a->point, info.layout, 0, 1, &set, a->dynamic_count,
                                a->dynamic_offsets);
    if (a->way & AFTER_BIND)
        write_set(p, a, set);
}

static size_t descriptor_bytes(Player *p, VkDescriptorType type) {
    VkPhysicalDeviceDescriptorBufferPropertiesEXT sizes = {
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DESCRIPTOR_BUFFER_PROPERTIES_EXT};
    VkPhysicalDeviceProperties2 all = {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, &sizes};
    vkGetPhysicalDeviceProperties2(p->device->physical, &all);
    const size_t by_type[] = {
        [VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER] = sizes.combinedImageSamplerDescriptorSize,
        [VK_DESCRIPTOR_TYPE_STORAGE_IMAGE] = sizes.storageImageDescriptorSize,
        [VK_DESCRIPTOR_TYPE_UNIFORM_TEXEL_BUFFER] = sizes.uniformTexelBufferDescriptorSize,
        [VK_DESCRIPTOR_TYPE_STORAGE_TEXEL_BUFFER] = sizes.storageTexelBufferDescriptorSize,
        [VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER] = sizes.uniformBufferDescriptorSize,
        [VK_DESCRIPTOR_TYPE_STORAGE_BUFFER] = sizes.storageBufferDescriptorSize};
    return by_type[type];
}

static void store_descriptor(Player *p, const Arguments *a, uint32_t index, uint8_t *set) {
    const VkWriteDescriptorSet *write = &a->writes[index];
    Range r = a->ranges[index];
    VkDescriptorGetInfoEXT info = {VK_STRUCTURE_TYPE_DESCRIPTOR_GET_INFO_EXT,
                                   .type = write->descriptorType,
                                   .data.pStorageImage = &a->data[index].image};
    VkDescriptorAddressInfoEXT address = {VK_STRUCTURE_TYPE_DESCRIPTOR_ADDRESS_INFO_EXT};
    if (!is_image(r)) {
        address.address = address_of(p, r);
        address.range = r.size;
        address.format = is_texel_type(info.type) ? VK_FORMAT_R32_UINT : VK_FORMAT_UNDEFINED;
        info.data.pStorageBuffer = &address;
    }
    VkDeviceSize offset;
    VK(GetDescriptorSetLayoutBindingOffsetEXT)(device(p), a->layout.set_layout, write->dstBinding,
                                               &offset);
    size_t bytes = descriptor_bytes(p, info.type);
    VK(GetDescriptorEXT)(device(p), &info, bytes, set + offset + write->dstArrayElement * bytes);
}

static void bind_descriptor_buffer(Player *p, const Arguments *a) {
    const VkDeviceSize offset = 256; // Not zero, so that a tracker has to use it.
    VkDescriptorBufferBindingInfoEXT binding = {
        VK_STRUCTURE_TYPE_DESCRIPTOR_BUFFER_BINDING_INFO_EXT,
        .usage = VK_BUFFER_USAGE_RESOURCE_DESCRIPTOR_BUFFER_BIT_EXT |
                 VK_BUFFER_USAGE_SAMPLER_DESCRIPTOR_BUFFER_BIT_EXT};
    VkDeviceSize bytes;
    VK(GetDescriptorSetLayoutSizeEXT)(device(p), a->layout.set_layout, &bytes);
    Object *buffer = create_buffer(p, nullptr, offset + bytes, binding.usage);
    for (uint32_t i = 0; i < a->count; i++)
        store_descriptor(p, a, i, buffer->mapped + offset);
    binding.address = address_of(p, (Range){buffer});
    VK(CmdBindDescriptorBuffersEXT)(commands(p), 1, &binding);
    const uint32_t first = 0;
    VkSetDescriptorBufferOffsetsInfoEXT info = {
        VK_STRUCTURE_TYPE_SET_DESCRIPTOR_BUFFER_OFFSETS_INFO_EXT,
        nullptr,
        a->stages,
        a->layout.layout,
        0,
        1,
        &first,
        &offset};
    if (a->way & VERSION2)
        VK(CmdSetDescriptorBufferOffsets2EXT)(commands(p), &info);
    else
        VK(CmdSetDescriptorBufferOffsetsEXT)(commands(p), a->point, info.layout, 0, 1, &first,
                                             &offset);
}

static void push_constants(Player *p, Statement *s, Arguments *a) {
    a->push.src = number_option(s, "src", 0);
    a->push.dst = number_option(s, "dst", 0);
    a->push.n = number_option(s, "n", 64);
    a->push.value = number_option(s, "value", 1);
    VkPushConstantsInfo info = {VK_STRUCTURE_TYPE_PUSH_CONSTANTS_INFO,
                                nullptr,
                                a->layout.layout,
                                a->stages,
                                0,
                                sizeof(Push),
                                &a->push};
    if (a->way & VERSION2)
        VK(CmdPushConstants2)(commands(p), &info);
    else
        vkCmdPushConstants(commands(p), info.layout, a->stages, 0, sizeof(Push), &a->push);
}

Layout bind_arguments(Player *p, Statement *s, uint32_t first_word, VkPipelineBindPoint point) {
    Arguments a = {.way = look_up(s, ways, option(s, "bind", p->bind_way ? p->bind_way : "set")),
                   .point = point,
                   .stages = point == VK_PIPELINE_BIND_POINT_COMPUTE
                                 ? VK_SHADER_STAGE_COMPUTE_BIT
                                 : VK_SHADER_STAGE_VERTEX_BIT | VK_SHADER_STAGE_FRAGMENT_BIT};
    for (uint32_t i = first_word; i < s->word_count; i++) {
        const char *text = word(s, i);
        if (strncmp(text, "pointer@", strlen("pointer@")) != 0)
            add_argument(p, s, &a, text,
                         (VkDescriptorSetLayoutBinding){a.binding_count, .stageFlags = a.stages});
        else if (a.pointer_count < MAX_POINTERS)
            a.push.pointers[a.pointer_count++] = address_of(p, range(p, s, strchr(text, '@') + 1));
        else
            reject(s, "at most %d pointers", MAX_POINTERS);
    }
    a.layout = layout_for(p, &a);
    if (a.way & SPILLED && a.count) { // One write runs on through all bindings.
        a.writes[0].descriptorCount = a.count;
        a.count = 1;
    }
    if (a.binding_count && a.way & PUSHED)
        push_descriptors(p, &a);
    else if (a.binding_count && a.way & IN_BUFFER)
        bind_descriptor_buffer(p, &a);
    else if (a.binding_count)
        bind_set(p, &a);
    push_constants(p, s, &a);
    return a.layout;
}

VERB(bind) {
    p->bind_way = word(s, 0);
}

// `rebind BINDING ARGUMENT [element=]` writes into the set of the last dispatch or draw.
VERB(rebind) {
    Arguments a = {};
    add_argument(p, s, &a, word(s, 1),
                 (VkDescriptorSetLayoutBinding){number(s, word(s, 0)),
                                                .descriptorCount = number_option(s, "element", 0)});
    write_set(p, &a, p->last_set);
}
