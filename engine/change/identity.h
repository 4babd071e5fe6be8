// identity.h: LANE_IDENTITY, by which a change finds the row that it replaces.
//
//   identity := table names {value} flags
//
// All but the flags, which are one byte, follow their sizes. `names` are the primary key's, and
// each value is as its envelope writes it. A table with no key has empty names and no values.
#ifndef ENGINE_CHANGE_IDENTITY_H
#define ENGINE_CHANGE_IDENTITY_H

#include "base/pack.h"

enum {
    IDENTITY_PARTIAL = 1,   // Its source may leave out all of a before-image but the key.
    IDENTITY_REPLACES = 2,  // An update that came with no before-image.
    IDENTITY_TRUNCATES = 4, // All the table's rows are gone.
    IDENTITY_SPARSE = 8,    // Columns that its LANE_SHAPE lacks were not sent, and are not NULL.
};

typedef struct {
    Bytes table; // With its size, so that it is a prefix of `key`.
    Bytes names;
    Bytes key; // All but the flags.
    uint8_t flags;
} Identity;

static inline Identity identity_of_key(Bytes key) {
    Reader reader = {.input = key};
    unpack_bytes(&reader);
    Bytes table = bytes_take(key, reader.offset);
    return (Identity){table, unpack_bytes(&reader), key, 0};
}

// The table and the names, which all the keys that follow from them start with.
static inline Bytes identity_head(Identity identity) {
    return bytes_between(identity.key.data, identity.names.data + identity.names.size);
}

static inline Identity identity_read(Bytes bytes) {
    Identity identity = identity_of_key(bytes_take(bytes, bytes.size - 1));
    identity.flags = bytes.data[bytes.size - 1];
    return identity;
}

#endif
