#include "kproto/admin/call.h"

#include "base/hash.h"

enum {
    CALL_WARNING_MS = 3000,  // A new cluster has made its coordinators' topics by then.
    CALL_QUICK_RETRIES = 40, // While a coordinator finishes the transaction before,
    CALL_QUICK_PAUSE_MS = 1, // each pause is this much longer than the last.
};

bool kafka_name_check(const char *thing, const char *name, Error *error) {
    return (name[0] != '\0' && strlen(name) <= KAFKA_NAME_SIZE_MAX) ||
           error_set(error, ERROR_USAGE, "the name of a %s must have 1 to %d bytes", thing,
                     KAFKA_NAME_SIZE_MAX);
}

bool kafka_admin_poll(KafkaAdmin *admin, struct pollfd *entries, size_t count, int64_t deadline_ms,
                      Error *error) {
    const Latch *latches[KAFKA_ADMIN_LATCHES] = {admin->access.stop, admin->interrupt};
    if (latches[0] != NULL && latch_is_raised(latches[0]) && admin->access.stop_grace_ms > 0) {
        int64_t now_ms = kafka_admin_now_ms(admin);
        if (admin->give_up_ms == 0) admin->give_up_ms = now_ms + admin->access.stop_grace_ms;
        if (now_ms >= admin->give_up_ms) return latch_check(latches[0], error);
        deadline_ms = MIN(deadline_ms, admin->give_up_ms);
        latches[0] = NULL;
    }
    for (size_t index = 0; index < KAFKA_ADMIN_LATCHES; index++) {
        int descriptor = latches[index] == NULL ? -1 : latches[index]->descriptor;
        entries[index] = (struct pollfd){.fd = descriptor, .events = POLLIN};
    }
    return admin->network->poll_until(admin->network, entries, count, deadline_ms, error) &&
           (latches[0] == NULL || admin->access.stop_grace_ms > 0 ||
            latch_check(latches[0], error)) &&
           (latches[1] == NULL || latch_check(latches[1], error));
}

bool kafka_admin_bear(const KafkaAdmin *admin, int64_t since_ms, bool *has_warned, Error *error) {
    const KafkaAccess *access = &admin->access;
    int64_t lasted_ms = kafka_admin_now_ms(admin) - since_ms;
    if (lasted_ms >= access->timeout_ms) {
        error->code = ERROR_BROKER_LOST;
        if (error->hint[0] == '\0') error_hint(error, "--broker-timeout sets how long weir waits");
        return error_wrap(error, "gave up on the cluster at %.*s after %.1f s",
                          BYTES_SHOWN(access->brokers), (double)lasted_ms / 1000);
    }
    if (lasted_ms < CALL_WARNING_MS || *has_warned || access->warnings.warn == NULL) return true;
    *has_warned = true;
    Error warning = *error;
    error_wrap(&warning, "waiting for the cluster at %.*s", BYTES_SHOWN(access->brokers));
    warnings_give(access->warnings, &warning);
    return true;
}

KafkaCall kafka_call_start(KafkaAdmin *admin, KafkaApi api, KafkaRoute *route) {
    return (KafkaCall){
        .admin = admin, .api = api, .route = route, .start_ms = kafka_admin_now_ms(admin)};
}

static KafkaConnection *call_connection_to(KafkaAdmin *admin, const Address *address) {
    for (size_t index = 0; index < KAFKA_ADMIN_CONNECTIONS; index++) {
        KafkaConnection *connection = &admin->connections[index];
        if (address_equal(&connection->address, address)) return connection;
    }
    KafkaConnection *connection = &admin->connections[admin->evictions++ % KAFKA_ADMIN_CONNECTIONS];
    kafka_connection_close(connection);
    *connection = (KafkaConnection){.settings = admin->access.settings, .address = *address};
    return connection;
}

// Waits for the greeting if there has been none, and otherwise for the whole of a reply.
static bool call_await(KafkaCall *call, int64_t patience_ms, Error *error) {
    KafkaConnection *connection = call->connection;
    for (bool was_greeted = connection->greeted;;) {
        bool is_whole = false;
        if (!kafka_connection_step(connection, kafka_admin_now_ms(call->admin), error)) break;
        if (connection->greeted && !was_greeted) return true;
        if (was_greeted && connection->in_reply &&
            !kafka_connection_gather(connection, &call->reader, &is_whole, error)) {
            break;
        }
        if (is_whole) return true;
        struct pollfd entries[KAFKA_ADMIN_LATCHES + 1];
        int64_t wake_ms = DEADLINE_NEVER;
        entries[KAFKA_ADMIN_LATCHES] = kafka_connection_interest(connection, patience_ms, &wake_ms);
        if (!kafka_connection_check(connection, patience_ms, error) ||
            !kafka_admin_poll(call->admin, entries, COUNT_OF(entries), wake_ms, error)) {
            break;
        }
        kafka_connection_polled(connection, entries[KAFKA_ADMIN_LATCHES]);
    }
    kafka_connection_close(connection);
    if (error->code == ERROR_NETWORK || error->code == ERROR_STOPPED) return false;
    return error_wrap(error, "could not use the broker at %s",
                      address_name(&connection->address).text);
}

// Connects, and begins a request.
static bool call_begin(KafkaCall *call, KafkaApi api, const Address *address, Error *error) {
    KafkaAdmin *admin = call->admin;
    KafkaConnection *connection = call->connection = call_connection_to(admin, address);
    if (!kafka_connection_prepare(connection, kafka_admin_now_ms(admin), error)) {
        kafka_connection_close(connection);
        return false;
    }
    int64_t patience_ms =
        kafka_directory_patience_ms(&admin->directory, call->faults, admin->access.timeout_ms);
    if ((!connection->greeted && !call_await(call, patience_ms, error)) ||
        !kafka_versions_check(&connection->versions, api, error)) {
        return false;
    }
    KafkaRequest request = {.api = api, .wait_ms = api == call->api ? call->wait_ms : 0};
    call->writer = kafka_connection_begin(connection, request, kafka_admin_now_ms(admin));
    return true;
}

static bool call_exchange(KafkaCall *call, Error *error) {
    KafkaAdmin *admin = call->admin;
    if (!kafka_connection_send(call->connection, error)) {
        kafka_connection_close(call->connection);
        return false;
    }
    if (!call_await(call, admin->access.timeout_ms, error)) return false;
    buffer_release(&admin->reply);
    arena_release(&admin->arena);
    buffer_append(&admin->reply, call->reader.reader.input);
    call->reader.reader.input = buffer_bytes(&admin->reply);
    kafka_connection_finish(call->connection);
    kafka_connection_rest(call->connection);
    return buffer_check(&admin->reply, error);
}

bool kafka_call_send(KafkaCall *call, Error *error) {
    if (call_exchange(call, error)) return true;
    call->went_unanswered = true;
    return false;
}

bool kafka_call_agree(KafkaCall *call, Error *error) {
    return kafka_call_send(call, error) &&
           kafka_verdict_read(&call->reader, call->api, &call->verdict, error) &&
           kafka_verdict_check(&call->verdict, error);
}

bool kafka_call_metadata(KafkaCall *call, const char *topic, KafkaMetadata *metadata,
                         Error *error) {
    KafkaAdmin *admin = call->admin;
    kafka_metadata_write(&call->writer, bytes_of(topic));
    return kafka_call_send(call, error) &&
           kafka_metadata_read(&call->reader, bytes_of(topic), metadata, &admin->arena, error) &&
           kafka_directory_learn(&admin->directory, admin->access.settings, metadata, error);
}

static bool call_find_controller(KafkaCall *call, const Address *asked, KafkaBroker *broker,
                                 Error *error) {
    KafkaMetadata metadata;
    if (!call_begin(call, KAFKA_API_METADATA, asked, error)) return false;
    kafka_metadata_write_many(&call->writer, false);
    if (!call_exchange(call, error) ||
        !kafka_metadata_read_head(&call->reader, &metadata, &call->admin->arena, error)) {
        return false;
    }
    if (metadata.controller != NULL) *broker = *metadata.controller;
    return metadata.controller != NULL ||
           error_set(error, ERROR_NETWORK, "the cluster has no controller");
}

static bool call_find_leader(KafkaCall *call, const Address *asked, KafkaBroker *broker,
                             Error *error) {
    KafkaMetadata metadata;
    uint32_t partition = call->route->partition;
    if (!call_begin(call, KAFKA_API_METADATA, asked, error) ||
        !kafka_call_metadata(call, call->route->key, &metadata, error)) {
        return false;
    }
    call->verdict.code = metadata.topic_code;
    if (!kafka_verdict_check(&call->verdict, error)) return false;
    if (partition >= metadata.partition_count || metadata.leaders[partition].broker == NULL) {
        return error_set(error, ERROR_NETWORK, "partition %" PRIu32 " has no leader", partition);
    }
    *broker = *metadata.leaders[partition].broker;
    return true;
}

static bool call_find_coordinator(KafkaCall *call, const Address *asked, KafkaBroker *broker,
                                  Error *error) {
    if (!call_begin(call, KAFKA_API_FIND_COORDINATOR, asked, error)) return false;
    kafka_find_coordinator_write(&call->writer, call->route->key,
                                 call->route->kind == KAFKA_ROUTE_TRANSACTION);
    return call_exchange(call, error) &&
           kafka_find_coordinator_read(&call->reader, broker, &call->verdict, error) &&
           kafka_verdict_check(&call->verdict, error);
}

static bool call_attempt(KafkaCall *call, Error *error) {
    KafkaRoute *route = call->route;
    Address any = kafka_directory_current(&call->admin->directory);
    call->verdict = (KafkaVerdict){0};
    if (route == NULL) return call_begin(call, call->api, &any, error);
    if (!route->is_known) {
        KafkaBroker broker = {0};
        bool is_found =
            route->kind == KAFKA_ROUTE_CONTROLLER ? call_find_controller(call, &any, &broker, error)
            : route->kind == KAFKA_ROUTE_LEADER   ? call_find_leader(call, &any, &broker, error)
                                                : call_find_coordinator(call, &any, &broker, error);
        route->is_known = is_found && kafka_broker_locate(&broker, call->admin->access.settings,
                                                          &route->address, error);
    }
    return route->is_known && call_begin(call, call->api, &route->address, error);
}

// Forgets whatever led to a fault, and says how long to pause.
static int64_t call_recoil(KafkaCall *call) {
    KafkaAdmin *admin = call->admin;
    if (call->verdict.code == KAFKA_CONCURRENT_TRANSACTIONS &&
        call->attempts < CALL_QUICK_RETRIES) {
        return (int64_t)call->attempts * CALL_QUICK_PAUSE_MS;
    }
    if (call->route == NULL || !call->route->is_known) admin->directory.turn++;
    if (call->route != NULL) call->route->is_known = false;
    size_t count = kafka_directory_count(&admin->directory);
    call->faults++;
    if (call->verdict.code == KAFKA_OK && call->faults < count) return 0; // Another may answer.
    admin->noise = hash_mix(admin->noise + 1, HASH_GOLDEN);
    return kafka_backoff_ms(admin->access.settings, (unsigned)((call->faults - 1) / count),
                            admin->noise);
}

static bool call_pause(KafkaCall *call, Error *error) {
    KafkaAdmin *admin = call->admin;
    if (error->code != ERROR_NETWORK) return false;
    int64_t until_ms = kafka_admin_now_ms(admin) + call_recoil(call);
    if (call->is_once || !kafka_admin_bear(admin, call->start_ms, &call->has_warned, error)) {
        return false;
    }
    do {
        struct pollfd entries[KAFKA_ADMIN_LATCHES];
        if (!kafka_admin_poll(admin, entries, COUNT_OF(entries), until_ms, error)) return false;
    } while (kafka_admin_now_ms(admin) < until_ms);
    return true;
}

bool kafka_call_next(KafkaCall *call, Error *error) {
    do {
        if (call->attempts > 0 && !call_pause(call, error)) return false;
        call->attempts++;
    } while (!call_attempt(call, error));
    *error = (Error){0};
    return true;
}
