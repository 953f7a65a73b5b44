#include "active/observe/pages.h"

#include <string.h>

#include "base/alloc.h"

enum { WORD_BITS = 64, WORDS_PER_PAGE = PAGE_BITS / WORD_BITS };

static Page page_at(const Records *records, uint32_t position) {
    Page page = {.position = position + 2};
    const Quad *masks = &records->ring[(position + 1) & records->mask];
    memcpy(&page.key, &records->ring[position & records->mask], sizeof page.key);
    page.present = masks->words[0];
    page.mixed = masks->words[1];
    return page;
}

static PageKey window_key(const Owners *owners, uint32_t slot) {
    uint32_t low = 0, high = owners->windows.count;
    if (!high)
        return (PageKey){};
    while (high - low > 1) {
        uint32_t middle = low + (high - low) / 2;
        *(owners->windows.items[middle].slot <= slot ? &low : &high) = middle;
    }
    PageKey key = owners->windows.items[low].key;
    key.page += slot - owners->windows.items[low].slot;
    return key;
}

static bool decode(const Records *records, const Owners *owners, Pages *pages) {
    for (uint32_t at = records->begin; at - records->begin < records->end - records->begin;) {
        Page page = page_at(records, at);
        at = page.position + (uint32_t)__builtin_popcount(page.mixed);
        if (!page.key.dispatch)
            page.key = window_key(owners, page.key.source);
        page.key.dispatch -= owners->first_dispatch;
        if (page.key.dispatch < owners->dispatch_count && !VEC_PUSH(*pages, page))
            return false;
    }
    return true;
}

// A counting sort, with the spare half of the vector as its source.
bool pages_read(const Records *records, const Owners *owners, Pages *pages) {
    uint32_t *starts = NEW_ARRAY(uint32_t, (size_t)owners->dispatch_count + 1);
    pages->count = 0;
    bool has_room = starts && decode(records, owners, pages) && VEC_RESERVE(*pages, pages->count);
    pages->count *= has_room;
    if (pages->count) {
        Page *unsorted =
            memcpy(pages->items + pages->count, pages->items, pages->count * sizeof *pages->items);
        for (uint32_t i = 0; i < pages->count; i++)
            starts[unsorted[i].key.dispatch + 1]++;
        for (uint32_t i = 1; i < owners->dispatch_count; i++)
            starts[i] += starts[i - 1];
        for (uint32_t i = 0; i < pages->count; i++)
            pages->items[starts[unsorted[i].key.dispatch]++] = unsorted[i];
    }
    free(starts);
    return has_room;
}

static inline bool precedes(const Page *a, const Page *b) {
    uint64_t left = (uint64_t)a->key.source << 32 | a->key.element;
    uint64_t right = (uint64_t)b->key.source << 32 | b->key.element;
    return left != right ? left < right : a->key.page < b->key.page;
}

static int compare_pages(const void *a, const void *b) {
    return precedes(a, b) ? -1 : precedes(b, a);
}

static uint32_t count_before(const Pages *pages, uint64_t dispatch) {
    uint32_t low = 0, high = pages->count;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (pages->items[middle].key.dispatch < dispatch)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

Bitmap pages_of(const Records *records, Pages *pages, uint32_t dispatch) {
    uint32_t begin = count_before(pages, dispatch), end = count_before(pages, dispatch + 1ULL);
    if (begin == end)
        return (Bitmap){records};
    qsort(pages->items + begin, end - begin, sizeof *pages->items, compare_pages);
    return (Bitmap){records, pages->items + begin, pages->items + end};
}

static uint64_t page_word(const Records *records, const Page *page, uint32_t index) {
    uint32_t quad = (uint32_t)BIT(index / 2);
    if (!(page->mixed & quad))
        return page->present & quad ? UINT64_MAX : 0;
    uint32_t position = page->position + (uint32_t)__builtin_popcount(page->mixed & (quad - 1));
    const uint32_t *words = &records->ring[position & records->mask].words[(size_t)index % 2 * 2];
    return (uint64_t)words[1] << 32 | words[0];
}

static void visit_word(uint64_t word, uint32_t row, uint64_t first, RunVisitor *visit,
                       void *context) {
    while (word) {
        // Adding its lowest bit clears a run, and sets the bit after it.
        uint64_t carried = word + (word & -word);
        uint64_t end = carried ? __builtin_ctzll(carried) : WORD_BITS;
        visit(context, row, (Range){first + __builtin_ctzll(word), first + end});
        word &= carried;
    }
}

void bitmap_each_run(Bitmap bitmap, RunVisitor *visit, void *context) {
    for (const Page *page = bitmap.begin; page < bitmap.end; page++) {
        uint64_t first = page_first_index(page);
        if (page->present == UINT32_MAX && !page->mixed) {
            visit(context, 0, (Range){first, first + PAGE_BITS});
            continue;
        }
        EACH_BIT (quad, page->present)
            for (uint64_t i = 2 * quad; i < 2 * quad + 2; i++)
                visit_word(page_word(bitmap.records, page, (uint32_t)i), 0, first + i * WORD_BITS,
                           visit, context);
    }
}

static uint32_t tile_row(const Page *page) {
    return (page->key.page & ~KEY_FLAG) >> TILE_COLUMN_BITS;
}

void bitmap_each_texel_run(Bitmap bitmap, RunVisitor *visit, void *context) {
    for (const Page *first = bitmap.begin, *end = first; first < bitmap.end; first = end) {
        while (end < bitmap.end && tile_row(end) == tile_row(first))
            end++;
        for (uint32_t y = 0; y < WORDS_PER_PAGE; y++)
            for (const Page *page = first; page < end; page++)
                visit_word(page_word(bitmap.records, page, y), tile_row(page) << TILE_SHIFT | y,
                           (page->key.page & (BIT(TILE_COLUMN_BITS) - 1)) << TILE_SHIFT, visit,
                           context);
    }
}
