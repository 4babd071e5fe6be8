// Runs a program, and holds the actions that steer lanes through records, unions and arrays.
#include "avro/step.h"

static bool avro_run_steps(const AvroStep *step, AvroStrip *strip, AvroLanes lanes,
                           Vector *vector) {
    for (; step != NULL && lanes.count > 0; step = step->next) {
        Vector *target = step->field == AVRO_SAME_VECTOR ? vector : &vector->children[step->field];
        if (!step->action(step, strip, lanes, target)) return false;
    }
    return true;
}

// Steps know only that something is wrong. A second, careful walk finds out what, and where.
static bool avro_check_structure(const AvroRun *run, uint32_t datum, Error *fault) {
    size_t size, total = run->datums[datum].size;
    if (avro_measure(run->schema, run->datums[datum], &size, fault) != AVRO_COMPLETE) return false;
    return size == total ||
           error_set(fault, ERROR_DECODE,
                     "expected the data to end after %zu byte%s, but found %zu more", size,
                     size == 1 ? "" : "s", total - size);
}

bool avro_step_fail(const AvroStep *step, const AvroStrip *strip, size_t lane) {
    AvroRun *run = strip->run;
    uint32_t datum = strip->datums[lane];
    if (run->error->code < ERROR_DECODE || run->error->code > ERROR_RANGE) return false;
    if (failures_find(run->failures, datum) != NULL) return true;
    // In bytes that are not a datum at all, a strange value is only a symptom.
    if (avro_check_structure(run, datum, run->error)) {
        error_wrap(run->error, "field \"%s\"", step->path);
    }
    failures_add_error(run->failures, datum, run->error);
    return true;
}

bool avro_step_body(const AvroStep *step, AvroStrip *strip, AvroLanes lanes, Vector *vector) {
    return avro_run_steps(step->body, strip, lanes, vector);
}

bool avro_step_peek(const AvroStep *step, AvroStrip *strip, AvroLanes lanes, Vector *vector) {
    AvroStrip aside = *strip;
    return avro_run_steps(step->body, &aside, lanes, vector);
}

bool avro_step_default(const AvroStep *step, AvroStrip *strip, AvroLanes lanes, Vector *vector) {
    AvroStrip aside = *strip;
    for (size_t at = 0; at < lanes.count; at++) {
        aside.cursors[lanes.items[at]] = avro_cursor(step->datum);
    }
    return avro_run_steps(step->body, &aside, lanes, vector);
}

bool avro_step_choice(const AvroStep *step, AvroStrip *strip, AvroLanes lanes, Vector *vector) {
    for (uint32_t field = 0; field < vector->type->field_count; field++) {
        if (field != step->chosen) avro_step_null(step, strip, lanes, &vector->children[field]);
    }
    return avro_run_steps(step->body, strip, lanes, vector);
}

// Sorts the lanes by branch without a jump that depends on the data, which no processor predicts.
bool avro_step_union(const AvroStep *step, AvroStrip *strip, AvroLanes lanes, Vector *vector) {
    uint16_t branch_of[AVRO_LANES];
    uint8_t waiting[AVRO_LANES], taken[AVRO_LANES];
    size_t waiting_count = 0;
    for (size_t at = 0; at < lanes.count; at++) {
        uint8_t lane = lanes.items[at];
        AvroCursor cursor = strip->cursors[lane];
        uint64_t index = (uint64_t)avro_small_long(&cursor);
        if (LIKELY(index < step->schema->count)) {
            branch_of[lane] = (uint16_t)index;
            waiting[waiting_count++] = lane;
        } else {
            avro_break(&cursor);
        }
        strip->cursors[lane].at = cursor.at;
    }
    while (waiting_count > 0) {
        uint16_t branch = branch_of[waiting[0]];
        size_t taken_count = 0;
        for (size_t at = 0; at < waiting_count; at++) {
            uint8_t lane = waiting[at];
            waiting[at - taken_count] = lane;
            taken[taken_count] = lane;
            taken_count += branch_of[lane] == branch;
        }
        waiting_count -= taken_count;
        AvroLanes alike = {taken, taken_count};
        if (!avro_run_steps(step->branches[branch], strip, alike, vector)) return false;
    }
    return true;
}

static void avro_skip_item(const AvroStep *step, AvroCursor *cursor) {
    if (step->schema->kind == AVRO_MAP) avro_sized(cursor);
    avro_skip(step->schema->items, cursor, step->depth + 1);
}

// Takes each lane past its next item, round after round, so that no jump depends on a list's
// length. The few lanes that outlast the others, and any second block, are walked alone.
bool avro_step_pass(const AvroStep *step, AvroStrip *strip, AvroLanes lanes, Vector *vector) {
    enum { ROUND_LANES_MIN = 8 };
    uint64_t left[AVRO_LANES];
    uint8_t busy[AVRO_LANES];
    size_t busy_count = 0;
    for (size_t at = 0; at < lanes.count; at++) {
        uint8_t lane = busy[busy_count] = lanes.items[at];
        AvroCursor cursor = strip->cursors[lane];
        left[lane] = avro_block(&cursor);
        busy_count += left[lane] > 0;
        strip->cursors[lane].at = cursor.at;
    }
    while (busy_count >= ROUND_LANES_MIN) {
        AvroLanes round = {busy, busy_count};
        if (!avro_run_steps(step->body, strip, round, vector)) return false;
        busy_count = 0;
        for (size_t at = 0; at < round.count; at++) {
            uint8_t lane = busy[busy_count] = busy[at];
            AvroCursor *cursor = &strip->cursors[lane];
            if (UNLIKELY(avro_is_broken(cursor))) continue;
            size_t block_ends = --left[lane] == 0;
            busy_count += !block_ends;
            if (UNLIKELY(block_ends * *cursor->at != 0)) {
                avro_skip(step->schema, cursor, step->depth);
            } else {
                cursor->at += block_ends;
            }
        }
    }
    for (size_t at = 0; at < busy_count; at++) {
        AvroCursor *cursor = &strip->cursors[busy[at]];
        for (uint64_t count = left[busy[at]]; count > 0 && !avro_is_broken(cursor); count--) {
            avro_skip_item(step, cursor);
        }
        avro_skip(step->schema, cursor, step->depth);
    }
    return true;
}

// The items of many lists, gathered until they fill a strip of their own.
typedef struct {
    const AvroStep *step;
    Vector *elements;
    AvroStrip strip;
    uint32_t count;
} AvroGathering;

static bool avro_gathering_flush(AvroGathering *items) {
    uint8_t all[AVRO_LANES];
    AvroLanes lanes = {all, items->count};
    for (uint32_t lane = 0; lane < items->count; lane++) {
        all[lane] = (uint8_t)lane;
    }
    AvroRun *run = items->strip.run;
    items->strip.first_row = items->elements->count;
    items->count = 0;
    return vector_extend(items->elements, lanes.count, run->arena, run->error) &&
           avro_run_steps(items->step->body, &items->strip, lanes, items->elements);
}

// An item is skipped before it is given a row, so a count that lies allocates nothing.
static bool avro_gather_block(AvroGathering *items, AvroCursor *cursor, uint32_t datum,
                              uint64_t count) {
    for (; count > 0; count--) {
        items->strip.cursors[items->count] = *cursor;
        items->strip.datums[items->count] = datum;
        avro_skip_item(items->step, cursor);
        if (avro_is_broken(cursor)) break;
        if (++items->count == AVRO_LANES && !avro_gathering_flush(items)) return false;
    }
    return true;
}

bool avro_step_items(const AvroStep *step, AvroStrip *strip, AvroLanes lanes, Vector *vector) {
    bool weightless = step->schema->kind == AVRO_ARRAY && step->schema->items->size == 0;
    AvroGathering items;
    items.step = step;
    items.elements = vector->children;
    items.strip.run = strip->run;
    items.count = 0;
    for (size_t at = 0; at < lanes.count; at++) {
        size_t lane = lanes.items[at];
        AvroCursor *cursor = &strip->cursors[lane];
        uint32_t start = items.elements->count + items.count;
        for (uint64_t count; (count = avro_block(cursor)) > 0;) {
            bool affordable =
                !weightless ||
                avro_spend_weightless(avro_weightless_spent(strip, lane), count, strip->run->error);
            if (!(affordable ? avro_gather_block(&items, cursor, strip->datums[lane], count)
                             : avro_step_fail(step, strip, lane))) {
                return false;
            }
        }
        uint32_t end = items.elements->count + items.count;
        vector->lists[strip->first_row + lane] = (Span){start, end - start};
    }
    return avro_gathering_flush(&items);
}

// Decodes the leading rows that share a strip, and takes them out of the selection.
static bool avro_decode_strip(const AvroProgram *program, AvroRun *run, Selection *rows,
                              Vector *record) {
    AvroStrip strip;
    strip.run = run;
    strip.first_row = rows->rows[0];
    uint8_t lanes[AVRO_LANES];
    uint32_t count = 0;
    for (; count < rows->count && rows->rows[count] - strip.first_row < AVRO_LANES; count++) {
        uint32_t row = rows->rows[count], lane = row - strip.first_row;
        strip.cursors[lane] = avro_cursor(run->datums[row]);
        strip.datums[lane] = row;
        lanes[count] = (uint8_t)lane;
    }
    *rows = (Selection){rows->rows + count, rows->count - count};
    memset(run->weightless_spent, 0, sizeof run->weightless_spent);
    if (!avro_run_steps(program->steps, &strip, (AvroLanes){lanes, count}, record)) return false;
    for (uint32_t at = 0; at < count; at++) {
        if (LIKELY(avro_is_at_end(&strip.cursors[lanes[at]]))) continue;
        uint32_t datum = strip.datums[lanes[at]];
        // A sound datum can leave its cursor astray only if a step has failed it already.
        if (failures_find(run->failures, datum) != NULL) continue;
        CHECK(!avro_check_structure(run, datum, run->error));
        failures_add_error(run->failures, datum, run->error);
    }
    return true;
}

bool avro_decode(const AvroProgram *program, const Bytes *datums, Selection rows, Batch *batch,
                 Arena *arena, Failures *failures, Error *error) {
    Error fault;
    AvroRun run = {.schema = program->schema,
                   .datums = datums,
                   .arena = arena,
                   .failures = failures,
                   .error = &fault};
    Vector record = {.children = batch->columns};
    bool decoded = true;
    while (decoded && rows.count > 0) {
        decoded = avro_decode_strip(program, &run, &rows, &record);
    }
    if (!decoded) *error = fault;
    buffer_release(&run.scratch);
    return decoded;
}
