// directory.h: whom to ask about a cluster: the bootstrap addresses, then the brokers last heard
// of.
#ifndef KPROTO_DIRECTORY_H
#define KPROTO_DIRECTORY_H

#include "kproto/settings.h"
#include "kproto/wire/metadata.h"

typedef struct {
    Buffer addresses; // Of `Address`.
    size_t bootstrap_count;
    size_t turn; // Add one to go on to the next address.
    Buffer cluster_id;
} KafkaDirectory;

// `bootstrap` is `host[:port]`, separated by commas. Close the directory even if this fails.
MUST_CHECK bool kafka_directory_open(KafkaDirectory *directory, Bytes bootstrap, Error *error);
void kafka_directory_close(KafkaDirectory *directory);

size_t kafka_directory_count(const KafkaDirectory *directory);
Address kafka_directory_current(const KafkaDirectory *directory);

// How long to wait for a greeting, after this many addresses have failed in a row. One with others
// behind it gets little time, until each has had a turn.
int64_t kafka_directory_patience_ms(const KafkaDirectory *directory, unsigned faults,
                                    int64_t patience_ms);

// Takes the brokers from an answer. ERROR_SOURCE if it comes from another cluster than the first.
MUST_CHECK bool kafka_directory_learn(KafkaDirectory *directory, const KafkaSettings *settings,
                                      const KafkaMetadata *answer, Error *error);

// Where a broker is to be found, after the address map. ERROR_PROTOCOL if that is no address.
MUST_CHECK bool kafka_broker_locate(const KafkaBroker *broker, const KafkaSettings *settings,
                                    Address *address, Error *error);

#endif
