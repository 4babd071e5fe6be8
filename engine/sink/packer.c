#include "engine/sink/packer.h"

#include "avro/container.h"
#include "base/digest/digest.h"
#include "engine/format/declared.h"
#include "kproto/message.h"

struct Packer {
    void (*append)(const Packer *packer, const Batch *batch, const Packing *packing, Buffer *out);
    const CodecWriter *key, *value; // The first is NULL where there are no keys.
    uint32_t key_column, value_column;
    const Definition *definition; // NULL for a query's results.
    uint8_t sync[AVRO_SYNC_SIZE];
};

static bool batch_is_tombstone(const Batch *batch, uint32_t row) {
    const Vector *changes = batch->lanes[LANE_CHANGE];
    return changes != NULL && changes->integers[row] == CHANGE_TOMBSTONE;
}

static Bytes packing_bytes(const Packing *packing, Span span) {
    if (span.count == CODEC_NULL) return BYTES("");
    return (Bytes){buffer_bytes(packing->scratch).data + span.start, span.count};
}

static void buffer_append_sized(Buffer *out, const Vector *texts, uint32_t row) {
    buffer_append_varint(out,
                         zigzag_encode(texts->nulls[row] ? -1 : (int64_t)texts->texts[row].size));
    if (!texts->nulls[row]) buffer_append(out, texts->texts[row]);
}

// Completes the message that starts at `start` with the headers of the record that caused it.
static void message_add_headers(Buffer *out, size_t start, MessageHead head, const Vector *headers,
                                uint32_t row) {
    if (headers == NULL || headers->nulls[row] || headers->lists[row].count == 0) return;
    Span span = headers->lists[row];
    size_t size = out->size;
    buffer_append_varint(out, zigzag_encode(span.count));
    for (uint32_t element = span.start; element < span.start + span.count; element++) {
        buffer_append_sized(out, &headers->children->children[0], element);
        buffer_append_sized(out, &headers->children->children[1], element);
    }
    head.headers_size = (uint32_t)(out->size - size);
    if (!out->failed) memcpy(out->data + start, &head, sizeof head);
}

static void packer_append_messages(const Packer *packer, const Batch *batch, const Packing *packing,
                                   Buffer *out) {
    const Definition *definition = packer->definition;
    WindowKind window = definition != NULL ? definition->window : WINDOW_NONE;
    uint32_t suffix_size = window == WINDOW_NONE ? 0 : window == WINDOW_SESSION ? 16 : 8;
    for (uint32_t at = 0; at < batch->selection.count; at++) {
        uint32_t row = batch->selection.rows[at];
        Span key_span = packer->key != NULL ? packing->keys[row] : (Span){0, CODEC_NULL};
        Bytes key = packing_bytes(packing, key_span);
        Bytes value = packing_bytes(packing, packing->values[row]);
        bool has_key = key_span.count != CODEC_NULL;
        // All of a key's windows share a partition.
        MessageHead head = {.timestamp_ms = MESSAGE_NOW,
                            .partition = MESSAGE_ANY_PARTITION,
                            .hashed_size = (uint32_t)key.size,
                            .key_size = has_key ? key_span.count + suffix_size : MESSAGE_NULL,
                            .value_size = packing->values[row].count == CODEC_NULL
                                              ? MESSAGE_NULL
                                              : (uint32_t)value.size};
        if (definition != NULL) {
            const Vector *times = &batch->columns[definition->message->field_count];
            if (!times->nulls[row]) head.timestamp_ms = times->integers[row];
        }
        size_t start = out->size;
        buffer_append(out, (Bytes){(const uint8_t *)&head, sizeof head});
        buffer_append(out, key);
        if (has_key && window != WINDOW_NONE) {
            const Vector *bounds = &batch->columns[definition->keys->field_count];
            declared_append_window(out, window, bounds[0].integers[row], bounds[1].integers[row]);
        }
        buffer_append(out, value);
        if (definition != NULL) {
            message_add_headers(out, start, head, batch->lanes[LANE_HEADERS], row);
        }
    }
}

static void packer_append_deletion(const Packer *packer, Bytes keys, Buffer *out) {
    if (packer->definition->value_encoding.kind != ENCODING_JSON) {
        buffer_append(out, keys);
        return;
    }
    buffer_append(out, keys.size > 0 ? bytes_take(keys, keys.size - 1) : BYTES("{"));
    if (keys.size > 2) buffer_append_byte(out, ',');
    buffer_append_text(out, "\"" DECLARED_DELETED "\":true}");
}

static void packer_append_lines(const Packer *packer, const Batch *batch, const Packing *packing,
                                Buffer *out) {
    for (uint32_t at = 0; at < batch->selection.count; at++) {
        uint32_t row = batch->selection.rows[at];
        if (batch_is_tombstone(batch, row)) {
            packer_append_deletion(packer, packing_bytes(packing, packing->keys[row]), out);
        } else {
            buffer_append(out, packing_bytes(packing, packing->values[row]));
        }
        buffer_append_byte(out, '\n');
    }
}

// Rows that lie one after another, as all do unless some failed, make one block.
static void packer_append_blocks(const Packer *packer, const Batch *batch, const Packing *packing,
                                 Buffer *out) {
    const uint32_t *rows = batch->selection.rows;
    for (uint32_t first = 0, end = 0; first < batch->selection.count; first = end) {
        Span block = {packing->values[rows[first]].start, 0};
        while (end < batch->selection.count &&
               packing->values[rows[end]].start == block.start + block.count) {
            block.count += packing->values[rows[end++]].count;
        }
        avro_block_write(out, end - first, packing_bytes(packing, block), packer->sync);
    }
}

void packer_append(const Packer *packer, const Batch *batch, const Packing *packing, Buffer *out) {
    packer->append(packer, batch, packing, out);
}

// Parts the selected rows into those that have values and the tombstones.
static bool packing_part(const Batch *batch, Packing *packing, Selection *alive, Selection *dead,
                         Error *error) {
    *alive = batch->selection;
    *dead = (Selection){alive->rows, 0};
    if (batch->lanes[LANE_CHANGE] == NULL) return true;
    uint32_t count = alive->count;
    uint32_t *rows = arena_reserve_array(packing->arena, count, 2 * sizeof *rows, error);
    if (rows == NULL) return false;
    *alive = (Selection){rows, 0};
    *dead = (Selection){rows + count, 0};
    for (uint32_t at = 0; at < count; at++) {
        uint32_t row = batch->selection.rows[at];
        if (batch_is_tombstone(batch, row)) {
            rows[count + dead->count++] = row;
            packing->values[row] = (Span){0, CODEC_NULL};
        } else {
            rows[alive->count++] = row;
        }
    }
    return true;
}

bool packer_encode(const Packer *packer, const Batch *batch, Packing *packing, Error *error) {
    packing->scratch->size = 0;
    packing->keys = arena_reserve_array(packing->arena, batch->count, 2 * sizeof(Span), error);
    if (packing->keys == NULL) return false;
    packing->values = packing->keys + batch->count;
    Selection alive, dead;
    if (!packing_part(batch, packing, &alive, &dead, error)) return false;
    CodecWrite values = {batch->columns + packer->value_column,
                         alive,
                         packing->scratch,
                         packing->values,
                         packing->arena,
                         packing->failures};
    CodecWrite keys = values;
    keys.columns = batch->columns + packer->key_column;
    keys.selection = packer->append == packer_append_lines ? dead : batch->selection;
    keys.spans = packing->keys;
    return (packer->key == NULL || keys.selection.count == 0 ||
            packer->key->write(packer->key, &keys, error)) &&
           (alive.count == 0 || packer->value->write(packer->value, &values, error)) &&
           buffer_check(packing->scratch, error);
}

static bool packer_create_writers(Packer *packer, const CodecOptions *key_or_null,
                                  const CodecOptions *value, Arena *arena, Error *error) {
    if (key_or_null != NULL) {
        packer->key = codec_writer_create(key_or_null, arena, error);
        if (packer->key == NULL) return false;
    }
    packer->value = codec_writer_create(value, arena, error);
    return packer->value != NULL;
}

const Packer *packer_for_definition(const Definition *definition, Registry *registry, Arena *arena,
                                    Error *error) {
    Packer *packer = arena_allocate(arena, sizeof *packer, error);
    if (packer == NULL) return NULL;
    const Type *message = definition->message;
    uint32_t value_column = message->field_count - definition->values->field_count;
    CodecOptions key, value;
    if (definition->path != NULL) {
        *packer = (Packer){packer_append_lines, .definition = definition};
        value = (CodecOptions){definition->value_encoding, .row = message};
        value.encoding.is_bare &= message->field_count == 1;
        key = value;
        key.encoding.is_bare = false;
        key.row = type_struct(arena, message->fields, value_column, error);
        if (key.row == NULL) return NULL;
    } else {
        *packer = (Packer){packer_append_messages, .value_column = value_column,
                           .definition = definition};
        if (!codec_options_of(&key, definition, true, registry, arena, error) ||
            !codec_options_of(&value, definition, false, registry, arena, error)) {
            return NULL;
        }
    }
    return packer_create_writers(packer, &key, &value, arena, error) ? packer : NULL;
}

static CodecOptions shape_value_options(const ResultShape *shape) {
    return (CodecOptions){.encoding = {shape->kind, .delimiter = ',', .full_name = BYTES("")},
                          .row = shape->row,
                          .registry = shape->registry,
                          .key_of = BYTES(""),
                          .style = CODEC_AS_RESULTS};
}

// A sync marker need only be unlikely in the data. One that follows from the schema lets a later
// run add to the file.
static bool shape_derive(const ResultShape *shape, Buffer *schema, uint8_t sync[AVRO_SYNC_SIZE],
                         Error *error) {
    CodecOptions options = shape_value_options(shape);
    if (!codec_derive_schema(&options, schema, error) || !buffer_check(schema, error)) return false;
    uint8_t digest[DIGEST_SIZE_MAX];
    memcpy(sync, digest_of(DIGEST_SHA256, buffer_bytes(schema), digest).data, AVRO_SYNC_SIZE);
    return true;
}

bool packer_describe(const ResultShape *shape, Buffer *header, Error *error) {
    Buffer schema = {0};
    uint8_t sync[AVRO_SYNC_SIZE];
    bool derived = shape_derive(shape, &schema, sync, error);
    if (derived) avro_header_write(header, buffer_bytes(&schema), sync);
    buffer_release(&schema);
    return derived;
}

const Packer *packer_for_results(const ResultShape *shape, Arena *arena, Error *error) {
    Packer *packer = arena_allocate(arena, sizeof *packer, error);
    if (packer == NULL) return NULL;
    *packer = (Packer){packer_append_messages, .key_column = shape->row->field_count};
    CodecOptions value = shape_value_options(shape), key = value;
    key.encoding.kind = ENCODING_JSON;
    key.row = shape->keys;
    key.style = CODEC_AS_ARRAY;
    if (shape->topic == NULL) {
        packer->append = packer_append_blocks;
        Buffer schema = {0};
        bool derived = shape_derive(shape, &schema, packer->sync, error);
        buffer_release(&schema);
        if (!derived) return NULL;
    } else if (shape->kind == ENCODING_AVRO) {
        value.subject = arena_printf(arena, error, "%s-value", shape->topic);
        if (value.subject == NULL) return NULL;
    }
    return packer_create_writers(packer, shape->keys != NULL ? &key : NULL, &value, arena, error)
               ? packer
               : NULL;
}
