// records.h: opens a run of batches: checks, decompresses and splits them. Only the values are
// found at once; the rest of a record is read when it is asked for.
//
//   record := length attributes time_delta offset_delta key value header_count {name value}
//
// Numbers and lengths are zigzag varints, and a length of -1 is null. `KafkaRecords records = {0}`
// is ready for use, and keeps its memory from one run to the next.
#ifndef KPROTO_LOG_RECORDS_H
#define KPROTO_LOG_RECORDS_H

#include "base/reader.h"
#include "kproto/log/batch.h"

typedef struct {
    int64_t from, until; // Records outside these offsets are left out. `until` is exclusive.
    bool check_crcs;
    bool keep_empty; // Otherwise null and empty values are left out too.
    bool keep_blank; // An empty value that is not null is kept, as it is with the noted header.
    size_t batch_bytes_max; // Once decompressed; beyond it is ERROR_LIMIT.
    Bytes noted_header;     // The name of a header whose values are wanted.
} KafkaLoad;

typedef struct {
    uint32_t count;
    Bytes *values; // Padded. A null value is empty.
    Bytes *noted;  // The noted header's last value in each record, or empty; NULL if none has it.
    int64_t fault_offset; // After a failure: about where it lies.

    const uint8_t **starts; // Of each record's time delta.
    Buffer arrays, noted_array, parts, plain, scratch;
    Decompressor *decompressor;
} KafkaRecords;

// A null key or header value has no data.
typedef struct {
    int64_t offset;
    int64_t time_ms; // Negative for none.
    Bytes key;
    bool is_tombstone;
    uint32_t header_count;
    Reader headers;
} KafkaRecord;

typedef struct {
    Bytes name, value;
} KafkaHeader;

// `batches` are whole and padded, and must live as long as the records are used. Control batches
// are passed over. On failure, `count` is the sound records before the fault.
MUST_CHECK bool kafka_records_load(KafkaRecords *records, Bytes batches, const KafkaLoad *load,
                                   Error *error);

KafkaRecord kafka_records_at(const KafkaRecords *records, uint32_t index);
KafkaHeader kafka_header_next(Reader *headers); // Call it `header_count` times.

// The offsets and times of so many records from `first` on, which is quicker than one by one.
void kafka_records_find_places(const KafkaRecords *records, uint32_t first, uint32_t count,
                               int64_t *offsets, int64_t *times_ms);

size_t kafka_records_held(const KafkaRecords *records); // Bytes of memory, roughly.
void kafka_records_release(KafkaRecords *records);

#endif
