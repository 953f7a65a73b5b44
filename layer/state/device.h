// All that the layer knows of one VkDevice.
#pragma once

#include <vulkan/vk_layer.h>
#include <vulkan_commands.h>

#include "base/sharded_handles.h"
#include "state/listener.h"
#include "state/repeats.h"
#include "sync/engine.h"

// The next layer's functions; null where it has none. A core name falls back on its aliases.
typedef struct {
#define X(name) PFN_vk##name name;
    DEVICE_COMMANDS(X)
#undef X
} DeviceFunctions;

#define INSTANCE_COMMANDS(X)                  \
    X(DestroyInstance)                        \
    X(EnumerateDeviceExtensionProperties)     \
    X(GetPhysicalDeviceFeatures2)             \
    X(GetPhysicalDeviceMemoryProperties)      \
    X(GetPhysicalDeviceProperties)            \
    X(GetPhysicalDeviceProperties2)           \
    X(GetPhysicalDeviceQueueFamilyProperties) \
    X(SubmitDebugUtilsMessageEXT)

typedef struct {
    VkInstance handle;
    uint32_t api_version; // That the driver was asked for.
    bool has_debug_utils, has_properties2;
    PFN_vkGetInstanceProcAddr next_proc;
    struct {
#define X(name) PFN_vk##name name;
        INSTANCE_COMMANDS(X)
#undef X
    } next;
} Instance;

enum { MAX_QUEUE_FAMILIES = 16, RECENT_EXECUTIONS = 1024, MAX_WILDCARDS = 32 };

struct Breakpoint;
struct Recording;

// What the vendor's property structures say of the device's cores; 0 where they say nothing.
typedef struct {
    uint32_t count;     // Streaming multiprocessors, compute units or shader cores.
    uint32_t lanes;     // Of the subgroups that the next members count.
    uint32_t subgroups; // That one core holds.
    uint32_t register_files, registers_per_lane, register_step; // Of one core, and of one file.
    uint32_t shared_bytes; // A core has at least this much, as one workgroup may use it.
} Cores;

struct Device {
    // Fixed once the device is created.
    VkDevice handle;
    const Instance *instance;
    VkPhysicalDevice physical;
    PFN_vkSetDeviceLoaderData set_loader_data;
    uint32_t number;      // In this process, from 0.
    uint32_t api_version; // The lower of the instance's and the driver's.
    uint32_t subgroup_size, min_subgroup_size, max_subgroup_size;
    VkPhysicalDeviceProperties properties;
    VkPhysicalDeviceMemoryProperties memory_properties;
    VkQueueFamilyProperties families[MAX_QUEUE_FAMILIES];
    bool has_unknown_extension;
    bool may_be_robust;  // The application enabled robust buffer access, or may for a pipeline.
    bool has_statistics; // The layer enabled those of pipeline executables.
    Cores cores;
    VEC(Listener) listeners;
    struct Instrument *instrument; // Null unless work is timed or observed on the device.
    struct Steering *steering;     // Null in report mode.
    void (*release_recording)(struct Recording *recording);
    void (*release_breakpoint)(struct Breakpoint *breakpoint);
    struct DeviceObserver *observer; // Null under static tracking.
    DeviceFunctions next;

    HandleTable memories, buffers, images, buffer_views, image_views, swapchains;
    HandleTable set_layouts, pipeline_layouts, templates, descriptor_pools;
    ShardedTable descriptor_sets;
    HandleTable modules, pipelines, shader_objects, render_passes, framebuffers, query_pools;
    HandleTable command_pools, command_buffers, queues, semaphores, fences, events;
    _Atomic uint64_t next_address;
    _Atomic uint64_t polls_begin_ns, polls_end_ns; // Of the latest unbroken run of failed waits.

    // Guards the members of this group, and each Memory's list and mapping. Taken after `lock`.
    Lock memory_lock;
    RangeMap pointers;
    VEC(struct Resource *) overlapping_imports; // Share addresses with a buffer of other memory.
    struct KnownDescriptor *known_descriptors;
    uint32_t descriptor_bytes[VK_DESCRIPTOR_TYPE_INPUT_ATTACHMENT + 1];

    // Guards all below. Held while a submission is analysed, and never while the driver runs it.
    Lock lock;
    struct SetLayout *known_layouts;
    struct Analysis *analyses;
    VEC(Shader *) shaders, spare_shaders;
    uint32_t shader_serial;
    VEC(Log *) logs, spare_logs, held_logs;

    Engine engine;
    Repeats repeats;
    VEC(Hazard) hazards; // Of the command that is being replayed.
    VEC(Access) mirrored_accesses;
    VEC(Dependency) mirrored_dependencies;
    struct Wildcard *wildcards[MAX_WILDCARDS];
    uint32_t wildcard_mask;
    Execution recent[RECENT_EXECUTIONS];
    uint64_t execution_count;

    VEC(Queue *) queue_list;
    Timeline *outside; // The presentation engine and the host, when they access images.
    Log *outside_log;
    Clock host;     // What the host has seen finish.
    Clock exported; // What other APIs and processes can have seen finish.
    uint64_t host_version, signal_count, batch_count, submission_count, frame_count;
    uint32_t parked_count;
    bool hold_batches; // Park each batch until the host has seen it finish.
    // Something that the layer cannot read may have ordered the commands before this position.
    uint64_t doubt_position;
    const char *doubt;
};

Device *device_create(); // Null if memory ran out.
void device_destroy(Device *device);

// Under `lock`.
void device_notify(Device *device, const Notice *notice);
void device_lose_coverage(Device *device, const char *kind, const char *message);
void device_doubt(Device *device, uint64_t position, const char *reason);

#define DOUBT_SHARED \
    "another API or process may have ordered them through a shared semaphore or fence"
