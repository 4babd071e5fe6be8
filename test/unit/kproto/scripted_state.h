// scripted_state.h: what the scripted cluster's three files share.
#ifndef TEST_UNIT_KPROTO_SCRIPTED_STATE_H
#define TEST_UNIT_KPROTO_SCRIPTED_STATE_H

#include <pthread.h>

#include "base/arena.h"
#include "test/unit/kproto/scripted.h"

enum { SCRIPTED_NODES = 3, SCRIPTED_PARTITIONS_MAX = 32, SCRIPTED_WINDOW = 5 };

// Kafka's codes, written out here so that a mistake in the client's would show.
enum {
    CODE_UNKNOWN_TOPIC = 3,
    CODE_NOT_LEADER = 6,
    CODE_TIMED_OUT = 7,
    CODE_TOO_LARGE = 10,
    CODE_NOT_COORDINATOR = 16,
    CODE_TOPIC_EXISTS = 36,
    CODE_OUT_OF_SEQUENCE = 45,
    CODE_STALE_EPOCH = 47,
    CODE_BAD_STATE = 48,
    CODE_BAD_PRODUCER = 49,
    CODE_CONCURRENT = 51,
    CODE_UNSTABLE = 88,
    CODE_FENCED = 90,
};

typedef enum { FATE_NONE, FATE_OPEN, FATE_COMMITTED, FATE_ABORTED } Fate;

typedef struct Entry {
    struct Entry *next;
    Bytes batch;
    int64_t producer;
    Fate fate;
} Entry;

// What a partition knows of a producer.
typedef struct Writer {
    struct Writer *next;
    int64_t producer;
    int16_t epoch;
    bool is_enlisted;
    uint32_t written, starts[SCRIPTED_WINDOW], ends[SCRIPTED_WINDOW]; // A ring of sequences.
} Writer;

typedef struct {
    Entry *first, *last;
    Writer *writers;
} Partition;

typedef struct Topic {
    struct Topic *next;
    Bytes name;
    uint64_t id;
    uint32_t partition_count;
    Partition partitions[SCRIPTED_PARTITIONS_MAX];
} Topic;

typedef struct Offset {
    struct Offset *next;
    Bytes group, topic, note;
    int32_t partition;
    int64_t offset, producer;
    Fate fate;
} Offset;

typedef struct Transaction {
    struct Transaction *next;
    Bytes id;
    int64_t producer;
    int16_t epoch, last_epoch;
    Fate fate;
    bool has_offsets;
    int64_t timeout_ms, began_ms, busy_until_ms;
} Transaction;

typedef struct Line Line;
typedef struct Packet Packet;

struct Scripted {
    KafkaNetwork network; // First, so that either can be found from the other.
    ScriptedControls controls;
    pthread_mutex_t lock;
    Arena arena;
    uint64_t random;
    _Atomic int64_t now_ms;
    Line *lines;
    Packet *packets; // On their way, in the order in which they set out.

    uint32_t moves; // Who leads and who coordinates follows from this.
    Topic *topics;
    Offset *offsets; // The latest first.
    Transaction *transactions;
    int64_t producers;
};

// A request that has landed.
typedef struct {
    Scripted *cluster;
    uint32_t node;
    ScriptedFault fault;
    WireReader in;
    WireWriter out;
} Visit;

uint64_t scripted_random(Scripted *cluster, uint64_t bound);
void *scripted_allocate(Scripted *cluster, size_t size);
Bytes scripted_keep(Scripted *cluster, Bytes bytes);

// scripted_broker.c
KafkaApi scripted_api_of(Bytes request);
void scripted_serve(Scripted *cluster, uint32_t node, ScriptedFault fault, Bytes request,
                    Buffer *reply);
Topic *scripted_topic(Scripted *cluster, Bytes name);
Partition *scripted_partition(Scripted *cluster, Bytes name, int32_t index);
Writer *scripted_writer(Scripted *cluster, Partition *partition, int64_t producer);
void scripted_put_broker(Visit *visit, uint32_t node);
uint32_t scripted_echo_count(Visit *visit); // Each reads a field, and writes it to the reply.
Bytes scripted_echo_string(Visit *visit);
int32_t scripted_echo_int32(Visit *visit);

// scripted_coordinator.c
void scripted_expire(Scripted *cluster);
int16_t scripted_check_identity(Scripted *cluster, Bytes id, int64_t producer, int16_t epoch);
void scripted_find_coordinator(Visit *visit);
void scripted_offset_commit(Visit *visit);
void scripted_offset_fetch(Visit *visit);
void scripted_init_producer(Visit *visit);
void scripted_add_partitions(Visit *visit);
void scripted_add_offsets(Visit *visit);
void scripted_txn_offset_commit(Visit *visit);
void scripted_end_txn(Visit *visit);

#endif
