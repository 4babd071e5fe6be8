// scripted.h: three Kafka brokers inside the test's process, with a clock of their own that moves
// only while a client waits. They serve metadata, topics, Produce with sequence checks,
// transactions and groups' offsets, but not Fetch. All that they do follows from the seed and the
// requests.
//
//   Scripted *cluster = scripted_create(seed);
//   settings.network = scripted_network(cluster); // And SCRIPTED_BROKERS as the address.
#ifndef TEST_UNIT_KPROTO_SCRIPTED_H
#define TEST_UNIT_KPROTO_SCRIPTED_H

#include "kproto/log/records.h"
#include "kproto/network.h"
#include "kproto/wire/api.h"

#define SCRIPTED_BROKERS "scripted:1"

typedef enum {
    SCRIPTED_SOUND,
    SCRIPTED_LOSE_REQUEST, // The connection is cut, and the request never lands;
    SCRIPTED_LOSE_REPLY,   // or it has landed;
    SCRIPTED_STRAY,        // or it lands after some later requests.
    SCRIPTED_DELAY_REPLY,  // Now and then past the client's timeout, and the transaction's.
    SCRIPTED_REPEAT_REPLY,
    SCRIPTED_MOVE,     // Leaders and coordinators move first.
    SCRIPTED_TIME_OUT, // A batch is written, and answered with REQUEST_TIMED_OUT.
    SCRIPTED_FAULT_COUNT,
} ScriptedFault;

// Set these at any time between calls to the clients.
typedef struct {
    unsigned fault_percent;              // Of all requests, each with a fault chosen by the seed.
    ScriptedFault next[KAFKA_API_COUNT]; // Befalls the next such request.
    unsigned stray_lag; // The requests that overtake a stray; 0 leaves it to the seed.

    // Each request's landing, and each reply's, is a step. This counts down, and at the step that
    // takes it to 0 the clients' host dies: `has_crashed` is set, and until it is cleared every
    // call fails with ERROR_STOPPED. What they had sent may still land.
    uint64_t steps_to_crash;
    bool has_crashed;

    bool is_down; // Connections are refused and cut.
    bool is_old;  // New connections get the versions of Kafka 2.0.
    int64_t latency_ms;
    size_t batch_bytes_max;
    int16_t produce_code; // If not 0, the answer to every batch.

    uint64_t requests[KAFKA_API_COUNT], connections; // Counted so far.
    uint64_t trace;                                  // A hash of what landed, and when.
} ScriptedControls;

typedef struct Scripted Scripted;

Scripted *scripted_create(uint64_t seed);
void scripted_destroy(Scripted *cluster); // Close its clients first.
KafkaNetwork *scripted_network(Scripted *cluster);
ScriptedControls *scripted_controls(Scripted *cluster);

void scripted_set_topic(Scripted *cluster, const char *topic, uint32_t partitions); // Or grows it.
void scripted_pass(Scripted *cluster, int64_t time_ms); // Open transactions may time out.
void scripted_forget_offsets(Scripted *cluster, const char *group); // NULL for every group's.
void scripted_forget_producers(Scripted *cluster); // Partitions lose track of their sequences.

// What a read_committed consumer would see, partition by partition. Returns the number of records.
typedef void ScriptedVisitor(void *context, uint32_t partition, const KafkaRecord *record,
                             Bytes value);
size_t scripted_read(Scripted *cluster, const char *name, ScriptedVisitor *visit, void *context);

#endif
