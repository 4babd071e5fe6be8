// protobuf_frames.h: reads messages that name their schema and their type, in a prefix or in a
// header. It keeps what it makes of each schema, and serves one thread. Start with the first three
// members set, and release the arena at the end.
#ifndef ENGINE_FORMAT_PROTOBUF_FRAMES_H
#define ENGINE_FORMAT_PROTOBUF_FRAMES_H

#include "engine/registry.h"
#include "protobuf/decode.h"

// One type of message in one registered schema.
typedef struct ProtobufVersion {
    struct ProtobufVersion *next; // Of the same schema.
    const ProtobufMessage *message;
    uint64_t rank;                  // A later version's is greater, as far as can be told.
    const ProtobufProgram *program; // NULL if nothing is wanted, or if it cannot be used,
    const Error *problem;           // for this reason.
    struct ProtobufVersion *next_in_batch;
    uint32_t *rows, row_count; // Its rows in the batch in hand.
} ProtobufVersion;

typedef struct {
    Registry *registry;
    const Type *wanted; // NULL if there is only finding to do.
    ProtobufMapping mapping;
    Arena arena;
    JsonNames ids;
    struct ProtobufRegistered *schemas; // For each of those.
} ProtobufFrames;

// ERROR_SCHEMA if it is not a schema that can be read.
MUST_CHECK const ProtobufSchema *protobuf_parse_registered(const RegistrySchema *entry,
                                                           Arena *arena, Error *error);

// Takes the frame off a record, unless `header` has bytes, and gives the same version each time.
// ERROR_DECODE makes a bad record.
MUST_CHECK ProtobufVersion *protobuf_frames_open(ProtobufFrames *frames, Bytes *record,
                                                 Bytes header, Error *error);

// As `protobuf_decode`, for framed records.
MUST_CHECK bool protobuf_frames_decode(ProtobufFrames *frames, const Bytes *records,
                                       const Bytes *headers_or_null, Selection rows,
                                       Vector *columns, Arena *arena, Failures *failures,
                                       Error *error);

#endif
