// What users write for Kafka: a file of settings, a bound, an address.
#include "fuzz/fuzz.h"
#include "kproto/bound.h"
#include "kproto/settings.h"

static void check_warning(void *context, const char *message, const char *hint) {
    CHECK(context == NULL && hint != NULL && strstr(message, "ssl") == NULL);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Bytes text = {data, size};
    Error error = {0};
    KafkaSettings settings = kafka_settings_default();
    bool is_sound =
        kafka_settings_read(&settings, text, "file", (Warnings){.warn = check_warning}, &error);
    CHECK(is_sound == (error.code == ERROR_NONE));
    RegistryAccess access;
    kafka_security_registry(settings.security, &access);
    CHECK(access.tls.key.path == NULL || strstr(access.tls.key.path, "-----") == NULL);
    kafka_security_release(settings.security);
    CHECK(settings.backoff_ms > 0 && settings.fetch_max_bytes <= INT32_MAX);

    Address address = {"a", 1}, again;
    kafka_settings_map_address(&settings, &address);
    CHECK(address.port != 0);
    if (address_parse(&address, text, KAFKA_DEFAULT_PORT, &error)) {
        AddressName name = address_name(&address);
        CHECK(address_parse(&again, bytes_of(name.text), 1, &error) &&
              address_equal(&address, &again));
    }

    KafkaBound bound;
    if (kafka_bound_parse(&bound, text) && bound.kind == KAFKA_BOUND_OFFSETS) {
        int32_t partition;
        for (int64_t offset; kafka_bound_next(&bound.offsets, &partition, &offset);) {
            CHECK(partition >= 0 && offset >= 0);
        }
        CHECK(bound.offsets.size == 0);
    }
    return 0;
}
