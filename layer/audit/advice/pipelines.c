// Counts each shader's dispatches, and hands a sample of them to the checks.
#include "audit/advice/adviser.h"

#include "base/settings.h"

enum {
    MAX_USES = 4096,
    CREDIT_PER_SHADER = 64,
    DISPATCHES_PER_CREDIT = 64, // Once the first credit is spent, one in this many is examined.
    MAX_EXAMINED_COMMANDS = 1 << 15,
};

ShaderUse *pipelines_find(const Adviser *adviser, uint64_t hash, const char *name) {
    uint64_t key = hash_text(hash, name);
    ShaderUse *use;
    HASH_FIND(hh, adviser->uses, &key, sizeof key, use);
    return use;
}

// A driver that has several sizes may pick the smallest, which wastes the least.
static uint32_t lanes_of(const Device *device, const Shader *shader) {
    if (shader->required_subgroup_size)
        return shader->required_subgroup_size;
    return device->min_subgroup_size > 1 ? device->min_subgroup_size : device->subgroup_size;
}

static ShaderUse *add_use(Adviser *adviser, const Device *device, const Shader *shader) {
    ShaderUse *use = HASH_COUNT(adviser->uses) < MAX_USES ? NEW(ShaderUse) : nullptr;
    if (!use)
        return nullptr;
    const PlanInfo *info = shader->analysis->info;
    use->key = hash_text(shader->analysis->hash, shader_name(shader));
    HASH_ADD(hh, adviser->uses, key, sizeof use->key, use);
    if (!use->hh.tbl) {
        free(use);
        return nullptr;
    }
    use->shader = (GraphShader){shader->analysis->hash, mem_copy_text(shader_name(shader))};
    memcpy(use->shader.workgroup_size, info->workgroup_size, sizeof info->workgroup_size);
    use->needs = (GroupNeeds){(uint32_t)MIN(volume_of(info->workgroup_size), UINT16_MAX),
                              MIN(lanes_of(device, shader), UINT16_MAX), info->shared_bytes};
    adviser->credit = MAX(adviser->credit, 0) + CREDIT_PER_SHADER;
    return use;
}

[[gnu::noinline]] static ShaderUse *look_up(Adviser *adviser, const Device *device,
                                            const Command *command) {
    const Shader *shader = command_shader(command);
    if (!shader || !shader->analysis)
        return nullptr;
    ShaderUse *use = pipelines_find(adviser, shader->analysis->hash, shader_name(shader));
    return use ? use : add_use(adviser, device, shader);
}

static inline ShaderUse *use_of(Adviser *adviser, const Device *device, const Command *command) {
    auto entry = &adviser->cache[command->shader_serial % SHADER_CACHE_SIZE];
    if (UNLIKELY(entry->serial != command->shader_serial)) {
        entry->serial = command->shader_serial;
        entry->use = look_up(adviser, device, command);
    }
    return entry->use;
}

static void count(Adviser *adviser, const Device *device, const Log *log) {
    VEC_EACH (command, log->commands) {
        ShaderUse *use =
            command->kind == COMMAND_DISPATCH ? use_of(adviser, device, command) : nullptr;
        if (!use)
            continue;
        const DispatchData *data = log_payload(log, command);
        use->dispatches++;
        if (UNLIKELY(data->is_indirect)) {
            use->indirect++;
            continue;
        }
        uint64_t groups = (uint64_t)data->groups[0] * data->groups[1] * data->groups[2];
        use->groups += groups;
        if (UNLIKELY(groups > use->most_groups)) {
            if (groups / 2 >= use->most_groups) // A much larger one deserves a look.
                adviser->credit = MAX(adviser->credit, 1);
            use->most_groups = groups;
        }
    }
}

static void examine(Adviser *adviser, Device *device, const Execution *execution) {
    const Log *log = execution->log;
    SmallRun run = {};
    for (uint32_t i = 0; i < MIN(log->commands.count, MAX_EXAMINED_COMMANDS); i++) {
        const Command *command = &log->commands.items[i];
        const Shader *shader =
            command->kind == COMMAND_DISPATCH ? command_shader(command) : nullptr;
        ShaderUse *use = shader ? use_of(adviser, device, command) : nullptr;
        if (!use) {
            run_add_other(&run, command);
            continue;
        }
        Examined dispatch = {
            adviser,
            device,
            {log, i, execution->first_position + i, execution->submission, execution->queue},
            command,
            log_payload(log, command),
            shader->analysis,
            use};
        adviser->credit--;
        use->examined++;
        check_workgroup_size(&dispatch);
        check_group_counts(&dispatch);
        run_add_dispatch(&run, &dispatch);
    }
    run_end(&run);
}

void pipelines_add_execution(Adviser *adviser, Device *device, const Execution *execution) {
    uint32_t dispatches = execution->log->dispatch_count;
    if (!dispatches)
        return;
    count(adviser, device, execution->log);
    if (adviser->credit > 0) {
        examine(adviser, device, execution);
    } else {
        adviser->unexamined += dispatches;
        adviser->credit += adviser->unexamined / DISPATCHES_PER_CREDIT;
        adviser->unexamined %= DISPATCHES_PER_CREDIT;
    }
}

static const Compiled *compiled_of(const Adviser *adviser, const ShaderUse *use) {
    const CompiledShader *entry;
    HASH_FIND(hh, adviser->compiled, &use->shader.hash, sizeof use->shader.hash, entry);
    return entry ? &entry->compiled : nullptr;
}

void pipelines_prepare(Adviser *adviser) {
    for (ShaderUse *use = adviser->uses; use; use = use->hh.next) {
        const Compiled *compiled = compiled_of(adviser, use);
        if (compiled) {
            use->needs.registers = compiled->registers;
            use->needs.lanes = compiled->lanes ? compiled->lanes : use->needs.lanes;
        }
    }
}

static void write_compiled(Json *json, const Compiled *compiled) {
    if (compiled->registers)
        json_uint(json, "registers", compiled->registers);
    if (compiled->has_spills)
        json_uint(json, "spills", compiled->spills);
    json_open_array(json, "statistics");
    VEC_EACH (statistic, compiled->statistics) {
        json_open_object(json, nullptr);
        json_text(json, "name", statistic->name);
        json_double(json, "value", statistic->value);
        json_close_object(json);
    }
    json_close_array(json);
}

static void write_unknown(Json *json, const Cores *cores, const ShaderUse *use,
                          const Compiled *compiled) {
    json_open_array(json, "unknown");
    if (!use->needs.lanes)
        json_text(json, nullptr, "subgroup size: Vulkan 1.0 does not give it");
    if (!cores->subgroups)
        json_text(json, nullptr, "occupancy: the driver does not describe its cores");
    if (!compiled && settings.timing == TIMING_HOST)
        json_text(json, nullptr,
                  "registers and spills: read only with device timing (VKDEPS_TIMING)");
    else if (!compiled || !compiled->registers)
        json_text(json, nullptr, "registers: the driver gives no count");
    if (compiled && !compiled->has_spills)
        json_text(json, nullptr, "spills: the driver gives no count");
    json_close_array(json);
}

static void write_use(Json *json, const Adviser *adviser, const ShaderUse *use) {
    const Compiled *compiled = compiled_of(adviser, use);
    Occupancy occupancy = occupancy_of(&adviser->cores, use->needs);
    uint64_t direct = use->dispatches - use->indirect;
    double mean_groups = direct ? (double)use->groups / (double)direct : 0;
    json_open_object(json, nullptr);
    json_uint(json, "device", adviser->device);
    json_text(json, "name", use->shader.name);
    json_hex(json, "hash", use->shader.hash);
    write_triple(json, "workgroup_size", use->shader.workgroup_size);
    if (use->needs.lanes)
        json_uint(json, "subgroup_size", use->needs.lanes);
    json_uint(json, "shared_bytes", use->needs.shared_bytes);
    json_uint(json, "dispatches", use->dispatches);
    json_uint(json, "indirect_dispatches", use->indirect);
    json_uint(json, "examined_dispatches", use->examined);
    if (direct) {
        json_double(json, "mean_groups", mean_groups);
        json_uint(json, "most_groups", use->most_groups);
    }
    if (occupancy.groups)
        occupancy_write_json(json, "occupancy", &occupancy);
    if (occupancy.groups && direct) {
        json_double(json, "mean_fill", occupancy_fill(&adviser->cores, use->needs, mean_groups));
        json_uint(json, "groups_to_fill", (uint64_t)occupancy.groups * adviser->cores.count);
    }
    if (use->timed_dispatches > 0)
        json_uint(json, "time_ns",
                  (uint64_t)(use->timed_ns / use->timed_dispatches * (double)use->dispatches));
    if (compiled)
        write_compiled(json, compiled);
    write_unknown(json, &adviser->cores, use, compiled);
    json_close_object(json);
}

void pipelines_write_json(Json *json, const Adviser *adviser) {
    for (const ShaderUse *use = adviser->uses; use; use = use->hh.next)
        write_use(json, adviser, use);
}
