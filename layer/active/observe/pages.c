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

#define EACH_PAGE(page, records)                                                     \
    for (Page page = page_at(records, (records)->begin);                             \
         (page).position - 2 - (records)->begin < (records)->end - (records)->begin; \
         (page) = page_at(records, (page).position + (uint32_t)__builtin_popcount((page).mixed)))

// A counting sort.
bool pages_read(const Records *records, uint32_t first_dispatch, uint32_t dispatch_count,
                Pages *pages, uint32_t *foreign) {
    uint32_t *starts = NEW_ARRAY(uint32_t, (size_t)dispatch_count + 1), total = 0;
    if (!starts)
        return false;
    EACH_PAGE(page, records)
    starts[MIN(page.key.dispatch - first_dispatch, dispatch_count)]++;
    *foreign = starts[dispatch_count];
    for (uint32_t i = 0; i < dispatch_count; i++) {
        total += starts[i];
        starts[i] = total - starts[i];
    }
    pages->count = 0;
    bool has_room = VEC_RESERVE(*pages, total);
    EACH_PAGE(page, records) {
        page.key.dispatch -= first_dispatch;
        if (has_room && page.key.dispatch < dispatch_count)
            pages->items[starts[page.key.dispatch]++] = page;
    }
    pages->count = has_room ? total : 0;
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

void pages_sort(Page *pages, uint32_t count) {
    if (count > 1)
        qsort(pages, count, sizeof *pages, compare_pages);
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
