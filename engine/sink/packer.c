// The packers of files. composer.c has the one of messages.
#include "engine/sink/packer.h"

#include "avro/container.h"
#include "base/digest/digest.h"
#include "engine/change/change.h"

typedef struct {
    Packer base;
    const CodecWriter *line, *deletion;
    bool is_json;
} LinePacker;

typedef struct {
    Packer base;
    const CodecWriter *datum;
    uint8_t sync[AVRO_SYNC_SIZE];
} BlockPacker;

bool packing_start(Packing *packing, uint32_t row_count, Error *error) {
    packing->scratch->size = 0;
    packing->keys = arena_reserve_array(packing->arena, row_count, 2 * sizeof(Span), error);
    if (packing->keys != NULL) packing->values = packing->keys + row_count;
    return packing->keys != NULL;
}

static bool packing_write(const Packing *packing, const CodecWriter *writer, const Batch *batch,
                          Selection rows, Error *error) {
    CodecWrite write = {batch->columns,  rows,           packing->scratch,
                        packing->values, packing->arena, packing->failures};
    return rows.count == 0 ||
           (writer->write(writer, &write, error) && buffer_check(packing->scratch, error));
}

static bool lines_encode(const Packer *base, Batch *batch, Packing *packing, Error *error) {
    const LinePacker *packer = (const LinePacker *)base;
    unsigned tombstones = CHANGE_BIT(CHANGE_TOMBSTONE);
    Selection alive = batch->selection, dead = alive;
    if (batch->lanes[LANE_CHANGE] == NULL) dead.count = 0;
    return packing_start(packing, batch->count, error) &&
           changes_leave_out(batch, tombstones, &alive, packing->arena, error) &&
           changes_leave_out(batch, ~tombstones, &dead, packing->arena, error) &&
           packing_write(packing, packer->deletion, batch, dead, error) &&
           packing_write(packing, packer->line, batch, alive, error);
}

static void lines_append(const Packer *base, const Batch *batch, const Packing *packing,
                         Buffer *out) {
    for (uint32_t at = 0; at < batch->selection.count; at++) {
        uint32_t row = batch->selection.rows[at];
        Bytes line = packing_bytes(packing, packing->values[row]);
        if (change_of(batch, row) == CHANGE_TOMBSTONE && ((const LinePacker *)base)->is_json) {
            buffer_append(out, line.size > 0 ? bytes_take(line, line.size - 1) : BYTES("{"));
            if (line.size > 2) buffer_append_byte(out, ',');
            line = BYTES("\"" DELETED_MARK "\":true}");
        }
        buffer_append(out, line);
        buffer_append_byte(out, '\n');
    }
}

static Packer *packer_for_lines(const Definition *definition, Arena *arena, Error *error) {
    const Type *message = definition->message;
    CodecOptions line = {definition->value_encoding, .row = message}, keys = line;
    line.encoding.is_bare &= message->field_count == 1;
    keys.encoding.is_bare = false;
    keys.row = type_struct(arena, message->fields,
                           message->field_count - definition->values->field_count, error);
    LinePacker *packer = keys.row == NULL ? NULL : arena_reserve(arena, sizeof *packer, error);
    if (packer == NULL) return NULL;
    *packer = (LinePacker){{lines_encode, lines_append, NULL},
                           .line = codec_writer_create(&line, arena, error),
                           .is_json = line.encoding.kind == ENCODING_JSON};
    if (packer->line != NULL) packer->deletion = codec_writer_create(&keys, arena, error);
    return packer->deletion != NULL ? &packer->base : NULL;
}

Packer *packer_for_definition(const Definition *definition, Registry *registry, Arena *arena,
                              Error *error) {
    if (definition->path != NULL) return packer_for_lines(definition, arena, error);
    MessagePlan *plan = arena_reserve(arena, sizeof *plan, error);
    if (plan == NULL) return NULL;
    *plan = message_plan_of(definition);
    PackerOptions options = {plan, definition->topic, .registry = registry};
    return packer_for_messages(&options, arena, error);
}

static bool blocks_encode(const Packer *base, Batch *batch, Packing *packing, Error *error) {
    return packing_start(packing, batch->count, error) &&
           packing_write(packing, ((const BlockPacker *)base)->datum, batch, batch->selection,
                         error);
}

// Rows that lie one after another, as all do unless some failed, make one block.
static void blocks_append(const Packer *base, const Batch *batch, const Packing *packing,
                          Buffer *out) {
    const uint32_t *rows = batch->selection.rows;
    for (uint32_t first = 0, end = 0; first < batch->selection.count; first = end) {
        Span block = {packing->values[rows[first]].start, 0};
        while (end < batch->selection.count &&
               packing->values[rows[end]].start == block.start + block.count) {
            block.count += packing->values[rows[end++]].count;
        }
        avro_block_write(out, end - first, packing_bytes(packing, block),
                         ((const BlockPacker *)base)->sync);
    }
}

static CodecOptions container_options(const Type *row) {
    return (CodecOptions){.encoding = {ENCODING_AVRO, .full_name = BYTES("")},
                          .row = row,
                          .key_of = BYTES(""),
                          .style = CODEC_AS_RESULTS};
}

// A sync marker need only be unlikely in the data. One that follows from the schema lets a later
// run add to the file.
static bool container_derive(const Type *row, Buffer *header_or_null, uint8_t sync[AVRO_SYNC_SIZE],
                             Error *error) {
    CodecOptions options = container_options(row);
    Buffer schema = {0};
    bool is_derived = codec_derive_schema(&options, &schema, error);
    uint8_t digest[DIGEST_SIZE_MAX];
    memcpy(sync, digest_of(DIGEST_SHA256, buffer_bytes(&schema), digest).data, AVRO_SYNC_SIZE);
    if (header_or_null != NULL) avro_header_write(header_or_null, buffer_bytes(&schema), sync);
    buffer_release(&schema);
    return is_derived;
}

bool packer_describe(const Type *row, Buffer *header, Error *error) {
    uint8_t sync[AVRO_SYNC_SIZE];
    return container_derive(row, header, sync, error);
}

Packer *packer_for_container(const Type *row, Arena *arena, Error *error) {
    BlockPacker *packer = arena_reserve(arena, sizeof *packer, error);
    if (packer == NULL) return NULL;
    CodecOptions options = container_options(row);
    *packer = (BlockPacker){{blocks_encode, blocks_append, NULL},
                            .datum = codec_writer_create(&options, arena, error)};
    return packer->datum != NULL && container_derive(row, NULL, packer->sync, error) ? &packer->base
                                                                                     : NULL;
}
