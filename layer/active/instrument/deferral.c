// A command buffer of the layer's costs microseconds on both sides. So runs that need none ahead of
// them share the one behind them, which comes before anything that the host could wait for.
#include "active/instrument/parts.h"

// Bounds the memory of an application that never waits.
enum { MAX_DEFERRED_RUNS = 16 };

// On an internally synchronized queue, a wait could meet another thread's submission.
bool run_may_be_deferred(const RunState *state) {
    return !state->has_before && state->transfers.count && !state->run.is_lost &&
           !state->run.queue->is_internally_synchronized;
}

static bool defer_prepared(QueueRuns *queue) {
    uint32_t count = queue->deferred_count;
    for (const RunState *state = queue->prepared; state; state = state->next)
        if (!state->is_deferred || ++count > MAX_DEFERRED_RUNS)
            return false;
    queue->deferred_count = count;
    return true;
}

RunState *deferral_decide(Instrument *instrument, QueueRuns *queue, bool may_be_awaited) {
    if (!may_be_awaited && defer_prepared(queue))
        return nullptr;
    for (RunState *state = queue->prepared; state; state = state->next)
        if (state->is_deferred)
            wrapper_record(instrument, queue, state, state);
    if (!queue->deferred_count)
        return nullptr;
    RunState *last = queue->pending->prev, *first = last;
    while (--queue->deferred_count)
        first = first->prev;
    wrapper_record(instrument, queue, first, last);
    return last;
}

const RunState *run_copier(const RunState *state) {
    while (state && state->is_deferred)
        state = state->next;
    return state;
}

VkQueue deferring_queue(Instrument *instrument, VkQueue only) {
    VEC_EACH (each, instrument->device->queue_list) {
        VkQueue handle = (*each)->handle;
        const QueueRuns *queue = FIND(instrument->queues, handle);
        if (queue && queue->deferred_count && (!only || only == handle))
            return handle;
    }
    return VK_NULL_HANDLE;
}
