// uthash, set to survive a failed allocation: an item whose `hh.tbl` is null after HASH_ADD was
// not added. Also the hash for identities that must be equal from run to run.
#pragma once

#include <stdint.h>
#include <string.h>

#include "base/alloc.h"

#define HASH_NONFATAL_OOM 1
#define uthash_malloc(bytes) mem_resize(nullptr, bytes)
#include <uthash.h>

// Empties the table, and calls `release` on each of its items.
#define HASH_FREE(head, release)            \
    do {                                    \
        typeof(head) item_ = (head), next_; \
        HASH_CLEAR(hh, head);               \
        for (; item_; item_ = next_) {      \
            next_ = item_->hh.next;         \
            release(item_);                 \
        }                                   \
    } while (0)

static inline uint64_t hash_mix(uint64_t hash, uint64_t value) {
    hash = (hash ^ value) * UINT64_C(0x9e3779b97f4a7c15);
    return hash ^ hash >> 32;
}

static inline uint64_t hash_bytes(uint64_t hash, const void *data, size_t bytes) {
    const unsigned char *at = data;
    uint64_t word;
    for (; bytes >= sizeof word; at += sizeof word, bytes -= sizeof word) {
        memcpy(&word, at, sizeof word);
        hash = hash_mix(hash, word);
    }
    for (word = bytes; bytes; bytes--)
        word = word << 8 | *at++;
    return hash_mix(hash, word);
}

static inline uint64_t hash_text(uint64_t hash, const char *text) {
    return hash_bytes(hash, text, text ? strlen(text) : 0);
}
