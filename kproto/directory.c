#include "kproto/directory.h"

enum { DIRECTORY_GREETING_MS = 2000 };

static bool directory_add(KafkaDirectory *directory, const Address *address, Error *error) {
    buffer_append(&directory->addresses, (Bytes){(const uint8_t *)address, sizeof *address});
    return buffer_check(&directory->addresses, error);
}

bool kafka_directory_open(KafkaDirectory *directory, Bytes bootstrap, Error *error) {
    *directory = (KafkaDirectory){0};
    for (bool has_more = true; has_more; directory->bootstrap_count++) {
        Bytes text;
        Address address;
        has_more = bytes_cut(&bootstrap, ',', &text);
        if (!address_parse(&address, bytes_trim(text), KAFKA_DEFAULT_PORT, error)) {
            return error_wrap(error, "broker address %zu is malformed",
                              directory->bootstrap_count + 1);
        }
        if (!directory_add(directory, &address, error)) return false;
    }
    return true;
}

void kafka_directory_close(KafkaDirectory *directory) {
    buffer_release(&directory->addresses);
    buffer_release(&directory->cluster_id);
}

size_t kafka_directory_count(const KafkaDirectory *directory) {
    return directory->addresses.size / sizeof(Address);
}

Address kafka_directory_current(const KafkaDirectory *directory) {
    const Address *addresses = (const void *)directory->addresses.data;
    return addresses[directory->turn % kafka_directory_count(directory)];
}

int64_t kafka_directory_patience_ms(const KafkaDirectory *directory, unsigned faults,
                                    int64_t patience_ms) {
    bool is_hurried = faults + 1 < kafka_directory_count(directory);
    return is_hurried ? MIN(patience_ms / 2 + 1, DIRECTORY_GREETING_MS) : patience_ms;
}

bool kafka_directory_learn(KafkaDirectory *directory, const KafkaSettings *settings,
                           const KafkaMetadata *answer, Error *error) {
    if (directory->cluster_id.size == 0) buffer_append(&directory->cluster_id, answer->cluster_id);
    if (!buffer_check(&directory->cluster_id, error)) return false;
    Bytes id = buffer_bytes(&directory->cluster_id);
    if (answer->cluster_id.size > 0 && !bytes_equal(answer->cluster_id, id)) {
        return error_set(error, ERROR_SOURCE, "it belongs to cluster %.*s, and we began on %.*s",
                         BYTES_SHOWN(answer->cluster_id), BYTES_SHOWN(id));
    }
    directory->addresses.size = directory->bootstrap_count * sizeof(Address);
    for (uint32_t index = 0; index < answer->broker_count; index++) {
        Address address;
        if (!kafka_broker_locate(&answer->brokers[index], settings, &address, error) ||
            !directory_add(directory, &address, error)) {
            return false;
        }
    }
    return true;
}

bool kafka_broker_locate(const KafkaBroker *broker, const KafkaSettings *settings, Address *address,
                         Error *error) {
    if (!address_set(address, broker->host, broker->port, error)) {
        error->code = ERROR_PROTOCOL;
        return error_wrap(error, "broker %" PRId32 " advertises a malformed address", broker->node);
    }
    kafka_settings_map_address(settings, address);
    return true;
}
