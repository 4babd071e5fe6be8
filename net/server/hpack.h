// hpack.h: HTTP/2's header compression (RFC 7541). It does no I/O. All of it is decoded; what we
// write is plain literals, so writing keeps no state.
#ifndef NET_SERVER_HPACK_H
#define NET_SERVER_HPACK_H

#include "base/arena.h"
#include "base/buffer.h"

enum { HPACK_TABLE_SIZE = 4096, HPACK_ENTRY_OVERHEAD = 32 };

// The dynamic table, newest entry first. `HpackTable table = {0}` is ready.
typedef struct {
    uint16_t count, text_size;
    uint16_t forgone; // How far below HPACK_TABLE_SIZE the peer has set its capacity.
    struct {
        uint16_t name_size, value_size;
    } entries[HPACK_TABLE_SIZE / HPACK_ENTRY_OVERHEAD];
    uint8_t text[HPACK_TABLE_SIZE];
} HpackTable;

typedef struct {
    Bytes name, value;
} HpackField;

// Both take from the front of a whole header block, and fail if it is malformed or memory is short;
// the table is then of no use. The first takes the changes of capacity that may begin a block. The
// second needs a block that is not empty, and its field is valid until it is next called.
MUST_CHECK bool hpack_read_start(HpackTable *table, Bytes *block);
MUST_CHECK bool hpack_read_field(HpackTable *table, Bytes *block, Arena *arena, HpackField *field);

void hpack_write_no_table(Buffer *block); // Sets the capacity of the peer's table to nothing.
void hpack_write_field(Buffer *block, Bytes name, Bytes value);

#endif
