#include <stdint.h>

__attribute__((visibility("default"))) uint32_t plugin_record(uint32_t (*hook)(void)) {
    return hook();
}
