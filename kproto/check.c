#include "kproto/check.h"

#include <arpa/inet.h>
#include <stdio.h>

#include "base/clock.h"
#include "kproto/connection.h"
#include "kproto/directory.h"
#include "kproto/wire/codes.h"
#include "net/lookup.h"

typedef enum { STEP_LOOKUP, STEP_CONNECTION, STEP_TLS, STEP_GREETING, STEP_SASL, STEP_END } Step;

static const char *const check_steps[] = {"name lookup", "connection", "TLS", "Kafka protocol",
                                          "SASL"};

typedef struct {
    const KafkaAccess *access;
    KafkaCheckListener listener;
    Error *first_fault;
    Arena arena;
    Endpoints endpoints; // Of the latest address.
} Check;

static void check_pass(const Check *check, const char *step, const char *subject,
                       const char *format, ...) PRINTF_LIKE(4, 5);

static void check_pass(const Check *check, const char *step, const char *subject,
                       const char *format, ...) {
    char detail[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(detail, sizeof detail, format, arguments);
    va_end(arguments);
    check->listener.tell(check->listener.context, step, subject, detail, NULL);
}

static bool check_fail(const Check *check, const char *step, const char *subject, Error *fault) {
    if (fault->code != ERROR_STOPPED) {
        check->listener.tell(check->listener.context, step, subject, "", fault);
    }
    if (check->first_fault->code != ERROR_NONE) return false;
    *check->first_fault = *fault;
    return error_wrap(check->first_fault, "the step \"%s\" failed for %s", step, subject);
}

static bool check_wait(const Check *check, struct pollfd *entry, int64_t deadline_ms,
                       Error *error) {
    struct pollfd entries[] = {*entry, {.fd = check->access->stop->descriptor, .events = POLLIN}};
    bool is_polled = poll_until(entries, COUNT_OF(entries), deadline_ms, error);
    *entry = entries[0];
    return is_polled && latch_check(check->access->stop, error);
}

// Until it is greeted; or, given a reader, until the reply is whole.
static bool check_await(const Check *check, KafkaConnection *connection, WireReader *wire,
                        Error *error) {
    for (bool is_whole = false;;) {
        if (!kafka_connection_step(connection, clock_steady_ms(), error) ||
            (wire != NULL && connection->in_reply &&
             !kafka_connection_gather(connection, wire, &is_whole, error))) {
            return false;
        }
        if (wire == NULL ? connection->greeted : is_whole) return true;
        int64_t wake_ms = DEADLINE_NEVER, patience_ms = check->access->timeout_ms;
        struct pollfd entry = kafka_connection_interest(connection, patience_ms, &wake_ms);
        if (!kafka_connection_check(connection, patience_ms, error) ||
            !check_wait(check, &entry, wake_ms, error)) {
            return false;
        }
        kafka_connection_polled(connection, entry);
    }
}

// Returns the step that failed, or STEP_END.
static Step check_connect(Check *check, KafkaConnection *connection, Error *error) {
    if (!lookup_await(&connection->address, check->access->timeout_ms, check->access->stop,
                      &check->endpoints, error)) {
        return STEP_LOOKUP;
    }
    if (kafka_connection_open(connection, clock_steady_ms(), error) &&
        check_await(check, connection, NULL, error)) {
        return STEP_END;
    }
    if (connection->socket == NULL || !socket_connected(connection->socket)) return STEP_CONNECTION;
    if (connection->has_versions) return STEP_SASL;
    const TlsSession *session = socket_tls(connection->socket);
    // In TLS 1.3, our certificate is refused only after we think that the handshake is over.
    bool is_tls = kafka_security_tls(connection->security) != NULL &&
                  (session == NULL || !tls_established(session) || error->code == ERROR_DENIED);
    return is_tls ? STEP_TLS : STEP_GREETING;
}

static void check_tell_of_lookup(const Check *check, const char *subject) {
    char first[INET6_ADDRSTRLEN] = "";
    const Endpoint *endpoint = &check->endpoints.items[0];
    bool is_v4 = endpoint->any.sa_family == AF_INET;
    inet_ntop(endpoint->any.sa_family,
              is_v4 ? (const void *)&endpoint->v4.sin_addr : &endpoint->v6.sin6_addr, first,
              sizeof first);
    size_t others = check->endpoints.count - 1;
    check_pass(check, check_steps[STEP_LOOKUP], subject, others == 0 ? "%s" : "%s and %zu more",
               first, others);
}

static void check_tell_of_step(const Check *check, const KafkaConnection *connection, Step step,
                               const char *subject) {
    const char *name = check_steps[step], *user = kafka_security_user(connection->security);
    const char *mechanism = kafka_security_mechanism(connection->security);
    if (step == STEP_LOOKUP) {
        check_tell_of_lookup(check, subject);
    } else if (step == STEP_CONNECTION) {
        check_pass(check, name, subject, "accepted");
    } else if (step == STEP_GREETING) {
        check_pass(check, name, subject, "versions agreed");
    } else if (step == STEP_TLS && socket_tls(connection->socket) != NULL) {
        check_pass(check, name, subject, "%s", tls_summary(socket_tls(connection->socket)).text);
    } else if (step == STEP_SASL && mechanism != NULL) {
        check_pass(check, name, subject, "%s%s%.100s", mechanism, user == NULL ? "" : ", as ",
                   user == NULL ? "" : user);
    }
}

static bool check_bootstrap(Check *check, KafkaConnection *connection) {
    Error fault;
    AddressName name = address_name(&connection->address);
    Step failed = check_connect(check, connection, &fault);
    for (Step step = 0; step < failed; step++) {
        check_tell_of_step(check, connection, step, name.text);
    }
    if (failed == STEP_END) return true;
    if (failed <= STEP_CONNECTION && fault.hint[0] == '\0') {
        error_hint(&fault, failed == STEP_LOOKUP
                               ? "check the host's name, and this machine's name servers"
                               : "check the port, that the broker is running, and any firewall");
    }
    return check_fail(check, check_steps[failed], name.text, &fault);
}

static bool check_ask(Check *check, KafkaConnection *connection, const char *topic,
                      KafkaMetadata *metadata, int32_t *rights, Error *error) {
    KafkaRequest request = {.api = KAFKA_API_METADATA};
    WireWriter writer = kafka_connection_begin(connection, request, clock_steady_ms());
    if (topic == NULL) kafka_metadata_write_many(&writer, false);
    if (topic != NULL) kafka_metadata_write_for_rights(&writer, bytes_of(topic));
    WireReader wire;
    if (!kafka_connection_send(connection, error) ||
        !check_await(check, connection, &wire, error) ||
        !arena_keep(&check->arena, &wire.reader.input, error)) {
        return false;
    }
    if (topic == NULL) return kafka_metadata_read_head(&wire, metadata, &check->arena, error);
    if (!kafka_metadata_read(&wire, bytes_of(topic), metadata, &check->arena, error)) return false;
    *rights = kafka_metadata_read_rights(&wire);
    return true;
}

static void check_advertised(Check *check, const KafkaBroker *broker) {
    const char *step = "advertised address";
    KafkaConnection connection = {.settings = check->access->settings};
    Error fault;
    if (!kafka_broker_locate(broker, connection.settings, &connection.address, &fault)) {
        check_fail(check, step, "a broker", &fault);
        return;
    }
    AddressName name = address_name(&connection.address);
    Step failed = check_connect(check, &connection, &fault);
    kafka_connection_close(&connection);
    if (failed == STEP_END) {
        check_pass(check, step, name.text, "broker %" PRId32, broker->node);
        return;
    }
    if (failed <= STEP_CONNECTION) {
        error_hint(&fault,
                   "correct the broker's advertised.listeners, or use "
                   "-X broker.address.map=%.80s=HOST:PORT",
                   name.text);
    }
    error_wrap(&fault, "broker %" PRId32 " fails at %s", broker->node, check_steps[failed]);
    check_fail(check, step, name.text, &fault);
}

static bool check_topic(const Check *check, const char *topic, const KafkaMetadata *metadata) {
    Error fault;
    if (metadata->topic_code == KAFKA_UNKNOWN_TOPIC) {
        error_set(&fault, ERROR_SOURCE, "the cluster has no such topic");
        error_hint(&fault, "check its name; weir creates a topic only to write to it");
        return check_fail(check, "topic", topic, &fault);
    }
    if (metadata->topic_code != KAFKA_OK) {
        kafka_code_explain(metadata->topic_code, &fault);
        bool is_denied = metadata->topic_code == KAFKA_TOPIC_DENIED;
        return check_fail(check, is_denied ? "permissions" : "topic", topic, &fault);
    }
    for (uint32_t index = 0; index < metadata->partition_count; index++) {
        if (metadata->leaders[index].broker != NULL) continue;
        error_set(&fault, ERROR_SOURCE, "partition %" PRIu32 " has no leader", index);
        error_hint(&fault, "start the brokers that hold its replicas");
        return check_fail(check, "topic", topic, &fault);
    }
    check_pass(check, "topic", topic, "%" PRIu32 " partition%s", metadata->partition_count,
               metadata->partition_count == 1 ? "" : "s");
    return true;
}

static void check_rights(const Check *check, const char *topic, int32_t rights) {
    bool may_read = rights & KAFKA_RIGHT_READ, may_write = rights & KAFKA_RIGHT_WRITE;
    if (rights == KAFKA_RIGHTS_UNTOLD) {
        check_pass(check, "permissions", topic, "may describe it; the broker tells no more");
    } else if (may_read || may_write) {
        check_pass(check, "permissions", topic, "%s",
                   !may_write  ? "may read it, but not write it: that needs Write on the topic"
                   : !may_read ? "may write it, but not read it: that needs Read on the topic"
                               : "may read and write it");
    } else {
        Error fault;
        error_set(&fault, ERROR_DENIED, "we may describe it, but neither read nor write it");
        error_hint(&fault, "grant Read on the topic for a source, and Write for a sink");
        check_fail(check, "permissions", topic, &fault);
    }
}

static void check_cluster(Check *check, KafkaConnection *connection, const char *topic) {
    AddressName name = address_name(&connection->address);
    KafkaMetadata metadata;
    int32_t rights = KAFKA_RIGHTS_UNTOLD;
    Error fault;
    if (!check_ask(check, connection, topic, &metadata, &rights, &fault)) {
        // A listener that wants a login hangs up on any other request.
        bool wants_login =
            fault.code == ERROR_NETWORK && !connection->has_served && !connection->is_dry;
        check_fail(check, wants_login ? check_steps[STEP_SASL] : "metadata", name.text, &fault);
        return;
    }
    check_pass(check, "metadata", name.text, "%" PRIu32 " broker%s", metadata.broker_count,
               metadata.broker_count == 1 ? "" : "s");
    for (uint32_t index = 0; index < metadata.broker_count; index++) {
        if (!latch_is_raised(check->access->stop)) {
            check_advertised(check, &metadata.brokers[index]);
        }
    }
    if (topic != NULL && check_topic(check, topic, &metadata)) check_rights(check, topic, rights);
}

bool kafka_check(const KafkaAccess *access, const char *topic, KafkaCheckListener listener,
                 Error *error) {
    CHECK(access->stop != NULL && access->settings->pool == NULL);
    KafkaDirectory directory;
    Check check = {.access = access, .listener = listener, .first_fault = error};
    *error = (Error){0};
    bool is_open = kafka_directory_open(&directory, access->brokers, error), has_asked = false;
    for (; is_open && directory.turn < directory.bootstrap_count; directory.turn++) {
        KafkaConnection connection = {.settings = access->settings,
                                      .address = kafka_directory_current(&directory)};
        if (check_bootstrap(&check, &connection) && !has_asked) {
            has_asked = true;
            check_cluster(&check, &connection, topic);
        }
        kafka_connection_close(&connection);
        is_open = error->code != ERROR_DENIED && error->code != ERROR_STOPPED;
    }
    kafka_directory_close(&directory);
    arena_release(&check.arena);
    return error->code == ERROR_NONE && latch_check(access->stop, error);
}
