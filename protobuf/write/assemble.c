// Runs an encoder: joins cells into lists and messages.
#include "protobuf/write/part.h"

#define MESSAGE_BYTES_MAX ((uint64_t)INT32_MAX)

// A repeated field's cell holds its values with their tags, and so is copied as it is.
#define WIRE_AS_IT_IS WIRE_GROUP_END

static bool protobuf_write_message(const ProtobufPart *part, ProtobufWriting *writing,
                                   const Vector *vector, ProtobufValues values,
                                   ProtobufCell *cells);

static ALWAYS_INLINE uint64_t protobuf_value_size(ProtobufWire wire, ProtobufCell cell) {
    switch (wire) {
    case WIRE_VARINT: return varint_size(cell.bits);
    case WIRE_FIXED64: return sizeof(uint64_t);
    case WIRE_FIXED32: return sizeof(uint32_t);
    case WIRE_SIZED: return varint_size(cell.bits) + cell.bits;
    default: return cell.bits;
    }
}

static ALWAYS_INLINE uint8_t *protobuf_store_value(uint8_t *to, ProtobufWire wire,
                                                   ProtobufCell cell) {
    switch (wire) {
    case WIRE_VARINT: return varint_store(to, cell.bits);
    case WIRE_FIXED64: store_le64(to, cell.bits); return to + sizeof(uint64_t);
    case WIRE_FIXED32: store_le32(to, (uint32_t)cell.bits); return to + sizeof(uint32_t);
    case WIRE_SIZED: to = varint_store(to, cell.bits); break;
    default: break;
    }
    memcpy(to, cell.at, (size_t)cell.bits);
    return to + (size_t)cell.bits;
}

static ALWAYS_INLINE uint64_t protobuf_tags_size(uint32_t number, ProtobufWire wire) {
    if (wire == WIRE_AS_IT_IS) return 0;
    return varint_size(protobuf_tag(number, wire)) * (wire == WIRE_GROUP ? 2 : 1);
}

static ALWAYS_INLINE uint8_t *protobuf_store_field(uint8_t *to, uint32_t number, ProtobufWire wire,
                                                   ProtobufCell cell) {
    if (wire != WIRE_AS_IT_IS) to = varint_store(to, protobuf_tag(number, wire));
    to = protobuf_store_value(to, wire, cell);
    return wire == WIRE_GROUP ? varint_store(to, protobuf_tag(number, WIRE_GROUP_END)) : to;
}

static ProtobufWire protobuf_cell_wire(const ProtobufField *field) {
    if (field->label != LABEL_REPEATED) return field->wire;
    return field->is_packed ? WIRE_SIZED : WIRE_AS_IT_IS;
}

static void *protobuf_reserve(ProtobufWriting *writing, size_t count, size_t size) {
    return arena_reserve_array(writing->arena, count, size, writing->error);
}

static uint8_t *protobuf_reserve_bytes(ProtobufWriting *writing, uint64_t size) {
    if (size <= MESSAGE_BYTES_MAX) return protobuf_reserve(writing, (size_t)size, 1);
    error_set(writing->error, ERROR_LIMIT, "a batch of Protobuf messages takes more than 2 GiB");
    return NULL;
}

static bool protobuf_write_values(const ProtobufPart *part, ProtobufWriting *writing,
                                  const Vector *vector, ProtobufValues values,
                                  ProtobufCell *cells) {
    return part->is_message ? protobuf_write_message(part, writing, vector, values, cells)
                            : protobuf_write_scalars(part, writing, vector, values, cells);
}

static Span protobuf_span(const Vector *list, uint32_t row) {
    return list->nulls[row] ? (Span){0} : list->lists[row];
}

static bool protobuf_list_elements(ProtobufWriting *writing, const Vector *list,
                                   ProtobufValues values, ProtobufValues *elements) {
    uint64_t total = 0;
    for (uint32_t at = 0; at < values.count; at++) {
        total += protobuf_span(list, values.rows[at]).count;
    }
    uint32_t *rows = (void *)protobuf_reserve_bytes(writing, total * 2 * sizeof *rows);
    if (rows == NULL) return false;
    uint32_t *records = rows + total;
    *elements = (ProtobufValues){rows, records, (uint32_t)total};
    for (uint32_t at = 0; at < values.count; at++) {
        Span span = protobuf_span(list, values.rows[at]);
        for (uint32_t each = 0; each < span.count; each++) {
            *rows++ = span.start + each;
            *records++ = values.records[at];
        }
    }
    return true;
}

static bool protobuf_write_lists(const ProtobufPart *part, ProtobufWriting *writing,
                                 const Vector *list, ProtobufValues values, ProtobufCell *cells) {
    const ProtobufField *field = part->field;
    ProtobufValues elements;
    if (!protobuf_list_elements(writing, list, values, &elements)) return false;
    ProtobufCell *items = protobuf_reserve(writing, elements.count, sizeof *items);
    if (items == NULL || !protobuf_write_values(part, writing, list->children, elements, items)) {
        return false;
    }
    uint64_t size = 0, tags = field->is_packed ? 0 : protobuf_tags_size(field->number, field->wire);
    for (uint32_t at = 0; at < elements.count; at++) {
        size += tags + protobuf_value_size(field->wire, items[at]);
        if (LIKELY(items[at].at != NULL)) continue;
        failures_add(writing->failures, elements.records[at], ERROR_CONVERSION,
                     "field \"%s\": a repeated field cannot hold NULL", part->path);
    }
    uint8_t *to = protobuf_reserve_bytes(writing, size);
    if (to == NULL) return false;
    for (uint32_t at = 0; at < values.count; at++) {
        const uint8_t *start = to;
        for (uint32_t left = protobuf_span(list, values.rows[at]).count; left > 0;
             left--, items++) {
            if (items->at == NULL) continue;
            to = field->is_packed ? protobuf_store_value(to, field->wire, *items)
                                  : protobuf_store_field(to, field->number, field->wire, *items);
        }
        cells[at] = (ProtobufCell){to == start ? NULL : start, (size_t)(to - start)};
    }
    return true;
}

// Fails the records whose message lacks a required field, or would have two members of a oneof.
static void protobuf_check_presence(const ProtobufPart *message, uint32_t index,
                                    ProtobufWriting *writing, const Vector *vector,
                                    ProtobufValues values, const ProtobufCell *slots) {
    const ProtobufPart *part = &message->parts[index];
    const ProtobufCell *cells = slots + (size_t)index * values.count;
    for (uint32_t at = 0; part->field->label == LABEL_REQUIRED && at < values.count; at++) {
        if (cells[at].at != NULL || vector->nulls[values.rows[at]]) continue;
        failures_add(writing->failures, values.records[at], ERROR_CONVERSION,
                     "field \"%s\": it is required, but is NULL", part->path);
    }
    for (uint32_t rival = 0; part->field->oneof != PROTOBUF_NO_ONEOF && rival < index; rival++) {
        if (message->parts[rival].field->oneof != part->field->oneof) continue;
        for (uint32_t at = 0; at < values.count; at++) {
            if (cells[at].at == NULL || slots[(size_t)rival * values.count + at].at == NULL) {
                continue;
            }
            failures_add(writing->failures, values.records[at], ERROR_CONVERSION,
                         "the fields \"%s\" and \"%s\" share a oneof, so one must be NULL",
                         message->parts[rival].path, part->path);
        }
    }
}

// Fills the part's cells, and adds their sizes to their messages'.
static bool protobuf_write_part(const ProtobufPart *part, ProtobufWriting *writing,
                                const Vector *vector, ProtobufValues values, ProtobufCell *cells,
                                ProtobufCell *messages) {
    if (part->child >= 0) vector = &vector->children[part->child];
    if (part->grandchild >= 0) vector = &vector->children[part->grandchild];
    if (!(part->is_list ? protobuf_write_lists(part, writing, vector, values, cells)
                        : protobuf_write_values(part, writing, vector, values, cells))) {
        return false;
    }
    ProtobufWire wire = protobuf_cell_wire(part->field);
    uint64_t tags = protobuf_tags_size(part->field->number, wire);
    for (uint32_t at = 0; at < values.count; at++) {
        if (part->omits_zero && cells[at].bits == 0) cells[at].at = NULL;
        if (cells[at].at != NULL) messages[at].bits += tags + protobuf_value_size(wire, cells[at]);
    }
    return true;
}

// The fields of a NULL are NULL too, so it gets no bytes.
static bool protobuf_write_message(const ProtobufPart *part, ProtobufWriting *writing,
                                   const Vector *vector, ProtobufValues values,
                                   ProtobufCell *cells) {
    ProtobufCell *slots = protobuf_reserve(writing, values.count, part->part_count * sizeof *slots);
    uint8_t **cursors = protobuf_reserve(writing, values.count, sizeof *cursors);
    if (slots == NULL || cursors == NULL) return false;
    memset(cells, 0, values.count * sizeof *cells);
    for (uint32_t index = 0; index < part->part_count; index++) {
        ProtobufCell *own = slots + (size_t)index * values.count;
        if (!protobuf_write_part(&part->parts[index], writing, vector, values, own, cells)) {
            return false;
        }
        protobuf_check_presence(part, index, writing, vector, values, slots);
    }
    uint64_t size = 0;
    for (uint32_t at = 0; at < values.count; at++) {
        size += cells[at].bits;
    }
    uint8_t *to = protobuf_reserve_bytes(writing, size);
    if (to == NULL) return false;
    for (uint32_t at = 0; at < values.count; at++) {
        cursors[at] = to;
        if (!vector->nulls[values.rows[at]]) cells[at].at = to;
        to += (size_t)cells[at].bits;
    }
    for (uint32_t index = 0; index < part->part_count; index++, slots += values.count) {
        uint32_t number = part->parts[index].field->number;
        ProtobufWire wire = protobuf_cell_wire(part->parts[index].field);
        for (uint32_t at = 0; at < values.count; at++) {
            if (slots[at].at == NULL) continue;
            cursors[at] = protobuf_store_field(cursors[at], number, wire, slots[at]);
        }
    }
    return true;
}

bool protobuf_encode(const ProtobufEncoder *encoder, const Vector *columns, Selection rows,
                     Bytes *messages, Arena *arena, Failures *failures, Error *error) {
    ProtobufWriting writing = {encoder->mapping, arena, failures, error};
    if (rows.count == 0) return true;
    Vector row = {.nulls = arena_allocate(arena, rows.rows[rows.count - 1] + 1, error),
                  .children = (Vector *)columns};
    if (row.nulls == NULL) return false;
    ProtobufCell *cells = protobuf_reserve(&writing, rows.count, sizeof *cells);
    ProtobufValues values = {rows.rows, rows.rows, rows.count};
    if (cells == NULL || !protobuf_write_message(&encoder->root, &writing, &row, values, cells)) {
        return false;
    }
    for (uint32_t at = 0; at < rows.count; at++) {
        messages[rows.rows[at]] = protobuf_cell_bytes(cells[at]);
    }
    return true;
}
