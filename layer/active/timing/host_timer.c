// From a submission until the host sees a signal that follows it on its queue.
#include "active/timing/timer.h"
#include "audit/audit.h"

// The host may never look at a queue.
enum { MAX_UNSEEN = 4096 };

static void note_submission(Timer *timer, const Batch *batch) {
    QueueTimer *queue = timer_queue(timer, batch->queue->number);
    figures_lock();
    timer->figures->submission_count++;
    figures_unlock();
    if (!queue)
        return;
    if (queue->unseen.count >= MAX_UNSEEN) {
        uint32_t dropped = MAX(queue->first_unseen, MAX_UNSEEN / 2);
        queue->unseen.count -= dropped;
        queue->first_unseen = 0;
        memmove(queue->unseen.items, queue->unseen.items + dropped,
                queue->unseen.count * sizeof(Submitted));
    }
    (void)VEC_PUSH(queue->unseen, (Submitted){batch->submission, batch->submit_ns});
}

static const Submitted *next_seen(const QueueTimer *queue, uint64_t submission) {
    const Submitted *next = queue->first_unseen < queue->unseen.count
                                ? &queue->unseen.items[queue->first_unseen]
                                : nullptr;
    return next && next->submission <= submission ? next : nullptr;
}

static void note_seen(Timer *timer, const SignalSource *signal) {
    QueueTimer *queue = timer_queue(timer, signal->queue);
    if (!queue || !next_seen(queue, signal->submission))
        return;
    uint64_t now_ns = platform_now_ns();
    figures_lock();
    for (const Submitted *seen; (seen = next_seen(queue, signal->submission));
         queue->first_unseen++)
        timer_add_submission(timer, seen->submission, seen->submit_ns, now_ns);
    figures_unlock();
    if (queue->first_unseen == queue->unseen.count)
        queue->first_unseen = queue->unseen.count = 0;
}

void host_timer_notify(Timer *timer, const Notice *notice) {
    const Batch *batch = notice->batch;
    SignalSource *signal = &timer->signals[notice->signal % RECENT_SIGNALS];
    if (notice->type == NOTICE_BATCH_BEGIN && batch->logs.count && audit_in_window(batch))
        note_submission(timer, batch);
    else if (notice->type == NOTICE_SIGNAL && batch)
        *signal = (SignalSource){notice->signal, batch->submission, batch->queue->number};
    else if (notice->type == NOTICE_HOST_SAW && notice->signal && signal->id == notice->signal)
        note_seen(timer, signal);
}
