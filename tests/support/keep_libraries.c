// Preloaded under sanitizers. What a driver's globals point to looks leaked once it is unloaded.
#include <dlfcn.h>

[[gnu::visibility("default")]] int dlclose(void *) {
    return 0;
}
