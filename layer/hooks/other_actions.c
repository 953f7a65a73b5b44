// Every action command that has no hook of its own is recorded as unresolved.
#include "hooks/hooks.h"

static void record_action(CommandBuffer *buffer, Call call) {
    if (buffer)
        record_unresolved(buffer, COMMAND_OTHER, call,
                          "the layer does not know what this command touches");
}

#define X(name, parameters, ...)                                             \
    VOID_HOOK name parameters {                                              \
        Device *device = device_of(commandBuffer);                           \
        CommandBuffer *tracked = command_buffer_find(device, commandBuffer); \
        record_action(tracked, THIS_CALL(name));                             \
        FORWARD_FROM(tracked, name, __VA_ARGS__);                            \
    }
ACTION_COMMANDS(X)
#undef X

#define X(name, ...) HOOK(name),
const Hook other_action_hooks[] = {ACTION_COMMANDS(X){}};
