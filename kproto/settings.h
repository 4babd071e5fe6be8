// settings.h: the client's settings, under librdkafka's and Java's names. One table defines them.
// A later setting replaces an earlier one. No message quotes a value that could be a secret.
#ifndef KPROTO_SETTINGS_H
#define KPROTO_SETTINGS_H

#include "base/buffer.h"
#include "kproto/network.h"
#include "kproto/security.h"

enum { KAFKA_DEFAULT_PORT = 9092 };

typedef struct KafkaPool KafkaPool;

typedef struct {
    KafkaNetwork *network; // The host's, unless a test replaces it.
    KafkaPool *pool;       // Where clients share their connections; NULL if each keeps its own.
    // NULL until a security setting is given. Copies of the settings share it, and whoever assigned
    // those settings releases it.
    KafkaSecurity *security;

    char client_id[256];
    char address_map[2048]; // `advertised=actual`, separated by commas.
    bool read_committed, check_crcs;
    int64_t fetch_min_bytes, fetch_max_bytes, partition_fetch_bytes, fetch_wait_ms;
    int64_t reply_bytes_max, batch_bytes_max;
    int64_t metadata_age_ms, request_timeout_ms, connect_timeout_ms, idle_ms;
    int64_t backoff_ms, backoff_max_ms;

    int64_t compression; // A `Compression`.
    int64_t linger_ms, batch_bytes, message_bytes_max, buffer_bytes, in_flight_max;
    int64_t transaction_timeout_ms, session_timeout_ms, heartbeat_ms;
    bool idempotent;
} KafkaSettings;

KafkaSettings kafka_settings_default(void);

// Applies one `name=value`, as -X gives it. An unknown name is a warning, unless it concerns
// security: that is ERROR_NOT_SUPPORTED. A bad value is ERROR_USAGE.
MUST_CHECK bool kafka_settings_assign(KafkaSettings *settings, Bytes assignment, Warnings warnings,
                                      Error *error);

// Applies the contents of a properties file, as -F gives it. `path` is for messages.
MUST_CHECK bool kafka_settings_read(KafkaSettings *settings, Bytes contents, const char *path,
                                    Warnings warnings, Error *error);

// Call it after the last assignment. It reads the files that the security settings name.
MUST_CHECK bool kafka_settings_settle(KafkaSettings *settings, Warnings warnings, Error *error);

// Replaces an address that a broker advertises, if the address map has it.
void kafka_settings_map_address(const KafkaSettings *settings, Address *address);

// The reverse: the address whose name a certificate must bear.
Address kafka_settings_unmap_address(const KafkaSettings *settings, const Address *address);

// Writes a line for each setting, with its default and meaning, as `-X help` shows them.
void kafka_settings_describe(Buffer *buffer);

#endif
