#include "kproto/log/records.h"

#include "kproto/log/legacy.h"

enum { RECORD_SIZE_MIN = 7 };

// A batch whose records are ready to be split.
typedef struct {
    KafkaBatch batch;
    bool is_moved;   // The records are in `plain`, which may move while it grows,
    size_t plain_at; // at this place.
    int64_t from;    // Offsets before this are unwanted, or belong to an earlier batch.
    uint32_t first;  // The index of its first kept record.
} RecordsPart;

static RecordsPart *records_parts(const KafkaRecords *records, size_t *count) {
    *count = records->parts.size / sizeof(RecordsPart);
    return (RecordsPart *)(void *)records->parts.data;
}

static bool records_expand(KafkaRecords *records, KafkaBatch *batch, size_t size_max,
                           Error *error) {
    if (batch->compression != COMPRESSION_NONE && records->decompressor == NULL) {
        records->decompressor = decompressor_create(error);
        if (records->decompressor == NULL) return false;
    }
    if (batch->magic < 2) {
        return kafka_legacy_convert(batch, records->decompressor, size_max, &records->scratch,
                                    &records->plain, error);
    }
    return decompress(records->decompressor, batch->compression, batch->body, size_max,
                      &records->plain, error);
}

static bool records_add_part(KafkaRecords *records, const KafkaBatch *batch, int64_t from,
                             const KafkaLoad *load, Error *error) {
    if (load->check_crcs && !kafka_batch_verify(batch, error)) return false;
    if (batch->record_count == 0) return true;
    RecordsPart part = {.batch = *batch,
                        .from = from,
                        .is_moved = batch->magic < 2 || batch->compression != COMPRESSION_NONE,
                        .plain_at = records->plain.size};
    if (part.is_moved) {
        if (!records_expand(records, &part.batch, load->batch_bytes_max, error)) return false;
        part.batch.body.size = records->plain.size - part.plain_at;
    }
    if (part.batch.record_count > part.batch.body.size / RECORD_SIZE_MIN) {
        return error_set(error, ERROR_DECODE, "a batch of %zu bytes claims %" PRIu32 " records",
                         part.batch.body.size, part.batch.record_count);
    }
    buffer_append(&records->parts, (Bytes){(const uint8_t *)&part, sizeof part});
    return buffer_check(&records->parts, error);
}

static bool records_add_parts(KafkaRecords *records, Bytes batches, const KafkaLoad *load,
                              Error *error) {
    for (int64_t from = load->from; batches.size > 0;) {
        KafkaBatch batch;
        records->fault_offset = from;
        if (!kafka_batch_read(&batch, batches, error)) return false;
        records->fault_offset = MAX(from, batch.base_offset);
        if (!batch.control && !records_add_part(records, &batch, from, load, error)) return false;
        from = MAX(from, batch.last_offset + 1);
        batches = bytes_drop(batches, batch.bytes.size);
    }
    return true;
}

// Makes room for every record of the parts.
static bool records_reserve(KafkaRecords *records, size_t *capacity, Error *error) {
    size_t part_count;
    const RecordsPart *parts = records_parts(records, &part_count);
    uint64_t total = 0;
    for (size_t part = 0; part < part_count; part++) {
        total += parts[part].batch.record_count;
    }
    size_t each = sizeof *records->values + sizeof *records->starts;
    if (total > INT32_MAX / each) {
        return error_set(error, ERROR_LIMIT, "a batch has too many records: %" PRIu64, total);
    }
    *capacity = (size_t)total;
    records->values = (Bytes *)(void *)buffer_reserve(&records->arrays, *capacity * each);
    if (records->values == NULL) return buffer_check(&records->arrays, error);
    records->starts = (const uint8_t **)(void *)(records->values + *capacity);
    return true;
}

// Reads a varint without minding the end: padding covers the few that precede each bounds check.
// It stops after ten bytes, whatever they hold.
static ALWAYS_INLINE uint64_t records_varint(const uint8_t **at) {
    const uint8_t *bytes = *at;
    if (LIKELY(bytes[0] < 0x80)) {
        *at += 1;
        return bytes[0];
    }
    uint64_t value = (bytes[0] & 0x7fu) | (uint64_t)bytes[1] << 7;
    unsigned size = 2;
    for (; UNLIKELY(bytes[size - 1] >= 0x80) && size < 10; size++) {
        value ^= (uint64_t)(bytes[size] ^ 1u) << (7 * size); // The 1 clears the last byte's flag.
    }
    *at += size;
    return value;
}

// Passes over a key or value, and returns false if it would run past `end`.
static ALWAYS_INLINE bool records_field(const uint8_t **at, const uint8_t *end, Bytes *field) {
    uint64_t length = records_varint(at);
    if (UNLIKELY(*at >= end)) return false; // At least the header count must follow.
    if (length & 1) {
        *field = (Bytes){*at, 0};
        return length == zigzag_encode(-1);
    }
    if (UNLIKELY(length / 2 >= (size_t)(end - *at))) return false;
    *field = (Bytes){*at, (size_t)(length / 2)};
    *at += field->size;
    return true;
}

// Takes what `records_field` gave, which follows its length.
static bool records_is_null(Bytes field) {
    return field.size == 0 && field.data[-1] != 0;
}

static Bytes records_nullable(Reader *reader) {
    int64_t size = reader_zigzag(reader);
    return size == -1 ? (Bytes){NULL, 0} : reader_bytes(reader, (uint64_t)size);
}

KafkaHeader kafka_header_next(Reader *headers) {
    KafkaHeader header = {.name = reader_bytes(headers, (uint64_t)reader_zigzag(headers))};
    header.value = records_nullable(headers);
    return header;
}

// Checks the headers that end a record, and finds the last one with this name.
static bool records_scan_headers(Bytes headers, Bytes name, Bytes *found) {
    Reader reader = {.input = headers};
    int64_t count = reader_zigzag(&reader);
    for (; count > 0 && !reader.failed; count--) {
        KafkaHeader header = kafka_header_next(&reader);
        if (bytes_equal(header.name, name)) *found = header.value;
    }
    return count == 0 && !reader.failed && reader_remaining(&reader) == 0;
}

static bool records_note(KafkaRecords *records, size_t capacity, uint32_t index, Bytes value,
                         Error *error) {
    if (records->noted == NULL) {
        uint8_t *room = buffer_reserve(&records->noted_array, capacity * sizeof value);
        if (room == NULL) return buffer_check(&records->noted_array, error);
        records->noted = (Bytes *)(void *)room;
        for (size_t other = 0; other < capacity; other++) {
            records->noted[other] = BYTES("");
        }
    }
    records->noted[index] = value;
    return true;
}

static bool records_split(KafkaRecords *records, const RecordsPart *part, const KafkaLoad *load,
                          size_t capacity, Error *error) {
    const KafkaBatch *batch = &part->batch;
    const uint8_t *at = batch->body.data, *batch_end = at + batch->body.size;
    const int64_t from = part->from - batch->base_offset, until = load->until - batch->base_offset;
    const int64_t delta_max = batch->last_offset - batch->base_offset;
    const size_t size_min = load->keep_empty ? 0 : 1;
    Bytes *values = records->values;
    const uint8_t **starts = records->starts;
    uint32_t count = records->count, left = batch->record_count;
    int64_t previous = -1;
    for (; left > 0; left--) {
        uint64_t length = records_varint(&at);
        if (UNLIKELY(at > batch_end || length & 1 || length / 2 > (size_t)(batch_end - at))) break;
        const uint8_t *end = at + length / 2, *start = ++at;
        records_varint(&at);
        int64_t delta = zigzag_decode(records_varint(&at));
        Bytes key, value;
        if (UNLIKELY(!records_field(&at, end, &key) || !records_field(&at, end, &value))) break;
        if (UNLIKELY(delta <= previous || delta > delta_max)) break;
        bool is_due = delta >= from && delta < until, is_kept = is_due;
        if (UNLIKELY(value.size < size_min)) is_kept &= load->keep_blank && !records_is_null(value);
        if (UNLIKELY(*at != 0 || at + 1 != end)) {
            Bytes found = {NULL, 0};
            if (!records_scan_headers(bytes_between(at, end), load->noted_header, &found)) break;
            is_kept |= is_due && found.size > 0 && !records_is_null(value);
            if (is_kept && found.size > 0 &&
                !records_note(records, capacity, count, found, error)) {
                return false;
            }
        }
        values[count] = value;
        starts[count] = start;
        count += is_kept;
        previous = delta;
        at = end;
    }
    records->count = count;
    if (left == 0 && at == batch_end) return true;
    records->fault_offset = batch->base_offset + previous + 1;
    return error_set(error, ERROR_DECODE,
                     left > 0 ? "a record is malformed" : "a batch has bytes after its records");
}

bool kafka_records_load(KafkaRecords *records, Bytes batches, const KafkaLoad *load, Error *error) {
    records->count = 0;
    records->noted = NULL;
    records->parts.size = records->plain.size = 0;
    bool is_sound = records_add_parts(records, batches, load, error);

    // The batches before a damaged one are still split, and a fault among them is the earlier.
    size_t capacity = 0, part_count;
    if (!records_reserve(records, &capacity, error)) return false;
    RecordsPart *parts = records_parts(records, &part_count);
    for (size_t index = 0; index < part_count; index++) {
        RecordsPart *part = &parts[index];
        if (part->is_moved) {
            part->batch.body.data = buffer_bytes(&records->plain).data + part->plain_at;
        }
        part->first = records->count;
        if (!records_split(records, part, load, capacity, error)) {
            records->parts.size = (index + 1) * sizeof *part;
            return false;
        }
    }
    return is_sound;
}

static const RecordsPart *records_part_of(const KafkaRecords *records, uint32_t index) {
    size_t count;
    const RecordsPart *part = records_parts(records, &count);
    for (; count > 1; count -= count / 2) {
        if (part[count / 2].first <= index) part += count / 2;
    }
    return part;
}

// Reads a record's two deltas.
static ALWAYS_INLINE void records_read_place(const KafkaBatch *batch, const uint8_t **at,
                                             int64_t *offset, int64_t *time_ms) {
    uint64_t own_ms = (uint64_t)batch->base_time_ms + (uint64_t)zigzag_decode(records_varint(at));
    *time_ms = batch->append_time ? batch->time_max_ms : (int64_t)own_ms;
    *offset = batch->base_offset + zigzag_decode(records_varint(at));
}

void kafka_records_find_places(const KafkaRecords *records, uint32_t first, uint32_t count,
                               int64_t *offsets, int64_t *times_ms) {
    CHECK(first <= records->count && count <= records->count - first);
    size_t part_count;
    const RecordsPart *parts = records_parts(records, &part_count);
    for (uint32_t row = 0; row < count;) {
        const RecordsPart *part = records_part_of(records, first + row);
        uint32_t end = part == &parts[part_count - 1] ? count : MIN(count, part[1].first - first);
        const KafkaBatch batch = part->batch; // A copy, which the stores cannot be taken to change.
        for (; row < end; row++) {
            const uint8_t *at = records->starts[first + row];
            records_read_place(&batch, &at, &offsets[row], &times_ms[row]);
        }
    }
}

KafkaRecord kafka_records_at(const KafkaRecords *records, uint32_t index) {
    CHECK(index < records->count);
    const KafkaBatch *batch = &records_part_of(records, index)->batch;
    const uint8_t *at = records->starts[index];
    int64_t offset, time_ms;
    records_read_place(batch, &at, &offset, &time_ms);
    int64_t key_size = zigzag_decode(records_varint(&at));
    Bytes key = key_size >= 0 ? (Bytes){at, (size_t)key_size} : (Bytes){0};
    at += key.size;
    bool is_tombstone = records_varint(&at) == zigzag_encode(-1);
    at += records->values[index].size;
    uint32_t header_count = (uint32_t)zigzag_decode(records_varint(&at));
    // Built whole, since copying it from fields that were just stored one by one stalls.
    return (KafkaRecord){
        .offset = offset,
        .time_ms = time_ms,
        .key = key,
        .is_tombstone = is_tombstone,
        .header_count = header_count,
        .headers = {.input = bytes_between(at, batch->body.data + batch->body.size)}};
}

size_t kafka_records_held(const KafkaRecords *records) {
    return records->arrays.capacity + records->noted_array.capacity + records->parts.capacity +
           records->plain.capacity + records->scratch.capacity;
}

void kafka_records_release(KafkaRecords *records) {
    buffer_release(&records->arrays);
    buffer_release(&records->noted_array);
    buffer_release(&records->parts);
    buffer_release(&records->plain);
    buffer_release(&records->scratch);
    decompressor_destroy(records->decompressor);
    *records = (KafkaRecords){0};
}
