#include "audit/tables.h"

#include <inttypes.h>

#include "base/memory_file.h"

// The index of `identity`. If that is `count`, it is new, and the caller appends its value.
static uint32_t enter(Index *index, uint64_t identity, uint32_t count, bool has_room) {
    uint32_t at = index_find(index, identity);
    return at == NO_INDEX && has_room && index_set(index, identity, count) ? count : at;
}

#define RETURN_INDEX(table, index, identity, value)                                \
    uint32_t at = enter(&(index), identity, (table).count, VEC_RESERVE(table, 1)); \
    if (at == (table).count)                                                       \
        (table).items[(table).count++] = (value);                                  \
    return at

uint32_t tables_site(Tables *tables, SiteId site) {
    if (!site)
        return NO_INDEX;
    RETURN_INDEX(tables->sites, tables->site_index, site, site);
}

uint32_t tables_text(Tables *tables, const char *text) {
    if (!text)
        return NO_INDEX;
    RETURN_INDEX(tables->texts, tables->text_index, (uintptr_t)text, text);
}

uint32_t tables_masks(Tables *tables, const Step *barrier) {
    Masks all = {};
    EACH_IN(i, barrier->dependencies) {
        const Masks *own = &tables->study->trace->dependencies.items[i].scope->masks;
        all = (Masks){all.src_stages | own->src_stages, all.dst_stages | own->dst_stages,
                      all.src_access | own->src_access, all.dst_access | own->dst_access};
    }
    RETURN_INDEX(tables->masks, tables->mask_index, hash_bytes(0, &all, sizeof all), all);
}

// Null for a flag that the layer does not model.
static const char *flag_name(uint64_t flag, bool is_access) {
#define NAMED(prefix, name) {VK_##prefix##_2_##name##_BIT, "VK_" #prefix "_2_" #name "_BIT"}
    const struct {
        uint64_t flag;
        const char *name;
    } stages[] = {NAMED(PIPELINE_STAGE, ALL_COMMANDS),
                  NAMED(PIPELINE_STAGE, ALL_GRAPHICS),
                  NAMED(PIPELINE_STAGE, TRANSFER),
                  NAMED(PIPELINE_STAGE, VERTEX_INPUT),
                  NAMED(PIPELINE_STAGE, TOP_OF_PIPE),
                  NAMED(PIPELINE_STAGE, BOTTOM_OF_PIPE),
                  NAMED(PIPELINE_STAGE, PRE_RASTERIZATION_SHADERS)},
      accesses[] = {NAMED(ACCESS, MEMORY_READ), NAMED(ACCESS, SHADER_READ),
                    NAMED(ACCESS, SHADER_WRITE)};
#undef NAMED
    for (size_t i = 0; i < (is_access ? COUNT_OF(accesses) : COUNT_OF(stages)); i++)
        if ((is_access ? accesses : stages)[i].flag == flag)
            return (is_access ? accesses : stages)[i].name;
    for (const ClassInfo *info = class_info; info < class_info + CLASS_COUNT; info++)
        if ((is_access ? info->vk_access : info->vk_stage) == flag)
            return is_access ? info->access_name : info->stage_name;
    return nullptr;
}

static void write_mask(Json *json, const char *key, uint64_t mask, bool is_access) {
    MemoryFile text;
    if (!memory_file_open(&text))
        return;
    if (!mask)
        fputs(is_access ? "VK_ACCESS_2_NONE" : "VK_PIPELINE_STAGE_2_NONE", text.file);
    EACH_BIT (bit, mask) {
        const char *name = flag_name(BIT(bit), is_access);
        fputs(mask & (BIT(bit) - 1) ? " | " : "", text.file);
        if (name)
            fputs(name, text.file);
        else
            fprintf(text.file, "0x%" PRIx64, BIT(bit));
    }
    json_text(json, key, memory_file_close(&text));
    free(text.text);
}

static void write_shaders(Json *json, const Trace *trace) {
    VEC_EACH (shader, trace->shaders) {
        json_open_object(json, nullptr);
        json_text(json, "name", (*shader)->name);
        if ((*shader)->hash)
            json_hex(json, "hash", (*shader)->hash);
        if ((*shader)->workgroup_size[0]) {
            json_open_array(json, "workgroup_size");
            for (int axis = 0; axis < 3; axis++)
                json_uint(json, nullptr, (*shader)->workgroup_size[axis]);
            json_close_array(json);
        }
        json_close_object(json);
    }
}

static void write_resources(Json *json, const Trace *trace) {
    VEC_EACH (resource, trace->resources) {
        json_open_object(json, nullptr);
        json_text(json, "kind", resource->is_image ? "image" : "buffer");
        json_text(json, "name", resource->name);
        if (resource->handle)
            json_hex(json, "handle", resource->handle);
        if (resource->handle && !resource->is_image)
            json_uint(json, "size", resource->range.end - resource->range.begin);
        json_close_object(json);
    }
}

void tables_finish(Tables *tables, const Study *studies, uint32_t count) {
    Json *json = tables->json;
    json_open_array(json, "sites");
    VEC_EACH (site, tables->sites)
        site_write_json(json, nullptr, *site);
    json_close_array(json);
    for (int resources = 0; resources < 2; resources++) {
        json_open_array(json, resources ? "resources" : "shaders");
        for (uint32_t i = 0; i < count; i++)
            (resources ? write_resources : write_shaders)(json, studies[i].trace);
        json_close_array(json);
    }
    json_open_array(json, "texts");
    VEC_EACH (text, tables->texts)
        json_text(json, nullptr, *text);
    json_close_array(json);
    json_open_array(json, "masks");
    VEC_EACH (masks, tables->masks) {
        json_open_object(json, nullptr);
        write_mask(json, "srcStageMask", masks->src_stages, false);
        write_mask(json, "srcAccessMask", masks->src_access, true);
        write_mask(json, "dstStageMask", masks->dst_stages, false);
        write_mask(json, "dstAccessMask", masks->dst_access, true);
        json_close_object(json);
    }
    json_close_array(json);
    index_free(&tables->site_index);
    index_free(&tables->text_index);
    index_free(&tables->mask_index);
    VEC_FREE(tables->sites);
    VEC_FREE(tables->texts);
    VEC_FREE(tables->masks);
}

void gain_write_json(Json *json, const char *key, const Gain *gain) {
    json_open_object(json, key);
    json_uint(json, "estimated_ns", rounded(gain->ns[GAIN_LIKELY]));
    json_uint(json, "low_ns", rounded(MIN(gain->ns[GAIN_LOW], gain->ns[GAIN_LIKELY])));
    json_uint(json, "high_ns", rounded(MAX(gain->ns[GAIN_HIGH], gain->ns[GAIN_LIKELY])));
    json_close_object(json);
}
