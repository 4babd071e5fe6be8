// The wire may hold a map's key several times, and then the last entry stands.
#include <stdlib.h>

#include "protobuf/read/scan.h"

enum { ENTRIES_COMPARED_IN_PAIRS_MAX = 8 };

typedef struct {
    ProtobufCell key; // `at` is NULL for a number.
    size_t place;
} ProtobufKeyed;

// A malformed entry is left for the scan to report.
static bool protobuf_entry_key(const ProtobufField *field, ProtobufCell entry, ProtobufCell *key) {
    const uint8_t *end = entry.at + (size_t)entry.bits;
    *key = protobuf_cell_of_bits(0);
    for (const uint8_t *at = entry.at; at != end;) {
        uint64_t tag;
        ProtobufCell cell;
        at = protobuf_read_field(at, end, &tag, &cell);
        if (at == NULL) return false;
        if (tag == protobuf_tag(field->number, field->wire)) *key = cell;
    }
    if (field->wire != WIRE_SIZED) key->at = NULL;
    if (field->kind == PROTOBUF_BOOL) key->bits = key->bits != 0;
    if (protobuf_kinds[field->kind].bits == 32) key->bits &= UINT32_MAX;
    return true;
}

static int protobuf_compare_keys(ProtobufCell left, ProtobufCell right) {
    if (left.bits != right.bits) return left.bits < right.bits ? -1 : 1;
    return left.at == NULL || right.at == NULL ? 0 : memcmp(left.at, right.at, (size_t)left.bits);
}

static int protobuf_compare_keyed(const void *left, const void *right) {
    const ProtobufKeyed *ours = left, *theirs = right;
    int order = protobuf_compare_keys(ours->key, theirs->key);
    return order != 0 ? order : (ours->place > theirs->place) - (ours->place < theirs->place);
}

// Makes each entry absent whose key comes again.
static void protobuf_mark_repeats(ProtobufCell *entries, ProtobufKeyed *keys, size_t count) {
    bool is_sorted = count > ENTRIES_COMPARED_IN_PAIRS_MAX;
    if (is_sorted) qsort(keys, count, sizeof *keys, protobuf_compare_keyed);
    for (size_t later = 1; later < count; later++) {
        for (size_t earlier = is_sorted ? later - 1 : 0; earlier < later; earlier++) {
            if (protobuf_compare_keys(keys[earlier].key, keys[later].key) == 0) {
                entries[keys[earlier].place].at = NULL;
            }
        }
    }
}

bool protobuf_map_entries(Buffer *entries, const ProtobufField *field, ProtobufCell stretch,
                          Error *error) {
    ProtobufItems items = protobuf_items(field, stretch);
    entries->size = 0;
    for (ProtobufCell entry; protobuf_items_next(&items, &entry);) {
        buffer_append(entries, (Bytes){(const uint8_t *)&entry, sizeof entry});
    }
    size_t count = entries->size / sizeof(ProtobufCell), keyed_count = 0, kept = 0;
    if (count < 2) return buffer_check(entries, error);
    ProtobufKeyed *keys = (void *)buffer_reserve(entries, count * sizeof *keys);
    if (!buffer_check(entries, error) || keys == NULL) return false;
    ProtobufCell *cells = (void *)entries->data;
    for (size_t at = 0; at < count; at++) {
        keys[keyed_count].place = at;
        keyed_count +=
            protobuf_entry_key(field->message->fields, cells[at], &keys[keyed_count].key);
    }
    protobuf_mark_repeats(cells, keys, keyed_count);
    for (size_t at = 0; at < count; at++) {
        if (cells[at].at != NULL) cells[kept++] = cells[at];
    }
    entries->size = kept * sizeof *cells;
    return true;
}
