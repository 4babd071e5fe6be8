// One client's pull query on a table: it reads each span from each image, a batch at a time.
#include "engine/answer/lines.h"
#include "engine/pull/lookup.h"
#include "engine/pull/rows.h"

enum {
    BATCH_ROWS = 512,
    QUICK_SPANS_MAX = 32, // So many keys take too little time to be worth another thread.
};

typedef struct {
    Answer answer;
    TableLookup *lookup;
    KeySpans spans; // Those that are left.
    ImageScan scan;
    bool is_in_span; // The scan is in the first of them.
    uint64_t left;
    Arena *arena; // For a batch: the client's if there is only one, or else `scratch`.
    Arena scratch;
    uint32_t image_count, image_at;
    Image *images[];
} Reading;

// The value is absent if this step has found no row.
static bool reading_step(Reading *reading, StoreItem *item, Error *error) {
    const KeySpan *span = reading->spans.items;
    if (span->is_point) {
        item->key = span->from;
        if (!image_get(reading->scan.image, span->from, &item->value, reading->arena, error)) {
            return false;
        }
    } else {
        if ((!reading->is_in_span && !image_seek(&reading->scan, span->from, error)) ||
            !image_next(&reading->scan, span->until, item, error)) {
            return false;
        }
        reading->is_in_span = item->value.data != NULL;
        if (reading->is_in_span) {
            return arena_keep_padded(reading->arena, &item->key, error) &&
                   arena_keep_padded(reading->arena, &item->value, error);
        }
    }
    reading->image_at = (reading->image_at + 1) % reading->image_count;
    if (reading->image_at == 0) reading->spans = (KeySpans){span + 1, reading->spans.count - 1};
    if (reading->image_count == 1) return true;
    image_scan_release(&reading->scan);
    reading->scan = (ImageScan){.image = reading->images[reading->image_at]};
    return true;
}

static bool reading_gather(Reading *reading, TableRows *rows, Error *error) {
    uint32_t most = reading->arena == &reading->scratch ? BATCH_ROWS : 1;
    *rows =
        (TableRows){arena_reserve_array(reading->arena, most, 2 * sizeof(Bytes), error), NULL, 0};
    if (rows->keys == NULL) return false;
    rows->values = rows->keys + most;
    size_t size = 0;
    for (uint32_t step = 0; step < most && reading->spans.count > 0 && size < ANSWER_PIECE_SIZE;
         step++) {
        StoreItem item;
        if (!reading_step(reading, &item, error)) return false;
        if (item.value.data == NULL) continue;
        size += item.key.size + item.value.size;
        rows->keys[rows->count] = item.key;
        rows->values[rows->count++] = item.value;
    }
    return true;
}

static bool reading_compute(Reading *reading, TableRows rows, Buffer *lines, Error *error) {
    const QuerySettings strict = {.skip_bad_records = false};
    static const Sinks no_sinks;
    const TableLookup *lookup = reading->lookup;
    Batch batch;
    if (!table_rows_decode(lookup->bound.action.query->sources[0], lookup->scanned, rows, &batch,
                           reading->arena, error)) {
        return false;
    }
    Work work = {.in_turn = true,
                 .arena = reading->arena,
                 .chunk_arena = reading->arena,
                 .policy = &(Rejects){.settings = &strict, .sinks = &no_sinks},
                 .record_limit = UINT32_MAX,
                 .output.bytes = *lines};
    bool is_computed = operator_push(lookup->first, &batch, &work, error);
    size_t from = lines->size;
    *lines = work.output.bytes;
    if (!is_computed) lines->size = from;
    lines_limit(lines, from, &reading->left);
    return is_computed;
}

static AnswerStatus reading_read(Answer *answer, Buffer *lines, Error *error) {
    Reading *reading = (Reading *)answer;
    if (reading->left == 0) return ANSWER_AT_LIMIT;
    arena_reset(&reading->scratch);
    TableRows rows;
    if (!reading_gather(reading, &rows, error) ||
        (rows.count > 0 && !reading_compute(reading, rows, lines, error))) {
        return ANSWER_FAILED;
    }
    return reading->left == 0         ? ANSWER_AT_LIMIT
           : reading->spans.count > 0 ? ANSWER_MORE
                                      : ANSWER_ENDED;
}

static void images_let_go(Image *const *images, uint32_t count) {
    for (uint32_t at = 0; at < count; at++) {
        image_let_go(images[at]);
    }
}

static void reading_close(Answer *answer) {
    Reading *reading = (Reading *)answer;
    image_scan_release(&reading->scan);
    arena_release(&reading->scratch);
    images_let_go(reading->images, reading->image_count);
    table_lookup_let_go(reading->lookup);
}

Answer *table_lookup_open(TableLookup *lookup, Image *const *images, uint32_t image_count,
                          KeySpans spans, Arena *arena, Error *error) {
    const Action *action = &lookup->bound.action;
    Reading *reading = arena_reserve(arena, sizeof *reading + image_count * sizeof(Image *), error);
    if (reading == NULL) {
        images_let_go(images, image_count);
        table_lookup_let_go(lookup);
        return NULL;
    }
    if (image_count == 0) spans.count = 0;
    uint64_t step_count = (uint64_t)spans.count * image_count;
    Answer answer = {.kind = ANSWER_TABLE_PULL,
                     .row = action->query->plan->row,
                     .is_key = action->is_key,
                     .source = action->query->sources[0]->name,
                     .may_block = !action->keys.is_by_key || step_count > QUICK_SPANS_MAX,
                     .read = reading_read,
                     .close = reading_close};
    *reading = (Reading){answer,
                         lookup,
                         spans,
                         .scan.image = image_count > 0 ? images[0] : NULL,
                         .left = lookup->bound.limit,
                         .image_count = image_count};
    memcpy(reading->images, images, image_count * sizeof(Image *));
    reading->arena = step_count == 1 && spans.items->is_point ? arena : &reading->scratch;
    return &reading->answer;
}
