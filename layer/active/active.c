#include "active/active.h"

#include "active/filter.h"
#include "base/settings.h"

bool active_sees_commands;

void active_start(void) {
    active_sees_commands = settings.mode != MODE_REPORT || filter_is_set();
}

bool active_before_call(CommandBuffer *buffer) {
    uint32_t first = buffer->forwarded;
    buffer->forwarded = buffer->log->commands.count;
    filter_mark(buffer, first);
    return true;
}
