#include "engine/pull/lookup.h"

#include "base/hash.h"
#include "base/memory.h"
#include "engine/answer/lines.h"

// The rows are a table's already, and none replaces another, so only the row-wise steps remain.
static bool lookup_build(TableLookup *lookup, Error *error) {
    Workshop workshop = {.arena = &lookup->bound.arena};
    lookup->first = lines_create(&lookup->bound.action, workshop.arena, error);
    const PlanNode *node = lookup->bound.plan;
    for (; lookup->first != NULL && node->kind != PLAN_SCAN; node = node->input) {
        if (node->kind != PLAN_FILTER && node->kind != PLAN_PROJECT) continue;
        Operator *next = lookup->first;
        lookup->first =
            (node->kind == PLAN_FILTER ? filter_create : project_create)(&workshop, node, error);
        if (lookup->first != NULL) lookup->first->next = next;
    }
    lookup->scanned = node->row;
    return lookup->first != NULL;
}

TableLookup *table_lookup_create(BoundQuestion *bound, View *view, Error *error) {
    TableLookup *lookup = memory_allocate(1, sizeof *lookup, error);
    if (lookup == NULL) return NULL;
    lookup->share_count = 1;
    lookup->bound = *bound;
    lookup->view = view;
    bound->arena = (Arena){0};
    if (lookup_build(lookup, error)) return lookup;
    table_lookup_let_go(lookup);
    return NULL;
}

void table_lookup_let_go(TableLookup *lookup) {
    if (lookup == NULL || --lookup->share_count > 0) return;
    arena_release(&lookup->bound.arena);
    memory_free(lookup);
}

// It leaves out whatever looks like a literal. Being wrong about that only costs a miss.
uint64_t table_lookup_hash(Bytes text) {
    uint64_t hash = 0;
    bool in_quotes = false, in_word = false;
    for (size_t at = 0; at < text.size; at++) {
        uint8_t byte = text.data[at];
        in_quotes ^= byte == '\'';
        if (in_quotes || byte == '-' || (ascii_is_digit(byte) && !in_word)) continue;
        in_word = byte >= 'A' || ascii_is_digit(byte);
        hash = hash * 33 + byte;
    }
    return hash_mix(hash, HASH_GOLDEN);
}

// Takes the known text from `offset` up to `end` off the front of the other.
static bool text_skip(Bytes *text, Bytes known, size_t offset, size_t end) {
    Bytes piece = bytes_between(known.data + offset, known.data + end);
    if (!bytes_start_with(*text, piece)) return false;
    *text = bytes_drop(*text, piece.size);
    return true;
}

bool table_lookup_match(const TableLookup *lookup, const Question *question, KeySpans *spans,
                        Arena *arena, Error *error) {
    const PullKeys *keys = &lookup->bound.action.keys;
    const Type *columns = lookup->bound.action.query->sources[0]->keys;
    Bytes text = question->text, known = lookup->bound.text;
    *spans = (KeySpans){0};
    if (!assignments_equal(question->properties, lookup->bound.properties)) return true;
    if (keys->literal_count == 0) {
        if (bytes_equal(text, known)) *spans = (KeySpans){keys->spans, keys->span_count};
        return true;
    }
    uint32_t width = columns->field_count, count = keys->literal_count / width;
    Bytes *parts = arena_reserve_array(arena, keys->literal_count, sizeof *parts, error);
    KeySpan *made = arena_reserve_array(arena, count, sizeof *made, error);
    if (parts == NULL || made == NULL) return false;
    size_t offset = 0;
    for (uint32_t at = 0; at < keys->literal_count; at++) {
        KeyLiteral literal = keys->literals[at];
        Bytes *part = &parts[at / width * width + literal.column];
        if (!text_skip(&text, known, offset, literal.offset)) return true;
        if (!key_literal_take(&text, columns->fields[literal.column].type, part, arena, error)) {
            return false;
        }
        if (part->data == NULL) return true;
        offset = literal.offset + literal.size;
    }
    if (!bytes_equal(text, bytes_drop(known, offset))) return true;
    for (uint32_t at = 0; at < count; at++) {
        if (!key_span_make(&made[at], parts + (size_t)at * width, width, keys->within, arena,
                           error)) {
            return false;
        }
    }
    *spans = (KeySpans){made, key_spans_settle(made, count)};
    return true;
}
