// changelog.h: one partition of a compacted topic, which has all the state of one task. Each of the
// task's transactions ends with its snapshot. One thread at a time may use a changelog.
//
//   snapshot   key 0                     value as in engine/commit/snapshot.h
//   entry      key 1 + store, its key    value its time, its value; or null once it is gone
#ifndef ENGINE_CLUSTER_CHANGELOG_H
#define ENGINE_CLUSTER_CHANGELOG_H

#include "kproto/producer.h"
#include "window/store_log.h"

// How long the brokers keep word of a deletion.
#define CHANGELOG_DELETIONS_MS ((int64_t)24 * 60 * 60 * 1000)

// Start with zeros, and set the first three before writing. The partition may change at any time.
typedef struct {
    KafkaProducer *producer;
    KafkaTopic *topic;
    uint32_t partition;
    bool has_entries; // It sets this whenever it takes one.
    Buffer messages;
    KafkaParcel parcel;
} Changelog;

void changelog_release(Changelog *changelog);

// As `StoreLog.tell`, whose context is the changelog.
MUST_CHECK bool changelog_add_entry(void *changelog, uint32_t number, StoreItem item, Error *error);
// Sends it, after all that is still held.
MUST_CHECK bool changelog_add_snapshot(Changelog *changelog, Bytes snapshot, Error *error);

typedef struct {
    bool is_snapshot; // Then only the item's value means anything.
    uint64_t number;
    StoreItem item;
} ChangelogRecord;

// A null value is absent. False if it is damaged.
MUST_CHECK bool changelog_record_read(Bytes key, Bytes value, ChangelogRecord *record);

typedef struct {
    KafkaAccess access;
    const char *topic;
    uint32_t partition;
    int64_t from;
    StoreLog *stores; // Where the entries are replayed; NULL to pass over them.

    // What it finds: the last snapshot, if any, which it appends to an empty buffer.
    Buffer *snapshot;
    int64_t snapshot_offset;
    uint64_t record_count;
} ChangelogReading;

// Reads to the end, and waits for the outcome of any transaction that has written there.
MUST_CHECK bool changelog_read(ChangelogReading *reading, Error *error);

#endif
