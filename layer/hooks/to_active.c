#include "hooks/to_active.h"

#include "active/filter.h"
#include "active/insert.h"
#include "active/steer/breakpoint.h"
#include "active/steer/steer.h"

bool active_sees_commands;

void active_start() {
    active_sees_commands = steer_is_on() || filter_is_set() || settings.break_on_race;
    insert_start();
    steer_start();
}

bool active_before_call(CommandBuffer *buffer) {
    uint32_t first = buffer->forwarded;
    buffer->forwarded = buffer->log->commands.count;
    if (UNLIKELY(settings.break_on_race) && first < buffer->forwarded)
        breakpoint_check(buffer);
    uint64_t dispatch_number = filter_mark(buffer, first);
    return !steer_is_on() || steer_call(buffer, first, dispatch_number);
}
