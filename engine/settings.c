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
