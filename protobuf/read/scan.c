#include "protobuf/read/scan.h"

// Marks the size in the cell of a message that has further pieces.
#define CELL_IN_PIECES (UINT64_C(1) << 63)

static ProtobufRoute protobuf_route(const ProtobufTable *table, uint64_t tag) {
    if (!protobuf_tag_is_valid(tag)) return (ProtobufRoute){0, ROUTE_REFUSE};
    const ProtobufField *field = protobuf_field_numbered(table->message, tag >> 3);
    uint16_t slot = field == NULL ? 0 : table->field_slots[field - table->message->fields];
    if (slot == 0) return (ProtobufRoute){0, ROUTE_REPLACE};
    if ((tag & 7) != field->wire && !((tag & 7) == WIRE_SIZED && protobuf_field_can_pack(field))) {
        return (ProtobufRoute){0,
                               table->mapping == PROTOBUF_NATURAL ? ROUTE_REFUSE : ROUTE_REPLACE};
    }
    if (field->label == LABEL_REPEATED) return (ProtobufRoute){slot, ROUTE_GATHER};
    if (field->oneof != PROTOBUF_NO_ONEOF) return (ProtobufRoute){slot, ROUTE_CHOOSE};
    return (ProtobufRoute){slot, field->kind == PROTOBUF_MESSAGE ? ROUTE_JOIN : ROUTE_REPLACE};
}

static ProtobufCell protobuf_absent_cell(const ProtobufTable *table, const ProtobufField *field) {
    const ProtobufMessage *message = table->message;
    bool is_natural = table->mapping == PROTOBUF_NATURAL;
    bool is_never_null = message->meaning == MEANING_ENTRY &&
                         (message->is_map_entry || !is_natural || field == message->fields);
    if (field->label == LABEL_REPEATED || field->oneof != PROTOBUF_NO_ONEOF) {
        return (ProtobufCell){0};
    }
    if (field->label == LABEL_IMPLICIT || is_never_null) return protobuf_cell_of_bits(0);
    return is_natural && field->label == LABEL_OPTIONAL ? field->fallback : (ProtobufCell){0};
}

// Any member of a oneof can displace a wanted one, so each then has a slot.
static bool protobuf_assign_slots(ProtobufTable *table, const bool *wanted, Arena *arena,
                                  Error *error) {
    const ProtobufMessage *message = table->message;
    size_t room = 1 + message->field_count + message->oneof_count;
    uint16_t *slots = arena_allocate_array(arena, room, sizeof *slots, error);
    ProtobufCell *absent = arena_allocate_array(arena, room, sizeof *absent, error);
    table->fields = arena_allocate_array(arena, room, sizeof *table->fields, error);
    if (slots == NULL || absent == NULL || table->fields == NULL) return false;
    uint16_t *oneof_slots = slots + message->field_count, count = 1;
    for (uint32_t at = 0; at < message->field_count; at++) {
        int32_t oneof = message->fields[at].oneof;
        if (oneof != PROTOBUF_NO_ONEOF && (wanted == NULL || wanted[at])) oneof_slots[oneof] = 1;
    }
    for (uint32_t at = 0; at < message->field_count; at++) {
        const ProtobufField *field = &message->fields[at];
        bool is_rival = field->oneof != PROTOBUF_NO_ONEOF && oneof_slots[field->oneof] != 0;
        if (wanted != NULL && !wanted[at] && !is_rival) continue;
        table->fields[count] = field;
        absent[count] = protobuf_absent_cell(table, field);
        slots[at] = count++;
    }
    for (uint32_t at = 0; at < message->oneof_count; at++) {
        if (oneof_slots[at] != 0) oneof_slots[at] = count++;
    }
    table->field_slots = slots;
    table->oneof_slots = oneof_slots;
    table->absent = absent;
    table->slot_count = count;
    return true;
}

const ProtobufTable *protobuf_table_create(const ProtobufMessage *message,
                                           const bool *wanted_or_null, ProtobufMapping mapping,
                                           Arena *arena, Error *error) {
    enum { SPARE_NUMBERS = 16, NUMBERS_PER_FIELD_MAX = 8 };
    uint32_t count = message->field_count;
    uint32_t greatest = count == 0 ? 0 : message->by_number[count - 1]->number;
    uint32_t route_count = 8 * (MIN(greatest, NUMBERS_PER_FIELD_MAX * count) + SPARE_NUMBERS);
    ProtobufTable *table = arena_reserve(arena, sizeof *table, error);
    ProtobufRoute *routes = arena_reserve_array(arena, route_count, sizeof *routes, error);
    if (table == NULL || routes == NULL) return NULL;
    *table = (ProtobufTable){message, mapping, routes, .route_count = route_count};
    if (!protobuf_assign_slots(table, wanted_or_null, arena, error)) return NULL;
    for (uint32_t tag = 0; tag < route_count; tag++) {
        routes[tag] = protobuf_route(table, tag);
    }
    return table;
}

static const char *const protobuf_wire_names[8] = {
    "a varint",           "a 64-bit value", "a value with a length", "a group",
    "the end of a group", "a 32-bit value", "the wire type 6",       "the wire type 7",
};

static bool protobuf_explain_value(const uint8_t *at, const uint8_t *end, uint64_t wire,
                                   Error *error) {
    uint64_t size;
    const uint8_t *after = protobuf_varint(at, &size);
    if (wire == WIRE_GROUP) {
        return error_set(error, ERROR_DECODE,
                         "expected a group that ends, within %d levels, but found other bytes",
                         PROTOBUF_DEPTH_MAX);
    }
    if (wire == WIRE_GROUP_END || wire > WIRE_FIXED32) {
        return error_set(error, ERROR_DECODE, "expected a value, but found %s",
                         protobuf_wire_names[wire]);
    }
    if (wire == WIRE_SIZED && after != NULL && after <= end) {
        return error_set(error, ERROR_DECODE,
                         "expected %" PRIu64 " bytes, but found only %td before the end", size,
                         end - after);
    }
    return error_set(error, ERROR_DECODE, "expected %s, but found %s", protobuf_wire_names[wire],
                     end - at >= VARINT_SIZE_MAX ? "a number of more than 10 bytes" : "the end");
}

// Says what is wrong with the field that starts here.
static NEVER_INLINE bool protobuf_explain(const ProtobufMessage *message, const uint8_t *at,
                                          const uint8_t *end, Error *error) {
    uint64_t tag;
    const uint8_t *value = protobuf_varint(at, &tag);
    if (value == NULL || value > end || !protobuf_tag_is_valid(tag)) {
        return error_set(error, ERROR_DECODE,
                         "expected a field's tag %td bytes before the end, but found 0x%02x",
                         end - at, *at);
    }
    const ProtobufField *field = protobuf_field_numbered(message, tag >> 3);
    if (field == NULL || protobuf_read_cell(value, end, tag, &(ProtobufCell){0}) == NULL) {
        protobuf_explain_value(value, end, tag & 7, error);
    } else {
        error_set(error, ERROR_DECODE, "expected %.*s, but found %s",
                  BYTES_SHOWN(protobuf_field_type_name(field)), protobuf_wire_names[tag & 7]);
    }
    if (field == NULL) return error_wrap(error, "field number %" PRIu64, tag >> 3);
    return error_wrap(error, "field \"%.*s\"", BYTES_SHOWN(field->name));
}

// A piece that is cut short must not borrow from the next.
static bool protobuf_append_piece(Buffer *whole, const ProtobufField *field, ProtobufCell piece,
                                  Error *error) {
    const uint8_t *end = piece.at + (size_t)piece.bits;
    for (const uint8_t *at = piece.at, *next; at != end; at = next) {
        uint64_t tag;
        next = protobuf_read_field(at, end, &tag, &(ProtobufCell){0});
        if (next == NULL) return protobuf_explain(field->message, at, end, error);
    }
    buffer_append(whole, protobuf_cell_bytes(piece));
    return true;
}

// The cell holds the first piece, and the others lie between it and `end`.
static bool protobuf_join(const ProtobufField *field, ProtobufCell *cell, const uint8_t *end,
                          Arena *arena, Error *error) {
    ProtobufCell piece = {cell->at, cell->bits & ~CELL_IN_PIECES};
    ProtobufItems pieces = {.field = field, .at = piece.at + (size_t)piece.bits, .end = end};
    if (field->wire == WIRE_GROUP) pieces.at = protobuf_varint(pieces.at, &(uint64_t){0});
    Buffer whole = {0};
    bool joined;
    do {
        joined = protobuf_append_piece(&whole, field, piece, error);
    } while (joined && protobuf_items_next(&pieces, &piece));
    Bytes bytes = buffer_bytes(&whole);
    joined = joined && buffer_check(&whole, error) && arena_keep_padded(arena, &bytes, error);
    buffer_release(&whole);
    *cell = protobuf_cell_of(bytes);
    return joined;
}

static NEVER_INLINE bool protobuf_join_all(const ProtobufTable *table, ProtobufCell *cells,
                                           size_t stride, const uint8_t *end, Arena *arena,
                                           Error *error) {
    for (size_t slot = 1; slot < table->slot_count; slot++) {
        const ProtobufField *field = table->fields[slot];
        ProtobufCell *cell = &cells[slot * stride];
        if (field != NULL && field->kind == PROTOBUF_MESSAGE && (cell->bits & CELL_IN_PIECES) &&
            !protobuf_join(field, cell, end, arena, error)) {
            return false;
        }
    }
    return true;
}

// Makes the slot its oneof's member, and says whether it holds a message.
static bool protobuf_choose(const ProtobufTable *table, size_t slot, ProtobufCell *cells,
                            size_t stride) {
    const ProtobufField *field = table->fields[slot];
    ProtobufCell *choice = &cells[table->oneof_slots[field->oneof] * stride];
    if (choice->bits != slot) cells[(size_t)choice->bits * stride] = (ProtobufCell){0};
    *choice = protobuf_cell_of_bits(slot);
    return field->kind == PROTOBUF_MESSAGE;
}

static ALWAYS_INLINE bool protobuf_scan_one(const ProtobufTable *table, ProtobufCell message,
                                            ProtobufCell *cells, size_t stride, Arena *arena,
                                            Error *error) {
    const ProtobufRoute *routes = table->routes;
    const uint8_t *end = message.at + (size_t)message.bits;
    uint32_t route_count = table->route_count;
    bool has_pieces = false;
    for (const uint8_t *at = message.at, *next; at != end; at = next) {
        uint64_t tag;
        ProtobufCell cell;
        next = protobuf_read_field(at, end, &tag, &cell);
        if (UNLIKELY(next == NULL)) return protobuf_explain(table->message, at, end, error);
        ProtobufRoute route = LIKELY(tag < route_count) ? routes[tag] : protobuf_route(table, tag);
        ProtobufCell *slot = &cells[route.slot * stride];
        if (LIKELY(route.manner == ROUTE_REPLACE)) {
            *slot = cell;
        } else if (route.manner == ROUTE_GATHER) {
            if (slot->at == NULL) slot->at = at;
            slot->bits = (size_t)(next - slot->at);
        } else if (route.manner != ROUTE_REFUSE) {
            bool is_message =
                route.manner == ROUTE_JOIN || protobuf_choose(table, route.slot, cells, stride);
            if (UNLIKELY(is_message && slot->bits != 0)) {
                cell = (ProtobufCell){slot->at, slot->bits | CELL_IN_PIECES};
                has_pieces = true;
            }
            *slot = cell;
        } else {
            return protobuf_explain(table->message, at, end, error);
        }
    }
    return LIKELY(!has_pieces) || protobuf_join_all(table, cells, stride, end, arena, error);
}

uint32_t protobuf_scan(const ProtobufTable *table, const ProtobufCell *messages, uint32_t first,
                       uint32_t count, ProtobufCell *cells, Arena *arena, Error *error) {
    for (size_t slot = 1; first == 0 && slot < table->slot_count; slot++) {
        ProtobufCell absent = table->absent[slot];
        for (size_t lane = 0; lane < count; lane++) {
            cells[slot * count + lane] = absent;
        }
    }
    for (uint32_t lane = first; lane < count; lane++) {
        if (LIKELY(protobuf_scan_one(table, messages[lane], cells + lane, count, arena, error))) {
            continue;
        }
        for (size_t slot = 1; slot < table->slot_count; slot++) {
            cells[slot * count + lane] = (ProtobufCell){0};
        }
        return lane;
    }
    return count;
}

bool protobuf_items_check(const ProtobufItems *items, Error *error) {
    return !items->failed ||
           error_set(error, ERROR_DECODE, "expected packed values of %.*s, but found other bytes",
                     BYTES_SHOWN(protobuf_field_type_name(items->field)));
}
