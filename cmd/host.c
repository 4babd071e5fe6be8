#include "cmd/host.h"

#include "kproto/pool.h"

// An outage of the registry is not borne for ever, so that no query is held where TERMINATE cannot
// reach it: the query fails, and is tried again.
static bool commons_open(QuerySettings *settings, Error *error) {
    if (settings->registry_url != NULL) {
        settings->registry = settings_open_registry(settings, settings->registry_url, error);
        if (settings->registry == NULL) return false;
    }
    settings->kafka.pool = kafka_pool_create(error);
    settings->sink.kafka = settings->kafka;
    if (settings->kafka.pool != NULL) {
        settings->crew = crew_create(settings->worker_count - 1, error);
    }
    return settings->crew != NULL;
}

bool host_open(Host *host, Command *command, QueryListener listener, Error *error) {
    QuerySettings *queries = host->queries = &command->settings;
    if (!commons_open(queries, error) ||
        (host->files = topics_create_in_files(storage_of_host(), error)) == NULL ||
        (command->brokers != NULL &&
         (host->topics = topics_create_on_kafka(command->brokers, queries, error)) == NULL)) {
        return false;
    }
    if (command->service.cluster.name != NULL && command->server_tls.certificate.path != NULL) {
        host->node_tls = tls_config_create(
            &(TlsSettings){.authorities.path = command->node_authorities_path}, error);
        if (host->node_tls == NULL) return false;
    }
    ServiceSettings settings = command->service;
    settings.node_tls = host->node_tls;
    settings.queries = queries;
    settings.topics = host->topics;
    settings.files = host->files;
    settings.starts_at_earliest = settings.until_caught_up;
    settings.listener = listener;
    host->service = service_open(&settings, error);
    return host->service != NULL;
}

void host_close(Host *host) {
    service_close(host->service);
    tls_config_release(host->node_tls);
    if (host->topics != NULL) host->topics->destroy(host->topics);
    if (host->files != NULL) host->files->destroy(host->files);
    if (host->queries == NULL) return;
    crew_destroy(host->queries->crew);
    kafka_pool_destroy(host->queries->kafka.pool);
    registry_destroy(host->queries->registry);
}
