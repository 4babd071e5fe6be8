#include "engine/cluster/changelog.h"

#include <stdio.h>

#include "base/memory.h"
#include "base/pack.h"
#include "kproto/consumer.h"
#include "kproto/log/records.h"

#define CHANGELOG_SEND_BYTES (256 * KIB)

void changelog_release(Changelog *changelog) {
    buffer_release(&changelog->messages);
    kafka_parcel_release(&changelog->parcel);
}

static bool changelog_send(Changelog *changelog, Error *error) {
    Bytes messages = buffer_bytes(&changelog->messages);
    changelog->messages.size = 0;
    return buffer_check(&changelog->messages, error) &&
           kafka_producer_prepare(changelog->topic, messages, &changelog->parcel, error) &&
           kafka_producer_send(changelog->producer, &changelog->parcel, error);
}

// The key is `tag` and then the item's. A snapshot has no time.
static void changelog_add(Changelog *changelog, uint64_t tag, StoreItem item) {
    Buffer *out = &changelog->messages;
    MessageHead head = {MESSAGE_NOW, (int32_t)changelog->partition, .value_size = MESSAGE_NULL};
    size_t start = out->size;
    if (buffer_reserve(out, sizeof head) == NULL) return;
    out->size += sizeof head;
    buffer_append_varint(out, tag);
    buffer_append(out, item.key);
    size_t key_end = out->size;
    head.key_size = (uint32_t)(key_end - start - sizeof head);
    if (item.value.data != NULL) {
        // Most entries never expire, and this makes their time one byte.
        if (tag > 0) buffer_append_varint(out, (uint64_t)item.time - STORE_FOREVER);
        buffer_append(out, item.value);
        head.value_size = (uint32_t)(out->size - key_end);
    }
    if (!out->failed) memcpy(out->data + start, &head, sizeof head);
}

bool changelog_add_entry(void *context, uint32_t number, StoreItem item, Error *error) {
    Changelog *changelog = context;
    changelog->has_entries = true;
    changelog_add(changelog, (uint64_t)number + 1, item);
    return changelog->messages.size < CHANGELOG_SEND_BYTES || changelog_send(changelog, error);
}

bool changelog_add_snapshot(Changelog *changelog, Bytes snapshot, Error *error) {
    changelog_add(changelog, 0, (StoreItem){BYTES(""), snapshot, 0});
    return changelog_send(changelog, error);
}

bool changelog_record_read(Bytes key, Bytes value, ChangelogRecord *record) {
    if (key.data == NULL) return false;
    Reader reader = {.input = key};
    uint64_t tag = reader_varint(&reader);
    *record = (ChangelogRecord){tag == 0, tag - 1, {reader_rest(&reader), value, STORE_FOREVER}};
    if (reader.failed || tag == 0) return !reader.failed && value.size > 0;
    if (value.data == NULL) return true;
    reader = (Reader){.input = value};
    record->item.time = (int64_t)(reader_varint(&reader) + STORE_FOREVER);
    record->item.value = reader_rest(&reader);
    return !reader.failed;
}

static bool changelog_take_records(ChangelogReading *reading, const KafkaRecords *records,
                                   Error *error) {
    reading->record_count += records->count;
    for (uint32_t at = 0; at < records->count; at++) {
        KafkaRecord message = kafka_records_at(records, at);
        ChangelogRecord record;
        if (!changelog_record_read(
                message.key, message.is_tombstone ? (Bytes){0} : records->values[at], &record)) {
            return error_set(error, ERROR_CHECKPOINT,
                             "the message at offset %" PRId64 " is not one that this query wrote",
                             message.offset);
        }
        if (record.is_snapshot) {
            reading->snapshot->size = 0;
            buffer_append(reading->snapshot, record.item.value);
            reading->snapshot_offset = message.offset;
        } else if (reading->stores != NULL &&
                   !store_log_replay(reading->stores, record.number, record.item, error)) {
            return false;
        }
    }
    return buffer_check(reading->snapshot, error);
}

static bool changelog_take_runs(ChangelogReading *reading, KafkaConsumer *consumer, Error *error) {
    const KafkaSettings *settings = reading->access.settings;
    KafkaRun run = {0};
    KafkaRecords records = {0};
    KafkaStatus status;
    while ((status = kafka_consumer_next(consumer, -1, NULL, &run, error)) == KAFKA_RUN) {
        KafkaLoad load = {run.from, run.until, .check_crcs = true, .keep_empty = true,
                          .batch_bytes_max = (size_t)settings->batch_bytes_max};
        if (!kafka_records_load(&records, buffer_bytes(&run.batches), &load, error) ||
            !changelog_take_records(reading, &records, error)) {
            break;
        }
    }
    buffer_release(&run.batches);
    kafka_records_release(&records);
    return status == KAFKA_END;
}

// A commit returns before its messages can be read, so the end must count them all the same.
static bool changelog_find_end(const ChangelogReading *reading, int64_t *end, Error *error) {
    KafkaSettings settings = *reading->access.settings;
    settings.read_committed = false;
    KafkaAccess access = reading->access;
    access.settings = &settings;
    uint32_t count = reading->partition + 1;
    int64_t *ends = memory_allocate(count, sizeof *ends, error);
    KafkaAdmin *admin = ends == NULL ? NULL : kafka_admin_open(&access, error);
    bool is_found =
        admin != NULL && kafka_admin_find_edges(admin, reading->topic, true, ends, count, error);
    if (is_found) *end = ends[reading->partition];
    kafka_admin_close(admin);
    memory_free(ends);
    return is_found;
}

static KafkaBound changelog_bound(uint32_t partition, int64_t offset, char text[32]) {
    snprintf(text, 32, "%" PRIu32 ":%" PRId64, partition, offset);
    return (KafkaBound){KAFKA_BOUND_OFFSETS, .offsets = bytes_of(text)};
}

static bool changelog_read_until(ChangelogReading *reading, int64_t end, Error *error) {
    const KafkaAccess *access = &reading->access;
    KafkaSettings settings = *access->settings;
    settings.read_committed = true;
    char texts[2][32];
    KafkaConsumerOptions options = {access->brokers,
                                    reading->topic,
                                    &settings,
                                    changelog_bound(reading->partition, reading->from, texts[0]),
                                    changelog_bound(reading->partition, end, texts[1]),
                                    .follow = true,
                                    .start_patience_ms = access->timeout_ms,
                                    .patience_ms = access->timeout_ms,
                                    .run_bytes = CHANGELOG_SEND_BYTES,
                                    .stop = access->stop,
                                    .warnings = access->warnings,
                                    .share = {reading->partition, UINT32_MAX}};
    KafkaConsumer *consumer = kafka_consumer_open(&options, error);
    bool is_read = consumer != NULL && changelog_take_runs(reading, consumer, error);
    kafka_consumer_close(consumer);
    return is_read;
}

bool changelog_read(ChangelogReading *reading, Error *error) {
    int64_t end;
    return (changelog_find_end(reading, &end, error) &&
            (end <= reading->from || changelog_read_until(reading, end, error))) ||
           error_wrap(error, "could not restore from topic \"%s\", partition %" PRIu32,
                      reading->topic, reading->partition);
}
