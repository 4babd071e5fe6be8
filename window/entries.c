#include "window/entries.h"

// Pages double, as an arena's blocks do. An entry that is larger than a page has one to itself.
#define PAGE_BYTES_MIN ((size_t)256)
#define PAGE_BYTES_MAX ((size_t)ARENA_ALIGNMENT << ENTRY_OFFSET_BITS)
#define PAGES_MAX ((1u << (32 - ENTRY_OFFSET_BITS)) - 1)

static NEVER_INLINE EntryPage *entries_add_page(Entries *entries, size_t needed, Error *error) {
    if (!entry_check_size(needed, error)) return NULL;
    if (entries->page_count == PAGES_MAX) {
        error_set(error, ERROR_LIMIT, "one table of the query's state has reached its limit");
        error_hint(error, "lower --state-memory-mb, so that it goes to disk sooner");
        return NULL;
    }
    size_t size = PAGE_BYTES_MIN << MIN(entries->page_count, ENTRY_OFFSET_BITS);
    size = MAX(MIN(size, PAGE_BYTES_MAX), needed);
    EntryPage *pages = arena_grow_array(&entries->arena, entries->pages, entries->page_count,
                                        sizeof *pages, error);
    uint8_t *data = pages == NULL ? NULL : arena_allocate(&entries->arena, size, error);
    if (data == NULL) return NULL;
    entries->pages = pages;
    pages[entries->page_count] = (EntryPage){.data = data, .size = (uint32_t)size};
    return &pages[entries->page_count++];
}

uint8_t *entries_add(Entries *entries, Bytes key, uint32_t *number, Error *error) {
    size_t size = entry_size(entries->head_size, key.size);
    EntryPage *page = entries->page_count == 0 ? NULL : &entries->pages[entries->page_count - 1];
    if (page == NULL || size > page->size - page->used) {
        page = entries_add_page(entries, size, error);
        if (page == NULL) return NULL;
    }
    uint8_t *entry = page->data + page->used;
    *number = entries->page_count << ENTRY_OFFSET_BITS | page->used / ARENA_ALIGNMENT;
    page->used += (uint32_t)size;
    entries->count++;
    if (entries->blank != NULL) memcpy(entry, entries->blank, entries->head_size);
    store_le32(entry + entries->head_size, (uint32_t)key.size);
    memcpy(entry + entries->head_size + sizeof(uint32_t), key.data, key.size);
    return entry;
}
