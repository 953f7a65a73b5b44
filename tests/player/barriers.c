// Pipeline barriers and events, in both versions.
#include <stdio.h>
#include <string.h>

#include "player.h"

enum { MAX_ENTRIES = 4 };

static const Named stage_names[] = {
#define STAGE(name, bit) {name, VK_PIPELINE_STAGE_2_##bit}
    STAGE("none", NONE),
    STAGE("top", TOP_OF_PIPE_BIT),
    STAGE("bottom", BOTTOM_OF_PIPE_BIT),
    STAGE("all", ALL_COMMANDS_BIT),
    STAGE("host", HOST_BIT),
    STAGE("compute", COMPUTE_SHADER_BIT),
    STAGE("indirect", DRAW_INDIRECT_BIT),
    STAGE("transfer", ALL_TRANSFER_BIT),
    STAGE("copy", COPY_BIT),
    STAGE("clear", CLEAR_BIT),
    STAGE("blit", BLIT_BIT),
    STAGE("resolve", RESOLVE_BIT),
    STAGE("graphics", ALL_GRAPHICS_BIT),
    STAGE("vertex_input", VERTEX_INPUT_BIT),
    STAGE("index_input", INDEX_INPUT_BIT),
    STAGE("attribute_input", VERTEX_ATTRIBUTE_INPUT_BIT),
    STAGE("vertex", VERTEX_SHADER_BIT),
    STAGE("fragment", FRAGMENT_SHADER_BIT),
    STAGE("early_tests", EARLY_FRAGMENT_TESTS_BIT),
    STAGE("late_tests", LATE_FRAGMENT_TESTS_BIT),
    STAGE("color", COLOR_ATTACHMENT_OUTPUT_BIT),
    STAGE("condition", CONDITIONAL_RENDERING_BIT_EXT),
    {}};

static const Named access_names[] = {
#define ACCESS(name, bit) {name, VK_ACCESS_2_##bit}
    ACCESS("memory_read", MEMORY_READ_BIT),
    ACCESS("memory_write", MEMORY_WRITE_BIT),
    ACCESS("shader_read", SHADER_READ_BIT),
    ACCESS("shader_write", SHADER_WRITE_BIT),
    ACCESS("storage_read", SHADER_STORAGE_READ_BIT),
    ACCESS("storage_write", SHADER_STORAGE_WRITE_BIT),
    ACCESS("sampled_read", SHADER_SAMPLED_READ_BIT),
    ACCESS("uniform_read", UNIFORM_READ_BIT),
    ACCESS("indirect_read", INDIRECT_COMMAND_READ_BIT),
    ACCESS("index_read", INDEX_READ_BIT),
    ACCESS("attribute_read", VERTEX_ATTRIBUTE_READ_BIT),
    ACCESS("transfer_read", TRANSFER_READ_BIT),
    ACCESS("transfer_write", TRANSFER_WRITE_BIT),
    ACCESS("color_read", COLOR_ATTACHMENT_READ_BIT),
    ACCESS("color_write", COLOR_ATTACHMENT_WRITE_BIT),
    ACCESS("depth_read", DEPTH_STENCIL_ATTACHMENT_READ_BIT),
    ACCESS("depth_write", DEPTH_STENCIL_ATTACHMENT_WRITE_BIT),
    ACCESS("host_read", HOST_READ_BIT),
    ACCESS("host_write", HOST_WRITE_BIT),
    ACCESS("condition_read", CONDITIONAL_RENDERING_READ_BIT_EXT),
    {}};

Scope scope(const Statement *s, const char *text) {
    const char *end = text + strcspn(text, "/>,");
    return (Scope){look_up(s, stage_names, text),
                   *end == '/' ? look_up(s, access_names, end + 1) : 0};
}

VkImageLayout image_layout(Statement *s, const char *key) {
    static const Named layouts[] = {{"undefined", VK_IMAGE_LAYOUT_UNDEFINED},
                                    {"general", VK_IMAGE_LAYOUT_GENERAL},
                                    {"read_only", VK_IMAGE_LAYOUT_SHADER_READ_ONLY_OPTIMAL},
                                    {"color", VK_IMAGE_LAYOUT_COLOR_ATTACHMENT_OPTIMAL},
                                    {"present", VK_IMAGE_LAYOUT_PRESENT_SRC_KHR},
                                    {}};
    return look_up(s, layouts, option(s, key, "general"));
}

bool use_sync2(Player *p, Statement *s) {
    device(p);
    return number_option(s, "v", p->device->has_sync2 ? 2 : 1) == 2;
}

// One dependency in the forms of both versions.
typedef struct {
    VkDependencyInfo info;
    VkMemoryBarrier2 memory2[MAX_ENTRIES];
    VkBufferMemoryBarrier2 buffers2[MAX_ENTRIES];
    VkImageMemoryBarrier2 images2[MAX_ENTRIES];
    VkPipelineStageFlags from, to;
    VkMemoryBarrier memory[MAX_ENTRIES];
    VkBufferMemoryBarrier buffers[MAX_ENTRIES];
    VkImageMemoryBarrier images[MAX_ENTRIES];
} Dependency;

static void add_global(Dependency *d, Scope from, Scope to) {
    uint32_t i = d->info.memoryBarrierCount++;
    d->memory2[i] = (VkMemoryBarrier2){VK_STRUCTURE_TYPE_MEMORY_BARRIER_2,
                                       nullptr,
                                       from.stages,
                                       from.accesses,
                                       to.stages,
                                       to.accesses};
    d->memory[i] =
        (VkMemoryBarrier){VK_STRUCTURE_TYPE_MEMORY_BARRIER, nullptr, from.accesses, to.accesses};
}

static void add_resource(Dependency *d, Statement *s, Scope from, Scope to, Range r) {
    uint32_t giver = number_option(s, "from_family", VK_QUEUE_FAMILY_IGNORED);
    uint32_t taker = number_option(s, "to_family", VK_QUEUE_FAMILY_IGNORED);
#define SCOPES2 nullptr, from.stages, from.accesses, to.stages, to.accesses
#define SCOPES1 nullptr, from.accesses, to.accesses
    if (is_image(r)) {
        uint32_t i = d->info.imageMemoryBarrierCount++;
#define IMAGE \
    image_layout(s, "from"), image_layout(s, "to"), giver, taker, r.object->image, r.subresources
        d->images2[i] =
            (VkImageMemoryBarrier2){VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER_2, SCOPES2, IMAGE};
        d->images[i] =
            (VkImageMemoryBarrier){VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER, SCOPES1, IMAGE};
    } else {
        uint32_t i = d->info.bufferMemoryBarrierCount++;
#define BUFFER giver, taker, r.object->buffer, r.offset, r.size
        d->buffers2[i] =
            (VkBufferMemoryBarrier2){VK_STRUCTURE_TYPE_BUFFER_MEMORY_BARRIER_2, SCOPES2, BUFFER};
        d->buffers[i] =
            (VkBufferMemoryBarrier){VK_STRUCTURE_TYPE_BUFFER_MEMORY_BARRIER, SCOPES1, BUFFER};
    }
}

// `SOURCE DESTINATION [RESOURCE] [and ...]`; with no words, everything after everything.
static void parse_dependency(Player *p, Statement *s, uint32_t at, Dependency *d) {
    device(p);
    *d = (Dependency){{VK_STRUCTURE_TYPE_DEPENDENCY_INFO, p->device->unknown,
                       .pMemoryBarriers = d->memory2, .pBufferMemoryBarriers = d->buffers2,
                       .pImageMemoryBarriers = d->images2}};
    if (at == s->word_count) {
        add_global(d, scope(s, "all/memory_write"), scope(s, "all/memory_read+memory_write"));
        d->from = d->to = VK_PIPELINE_STAGE_ALL_COMMANDS_BIT;
    }
    for (uint32_t entries = 0; at < s->word_count; at++, entries++) {
        if (entries == MAX_ENTRIES)
            reject(s, "at most %d entries", MAX_ENTRIES);
        Scope from = scope(s, word(s, at)), to = scope(s, word(s, at + 1));
        at += 2;
        d->from |= from.stages;
        d->to |= to.stages;
        if (at < s->word_count && !is(word(s, at), "and"))
            add_resource(d, s, from, to, range(p, s, word(s, at++)));
        else
            add_global(d, from, to);
    }
}

#define VERSION1_ENTRIES(d)                                                                  \
    (d).info.memoryBarrierCount, (d).memory, (d).info.bufferMemoryBarrierCount, (d).buffers, \
        (d).info.imageMemoryBarrierCount, (d).images

VERB(barrier) {
    Dependency d;
    parse_dependency(p, s, 0, &d);
    if (use_sync2(p, s))
        VK(CmdPipelineBarrier2)(commands(p), &d.info);
    else
        vkCmdPipelineBarrier(commands(p), d.from, d.to, 0, VERSION1_ENTRIES(d));
}

VkEvent event(Player *p, const char *name) {
    char full[MAX_NAME];
    snprintf(full, sizeof(full), "event %s", name);
    Object *object = find(p, full);
    if (!object) {
        object = keep(p, VK_OBJECT_TYPE_EVENT, full);
        VkEventCreateInfo info = {VK_STRUCTURE_TYPE_EVENT_CREATE_INFO};
        CHECK(vkCreateEvent(device(p), &info, nullptr, &object->event));
    }
    return object->event;
}

VERB(set_event) {
    Dependency d;
    parse_dependency(p, s, 1, &d);
    if (use_sync2(p, s))
        VK(CmdSetEvent2)(commands(p), event(p, word(s, 0)), &d.info);
    else
        vkCmdSetEvent(commands(p), event(p, word(s, 0)), d.from);
}

VERB(wait_event) {
    Dependency d;
    parse_dependency(p, s, 1, &d);
    VkEvent awaited = event(p, word(s, 0));
    if (use_sync2(p, s))
        VK(CmdWaitEvents2)(commands(p), 1, &awaited, &d.info);
    else
        vkCmdWaitEvents(commands(p), 1, &awaited, d.from, d.to, VERSION1_ENTRIES(d));
}

VERB(reset_event) {
    if (use_sync2(p, s))
        VK(CmdResetEvent2)(commands(p), event(p, word(s, 0)), VK_PIPELINE_STAGE_2_ALL_COMMANDS_BIT);
    else
        vkCmdResetEvent(commands(p), event(p, word(s, 0)), VK_PIPELINE_STAGE_ALL_COMMANDS_BIT);
}

VERB(host_set_event) {
    CHECK(vkSetEvent(device(p), event(p, word(s, 0))));
}

VERB(host_reset_event) {
    CHECK(vkResetEvent(device(p), event(p, word(s, 0))));
}
