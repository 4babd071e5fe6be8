#include "engine/settings.h"

enum { COMMIT_INTERVAL_MS = 1000, START_PATIENCE_MS = 5000, BOUNDED_PATIENCE_MS = 5 * 60 * 1000 };

int64_t settings_start_patience_ms(const QuerySettings *settings) {
    return settings->broker_timeout_ms > 0 ? settings->broker_timeout_ms : START_PATIENCE_MS;
}

int64_t settings_patience_ms(const QuerySettings *settings) {
    if (settings->broker_timeout_ms > 0) return settings->broker_timeout_ms;
    return settings->follow ? INT64_MAX : BOUNDED_PATIENCE_MS;
}

int64_t settings_interval_ms(const QuerySettings *settings) {
    return settings->commit.interval_ms > 0 ? settings->commit.interval_ms : COMMIT_INTERVAL_MS;
}

Storage *settings_storage(const QuerySettings *settings) {
    return settings->storage != NULL ? settings->storage : storage_of_host();
}

Registry *settings_open_registry(const QuerySettings *settings, const char *url, Error *error) {
    int64_t patience_ms = settings_patience_ms(settings);
    bool is_sources = url == settings->registry_url;
    RegistryOptions options = {
        .url = url,
        .access = is_sources ? settings->registry_access : settings->sink.registry_access,
        .is_for_sink = !is_sources,
        .first_timeout_ms = settings_start_patience_ms(settings),
        .timeout_ms = patience_ms == INT64_MAX ? -1 : patience_ms,
        .stop = settings->stop,
        .warnings = settings->warnings,
    };
    return registry_create(&options, error);
}
