#include "active/steer/relax.h"

#include "active/filter.h"
#include "active/steer/guess.h"
#include "audit/guards.h"

static bool names_only_tracked_accesses(const Masks *masks) {
    const VkAccessFlags2 tracked =
        VK_ACCESS_2_INDIRECT_COMMAND_READ_BIT | VK_ACCESS_2_INDEX_READ_BIT |
        VK_ACCESS_2_VERTEX_ATTRIBUTE_READ_BIT | VK_ACCESS_2_UNIFORM_READ_BIT |
        VK_ACCESS_2_INPUT_ATTACHMENT_READ_BIT | VK_ACCESS_2_SHADER_READ_BIT |
        VK_ACCESS_2_SHADER_WRITE_BIT | VK_ACCESS_2_COLOR_ATTACHMENT_READ_BIT |
        VK_ACCESS_2_COLOR_ATTACHMENT_WRITE_BIT | VK_ACCESS_2_DEPTH_STENCIL_ATTACHMENT_READ_BIT |
        VK_ACCESS_2_DEPTH_STENCIL_ATTACHMENT_WRITE_BIT | VK_ACCESS_2_TRANSFER_READ_BIT |
        VK_ACCESS_2_TRANSFER_WRITE_BIT | VK_ACCESS_2_MEMORY_READ_BIT |
        VK_ACCESS_2_MEMORY_WRITE_BIT | VK_ACCESS_2_SHADER_SAMPLED_READ_BIT |
        VK_ACCESS_2_SHADER_STORAGE_READ_BIT | VK_ACCESS_2_SHADER_STORAGE_WRITE_BIT |
        VK_ACCESS_2_CONDITIONAL_RENDERING_READ_BIT_EXT;
    return !((masks->src_access | masks->dst_access) & ~tracked) &&
           !((masks->src_stages | masks->dst_stages) & VK_PIPELINE_STAGE_2_HOST_BIT);
}

static bool passes_on(const Scope *scope, const Arrival *arrival) {
    return scope->src_stages & arrival->stages &&
           (scope->dst_stages & ~arrival->stages || scope->dst_classes & ~arrival->classes);
}

static void note_entry(Arrival *arrival, const Command *barrier, const Dependency *entry) {
    const Scope *scope = entry->scope;
    if (dependency_lets_in(barrier->kind, entry) && !scope->to_all_classes) {
        arrival->classes = scope->dst_classes & (arrival->stages ? arrival->classes : ALL_CLASSES);
        arrival->stages |= scope->dst_stages;
    } else if (barrier->kind == COMMAND_BARRIER && !(entry->flags & DEPENDENCY_RANGED) &&
               passes_on(scope, arrival)) {
        bool is_whole = !(arrival->stages & ~scope->src_stages);
        arrival->stages =
            is_whole && scope->to_all_classes ? 0 : arrival->stages | scope->dst_stages;
        arrival->classes |= is_whole ? scope->dst_classes : 0;
    } else if (passes_on(scope, arrival)) {
        arrival->stages |= scope->dst_stages;
    }
}

void relax_note_arrivals(Arrival *arrival, const Log *log, uint32_t first) {
    for (uint32_t at = first; at < log->commands.count; at++) {
        const Command *command = &log->commands.items[at];
        for (uint32_t i = 0; !command_is_work(command) && i < command->count; i++)
            note_entry(arrival, command, &log->dependencies.items[command->first + i]);
    }
}

bool relax_may_hold(const Log *log, const Command *barrier, const Arrival *arrival) {
    const unsigned pinned = COMMAND_IN_RENDER_PASS | COMMAND_OF_RENDER_PASS | COMMAND_UNSEEN_SYNC;
    if (barrier->kind != COMMAND_BARRIER || barrier->flags & pinned || !barrier->count ||
        !filter_selects(barrier))
        return false;
    for (uint32_t i = 0; i < barrier->count; i++) {
        const Dependency *entry = &log->dependencies.items[barrier->first + i];
        bool has_unknown_resource =
            entry->flags & DEPENDENCY_RANGED && entry->range.begin >= entry->range.end;
        if (entry->flags & (DEPENDENCY_TRANSITION | DEPENDENCY_OWNERSHIP) || has_unknown_resource ||
            passes_on(entry->scope, arrival) || !names_only_tracked_accesses(&entry->scope->masks))
            return false;
    }
    return true;
}

bool relax_may_overtake(const Command *command) {
    return (command->kind == COMMAND_DISPATCH || command->kind == COMMAND_TRANSFER) &&
           !needs_guess(command) && filter_selects(command);
}

void relax_merge(Masks *masks, const Log *log, const Command *barrier) {
    for (uint32_t i = 0; i < barrier->count; i++) {
        const Masks *entry = &log->dependencies.items[barrier->first + i].scope->masks;
        masks->src_stages |= entry->src_stages;
        masks->dst_stages |= entry->dst_stages;
        masks->src_access |= entry->src_access;
        masks->dst_access |= entry->dst_access;
    }
}
