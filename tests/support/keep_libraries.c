// Preloaded under sanitizers. What a driver's globals point to looks leaked once it is unloaded.
#include <dlfcn.h>

__attribute__((visibility("default"))) int dlclose(void *handle) {
    (void)handle;
    return 0;
}
