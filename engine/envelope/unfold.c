// Makes a batch of changes from records: opens each, lists its rows by their schemas, has those
// decoded, and fills the lanes.
#include "engine/change/identity.h"
#include "engine/envelope/parts.h"

// One row of the batch that is to be.
typedef struct {
    const Event *event;
    uint32_t record;
    Change change;
    Bytes operation, table, identity, shape;
    const Error *problem; // Why its record is bad; else NULL.
} Line;

typedef struct {
    EnvelopeDecoder *decoder;
    const Unfolding *unfolding;
    Arena *arena;
    LaneSet lanes;
    Line *lines;
    uint32_t count;
    Buffer spelling;
    const Event *shaped; // The last event that was given a shape,
    Bytes shape;         // which is this.
} Listing;

static bool listing_wants(const Listing *listing, Lane lane) {
    return (listing->lanes & LANE_BIT(lane)) != 0;
}

static bool listing_keep_spelling(Listing *listing, Bytes *bytes, Error *error) {
    *bytes = buffer_bytes(&listing->spelling);
    listing->spelling.size = 0;
    return buffer_check(&listing->spelling, error) && arena_keep(listing->arena, bytes, error);
}

// A name that the row lacks is no part of its key: Debezium's routing adds one, for instance.
static bool listing_identify(Listing *listing, const Event *event, Bytes image, uint8_t flags,
                             Bytes *identity, Error *error) {
    Bytes values[EVENT_KEY_COLUMNS_MAX];
    uint32_t count = image.data != NULL ? event->key.count : 0;
    if (count > 0 && !event_read_key(event, image, values, listing->arena, error)) return false;
    Buffer *out = &listing->spelling;
    size_t names_size = 0;
    for (uint32_t at = 0; at < count; at++) {
        if (values[at].data != NULL) names_size += event->key.items[at].size + 1;
    }
    const Bytes origin[] = {event->server, event->database, event->table};
    buffer_append_varint(out, origin[0].size + origin[1].size + origin[2].size + COUNT_OF(origin));
    for (size_t at = 0; at < COUNT_OF(origin); at++) {
        if (origin[at].size > 0) buffer_append(out, origin[at]);
        buffer_append_byte(out, '\0');
    }
    buffer_append_varint(out, names_size);
    for (uint32_t at = 0; at < count; at++) {
        if (values[at].data == NULL) continue;
        buffer_append(out, event->key.items[at]);
        buffer_append_byte(out, ',');
    }
    for (uint32_t at = 0; at < count; at++) {
        if (values[at].data != NULL) pack_bytes(out, values[at]);
    }
    buffer_append_byte(out, flags | (event->is_partial ? IDENTITY_PARTIAL : 0) |
                                (event->is_sparse ? IDENTITY_SPARSE : 0));
    return listing_keep_spelling(listing, identity, error);
}

static bool events_share_shape(const Event *left, const Event *right) {
    bool is_same = left->schema == right->schema && left->key.count == right->key.count &&
                   left->table.size == right->table.size &&
                   (left->table.size == 0 || bytes_equal(left->table, right->table));
    for (uint32_t at = 0; is_same && at < left->key.count; at++) {
        is_same = bytes_equal(left->key.items[at], right->key.items[at]);
    }
    return is_same;
}

// What the user has declared comes before what the schema states, and that before the sample.
static const Type *listing_column_type(const Listing *listing, const TableColumn *column) {
    const Type *wanted = listing->decoder->wanted;
    const Type *row = ((const EnvelopeFormat *)listing->decoder->base.format)->row;
    int32_t at = type_find_field(wanted, column->name);
    if (at >= 0 && wanted->fields[at].declared && !type_is_nested(wanted->fields[at].type) &&
        wanted->fields[at].type->kind != TYPE_UNUSED) {
        return wanted->fields[at].type;
    }
    at = column->type == NULL ? type_find_field(row, column->name) : -1;
    return at >= 0 ? row->fields[at].type : column->type;
}

static bool listing_spell_shape(Listing *listing, TableShape shape, Bytes *bytes, Error *error) {
    if (shape.table.data == NULL) shape.table = BYTES("");
    shape_write(&listing->spelling, &shape);
    return listing_keep_spelling(listing, bytes, error);
}

static bool listing_find_shape(Listing *listing, const Event *event, Error *error) {
    if (listing->shaped != NULL && events_share_shape(listing->shaped, event)) return true;
    const TableSchema *schema = event->schema;
    ShapeColumn *columns =
        arena_reserve_array(listing->arena, schema->column_count, sizeof *columns, error);
    if (columns == NULL) return false;
    for (uint32_t at = 0; at < schema->column_count; at++) {
        const TableColumn *column = &schema->columns[at];
        columns[at] = (ShapeColumn){column->name, listing_column_type(listing, column),
                                    names_place(event->key, column->name)};
    }
    listing->shaped = event;
    TableShape shape = {event->table, columns, schema->column_count};
    return listing_spell_shape(listing, shape, &listing->shape, error);
}

static bool listing_add_image(Listing *listing, Line line, Reading *reading, Bytes image,
                              Error *error) {
    uint32_t count = reading->row_count;
    if (count == 0) reading->images = NULL, reading->rows = NULL;
    reading->images = arena_grow_array(listing->arena, reading->images, count, sizeof image, error);
    reading->rows = arena_grow_array(listing->arena, reading->rows, count, sizeof count, error);
    if (reading->images == NULL || reading->rows == NULL) return false;
    reading->images[count] = image;
    reading->rows[reading->row_count++] = listing->count;
    listing->lines[listing->count++] = line;
    return true;
}

static bool listing_add_images(Listing *listing, Line line, Reading *reading, Images images,
                               Error *error) {
    const Event *event = line.event;
    bool has_before = images.before.data != NULL, has_after = images.after.data != NULL;
    Line old = line;
    old.change = has_after ? CHANGE_UPDATE_OLD : CHANGE_RETRACT;
    line.change = has_before ? CHANGE_UPDATE_NEW : CHANGE_INSERT;
    uint8_t flags = event->kind == EVENT_UPDATE && !has_before ? IDENTITY_REPLACES : 0;
    if ((has_before && !listing_identify(listing, event, images.before, 0, &old.identity, error)) ||
        (has_after &&
         !listing_identify(listing, event, images.after, flags, &line.identity, error))) {
        return false;
    }
    // A before-image that lacks the key did not change it.
    if (has_before && has_after &&
        identity_read(old.identity).names.size < identity_read(line.identity).names.size) {
        old.identity = line.identity;
    }
    return (!has_before || listing_add_image(listing, old, reading, images.before, error)) &&
           (!has_after || listing_add_image(listing, line, reading, images.after, error));
}

static bool listing_add_rows(Listing *listing, Line line, Reading *reading, Error *error) {
    static const char *const operations[] = {[EVENT_SELECT] = "SELECT",
                                             [EVENT_INSERT] = "INSERT",
                                             [EVENT_UPDATE] = "UPDATE",
                                             [EVENT_DELETE] = "DELETE"};
    const Event *event = line.event;
    if (listing_wants(listing, LANE_SHAPE) && !listing_find_shape(listing, event, error)) {
        return false;
    }
    line.operation = bytes_of(operations[event->kind]);
    line.shape = listing->shape;
    for (uint32_t at = 0; at < event->row_count; at++) {
        if (!listing_add_images(listing, line, reading, event->rows[at], error)) return false;
    }
    return true;
}

static bool listing_add_schema_changes(Listing *listing, Line line, Error *error) {
    const Event *event = line.event;
    line.change = CHANGE_SCHEMA;
    if (event->kind == EVENT_TRUNCATE) {
        line.operation = BYTES("TRUNCATE");
        Line *added = &listing->lines[listing->count++];
        *added = line;
        return listing_identify(listing, event, (Bytes){0}, IDENTITY_TRUNCATES, &added->identity,
                                error);
    }
    for (uint32_t at = 0; listing_wants(listing, LANE_DDL) && at < event->change_count; at++) {
        const TableChange *change = &event->changes[at];
        line.operation = change->operation;
        line.table = change->shape.table;
        line.shape = (Bytes){0};
        if (change->shape.column_count > 0 &&
            !listing_spell_shape(listing, change->shape, &line.shape, error)) {
            return false;
        }
        listing->lines[listing->count++] = line;
    }
    return true;
}

// Does all that a record can fail at. `reading` is NULL for an event with no rows.
static bool listing_open(Listing *listing, uint32_t record, Event *event, Reading **reading,
                         Error *error) {
    const Unfolding *unfolding = listing->unfolding;
    Opener *opener = &listing->decoder->opener;
    *reading = NULL;
    if (!event_open(opener, unfolding->chunk, unfolding->first + record, event, error)) {
        return false;
    }
    if (event->row_count == 0) return true;
    const Vector *keys = unfolding->keys;
    Bytes key = keys == NULL || keys->nulls[record] ? BYTES("") : keys->texts[record];
    Bytes key_id = unfolding->key_ids == NULL ? BYTES("") : unfolding->key_ids[record];
    bool needs_names = listing_wants(listing, LANE_SHAPE) || opener->options->definition != NULL;
    if (!event_find_key(opener, key, key_id, event, error) ||
        (needs_names && event->schema == NULL && !event_name_columns(opener, event, error))) {
        return false;
    }
    *reading = reading_find(listing->decoder, event->schema, error);
    return *reading != NULL;
}

// Stops at the first record whose rows the batch has no room for.
static bool listing_take_records(Listing *listing, uint32_t *record_count, Error *error) {
    static const Event nothing;
    const Unfolding *unfolding = listing->unfolding;
    Event *events = arena_reserve_array(listing->arena, unfolding->count, sizeof *events, error);
    if (events == NULL) return false;
    for (*record_count = 0; *record_count < unfolding->count; ++*record_count) {
        Event *event = &events[*record_count];
        Reading *reading;
        Line line = {&nothing, unfolding->first + *record_count, .change = CHANGE_INSERT};
        bool is_open = listing_open(listing, *record_count, event, &reading, error);
        if (!is_open && !error_is_records(error)) return false;
        uint32_t most =
            event->row_count * (event->kind == EVENT_UPDATE ? 2 : 1) + event->change_count;
        if (listing->count + MAX(most, 1) > BATCH_ROWS_MAX) break;
        if (!is_open || (reading != NULL && reading->problem != NULL)) {
            Error *problem = arena_reserve(listing->arena, sizeof *problem, error);
            if (problem == NULL) return false;
            *problem = is_open ? *reading->problem : *error;
            line.problem = problem;
            listing->lines[listing->count++] = line;
            continue;
        }
        line.event = event;
        line.table = event->table;
        if (reading != NULL ? !listing_add_rows(listing, line, reading, error)
                            : !listing_add_schema_changes(listing, line, error)) {
            return false;
        }
    }
    return true;
}

static void lane_set_text(Vector *lane, uint32_t row, Bytes text) {
    if (lane == NULL) return;
    lane->texts[row] = text.data != NULL ? text : BYTES("");
    lane->nulls[row] = text.data == NULL;
}

static bool listing_fill_lanes(const Listing *listing, Batch *batch, Error *error) {
    LaneSet wanted = (listing->lanes & LANES_OF_CHANGE_DATA) | LANE_BIT(LANE_RECORD) |
                     LANE_BIT(LANE_CHANGE) | LANE_BIT(LANE_IDENTITY);
    for (Lane lane = 0; lane < LANE_COUNT; lane++) {
        if ((wanted & LANE_BIT(lane)) != 0 && !batch_add_lane(batch, lane, listing->arena, error)) {
            return false;
        }
    }
    Vector **lanes = batch->lanes;
    for (uint32_t row = 0; row < batch->count; row++) {
        const Line *line = &listing->lines[row];
        const Event *event = line->event;
        if (line->problem != NULL) {
            failures_add_error(listing->unfolding->failures, row, line->problem);
        }
        lanes[LANE_RECORD]->integers[row] = line->record;
        lanes[LANE_CHANGE]->integers[row] = line->change;
        lane_set_text(lanes[LANE_IDENTITY], row, line->identity);
        lane_set_text(lanes[LANE_TABLE], row, line->table);
        lane_set_text(lanes[LANE_OPERATION], row, line->operation);
        lane_set_text(lanes[LANE_TRANSACTION], row, event->transaction);
        lane_set_text(lanes[LANE_USER_DATA], row, event->user_data);
        lane_set_text(lanes[LANE_SHAPE], row, line->shape);
        lane_set_text(lanes[LANE_DDL], row,
                      line->change == CHANGE_SCHEMA ? event->statement : (Bytes){0});
        if (lanes[LANE_CHANGED_AT] == NULL) continue;
        lanes[LANE_CHANGED_AT]->integers[row] = event->time_us;
        lanes[LANE_CHANGED_AT]->nulls[row] = !event->has_time;
    }
    return true;
}

bool envelope_unfold(Decoder *base, const Unfolding *unfolding, Batch *batch,
                     uint32_t *record_count, Error *error) {
    EnvelopeDecoder *decoder = (EnvelopeDecoder *)base;
    Failures *failures = unfolding->failures;
    Arena *arena = decoder->opener.scratch = failures->arena;
    bool may_be_sparse = decoder->opener.options->kind == ENVELOPE_WAEVENT;
    Listing listing = {decoder, unfolding, arena,
                       unfolding->lanes | (may_be_sparse ? LANE_BIT(LANE_SHAPE) : 0),
                       .lines = arena_reserve_array(arena, BATCH_ROWS_MAX, sizeof(Line), error)};
    bool is_well = listing.lines != NULL && listing_take_records(&listing, record_count, error) &&
                   batch_create(batch, decoder->wanted, listing.count, arena, error);
    buffer_release(&listing.spelling);
    failures->row_count = listing.count;
    for (uint32_t at = 0; is_well && at < batch->column_count; at++) {
        if (batch->columns[at].nulls != NULL) vector_set_all_null(&batch->columns[at]);
    }
    for (Reading *reading = decoder->readings; reading != NULL; reading = reading->next) {
        if (!is_well) reading->row_count = 0;
        is_well = reading_fill(reading, batch, arena, failures, error) && is_well;
    }
    return is_well && listing_fill_lanes(&listing, batch, error);
}
