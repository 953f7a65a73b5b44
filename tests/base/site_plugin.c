#include <stdint.h>

[[gnu::visibility("default")]] uint32_t plugin_record(uint32_t (*hook)()) {
    return hook();
}
