#include "audit/advice/occupancy.h"

#include <string.h>

#include "base/macros.h"

enum { MAX_STATISTICS = 64 };

// The extension leaves the names to each driver: these are NVIDIA's, AMD's and Mesa's.
static const char *const REGISTER_NAMES[] = {"Register Count", "VGPRs", "numUsedVgprs"};
static const char *const SPILL_NAMES[] = {"Spilled VGPRs", "Spilled SGPRs", "Spill Count"};

void compiled_add(Compiled *compiled, const char *name, double value) {
    Statistic statistic = {.value = value};
    snprintf(statistic.name, sizeof statistic.name, "%s", name);
    if (compiled->statistics.count < MAX_STATISTICS)
        (void)VEC_PUSH(compiled->statistics, statistic);
    if (!(value >= 0 && value <= UINT16_MAX))
        return;
    for (size_t i = 0; i < COUNT_OF(REGISTER_NAMES); i++)
        if (!strcmp(name, REGISTER_NAMES[i]))
            compiled->registers = (uint32_t)value;
    for (size_t i = 0; i < COUNT_OF(SPILL_NAMES); i++) {
        if (!strcmp(name, SPILL_NAMES[i])) {
            compiled->spills += (uint32_t)value;
            compiled->has_spills = true;
        }
    }
}

Occupancy occupancy_of(const Cores *cores, GroupNeeds needs) {
    Occupancy result = {};
    if (!cores->subgroups || !needs.invocations || !needs.lanes)
        return result;
    uint32_t subgroups = round_up(needs.invocations, needs.lanes) / needs.lanes;
    // The driver accepted the shader, so one group fits whatever the arithmetic says.
    result.groups = result.by_subgroups = MAX(cores->subgroups / subgroups, 1);
    result.limit = "subgroups";
    if (needs.registers && cores->register_step && needs.lanes == cores->lanes) {
        uint32_t per_file =
            cores->registers_per_lane / round_up(needs.registers, cores->register_step);
        result.by_registers = MAX(per_file * cores->register_files / subgroups, 1);
        if (result.by_registers < result.groups) {
            result.groups = result.by_registers;
            result.limit = "registers";
        }
    }
    if (needs.shared_bytes) {
        result.by_shared_memory = MAX(cores->shared_bytes / needs.shared_bytes, 1);
        if (result.by_shared_memory < result.groups)
            result.limit = result.groups == result.by_subgroups ? "subgroups or shared memory"
                                                                : "registers or shared memory";
    }
    result.share = MIN((double)result.groups * subgroups / cores->subgroups, 1);
    return result;
}

double occupancy_fill(const Cores *cores, GroupNeeds needs, double groups) {
    double room = (double)occupancy_of(cores, needs).groups * cores->count;
    return room > 0 ? groups / room : 0;
}

void occupancy_write_json(Json *json, const char *key, const Occupancy *occupancy) {
    json_open_object(json, key);
    json_double(json, "share", occupancy->share);
    json_text(json, "limit", occupancy->limit);
    json_uint(json, "groups_per_core", occupancy->groups);
    json_uint(json, "by_subgroups", occupancy->by_subgroups);
    if (occupancy->by_registers)
        json_uint(json, "by_registers", occupancy->by_registers);
    if (occupancy->by_shared_memory)
        json_uint(json, "by_shared_memory", occupancy->by_shared_memory);
    json_close_object(json);
}
