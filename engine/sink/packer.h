// packer.h: turns rows into what a sink holds, by way of codecs: a topic's messages, a file's lines
// or an Avro container's blocks. A packer lives in its arena and serves all threads.
#ifndef ENGINE_SINK_PACKER_H
#define ENGINE_SINK_PACKER_H

#include "engine/codec/codec.h"
#include "engine/sink/sinks.h"
#include "engine/sink/tables.h"

typedef struct Packer Packer;

// One batch between the two steps. The caller sets the first three, and zeroes the rest.
typedef struct {
    Buffer *scratch;
    Arena *arena;
    Failures *failures;
    Span *keys, *values;
    KafkaTopic **topics; // By row, where TOPIC_KEY chooses; NULL is the sink's own.
    const Error *halt;   // The rows from some point on were left out, and the run must end so.
} Packing;

// Each kind embeds this at the start of its own struct.
struct Packer {
    // Encodes the selected rows, and leaves out of the selection those that give nothing.
    bool (*encode)(const Packer *packer, Batch *batch, Packing *packing, Error *error);
    // For any of those rows that have not failed. Messages are packed as in kproto/message.h.
    void (*append)(const Packer *packer, const Batch *batch, const Packing *packing, Buffer *out);
    void (*release)(Packer *packer); // May be NULL. Only one with `sinks` needs the call.
};

// Making a packer registers its schemas, but for those that depend on a row's table or topic.

// All that this points to must outlive the packer.
typedef struct {
    const MessagePlan *plan;
    const char *topic;
    EncodingKind value_kind; // Where the plan has no definition.
    bool guards_formulas;    // Its delimited values are CSV, for spreadsheets.
    Registry *registry;
    Sinks *sinks; // These three may be left out for a plan that `message_plan_of` made.
    KnownTables *tables;
    Warnings warnings;
} PackerOptions;

MUST_CHECK Packer *packer_for_messages(const PackerOptions *options, Arena *arena, Error *error);

// Takes the rows that sql/definition.h describes. It gives messages or, for a path, a line of all
// the columns; there a tombstone has only the keys.
MUST_CHECK Packer *packer_for_definition(const Definition *definition, Registry *registry,
                                         Arena *arena, Error *error);

// A query's results, as an Avro container's blocks.
MUST_CHECK Packer *packer_for_container(const Type *row, Arena *arena, Error *error);

// Appends what such a container starts with: the same bytes for the same row.
MUST_CHECK bool packer_describe(const Type *row, Buffer *header, Error *error);

// For the kinds of packer.
MUST_CHECK bool packing_start(Packing *packing, uint32_t row_count, Error *error);

static inline Bytes packing_bytes(const Packing *packing, Span span) {
    if (span.count == CODEC_NULL) return BYTES("");
    return (Bytes){buffer_bytes(packing->scratch).data + span.start, span.count};
}

#endif
