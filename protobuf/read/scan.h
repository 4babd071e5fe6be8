// scan.h: sorts the fields of messages into *slots*, by a table that is indexed by tag. This is the
// only code that follows the order of the wire; what comes after it works a column at a time.
//
// A slot's cell is the field's last value, or what its absence means. The pieces of a message that
// comes several times are joined, and a oneof keeps only its last member. A repeated field's cell
// is the stretch of the message that holds all its values.
#ifndef PROTOBUF_READ_SCAN_H
#define PROTOBUF_READ_SCAN_H

#include "protobuf/shape.h"

typedef enum { ROUTE_REPLACE, ROUTE_JOIN, ROUTE_GATHER, ROUTE_CHOOSE, ROUTE_REFUSE } ProtobufManner;

typedef struct {
    uint16_t slot; // 0 takes whatever is not wanted.
    uint16_t manner;
} ProtobufRoute;

typedef struct ProtobufTable {
    const ProtobufMessage *message;
    ProtobufMapping mapping;
    const ProtobufRoute *routes; // By tag, for the low numbers.
    uint32_t route_count, slot_count;
    const uint16_t *field_slots, *oneof_slots; // A oneof's cell is absent if all its members are.
    const ProtobufField **fields;              // By slot.
    const ProtobufCell *absent;                // By slot.
} ProtobufTable;

// Has a slot for each wanted field, or for all. Only the natural mapping refuses a wanted field
// that comes with the wrong wire type; Connect passes over it.
MUST_CHECK const ProtobufTable *protobuf_table_create(const ProtobufMessage *message,
                                                      const bool *wanted_or_null,
                                                      ProtobufMapping mapping, Arena *arena,
                                                      Error *error);

// Fills `cells[slot * count + lane]` for the messages from lane `first` on, and returns `count`.
// Or it returns the lane of one that is malformed, whose cells are then absent, with ERROR_DECODE:
// call again with the next. Joined messages live in the arena.
MUST_CHECK uint32_t protobuf_scan(const ProtobufTable *table, const ProtobufCell *messages,
                                  uint32_t first, uint32_t count, ProtobufCell *cells, Arena *arena,
                                  Error *error);

// The values of a repeated field, packed or not, or the pieces of a message.
typedef struct {
    const ProtobufField *field;
    const uint8_t *at, *end;
    const uint8_t *packed_end; // NULL outside a packed run.
    bool failed;               // A packed run ends within a value.
} ProtobufItems;

static inline ProtobufItems protobuf_items(const ProtobufField *field, ProtobufCell stretch) {
    const uint8_t *end = stretch.at == NULL ? NULL : stretch.at + (size_t)stretch.bits;
    return (ProtobufItems){.field = field, .at = stretch.at, .end = end};
}

static ALWAYS_INLINE bool protobuf_items_next(ProtobufItems *items, ProtobufCell *cell) {
    const ProtobufField *field = items->field;
    while (items->at != items->end) {
        if (items->packed_end != NULL && items->at != items->packed_end) {
            items->at = protobuf_read_cell(items->at, items->packed_end, field->wire, cell);
            items->failed = items->at == NULL;
            return !items->failed;
        }
        uint64_t tag;
        items->packed_end = NULL;
        items->at = protobuf_read_field(items->at, items->end, &tag, cell);
        CHECK(items->at != NULL);
        if (tag == protobuf_tag(field->number, field->wire)) return true;
        if (tag == protobuf_tag(field->number, WIRE_SIZED) && protobuf_field_can_pack(field)) {
            items->packed_end = items->at;
            items->at = cell->at;
        }
    }
    return false;
}

MUST_CHECK bool protobuf_items_check(const ProtobufItems *items, Error *error);

// Makes `entries` an array of the cells of a map's entries, of which none has a later one's key.
MUST_CHECK bool protobuf_map_entries(Buffer *entries, const ProtobufField *field,
                                     ProtobufCell stretch, Error *error);

#endif
