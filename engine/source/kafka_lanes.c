// What a Kafka record has besides its value, as a batch's lanes.
#include "base/utf8.h"
#include "engine/source/kafka_chunk.h"

#define KAFKA_PLACE_LANES (LANE_BIT(LANE_OFFSET) | LANE_BIT(LANE_TIMESTAMP))
#define KAFKA_RECORD_LANES (KAFKA_PLACE_LANES | LANE_BIT(LANE_KEY) | LANE_BIT(LANE_HEADERS))
#define KAFKA_LANES (KAFKA_RECORD_LANES | LANE_BIT(LANE_PARTITION) | LANE_BIT(LANE_TOPIC))

static void kafka_lane_set_blob(Vector *vector, uint32_t row, Bytes blob) {
    vector->texts[row] = blob.data != NULL ? blob : BYTES("");
    vector->nulls[row] = blob.data == NULL;
}

static inline void kafka_lane_set_time(const Vector *lane, uint32_t row, int64_t time_ms) {
    bool has_time = time_ms >= 0 && time_ms < INT64_MAX / 1000;
    lane->integers[row] = has_time ? time_ms * 1000 : 0;
    lane->nulls[row] = !has_time;
}

static bool kafka_lane_set_headers(Vector *lane, uint32_t row, KafkaRecord *record, Arena *arena,
                                   Error *error) {
    if (record->header_count == 0) return true;
    if (!vector_start_list(lane, row, record->header_count, arena, error)) return false;
    Vector *names = &lane->children->children[0], *values = &lane->children->children[1];
    Span span = lane->lists[row];
    for (uint32_t element = span.start; element < span.start + span.count; element++) {
        KafkaHeader header = kafka_header_next(&record->headers);
        // A name should be UTF-8, but brokers do not check.
        if (!utf8_mend(&header.name, arena, error)) return false;
        names->texts[element] = header.name;
        kafka_lane_set_blob(values, element, header.value);
    }
    return true;
}

static bool kafka_lanes_set_record(Vector *const *lanes, uint32_t row, KafkaRecord record,
                                   Arena *arena, Error *error) {
    if (lanes[LANE_OFFSET] != NULL) lanes[LANE_OFFSET]->integers[row] = record.offset;
    if (lanes[LANE_TIMESTAMP] != NULL) {
        kafka_lane_set_time(lanes[LANE_TIMESTAMP], row, record.time_ms);
    }
    if (lanes[LANE_KEY] != NULL) kafka_lane_set_blob(lanes[LANE_KEY], row, record.key);
    return lanes[LANE_HEADERS] == NULL ||
           kafka_lane_set_headers(lanes[LANE_HEADERS], row, &record, arena, error);
}

bool kafka_lanes_add(const Source *source, const Chunk *chunk, KafkaRecordFinder *record_at,
                     uint32_t first, LaneSet lanes, Batch *batch, Arena *arena, Error *error) {
    Vector *added[LANE_COUNT] = {0};
    for (Lane lane = 0; lane < LANE_COUNT; lane++) {
        if ((lanes & KAFKA_LANES & LANE_BIT(lane)) == 0) continue;
        added[lane] = batch_add_lane(batch, lane, arena, error);
        if (added[lane] == NULL) return false;
    }
    for (uint32_t row = 0; added[LANE_PARTITION] != NULL && row < batch->count; row++) {
        added[LANE_PARTITION]->integers[row] = chunk->partition;
    }
    Bytes topic = bytes_of(source->name);
    for (uint32_t row = 0; added[LANE_TOPIC] != NULL && row < batch->count; row++) {
        added[LANE_TOPIC]->texts[row] = topic;
    }
    for (uint32_t row = 0; (lanes & KAFKA_RECORD_LANES) != 0 && row < batch->count; row++) {
        KafkaRecord record = record_at(chunk, first + row);
        if (!kafka_lanes_set_record(added, row, record, arena, error)) return false;
    }
    return true;
}

static bool kafka_lanes_add_places(const KafkaRecords *records, uint32_t first, LaneSet lanes,
                                   Batch *batch, Arena *arena, Error *error) {
    Vector *offsets = batch_add_lane(batch, LANE_OFFSET, arena, error);
    Vector *times = offsets == NULL ? NULL : batch_add_lane(batch, LANE_TIMESTAMP, arena, error);
    if (times == NULL) return false;
    const Vector fixed = *times; // A copy, which the stores below cannot be taken to change.
    kafka_records_find_places(records, first, fixed.count, offsets->integers, fixed.integers);
    for (uint32_t row = 0; row < fixed.count; row++) {
        kafka_lane_set_time(&fixed, row, fixed.integers[row]);
    }
    if ((lanes & LANE_BIT(LANE_OFFSET)) == 0) batch->lanes[LANE_OFFSET] = NULL;
    if ((lanes & LANE_BIT(LANE_TIMESTAMP)) == 0) batch->lanes[LANE_TIMESTAMP] = NULL;
    return true;
}

bool kafka_source_add_lanes(Source *source, const Chunk *chunk, uint32_t first, LaneSet lanes,
                            Batch *batch, Arena *arena, Error *error) {
    const KafkaChunk *own = (const KafkaChunk *)chunk;
    LaneSet of_records = lanes & KAFKA_RECORD_LANES;
    if (own->owners == NULL && of_records != 0 && (of_records & ~KAFKA_PLACE_LANES) == 0) {
        if (!kafka_lanes_add_places(&own->records, first, lanes, batch, arena, error)) return false;
        lanes &= ~of_records;
    }
    return kafka_lanes_add(source, chunk, kafka_chunk_record_at, first, lanes, batch, arena, error);
}
