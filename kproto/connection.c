#include "kproto/connection.h"

#include "kproto/login.h"
#include "kproto/pool.h"
#include "net/crypto/secret.h"

enum {
    CONNECTION_FILL_BYTES = 4096,        // Little, since batches that land here must be copied.
    CONNECTION_THROTTLE_MS_MAX = 300000, // A broker that asks for more will simply ask again.
    CONNECTION_TOKEN_POLL_MS = 10,
    CONNECTION_RENEW_MS_MIN = 1100, // Brokers refuse a second login within a second.
};

static KafkaNetwork *connection_network(const KafkaConnection *connection) {
    return connection->settings->network;
}

static Bytes connection_at_hand(const KafkaConnection *connection) {
    return bytes_drop(buffer_bytes(&connection->input), connection->input_at);
}

static bool connection_greet(KafkaConnection *connection, Error *error) {
    int16_t *version = &connection->versions.of[KAFKA_API_VERSIONS];
    *version = (int16_t)(connection->greet_at_v0 ? 0 : kafka_api_newest(KAFKA_API_VERSIONS));
    KafkaRequest request = {.api = KAFKA_API_VERSIONS};
    kafka_connection_begin(connection, request, connection->now_ms);
    return kafka_connection_send(connection, error);
}

bool kafka_connection_open(KafkaConnection *connection, int64_t now_ms, Error *error) {
    CHECK(connection->socket == NULL);
    KafkaPool *pool = connection->settings->pool;
    if (pool != NULL && kafka_pool_take(pool, connection, now_ms)) return true;
    connection->now_ms = now_ms;
    connection->security = connection->settings->security;
    KafkaNetwork *network = connection_network(connection);
    const Address *address = &connection->address;
    const TlsConfig *tls = kafka_security_tls(connection->security);
    if (tls != NULL) {
        Address advertised = kafka_settings_unmap_address(connection->settings, address);
        connection->socket = network->open_as(address, advertised.host, tls, error);
    } else {
        connection->socket = network->open(network, address, error);
    }
    return connection->socket != NULL && connection_greet(connection, error);
}

void kafka_connection_close(KafkaConnection *connection) {
    bool was_cut_off = connection->socket != NULL &&
                       connection_network(connection)->connected(connection->socket) &&
                       !connection->has_versions;
    if (connection->socket != NULL) connection_network(connection)->close(connection->socket);
    (connection->greeted ? buffer_release : secret_release)(&connection->output);
    buffer_release(&connection->input);
    secret_wipe(&connection->sasl, sizeof connection->sasl);
    *connection = (KafkaConnection){.settings = connection->settings,
                                    .address = connection->address,
                                    .greet_at_v0 = connection->greet_at_v0 || was_cut_off,
                                    .throttled_until_ms = connection->throttled_until_ms};
}

void kafka_connection_retire(KafkaConnection *connection, int64_t now_ms) {
    int64_t idle_ms = connection->settings->idle_ms;
    bool is_unused = connection->socket != NULL && connection->pending_count == 0;
    if (is_unused && idle_ms > 0 && now_ms - connection->active_ms > idle_ms) {
        kafka_connection_close(connection);
    }
}

bool kafka_connection_is_ready(const KafkaConnection *connection, int64_t now_ms) {
    return connection->greeted && (connection->renew_ms == 0 || now_ms < connection->renew_ms);
}

bool kafka_connection_prepare(KafkaConnection *connection, int64_t now_ms, Error *error) {
    kafka_connection_retire(connection, now_ms);
    for (;;) {
        if (connection->socket == NULL && !kafka_connection_open(connection, now_ms, error)) {
            return false;
        }
        if (connection->pending_count > 0 || kafka_connection_is_ready(connection, now_ms)) {
            return true;
        }
        if (now_ms - connection->login_ms >= CONNECTION_RENEW_MS_MIN) break;
        kafka_connection_close(connection);
    }
    buffer_release(&connection->output); // It may be large, and would have to be wiped.
    connection->now_ms = now_ms;
    return kafka_login_begin(connection, error);
}

void kafka_connection_rest(KafkaConnection *connection) {
    if (!connection->greeted || connection->pending_count > 0) return;
    buffer_release(&connection->output);
    KafkaPool *pool = connection->settings->pool;
    if (pool != NULL) kafka_pool_give(pool, connection);
}

WireWriter kafka_connection_begin(KafkaConnection *connection, KafkaRequest request,
                                  int64_t now_ms) {
    CHECK(connection->pending_count < KAFKA_PIPELINE_MAX);
    connection->now_ms = now_ms;
    if (connection->pending_count == 0) connection->active_ms = now_ms;
    connection->correlation = connection->correlation % INT32_MAX + 1;
    request.correlation = connection->correlation;
    request.version = connection->versions.of[request.api];
    connection->pending[connection->pending_count++] = request;
    connection->request_at = connection->output.size;
    return kafka_request_begin(&connection->output, request.api, request.version,
                               request.correlation, bytes_of(connection->settings->client_id));
}

// A listener that wants SASL answers the greeting, and hangs up on anything else. One with no TLS
// hangs up on a handshake.
static bool connection_lost(const KafkaConnection *connection, Error *error) {
    if (connection->has_served || error->code != ERROR_NETWORK) return false;
    bool has_tls = kafka_security_tls(connection->security) != NULL;
    if (connection->greeted && kafka_security_mechanism(connection->security) == NULL) {
        return error_hint(error, "if this listener needs SASL, set security.protocol=SASL_%s",
                          has_tls ? "SSL" : "PLAINTEXT");
    }
    if (connection->has_versions || !has_tls || !socket_connected(connection->socket)) return false;
    return error_hint(error, "%sif it needs a client's certificate, set ssl.certificate.location",
                      tls_established(socket_tls(connection->socket))
                          ? ""
                          : "if this listener has no TLS, set security.protocol to PLAINTEXT or "
                            "SASL_PLAINTEXT; ");
}

static bool connection_flush(KafkaConnection *connection, Error *error) {
    if (connection->output.size == 0) return true;
    bool was_connected = connection_network(connection)->connected(connection->socket);
    Bytes unsent = bytes_drop(buffer_bytes(&connection->output), connection->output_at);
    size_t count;
    if (!connection_network(connection)->send(connection->socket, unsent, &count, error)) {
        return connection_lost(connection, error);
    }
    connection->output_at += count;
    if (count == unsent.size) {
        if (!connection->greeted) secret_wipe(connection->output.data, connection->output.size);
        connection->output.size = connection->output_at = 0;
    }
    // A long request on a slow line owes no reply while it is still leaving.
    bool is_first = connection->pending_count == 1 && !connection->in_reply;
    if (count > 0 && (!was_connected || is_first)) connection->active_ms = connection->now_ms;
    return true;
}

bool kafka_connection_send(KafkaConnection *connection, Error *error) {
    kafka_request_end(&connection->output, connection->request_at);
    return buffer_check(&connection->output, error) && connection_flush(connection, error);
}

static bool connection_pull(KafkaConnection *connection, uint8_t *room, size_t size, size_t *count,
                            Error *error) {
    *count = 0;
    if (connection->is_dry) return true;
    if (room != NULL
            ? !connection_network(connection)->receive(connection->socket, room, size, count, error)
            : !connection_network(connection)->skip(connection->socket, size, count, error)) {
        return connection_lost(connection, error);
    }
    if (connection_network(connection)->ended(connection->socket)) {
        error_set(error, ERROR_NETWORK, "%s closed the connection",
                  address_name(&connection->address).text);
        return connection_lost(connection, error);
    }
    connection->is_dry = *count == 0;
    if (*count > 0) connection->active_ms = connection->now_ms;
    return true;
}

bool kafka_connection_fill(KafkaConnection *connection, Error *error) {
    Buffer *input = &connection->input;
    if (connection->input_at > 0) buffer_consume(input, connection->input_at);
    connection->input_at = 0;
    size_t size = MAX(input->size, CONNECTION_FILL_BYTES), count;
    uint8_t *room = buffer_reserve(input, size);
    if (room == NULL) return buffer_check(input, error);
    if (!connection_pull(connection, room, size, &count, error)) return false;
    input->size += count;
    return true;
}

static bool connection_start_reply(KafkaConnection *connection, Error *error) {
    if (connection->in_reply || connection->pending_count == 0) return true;
    while (connection_at_hand(connection).size < KAFKA_REPLY_PREFIX_SIZE) {
        if (connection->is_dry) return true;
        if (!kafka_connection_fill(connection, error)) return false;
        // A TLS alert is shorter than a prefix, and the server hangs up after it.
        if (!connection->has_versions &&
            !kafka_protocol_check(connection_at_hand(connection), error)) {
            return false;
        }
    }
    int32_t correlation = (int32_t)load_be32(connection_at_hand(connection).data + 4);
    if (correlation > 0 && correlation == connection->pending[0].correlation - 1) {
        return error_set(error, ERROR_NETWORK, "%s repeated a reply",
                         address_name(&connection->address).text);
    }
    connection->in_reply = kafka_reply_prefix_check(
        connection_at_hand(connection).data, connection->pending[0].correlation,
        (size_t)connection->settings->reply_bytes_max, &connection->reply_left, error);
    connection->input_at += KAFKA_REPLY_PREFIX_SIZE;
    if (connection->in_reply && connection->greeted) connection->has_served = true;
    return connection->in_reply;
}

static bool connection_read_greeting(KafkaConnection *connection, Error *error) {
    WireReader wire;
    bool is_whole, is_refused;
    if (!kafka_connection_gather(connection, &wire, &is_whole, error)) return false;
    if (!is_whole) return true;
    if (connection->has_versions) return kafka_login_hear(connection, &wire, error);
    if (!kafka_versions_read(&wire, &connection->versions, &is_refused, error)) return false;
    kafka_connection_finish(connection);
    connection->has_versions = !is_refused;
    connection->greet_at_v0 |= is_refused;
    if (is_refused) return connection_greet(connection, error);
    connection->greeted = kafka_security_mechanism(connection->security) == NULL;
    return connection->greeted || kafka_login_begin(connection, error);
}

bool kafka_connection_step(KafkaConnection *connection, int64_t now_ms, Error *error) {
    connection->now_ms = now_ms;
    if (connection->socket == NULL) return true;
    if (!connection_flush(connection, error) || !connection_start_reply(connection, error)) {
        return false;
    }
    return connection->greeted || !connection->in_reply ||
           connection_read_greeting(connection, error);
}

WireReader kafka_connection_peek(const KafkaConnection *connection) {
    Bytes rest = bytes_take(connection_at_hand(connection), connection->reply_left);
    return (WireReader){.reader = {.input = rest}, .version = connection->pending[0].version};
}

void kafka_connection_take(KafkaConnection *connection, const WireReader *wire) {
    connection->input_at += wire->reader.offset;
    connection->reply_left -= wire->reader.offset;
}

bool kafka_connection_has_all(const KafkaConnection *connection) {
    return connection_at_hand(connection).size >= connection->reply_left;
}

bool kafka_connection_gather(KafkaConnection *connection, WireReader *wire, bool *is_whole,
                             Error *error) {
    while (!kafka_connection_has_all(connection) && !connection->is_dry) {
        if (!kafka_connection_fill(connection, error)) return false;
    }
    *is_whole = kafka_connection_has_all(connection);
    *wire = kafka_reply_reader(kafka_connection_peek(connection).reader.input,
                               connection->pending[0].api, connection->pending[0].version);
    return true;
}

bool kafka_connection_receive(KafkaConnection *connection, uint8_t *room, size_t size,
                              size_t *count, Error *error) {
    CHECK(size > 0 && size <= connection->reply_left);
    Bytes early = bytes_take(connection_at_hand(connection), size);
    if (early.size > 0) {
        if (room != NULL) memcpy(room, early.data, early.size);
        connection->input_at += early.size;
        *count = early.size;
    } else if (!connection_pull(connection, room, size, count, error)) {
        return false;
    }
    connection->reply_left -= *count;
    return true;
}

void kafka_connection_finish(KafkaConnection *connection) {
    CHECK(connection->in_reply && kafka_connection_has_all(connection));
    connection->input_at += connection->reply_left;
    connection->reply_left = 0;
    connection->in_reply = false;
    connection->active_ms = connection->now_ms;
    connection->pending_count--;
    memmove(connection->pending, connection->pending + 1,
            connection->pending_count * sizeof *connection->pending);
}

void kafka_connection_throttle(KafkaConnection *connection, int32_t throttle_ms) {
    if (throttle_ms <= 0) return;
    connection->throttled_until_ms =
        connection->now_ms + MIN(throttle_ms, CONNECTION_THROTTLE_MS_MAX);
}

int64_t kafka_connection_due_ms(const KafkaConnection *connection) {
    if (connection->pending_count == 0) return DEADLINE_NEVER;
    if (connection->in_reply) return connection->active_ms;
    return MAX(connection->active_ms, connection->throttled_until_ms) +
           connection->pending[0].wait_ms;
}

static int64_t connection_timeout_ms(const KafkaConnection *connection, int64_t patience_ms) {
    const KafkaSettings *settings = connection->settings;
    int64_t timeout_ms =
        connection->greeted ? settings->request_timeout_ms : settings->connect_timeout_ms;
    return MIN(timeout_ms, patience_ms);
}

bool kafka_connection_check(const KafkaConnection *connection, int64_t patience_ms, Error *error) {
    int64_t timeout_ms = connection_timeout_ms(connection, patience_ms);
    if ((!connection->is_dry && !connection->awaits_token) ||
        connection->now_ms - timeout_ms < kafka_connection_due_ms(connection)) {
        return true;
    }
    if (connection->awaits_token) {
        return error_set(error, ERROR_NETWORK, "the issuer gave no token in %" PRId64 " ms",
                         timeout_ms);
    }
    AddressName name = address_name(&connection->address);
    if (!connection_network(connection)->connected(connection->socket)) {
        return error_set(error, ERROR_NETWORK, "could not connect to %s in %" PRId64 " ms",
                         name.text, timeout_ms);
    }
    return error_set(error, ERROR_NETWORK, "%s did not answer %s in %" PRId64 " ms", name.text,
                     kafka_api_name(connection->pending[0].api), timeout_ms);
}

struct pollfd kafka_connection_interest(const KafkaConnection *connection, int64_t patience_ms,
                                        int64_t *wake_ms) {
    if (connection->pending_count == 0) return (struct pollfd){.fd = -1};
    if (connection->awaits_token) {
        *wake_ms = MIN(*wake_ms, connection->now_ms + CONNECTION_TOKEN_POLL_MS);
        return (struct pollfd){.fd = -1};
    }
    int64_t expiry_ms =
        kafka_connection_due_ms(connection) + connection_timeout_ms(connection, patience_ms);
    int64_t socket_ms = connection_network(connection)->wake_ms(connection->socket);
    *wake_ms = connection->is_dry ? MIN(*wake_ms, MIN(expiry_ms, socket_ms)) : 0;
    return connection_network(connection)
        ->interest(connection->socket, connection->output.size > 0 ? POLLIN | POLLOUT : POLLIN);
}

void kafka_connection_polled(KafkaConnection *connection, struct pollfd result) {
    // TLS may hold input that no poll shows.
    bool holds_input = connection->socket != NULL &&
                       kafka_security_tls(connection->security) != NULL &&
                       connection_network(connection)->wake_ms(connection->socket) == 0;
    if (result.revents != 0 || holds_input) connection->is_dry = false;
}

int64_t kafka_backoff_ms(const KafkaSettings *settings, unsigned faults, uint64_t noise) {
    int64_t pause_ms = settings->backoff_ms << MIN(faults, 20);
    pause_ms = MIN(pause_ms, settings->backoff_max_ms);
    return pause_ms - (int64_t)(noise % (uint64_t)(pause_ms / 4 + 1));
}
