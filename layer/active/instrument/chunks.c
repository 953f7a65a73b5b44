// A command buffer takes its blocks and queries in chunks, so that recording seldom needs a lock
// and a run needs few copies.
#include "active/instrument/parts.h"

enum { BLOCK_ALIGNMENT = 16, FIRST_CHUNK_BYTES = 4096, MAX_CHUNK_DOUBLINGS = 6 };

VkQueryPool stamp_pool_create(Instrument *instrument, uint32_t count) {
    VkQueryPoolCreateInfo info = {VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO,
                                  .queryType = VK_QUERY_TYPE_TIMESTAMP, .queryCount = count};
    VkQueryPool pool;
    VkResult result =
        instrument->next.CreateQueryPool(instrument->device->handle, &info, nullptr, &pool);
    return result == VK_SUCCESS ? pool : VK_NULL_HANDLE;
}

static Chunks *spares(Instrument *instrument, bool for_stamps) {
    return for_stamps ? &instrument->spare_query_chunks : &instrument->spare_memory_chunks;
}

static Chunk *take(Instrument *instrument, bool for_stamps) {
    Chunks *spare = spares(instrument, for_stamps);
    Chunk *chunk = nullptr;
    lock_acquire(&instrument->lock);
    if (spare->count)
        chunk = spare->items[--spare->count];
    else if (VEC_RESERVE(instrument->chunks, 1) && (chunk = NEW(Chunk)))
        instrument->chunks.items[instrument->chunks.count++] = chunk;
    lock_release(&instrument->lock);
    return chunk;
}

static void give_back(Instrument *instrument, Chunk *chunk) {
    heap_give_back(&instrument->device_heap, &chunk->span);
    chunk->used_bytes = 0;
    lock_acquire(&instrument->lock);
    (void)VEC_PUSH(*spares(instrument, chunk->queries != VK_NULL_HANDLE), chunk);
    lock_release(&instrument->lock);
}

static Chunk *add_chunk(Recording *recording, bool for_stamps, uint64_t bytes) {
    Instrument *instrument = recording->instrument;
    Chunk *chunk = VEC_RESERVE(recording->own, 1) ? take(instrument, for_stamps) : nullptr;
    if (!chunk)
        return nullptr;
    uint64_t liked = (uint64_t)FIRST_CHUNK_BYTES << MIN(recording->own.count, MAX_CHUNK_DOUBLINGS);
    if (for_stamps && !chunk->queries)
        chunk->queries = stamp_pool_create(instrument, QUERIES_PER_CHUNK);
    if (for_stamps ? chunk->queries != VK_NULL_HANDLE
                   : heap_take(&instrument->device_heap, MAX(bytes, liked), &chunk->span))
        return recording->own.items[recording->own.count++] = chunk;
    give_back(instrument, chunk);
    return nullptr;
}

static uint64_t room(const Chunk *chunk, bool for_stamps) {
    if (for_stamps != (chunk->queries != VK_NULL_HANDLE))
        return 0;
    return (for_stamps ? QUERIES_PER_CHUNK * sizeof(uint64_t) : chunk->span.bytes) -
           chunk->used_bytes;
}

Place chunk_place(Recording *recording, uint64_t bytes, bool for_stamp) {
    if (bytes > recording->instrument->client.budget_bytes)
        return (Place){};
    bytes = for_stamp ? bytes : roundup(bytes, BLOCK_ALIGNMENT);
    Chunk *chunk = recording->own.count ? recording->own.items[recording->own.count - 1] : nullptr;
    if (!chunk || room(chunk, for_stamp) < bytes)
        chunk = add_chunk(recording, for_stamp, bytes);
    if (!chunk)
        return (Place){};
    chunk->used_bytes += bytes;
    return (Place){chunk, chunk->used_bytes - bytes};
}

void chunks_give_back(Recording *recording) {
    VEC_EACH (chunk, recording->own)
        give_back(recording->instrument, *chunk);
    recording->own.count = recording->borrowed.count = 0;
}

void chunks_free(Instrument *instrument) {
    VEC_EACH (chunk, instrument->chunks) {
        instrument->next.DestroyQueryPool(instrument->device->handle, (*chunk)->queries, nullptr);
        free(*chunk);
    }
    VEC_FREE(instrument->chunks);
    VEC_FREE(instrument->spare_memory_chunks);
    VEC_FREE(instrument->spare_query_chunks);
}
