// Command buffers, submissions and the host's waits.
#include <stdio.h>
#include <string.h>

#include "player.h"

enum { MAX_SEMAPHORES = 4 };

static const uint64_t patience_ns = 250000000000;

static void check_unless_lost(const Player *p, VkResult result, const char *call) {
    if (result == VK_ERROR_DEVICE_LOST && p->device->may_be_lost)
        puts("lost");
    else
        check_result(result, call);
}

static const Queue *current_queue(Player *p) {
    device(p);
    return &p->device->queues[p->queue];
}

static VkCommandPool command_pool(Player *p) {
    uint32_t family = current_queue(p)->family;
    const char *name = family ? "second command pool" : "command pool";
    Object *pool = find(p, name);
    if (!pool) {
        pool = keep(p, VK_OBJECT_TYPE_COMMAND_POOL, name);
        VkCommandPoolCreateInfo info = {VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO, nullptr,
                                        VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT, family};
        CHECK(vkCreateCommandPool(device(p), &info, nullptr, &pool->command_pool));
    }
    return pool->command_pool;
}

static void begin(VkCommandBuffer buffer, VkCommandBufferUsageFlags usage,
                  const VkCommandBufferInheritanceInfo *inherited) {
    VkCommandBufferBeginInfo info = {VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO, nullptr, usage,
                                     inherited};
    CHECK(vkBeginCommandBuffer(buffer, &info));
}

static VkCommandBuffer begin_new(Player *p, VkCommandBufferUsageFlags usage,
                                 const VkCommandBufferInheritanceInfo *inherited) {
    VkCommandBufferAllocateInfo info = {
        VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, nullptr, command_pool(p),
        inherited ? VK_COMMAND_BUFFER_LEVEL_SECONDARY : VK_COMMAND_BUFFER_LEVEL_PRIMARY, 1};
    VkCommandBuffer buffer;
    CHECK(vkAllocateCommandBuffers(device(p), &info, &buffer));
    begin(buffer, usage, inherited);
    return buffer;
}

VkCommandBuffer commands(Player *p) {
    if (!p->recording)
        p->recording = begin_new(p, VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT, nullptr);
    return p->recording;
}

static void end_recording(Player *p) {
    if (!p->recording)
        return;
    if (p->batch_size == MAX_BATCH)
        die("player: too many command buffers in one batch");
    CHECK(vkEndCommandBuffer(p->recording));
    p->batch[p->batch_size++] = p->recording;
    p->recording = nullptr;
}

// `begin once`, `begin plain` or `begin simultaneous`; `reuse=1` records over the last submitted.
VERB(begin) {
    static const Named usages[] = {{"once", VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT},
                                   {"plain", 0},
                                   {"simultaneous", VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT},
                                   {}};
    end_recording(p);
    VkCommandBufferUsageFlags usage = look_up(s, usages, word(s, 0));
    if (number_option(s, "reuse", 0) && p->last_batch_size)
        begin(p->recording = p->last_batch[0], usage, nullptr);
    else
        p->recording = begin_new(p, usage, nullptr);
}

VERB(next) {
    end_recording(p);
}

VERB(discard) {
    CHECK(vkEndCommandBuffer(commands(p)));
    p->recording = nullptr;
}

VERB(reset_pool) {
    CHECK(vkResetCommandPool(device(p), command_pool(p), 0));
}

VERB(free_submitted) {
    vkFreeCommandBuffers(device(p), command_pool(p), p->last_batch_size, p->last_batch);
    p->last_batch_size = 0;
}

VERB(secondary) {
    const Target *target = &p->target;
    VkCommandBufferInheritanceRenderingInfo rendering = {
        VK_STRUCTURE_TYPE_COMMAND_BUFFER_INHERITANCE_RENDERING_INFO,
        .colorAttachmentCount = target->color != 0, .pColorAttachmentFormats = &target->color,
        .depthAttachmentFormat = target->depth, .rasterizationSamples = target->samples};
    VkCommandBufferInheritanceInfo inherited = {
        VK_STRUCTURE_TYPE_COMMAND_BUFFER_INHERITANCE_INFO,
        target->active && !target->pass ? &rendering : nullptr, target->pass, target->subpass};
    VkCommandBufferUsageFlags usage = VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT;
    if (target->active)
        usage |= VK_COMMAND_BUFFER_USAGE_RENDER_PASS_CONTINUE_BIT;
    VkCommandBuffer primary = commands(p), copies[MAX_BATCH];
    p->recording = begin_new(p, usage, &inherited);
    play(p, s->body);
    CHECK(vkEndCommandBuffer(p->recording));
    uint32_t times = number_option(s, "times", 1);
    if (times > MAX_BATCH)
        reject(s, "at most %d times", MAX_BATCH);
    for (uint32_t i = 0; i < times; i++)
        copies[i] = p->recording;
    p->recording = primary;
    vkCmdExecuteCommands(primary, times, copies);
}

VERB(label) {
    VkDebugUtilsLabelEXT label = {VK_STRUCTURE_TYPE_DEBUG_UTILS_LABEL_EXT, nullptr, word(s, 0)};
    VK(CmdBeginDebugUtilsLabelEXT)(commands(p), &label);
    play(p, s->body);
    VK(CmdEndDebugUtilsLabelEXT)(commands(p));
}

// `S` is a binary semaphore, `S*i` one for each round, and `T:3` a value of a timeline. All are
// created on first use.
VkSemaphore semaphore(Player *p, const Statement *s, const char *text, uint64_t *value) {
    char name[MAX_NAME];
    size_t length = strcspn(text, ":@,");
    snprintf(name, sizeof(name), "semaphore %.*s %u", (int)length, text,
             memchr(text, '*', length) ? (unsigned)s->iteration : 0);
    bool timeline = text[length] == ':';
    *value = timeline ? number(s, text + length + 1) : 0;
    Object *object = find(p, name);
    if (!object) {
        VkSemaphoreTypeCreateInfo type = {VK_STRUCTURE_TYPE_SEMAPHORE_TYPE_CREATE_INFO,
                                          .semaphoreType = VK_SEMAPHORE_TYPE_TIMELINE};
        VkSemaphoreCreateInfo info = {VK_STRUCTURE_TYPE_SEMAPHORE_CREATE_INFO,
                                      timeline ? &type : nullptr};
        object = keep(p, VK_OBJECT_TYPE_SEMAPHORE, name);
        CHECK(vkCreateSemaphore(device(p), &info, nullptr, &object->semaphore));
    }
    return object->semaphore;
}

VkFence fence(Player *p, const char *name) {
    if (!name)
        return nullptr;
    char full[MAX_NAME];
    snprintf(full, sizeof(full), "fence %s", name);
    Object *object = find(p, full);
    if (!object) {
        object = keep(p, VK_OBJECT_TYPE_FENCE, full);
        VkFenceCreateInfo info = {VK_STRUCTURE_TYPE_FENCE_CREATE_INFO};
        CHECK(vkCreateFence(device(p), &info, nullptr, &object->fence));
    }
    return object->fence;
}

typedef struct {
    uint32_t count;
    VkSemaphoreSubmitInfo infos[MAX_SEMAPHORES];
    VkSemaphore handles[MAX_SEMAPHORES];
    uint64_t values[MAX_SEMAPHORES];
    VkPipelineStageFlags stages[MAX_SEMAPHORES];
    bool timeline;
} Semaphores;

// `S@compute,T:1`: without `@`, all commands.
static Semaphores parse_semaphores(Player *p, const Statement *s, const char *text) {
    Semaphores list = {};
    for (; text && list.count < MAX_SEMAPHORES; list.count++) {
        uint32_t i = list.count;
        const char *end = text + strcspn(text, "@,");
        VkPipelineStageFlags2 stages = scope(s, *end == '@' ? end + 1 : "all").stages;
        list.handles[i] = semaphore(p, s, text, &list.values[i]);
        list.stages[i] = stages;
        list.timeline |= list.values[i] != 0;
        list.infos[i] = (VkSemaphoreSubmitInfo){VK_STRUCTURE_TYPE_SEMAPHORE_SUBMIT_INFO, nullptr,
                                                list.handles[i], list.values[i], stages};
        text = strchr(text, ',') ? strchr(text, ',') + 1 : nullptr;
    }
    return list;
}

static VkResult submit1(Player *p, const Semaphores *waits, const Semaphores *signals,
                        VkFence done) {
    VkTimelineSemaphoreSubmitInfo values = {VK_STRUCTURE_TYPE_TIMELINE_SEMAPHORE_SUBMIT_INFO,
                                            nullptr,
                                            waits->count,
                                            waits->values,
                                            signals->count,
                                            signals->values};
    VkSubmitInfo info = {VK_STRUCTURE_TYPE_SUBMIT_INFO,
                         waits->timeline || signals->timeline ? &values : nullptr,
                         waits->count,
                         waits->handles,
                         waits->stages,
                         p->last_batch_size,
                         p->last_batch,
                         signals->count,
                         signals->handles};
    return vkQueueSubmit(current_queue(p)->handle, 1, &info, done);
}

static VkResult submit2(Player *p, const Semaphores *waits, const Semaphores *signals,
                        VkFence done) {
    VkCommandBufferSubmitInfo buffers[MAX_BATCH];
    for (uint32_t i = 0; i < p->last_batch_size; i++)
        buffers[i] = (VkCommandBufferSubmitInfo){VK_STRUCTURE_TYPE_COMMAND_BUFFER_SUBMIT_INFO,
                                                 nullptr, p->last_batch[i]};
    VkSubmitInfo2 info = {VK_STRUCTURE_TYPE_SUBMIT_INFO_2,
                          p->device->unknown,
                          .waitSemaphoreInfoCount = waits->count,
                          .pWaitSemaphoreInfos = waits->infos,
                          .commandBufferInfoCount = p->last_batch_size,
                          .pCommandBufferInfos = buffers,
                          .signalSemaphoreInfoCount = signals->count,
                          .pSignalSemaphoreInfos = signals->infos};
    return VK(QueueSubmit2)(current_queue(p)->handle, 1, &info, done);
}

VERB(resubmit) {
    Semaphores waits = parse_semaphores(p, s, option(s, "wait", nullptr));
    Semaphores signals = parse_semaphores(p, s, option(s, "signal", nullptr));
    VkFence done = fence(p, option(s, "fence", nullptr));
    if (done)
        CHECK(vkResetFences(device(p), 1, &done));
    bool sync2 = use_sync2(p, s);
    pthread_mutex_lock(&p->device->queue_lock);
    VkResult submitted = (sync2 ? submit2 : submit1)(p, &waits, &signals, done);
    pthread_mutex_unlock(&p->device->queue_lock);
    check_unless_lost(p, submitted, "a submission");
}

VERB(submit) {
    end_recording(p);
    memcpy(p->last_batch, p->batch, sizeof(p->batch));
    p->last_batch_size = p->batch_size;
    p->batch_size = 0;
    verb_resubmit(p, s);
}

static void wait_idle(Player *p, bool whole_device) {
    VkQueue queue = current_queue(p)->handle;
    pthread_mutex_lock(&p->device->queue_lock);
    VkResult waited = whole_device ? vkDeviceWaitIdle(device(p)) : vkQueueWaitIdle(queue);
    pthread_mutex_unlock(&p->device->queue_lock);
    check_unless_lost(p, waited, "a wait for idle");
}

void submit_rest(Player *p) {
    if (p->recording || p->batch_size)
        verb_submit(p, &(Statement){.verb = "submit"});
    wait_idle(p, true);
}

void run_setup(Player *p, void (*record)(VkCommandBuffer, const void *), const void *argument) {
    Player setup = *p;
    setup.recording = begin_new(p, VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT, nullptr);
    setup.batch_size = 0;
    record(setup.recording, argument);
    submit_rest(&setup);
}

// `queue 1` or `queue transfer`, the one of the second family.
VERB(queue) {
    device(p);
    if (p->recording || p->batch_size)
        reject(s, "submit first");
    bool transfer = is(word(s, 0), "transfer");
    p->queue = transfer ? p->device->queue_count - 1 : number(s, word(s, 0));
    if (p->queue >= p->device->queue_count || current_queue(p)->family != transfer)
        unsupported("this queue");
}

// `wait fence F G any=1 timeout=0`, `wait timeline T:1 U:1`, `wait queue` or `wait device`.
VERB(wait) {
    const char *what = word(s, 0);
    bool any = number_option(s, "any", 0);
    uint64_t timeout = number_option(s, "timeout", patience_ns), values[MAX_WORDS];
    uint32_t count = s->word_count - 1;
    if (is(what, "fence")) {
        VkFence fences[MAX_WORDS];
        for (uint32_t i = 0; i < count; i++)
            fences[i] = fence(p, word(s, i + 1));
        check_unless_lost(p, vkWaitForFences(device(p), count, fences, !any, timeout),
                          "a wait for fences");
    } else if (is(what, "timeline")) {
        VkSemaphore timelines[MAX_WORDS];
        for (uint32_t i = 0; i < count; i++)
            timelines[i] = semaphore(p, s, word(s, i + 1), &values[i]);
        VkSemaphoreWaitInfo info = {
            VK_STRUCTURE_TYPE_SEMAPHORE_WAIT_INFO, .flags = any ? VK_SEMAPHORE_WAIT_ANY_BIT : 0,
            .semaphoreCount = count, .pSemaphores = timelines, .pValues = values};
        CHECK(VK(WaitSemaphores)(device(p), &info, timeout));
    } else if (is(what, "queue") || is(what, "device")) {
        wait_idle(p, is(what, "device"));
    } else {
        reject(s, "takes fence, timeline, queue or device");
    }
}

static bool poll_once(Player *p, const Statement *s) {
    const char *what = word(s, 0), *name = word(s, 1);
    if (is(what, "fence"))
        return vkGetFenceStatus(device(p), fence(p, name)) != VK_NOT_READY;
    if (is(what, "event"))
        return vkGetEventStatus(device(p), event(p, name)) != VK_EVENT_RESET;
    if (!is(what, "timeline"))
        reject(s, "takes fence, timeline or event");
    uint64_t wanted, reached;
    VkSemaphore timeline = semaphore(p, s, name, &wanted);
    CHECK(VK(GetSemaphoreCounterValue)(device(p), timeline, &reached));
    return reached >= wanted;
}

VERB(poll) {
    bool once = number_option(s, "once", 0);
    while (!poll_once(p, s) && !once)
        sched_yield();
}

VERB(host_signal) {
    VkSemaphoreSignalInfo info = {VK_STRUCTURE_TYPE_SEMAPHORE_SIGNAL_INFO};
    info.semaphore = semaphore(p, s, word(s, 0), &info.value);
    CHECK(VK(SignalSemaphore)(device(p), &info));
}
