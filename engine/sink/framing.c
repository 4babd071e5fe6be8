// Puts keys and values that have been written together with the rest of their messages.
#include "base/checksum.h"
#include "base/varint.h"
#include "engine/format/declared.h"
#include "engine/sink/composer.h"
#include "sql/function.h"

// What is the same for every row of a batch.
typedef struct {
    const Vector *headers; // One for each of `fields`.
    const Field *fields;
    uint32_t header_count;
    const Vector *kept_headers; // These three may be NULL.
    const Vector *partition_keys, *times;
    int partition_key; // The choice; or -1, as a producer would by itself.
    bool uses_crc32;
} Frame;

static ALWAYS_INLINE uint8_t *put_counted(uint8_t *to, Bytes bytes) {
    to = varint_store(to, zigzag_encode((int64_t)bytes.size));
    return (uint8_t *)memcpy(to, bytes.data, bytes.size) + bytes.size;
}

static ALWAYS_INLINE void header_append(Buffer *out, Bytes name, const Vector *values,
                                        uint32_t row) {
    bool is_null = values->nulls[row];
    Bytes value = is_null ? BYTES("") : values->texts[row];
    uint8_t *to = buffer_reserve(out, name.size + value.size + 2 * VARINT_SIZE_MAX);
    if (to == NULL) return;
    to = put_counted(put_counted(to, name), value);
    if (is_null) to[-1] = (uint8_t)zigzag_encode(-1);
    out->size = (size_t)(to - out->data);
}

// A reader would take these for the ids of the schemas that we wrote by.
static bool header_names_schema(Bytes name) {
    return bytes_equal(name, BYTES("__key_schema_id")) ||
           bytes_equal(name, BYTES("__value_schema_id"));
}

static void frame_append_headers(const Frame *frame, uint32_t row, Buffer *out) {
    const Vector *lane = frame->kept_headers;
    Span kept = lane == NULL || lane->nulls[row] ? (Span){0, 0} : lane->lists[row];
    const Vector *parts = kept.count > 0 ? lane->children->children : NULL;
    uint32_t count = frame->header_count;
    for (uint32_t at = kept.start; at < kept.start + kept.count; at++) {
        count += !header_names_schema(parts[0].texts[at]);
    }
    if (count == 0) return;
    buffer_append_varint(out, zigzag_encode(count));
    for (uint32_t at = kept.start; at < kept.start + kept.count; at++) {
        Bytes name = parts[0].texts[at];
        if (!header_names_schema(name)) header_append(out, name, &parts[1], at);
    }
    for (uint32_t at = 0; at < frame->header_count; at++) {
        header_append(out, frame->fields[at].name, &frame->headers[at], row);
    }
}

// Most headers are constants or say where the chunk came from, so that all rows share their text.
static bool frame_has_same_headers(const Frame *frame, Selection rows) {
    if (frame->kept_headers != NULL || frame->header_count == 0 || rows.count == 0) return false;
    for (const Vector *values = frame->headers; values < frame->headers + frame->header_count;
         values++) {
        if (values->nulls[rows.rows[0]]) return false;
        Bytes first = values->texts[rows.rows[0]];
        FOR_SELECTED (row, rows) {
            Bytes text = values->texts[row];
            if (values->nulls[row] || text.data != first.data || text.size != first.size) {
                return false;
            }
        }
    }
    return true;
}

// Left to itself, librdkafka spreads the messages whose keys are empty.
static void frame_choose_partition(const Frame *frame, uint32_t row, Bytes key, MessageHead *head) {
    bool has_key = head->key_size != MESSAGE_NULL;
    if (frame->partition_keys != NULL) {
        has_key = !frame->partition_keys->nulls[row];
        key = has_key ? frame->partition_keys->texts[row] : BYTES("");
    }
    if (frame->partition_key < 0 && !has_key) return;
    if (frame->partition_key == PARTITION_KEY_NONE || !has_key) {
        head->partition = 0;
        return;
    }
    bool is_spread = frame->partition_key < 0 && frame->uses_crc32 && key.size == 0;
    head->partition = is_spread ? MESSAGE_ANY_PARTITION : MESSAGE_HASHED_PARTITION;
    head->hash = frame->uses_crc32 ? checksum_crc32(0, key) : message_hash(key);
}

static Frame frame_of(const MessagePlan *plan, const Batch *batch) {
    const StructureValue *partition_key = &plan->structure->of[STRUCTURE_PARTITION_KEY];
    Span headers = plan->parts[PART_HEADERS], partition = plan->parts[PART_PARTITION];
    return (Frame){batch->columns + headers.start,
                   plan->row->fields + headers.start,
                   headers.count,
                   plan->keeps_headers ? batch->lanes[LANE_HEADERS] : NULL,
                   partition.count > 0 ? &batch->columns[partition.start] : NULL,
                   plan->definition != NULL ? &batch->columns[plan->time_column] : NULL,
                   partition_key->is_given ? partition_key->choice : -1,
                   structure_is(plan->structure, STRUCTURE_PARTITIONER, PARTITIONER_CRC32)};
}

// All of a key's windows share a partition, since the hash is taken without them.
void composer_append(const Packer *packer, const Batch *batch, const Packing *packing,
                     Buffer *out) {
    const MessagePlan *plan = ((const Composer *)packer)->plan;
    const Frame frame = frame_of(plan, batch);
    WindowKind window = plan->definition != NULL ? plan->definition->window : WINDOW_NONE;
    const uint8_t *written = buffer_bytes(packing->scratch).data;
    Buffer shared = {0};
    if (frame_has_same_headers(&frame, batch->selection)) {
        frame_append_headers(&frame, batch->selection.rows[0], &shared);
    }
    FOR_SELECTED (row, batch->selection) {
        Span key_span = packing->keys[row], value_span = packing->values[row];
        MessageHead head = {MESSAGE_NOW, MESSAGE_ANY_PARTITION, .key_size = key_span.count,
                            .value_size = value_span.count};
        Bytes key = {written + key_span.start, key_span.count == CODEC_NULL ? 0 : key_span.count};
        if (frame.times != NULL && !frame.times->nulls[row]) {
            head.timestamp_ms = frame.times->integers[row];
        }
        frame_choose_partition(&frame, row, key, &head);
        size_t start = out->size;
        if (buffer_reserve(out, sizeof head) == NULL) break;
        out->size += sizeof head;
        if (key.size > 0) buffer_append(out, key);
        if (window != WINDOW_NONE && key_span.count != CODEC_NULL) {
            const Vector *bounds = &batch->columns[plan->definition->keys->field_count];
            declared_append_window(out, window, bounds[0].integers[row], bounds[1].integers[row]);
            head.key_size = (uint32_t)(out->size - start - sizeof head);
        }
        if (value_span.count != CODEC_NULL) {
            buffer_append(out, (Bytes){written + value_span.start, value_span.count});
        }
        size_t headers_start = out->size;
        if (shared.size > 0 && !shared.failed) {
            buffer_append(out, buffer_bytes(&shared));
        } else if (frame.header_count > 0 || frame.kept_headers != NULL) {
            frame_append_headers(&frame, row, out);
        }
        head.headers_size = (uint32_t)(out->size - headers_start);
        if (!out->failed) memcpy(out->data + start, &head, sizeof head);
    }
    buffer_release(&shared);
}
