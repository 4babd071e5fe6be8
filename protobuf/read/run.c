// Runs a program, and holds the actions that steer lanes through messages, lists and maps.
#include "protobuf/read/step.h"

// A strip that is being made.
typedef struct {
    ProtobufCell cells[PROTOBUF_LANES];
    uint32_t rows[PROTOBUF_LANES];
    uint8_t origins[PROTOBUF_LANES];
    uint32_t count;
} ProtobufLanes;

static ProtobufStrip protobuf_strip_of(const ProtobufLanes *lanes) {
    return (ProtobufStrip){lanes->cells, lanes->rows, lanes->origins, lanes->count};
}

bool protobuf_step_fail(const ProtobufStep *step, ProtobufRun *run, const ProtobufStrip *strip,
                        size_t lane, Vector *vector) {
    if (run->error->code < ERROR_DECODE || run->error->code > ERROR_RANGE) return false;
    if (step->path[0] != '\0') error_wrap(run->error, "field \"%s\"", step->path);
    failures_add_error(run->failures, run->records[strip->origins[lane]], run->error);
    if (vector != NULL) vector_set_null(vector, strip->rows[lane]);
    return true;
}

static bool protobuf_demand(const ProtobufStep *step, ProtobufRun *run,
                            const ProtobufStrip *strip) {
    for (size_t lane = 0; lane < strip->count; lane++) {
        if (LIKELY(strip->cells[lane].at != NULL)) continue;
        error_set(run->error, ERROR_DECODE, "it is required, but the message lacks it");
        if (!protobuf_step_fail(step, run, strip, lane, NULL)) return false;
    }
    return true;
}

// Every cell of the strip is present.
static bool protobuf_run_message(const ProtobufStep *step, ProtobufRun *run, ProtobufStrip strip,
                                 Vector *vector) {
    ProtobufCell *cells = run->cells + (size_t)step->first_slot * PROTOBUF_LANES;
    for (uint32_t lane = 0; lane < strip.count; lane++) {
        lane = protobuf_scan(step->table, strip.cells, lane, strip.count, cells, run->arena,
                             run->error);
        if (lane < strip.count && !protobuf_step_fail(step, run, &strip, lane, NULL)) return false;
    }
    for (const ProtobufStep *each = step->body; each != NULL; each = each->next) {
        Vector *target = vector;
        if (each->child != PROTOBUF_SAME_VECTOR) target = &target->children[each->child];
        if (each->grandchild != PROTOBUF_SAME_VECTOR) target = &target->children[each->grandchild];
        strip.cells = cells + (size_t)each->slot * strip.count;
        if (each->is_required && !protobuf_demand(each, run, &strip)) return false;
        if (!each->action(each, run, &strip, target)) return false;
    }
    return true;
}

bool protobuf_step_message(const ProtobufStep *step, ProtobufRun *run, const ProtobufStrip *strip,
                           Vector *vector) {
    size_t first_absent = 0;
    while (first_absent < strip->count && strip->cells[first_absent].at != NULL) {
        first_absent++;
    }
    if (first_absent == strip->count) return protobuf_run_message(step, run, *strip, vector);
    ProtobufLanes present;
    present.count = 0;
    for (size_t lane = 0; lane < strip->count; lane++) {
        present.cells[present.count] = strip->cells[lane];
        present.rows[present.count] = strip->rows[lane];
        present.origins[present.count] = strip->origins[lane];
        present.count += strip->cells[lane].at != NULL;
    }
    return protobuf_step_absent(step, run, strip, vector) &&
           protobuf_run_message(step, run, protobuf_strip_of(&present), vector);
}

// The items of many lists, gathered until they fill a strip of their own.
typedef struct {
    const ProtobufStep *step;
    ProtobufRun *run;
    Vector *elements;
    ProtobufLanes lanes;
} ProtobufGathering;

static bool protobuf_gathering_flush(ProtobufGathering *items) {
    ProtobufStrip strip = protobuf_strip_of(&items->lanes);
    const ProtobufStep *body = items->step->body;
    for (uint32_t lane = 0; lane < strip.count; lane++) {
        items->lanes.rows[lane] = items->elements->count + lane;
    }
    items->lanes.count = 0;
    return vector_extend(items->elements, strip.count, items->run->arena, items->run->error) &&
           (body == NULL || body->action(body, items->run, &strip, items->elements));
}

static ALWAYS_INLINE bool protobuf_gather(ProtobufGathering *items, ProtobufCell cell,
                                          uint8_t origin) {
    uint32_t weight = items->step->weight;
    ProtobufRun *run = items->run;
    if (weight > PROTOBUF_PLACES_PER_BYTE &&
        !protobuf_spend(&run->allowances[origin], weight, run->error)) {
        return false;
    }
    items->lanes.cells[items->lanes.count] = cell;
    items->lanes.origins[items->lanes.count] = origin;
    return ++items->lanes.count < PROTOBUF_LANES || protobuf_gathering_flush(items);
}

static bool protobuf_gather_list(ProtobufGathering *items, ProtobufCell stretch, uint8_t origin) {
    ProtobufItems each = protobuf_items(items->step->field, stretch);
    for (ProtobufCell cell; protobuf_items_next(&each, &cell);) {
        if (!protobuf_gather(items, cell, origin)) return false;
    }
    return LIKELY(!each.failed) || protobuf_items_check(&each, items->run->error);
}

static bool protobuf_gather_map(ProtobufGathering *items, ProtobufCell stretch, uint8_t origin,
                                Buffer *entries) {
    if (!protobuf_map_entries(entries, items->step->field, stretch, items->run->error)) {
        return false;
    }
    const ProtobufCell *cells = (const void *)entries->data;
    for (size_t at = 0; at < entries->size / sizeof *cells; at++) {
        if (!protobuf_gather(items, cells[at], origin)) return false;
    }
    return true;
}

bool protobuf_step_items(const ProtobufStep *step, ProtobufRun *run, const ProtobufStrip *strip,
                         Vector *vector) {
    ProtobufGathering items;
    items.step = step;
    items.run = run;
    items.elements = vector->children;
    items.lanes.count = 0;
    Buffer entries = {0};
    bool sound = true;
    for (size_t lane = 0; sound && lane < strip->count; lane++) {
        uint32_t start = items.elements->count + items.lanes.count;
        sound =
            vector->type->kind == TYPE_MAP
                ? protobuf_gather_map(&items, strip->cells[lane], strip->origins[lane], &entries)
                : protobuf_gather_list(&items, strip->cells[lane], strip->origins[lane]);
        sound = sound || protobuf_step_fail(step, run, strip, lane, vector);
        uint32_t end = items.elements->count + items.lanes.count;
        vector->lists[strip->rows[lane]] = (Span){start, end - start};
    }
    buffer_release(&entries);
    return sound && protobuf_gathering_flush(&items);
}

bool protobuf_decode(const ProtobufProgram *program, const Bytes *records, Selection rows,
                     Vector *columns, Arena *arena, Failures *failures, Error *error) {
    Error fault;
    ProtobufRun run = {program->mapping, .arena = arena, .failures = failures, .error = &fault};
    run.cells =
        arena_reserve_array(arena, program->slot_count, PROTOBUF_LANES * sizeof *run.cells, &fault);
    ProtobufLanes lanes;
    Vector row = {.children = columns};
    bool decoded = run.cells != NULL;
    for (uint32_t first = 0; decoded && first < rows.count; first += PROTOBUF_LANES) {
        ProtobufStrip strip = {lanes.cells, rows.rows + first, lanes.origins,
                               MIN(rows.count - first, PROTOBUF_LANES)};
        run.records = strip.rows;
        for (size_t lane = 0; lane < strip.count; lane++) {
            Bytes record = records[strip.rows[lane]];
            lanes.cells[lane] = protobuf_cell_of(record);
            lanes.origins[lane] = (uint8_t)lane;
            run.allowances[lane] =
                PROTOBUF_FREE_PLACES + (uint64_t)record.size * PROTOBUF_PLACES_PER_BYTE;
        }
        decoded = protobuf_run_message(program->root, &run, strip, &row);
    }
    if (!decoded) *error = fault;
    buffer_release(&run.scratch);
    return decoded;
}
