#include "window/sorter.h"

#define SCRATCH_BYTES_MAX (256 * KIB)
#define FILL_BYTES_MAX (8 * MIB)

enum { HEAD_SIZE = sizeof(uint64_t) };

Sorter sorter_empty(Disk *disk) {
    return (Sorter){.rows.head_size = HEAD_SIZE,
                    .stack = run_stack_empty(disk, (RunPolicy){0}),
                    .allowance.disk = disk};
}

static void sorter_drop_rows(Sorter *sorter) {
    arena_release(&sorter->rows.arena);
    sorter->rows = (Entries){.head_size = HEAD_SIZE};
    allowance_charge(&sorter->allowance, 0);
}

void sorter_clear(Sorter *sorter) {
    sorter_drop_rows(sorter);
    run_stack_clear(&sorter->stack);
    buffer_release(&sorter->scratch);
}

// On disk, a row's arrival ends its key.
static RunEntry sorter_entry(const uint8_t *entry) {
    Bytes whole = entry_key(entry, HEAD_SIZE);
    size_t start = (size_t)load_le64(entry);
    return (RunEntry){bytes_take(whole, start), bytes_drop(whole, start), INT64_MAX};
}

static SorterRow sorter_row(RunEntry entry) {
    size_t size = entry.key.size - sizeof(uint64_t);
    return (SorterRow){{entry.key.data, size}, load_be64(entry.key.data + size), entry.value};
}

static bool sorter_add_whole(Entries *rows, Bytes whole, uint64_t value_start, Error *error) {
    uint32_t number;
    uint8_t *entry = entries_add(rows, whole, &number, error);
    if (entry != NULL) store_le64(entry, value_start);
    return entry != NULL;
}

bool sorter_add(Sorter *sorter, SorterRow row, Error *error) {
    size_t start = row.key.size + sizeof row.arrival;
    uint8_t *whole = buffer_reserve(&sorter->scratch, start + row.value.size);
    if (whole == NULL) return buffer_check(&sorter->scratch, error);
    memcpy(whole, row.key.data, row.key.size);
    store_be64(whole + row.key.size, row.arrival);
    memcpy(whole + start, row.value.data, row.value.size);
    return sorter_add_whole(&sorter->rows, (Bytes){whole, start + row.value.size}, start, error);
}

static bool sorter_sort(const Sorter *sorter, Sorted *sorted, Error *error) {
    return sorted_open(sorted, (const Entries *[]){&sorter->rows}, 1, 1, error);
}

static bool sorter_spill(Sorter *sorter, Error *error) {
    Sorted sorted;
    RunWriter writer = run_stack_writer(&sorter->stack, sorter->rows.count);
    bool written = sorter_sort(sorter, &sorted, error);
    for (const uint8_t *entry; written && (entry = sorted_next(&sorted)) != NULL;) {
        RunEntry row = sorter_entry(entry);
        written = run_writer_add(&writer, &row, error);
    }
    sorted_close(&sorted);
    sorter_drop_rows(sorter);
    return run_stack_add(&sorter->stack, &writer, written, error);
}

bool sorter_settle(Sorter *sorter, Error *error) {
    size_t bytes = sorter->rows.arena.held + sorter->rows.count * SORTED_BYTES_PER_ENTRY;
    return !allowance_charge(&sorter->allowance, bytes) || sorter_spill(sorter, error);
}

bool sorter_keep_first(Sorter *sorter, uint64_t count, Buffer *last_key, Error *error) {
    Entries kept = {.head_size = HEAD_SIZE};
    Sorted sorted;
    bool done = sorter_sort(sorter, &sorted, error);
    const uint8_t *entry = NULL;
    while (done && kept.count < count) {
        entry = sorted_next(&sorted);
        done = sorter_add_whole(&kept, entry_key(entry, HEAD_SIZE), load_le64(entry), error);
    }
    last_key->size = 0;
    if (entry != NULL) buffer_append(last_key, sorter_row(sorter_entry(entry)).key);
    sorted_close(&sorted);
    arena_release(&sorter->rows.arena);
    sorter->rows = kept;
    return done && buffer_check(last_key, error);
}

bool sorter_save(Sorter *sorter, Buffer *note, Error *error) {
    return sorter_spill(sorter, error) && run_stack_save(&sorter->stack, note, error);
}

bool sorter_restore(Sorter *sorter, Reader *note, Error *error) {
    return run_stack_restore(&sorter->stack, note, error);
}

bool sorter_reader_open(SorterReader *reader, const Sorter *sorter, Error *error) {
    *reader = (SorterReader){0};
    if (!sorter_sort(sorter, &reader->sorted, error)) return false;
    reader->next = sorted_next(&reader->sorted);
    return run_merge_open(&reader->merge, sorter->stack.runs, sorter->stack.count, error) &&
           run_merge_start(&reader->merge, error);
}

bool sorter_reader_next(SorterReader *reader, SorterRow *row, Arena *arena, Error *error) {
    const RunEntry *stored = run_merge_entry(&reader->merge);
    if (reader->next != NULL) {
        RunEntry held = sorter_entry(reader->next);
        if (stored == NULL || bytes_compare(held.key, stored->key) < 0) {
            *row = sorter_row(held);
            reader->next = sorted_next(&reader->sorted);
            return true;
        }
    }
    *row = (SorterRow){0};
    if (stored == NULL) return true;
    if (stored->key.size < sizeof row->arrival || stored->value.data == NULL) {
        return run_refuse(run_merge_source(&reader->merge), 0, "it holds no sorted rows", error);
    }
    *row = sorter_row(*stored);
    return arena_keep(arena, &row->key, error) && arena_keep(arena, &row->value, error) &&
           run_merge_step(&reader->merge, error);
}

Bytes *sorter_reader_fill(SorterReader *reader, uint32_t most, uint32_t *count, Arena *arena,
                          Error *error) {
    Bytes *values = arena_reserve_array(arena, most, sizeof *values, error);
    *count = 0;
    if (values != NULL && reader->merge.count == 0) {
        for (; *count < most && reader->next != NULL; reader->next = sorted_next(&reader->sorted)) {
            values[(*count)++] = sorter_entry(reader->next).value;
        }
        return values;
    }
    while (values != NULL && *count < most && (*count == 0 || arena->held < FILL_BYTES_MAX)) {
        SorterRow row;
        if (!sorter_reader_next(reader, &row, arena, error)) return NULL;
        if (row.value.data == NULL) break;
        values[(*count)++] = row.value;
    }
    return values;
}

void sorter_reader_close(SorterReader *reader) {
    sorted_close(&reader->sorted);
    run_merge_close(&reader->merge);
}

bool sorter_visit(const Sorter *sorter, SorterVisitor *visit, void *context, Error *error) {
    SorterReader reader;
    Arena arena = {0};
    SorterRow row;
    bool well = sorter_reader_open(&reader, sorter, error);
    while (well && (well = sorter_reader_next(&reader, &row, &arena, error)) &&
           row.value.data != NULL) {
        well = visit(context, row, error);
        if (arena.held > SCRATCH_BYTES_MAX) arena_reset(&arena);
    }
    arena_release(&arena);
    sorter_reader_close(&reader);
    return well;
}
