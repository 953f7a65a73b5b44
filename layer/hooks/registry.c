#include "hooks/registry.h"

DeviceEntry device_entries[MAX_DEVICES];

static void *_Atomic instance_keys[MAX_INSTANCES];
static Instance instances[MAX_INSTANCES];
static uint32_t instance_count;
static Lock lock = LOCK_INITIALIZER;

bool registry_add_device(VkDevice handle, const DeviceEntry *given) {
    lock_acquire(&lock);
    DeviceEntry *entry = device_entries;
    while (entry < device_entries + MAX_DEVICES && entry->key)
        entry++;
    bool found = entry < device_entries + MAX_DEVICES;
    if (found) {
        entry->device = given->device;
        entry->next = given->next;
        entry->process = platform_process_id();
        entry->key = dispatch_key(handle);
    }
    lock_release(&lock);
    return found;
}

void registry_remove_device(DeviceEntry *entry) {
    lock_acquire(&lock);
    entry->key = nullptr;
    lock_release(&lock);
}

void registry_each_device(void (*visit)(Device *device)) {
    lock_acquire(&lock);
    for (DeviceEntry *entry = device_entries; entry < device_entries + MAX_DEVICES; entry++)
        if (entry->key && entry->device && entry->process == platform_process_id())
            visit(entry->device);
    lock_release(&lock);
}

static Instance *instance_with_key(const void *key) {
    for (size_t i = 0; i < MAX_INSTANCES; i++)
        if (instance_keys[i] == key)
            return &instances[i];
    return nullptr;
}

Instance *registry_add_instance(VkInstance handle) {
    lock_acquire(&lock);
    Instance *instance = instance_with_key(nullptr);
    if (instance) {
        *instance = (Instance){handle};
        instance_keys[instance - instances] = dispatch_key(handle);
        instance_count++;
    }
    lock_release(&lock);
    return instance;
}

Instance *instance_of(const void *handle) {
    return handle ? instance_with_key(dispatch_key(handle)) : nullptr;
}

bool registry_remove_instance(Instance *instance) {
    lock_acquire(&lock);
    instance_keys[instance - instances] = nullptr;
    bool was_last = !--instance_count;
    lock_release(&lock);
    return was_last;
}
