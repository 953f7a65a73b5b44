// A Vulkan application that does what a scenario says. To add a verb, write `VERB(name) { ... }`
// in any file of this folder.
#pragma once

#include <pthread.h>

#include "common/gpu.h"
#include "script.h"

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

enum { EXIT_UNSUPPORTED = 77, MAX_QUEUES = 8, MAX_BATCH = 64, MAX_NAME = 256 };

typedef struct {
    VkQueue handle;
    uint32_t family;
} Queue;

// What the threads of a scenario share.
typedef struct {
    VkInstance instance;
    VkDebugUtilsMessengerEXT messenger;
    VkPhysicalDevice physical;
    VkDevice handle;
    uint32_t api;
    bool owns_instance, debug_utils, addresses, has_sync2, prefer_aliases, leave_alive, may_be_lost;
    const void *unknown;      // A structure that no header has, to chain where it can be; or null.
    Queue queues[MAX_QUEUES]; // Those of family 0, then one of family 1 if there is one.
    uint32_t queue_count;
    pthread_mutex_t queue_lock;
} Device;

// A Vulkan object, destroyed with its player.
typedef struct Object {
    VkObjectType type;
    char name[MAX_NAME];
    union {
        uint64_t handle;
        VkAccelerationStructureKHR acceleration_structure;
        VkBuffer buffer;
        VkBufferView buffer_view;
        VkCommandPool command_pool;
        VkDescriptorPool descriptor_pool;
        VkDescriptorSetLayout set_layout;
        VkDescriptorUpdateTemplate update_template;
        VkDeviceMemory device_memory;
        VkEvent event;
        VkFence fence;
        VkFramebuffer framebuffer;
        VkImage image;
        VkImageView image_view;
        VkPipeline pipeline;
        VkPipelineLayout pipeline_layout;
        VkQueryPool query_pool;
        VkRenderPass render_pass;
        VkSampler sampler;
        VkSemaphore semaphore;
        VkShaderEXT shader;
        VkSurfaceKHR surface;
        VkSwapchainKHR swapchain;
    };
    bool borrowed;         // A swapchain's image.
    struct Object *memory; // Of a buffer or image.
    VkDeviceSize size;
    uint8_t *mapped;
    VkImageCreateInfo image_info;
    bool has_whole_views;
    uint32_t swapchain_index;
    struct Object *next;
} Object;

// The render pass instance that is being recorded.
typedef struct {
    VkRenderPass pass; // Null for dynamic rendering.
    uint32_t subpass;
    VkFormat color, depth;
    VkSampleCountFlagBits samples;
    VkExtent2D extent;
    bool active;
} Target;

typedef struct {
    Device *device;
    bool owns_device;
    Object *named, *unnamed;
    uint64_t iteration;
    const char *bind_way, *shader_way;
    uint32_t queue;
    VkCommandBuffer recording;
    VkCommandBuffer batch[MAX_BATCH], last_batch[MAX_BATCH];
    uint32_t batch_size, last_batch_size;
    VkDescriptorSet last_set;
    Target target;
} Player;

typedef void Verb(Player *p, Statement *s);
void add_verb(const char *name, Verb *verb);
#define VERB(name)                                       \
    static Verb verb_##name;                             \
    [[gnu::constructor]] static void add_verb_##name() { \
        add_verb(#name, verb_##name);                    \
    }                                                    \
    static void verb_##name([[maybe_unused]] Player *p, [[maybe_unused]] Statement *s)

// main.c
void play(Player *p, const Statement *script);
// Submits what is left, waits, prints the buffers' checksums and destroys the player's objects.
void finish(Player *p);
[[noreturn]] void unsupported(const char *what);

// device.c
VkDevice device(Player *p); // Opens the default one if the scenario has not.
Device *device_open(Statement *options, const Device *instance_of);
void device_close(Device *device);
// A command of a later version or an extension, by its name without vk and the vendor's suffix.
#define VK(name) ((PFN_vk##name)device_function(p, "vk" #name))
PFN_vkVoidFunction device_function(Player *p, const char *name);
void publish_name(Player *p, const Object *object, const char *name);

// objects.c
Object *keep(Player *p, VkObjectType type, const char *name); // `name` may be null.
Object *find(const Player *p, const char *name);
void destroy_objects(Player *p);

// resources.c
// `A`, `A:offset` or `A:offset:size`; `I`, `I:mip` or `I:mip:layer`; `I.1` for a plane.
typedef struct {
    Object *object;
    VkDeviceSize offset, size;
    VkImageSubresourceRange subresources;
} Range;

Range range(Player *p, const Statement *s, const char *text);
bool is_image(Range range);
Object *create_buffer(Player *p, const char *name, VkDeviceSize size, VkBufferUsageFlags usage);
VkDeviceAddress address_of(Player *p, Range buffer);
VkImageView view_of(Player *p, Range image);
VkImageSubresourceLayers layers_of(Range image);
VkExtent3D extent_of(Range image);

// queues.c
VkCommandBuffer commands(Player *p); // The one being recorded, begun on demand.
void run_setup(Player *p, void (*record)(VkCommandBuffer, const void *), const void *argument);
void submit_rest(Player *p);
VkSemaphore semaphore(Player *p, const Statement *s, const char *text, uint64_t *value);
VkFence fence(Player *p, const char *name);

// barriers.c
typedef struct {
    VkPipelineStageFlags2 stages;
    VkAccessFlags2 accesses;
} Scope;

Scope scope(const Statement *s, const char *text); // `stage+stage/access+access`
VkImageLayout image_layout(Statement *s, const char *key);
// Whether to use the commands of VK_KHR_synchronization2: `v=1` or `v=2`, else the newest.
bool use_sync2(Player *p, Statement *s);
VkEvent event(Player *p, const char *name);

// descriptors.c
typedef struct {
    VkDescriptorSetLayout set_layout;
    VkPipelineLayout layout;
    VkPushConstantRange push_range;
    VkPipelineCreateFlags pipeline_flags;
} Layout;

// Binds the words from `first_word` on, and the push constants.
Layout bind_arguments(Player *p, Statement *s, uint32_t first_word, VkPipelineBindPoint point);

// shaders.c
typedef struct {
    const char *name;
    VkShaderModuleCreateInfo code;
    uint32_t constants[8];
    VkSpecializationMapEntry entries[8];
    VkSpecializationInfo specialization;
    VkPipelineShaderStageCreateInfo stage;
} Shader;

const char *shader_way(const Player *p, Statement *s);
void shader_load(Player *p, Statement *s, Shader *shader, const char *name,
                 VkShaderStageFlagBits stage);
void shader_unload(Player *p, Shader *shader);
void bind_shader_object(Player *p, Statement *s, const char *name, VkShaderStageFlagBits stage,
                        const Layout *layout);
