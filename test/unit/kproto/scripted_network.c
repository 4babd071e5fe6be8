// The scripted cluster's connections and clock, and the faults that befall its requests.
#include "base/hash.h"
#include "base/memory.h"
#include "test/unit/kproto/scripted_state.h"

#define SCRIPTED_WALL_MS INT64_C(1750000000000)
enum { SCRIPTED_FIRST_DESCRIPTOR = 1 << 20, SCRIPTED_STRAY_LAG_MAX = 12 };

struct Line {
    Line *next;
    Scripted *cluster;
    int descriptor;
    uint32_t node;
    bool is_cut;
    Buffer sent, received; // By the client.
    int64_t free_ms[2];    // Requests and replies each keep their order.
};

struct Packet {
    Packet *next;
    Line *line; // NULL once the client has closed it.
    uint32_t node;
    bool is_reply;
    ScriptedFault fault;
    int64_t due_ms;
    uint64_t lag; // Of a stray: the requests that are still to overtake it.
    Buffer bytes;
};

uint64_t scripted_random(Scripted *cluster, uint64_t bound) {
    cluster->random += HASH_GOLDEN;
    return hash_mix(hash_mix(cluster->random, HASH_GOLDEN), HASH_GOLDEN) % bound;
}

void *scripted_allocate(Scripted *cluster, size_t size) {
    Error error;
    void *memory = arena_allocate(&cluster->arena, size, &error);
    CHECK(memory != NULL);
    return memory;
}

Bytes scripted_keep(Scripted *cluster, Bytes bytes) {
    Error error;
    CHECK(arena_keep_padded(&cluster->arena, &bytes, &error));
    return bytes;
}

static Packet *network_post(Line *line, bool is_reply, Bytes bytes, int64_t delay_ms) {
    Scripted *cluster = line->cluster;
    Error error;
    Packet *packet = memory_allocate(1, sizeof *packet, &error), **link = &cluster->packets;
    CHECK(packet != NULL);
    line->free_ms[is_reply] = MAX(line->free_ms[is_reply], cluster->now_ms + delay_ms);
    *packet = (Packet){
        .line = line, .node = line->node, .is_reply = is_reply, .due_ms = line->free_ms[is_reply]};
    buffer_append(&packet->bytes, bytes);
    while (*link != NULL) {
        link = &(*link)->next;
    }
    return *link = packet;
}

static void network_discard(Packet *packet) {
    buffer_release(&packet->bytes);
    memory_free(packet);
}

static void network_strand(Scripted *cluster, Packet *packet) {
    unsigned lag = cluster->controls.stray_lag;
    packet->lag = lag > 0 ? lag : 1 + scripted_random(cluster, SCRIPTED_STRAY_LAG_MAX);
    packet->line = NULL;
    packet->fault = SCRIPTED_SOUND;
}

// Replies on their way are lost. Each request on its way is lost too, or becomes a stray.
static void network_cut(Line *line) {
    line->is_cut = true;
    for (Packet **link = &line->cluster->packets, *packet; (packet = *link) != NULL;) {
        if (packet->line == line && (packet->is_reply || scripted_random(line->cluster, 2) == 0)) {
            *link = packet->next;
            network_discard(packet);
            continue;
        }
        if (packet->line == line) network_strand(line->cluster, packet);
        link = &packet->next;
    }
}

static void network_land_request(Scripted *cluster, Packet *packet) {
    ScriptedFault fault = packet->fault;
    Line *line = packet->line;
    Buffer reply = {0};
    if (fault == SCRIPTED_MOVE) cluster->moves++;
    if (fault != SCRIPTED_LOSE_REQUEST) {
        scripted_serve(cluster, packet->node, fault, buffer_bytes(&packet->bytes), &reply);
    }
    if (line != NULL && (fault == SCRIPTED_LOSE_REQUEST || fault == SCRIPTED_LOSE_REPLY)) {
        network_cut(line);
    } else if (line != NULL) {
        uint64_t longest_ms = scripted_random(cluster, 4) == 0 ? 90000 : 300;
        uint64_t delay_ms =
            fault == SCRIPTED_DELAY_REPLY ? scripted_random(cluster, longest_ms) : 0;
        network_post(line, true, buffer_bytes(&reply), (int64_t)delay_ms);
        if (fault == SCRIPTED_REPEAT_REPLY) network_post(line, true, buffer_bytes(&reply), 0);
    }
    buffer_release(&reply);
    for (Packet *other = cluster->packets; other != NULL; other = other->next) {
        other->lag -= other->lag > 0;
    }
}

// Lands the first packet that is due by then. False if there is none.
static bool network_step(Scripted *cluster, int64_t until_ms) {
    ScriptedControls *controls = &cluster->controls;
    Packet **first = NULL;
    for (Packet **link = &cluster->packets; *link != NULL; link = &(*link)->next) {
        if ((*link)->lag > 0 || (*link)->due_ms > until_ms) continue;
        if (first == NULL || (*link)->due_ms < (*first)->due_ms) first = link;
    }
    if (first == NULL) return false;
    if (controls->steps_to_crash > 0 && --controls->steps_to_crash == 0) {
        controls->has_crashed = true;
        for (Line *line = cluster->lines; line != NULL; line = line->next) {
            network_cut(line);
        }
        return true;
    }
    Packet *packet = *first;
    cluster->now_ms = MAX(cluster->now_ms, packet->due_ms);
    if (packet->fault == SCRIPTED_STRAY) {
        Line *line = packet->line;
        network_strand(cluster, packet);
        network_cut(line);
        return true;
    }
    *first = packet->next;
    controls->trace =
        hash_mix(controls->trace + packet->bytes.size + (uint64_t)cluster->now_ms, HASH_GOLDEN);
    if (packet->is_reply) {
        buffer_append(&packet->line->received, buffer_bytes(&packet->bytes));
    } else {
        network_land_request(cluster, packet);
    }
    network_discard(packet);
    return true;
}

static bool network_is_alive(const Scripted *cluster, Error *error) {
    return !cluster->controls.has_crashed || error_set(error, ERROR_STOPPED, "the host crashed");
}

static Socket *network_open(KafkaNetwork *network, const Address *address, Error *error) {
    Scripted *cluster = (Scripted *)network;
    CHECK(strcmp(address->host, "scripted") == 0 && address->port <= SCRIPTED_NODES);
    pthread_mutex_lock(&cluster->lock);
    Line *line = network_is_alive(cluster, error) ? memory_allocate(1, sizeof *line, error) : NULL;
    if (line != NULL) {
        *line =
            (Line){.next = cluster->lines,
                   .cluster = cluster,
                   .descriptor = SCRIPTED_FIRST_DESCRIPTOR + (int)cluster->controls.connections++,
                   .node = address->port - 1u};
        cluster->lines = line;
    }
    pthread_mutex_unlock(&cluster->lock);
    return (Socket *)line;
}

static void network_close(Socket *socket) {
    Line *line = (Line *)socket, **link = &line->cluster->lines;
    pthread_mutex_lock(&line->cluster->lock);
    network_cut(line);
    while (*link != line) {
        link = &(*link)->next;
    }
    *link = line->next;
    pthread_mutex_unlock(&line->cluster->lock);
    buffer_release(&line->sent);
    buffer_release(&line->received);
    memory_free(line);
}

static bool network_is_up(Line *line, Error *error) {
    if (line->cluster->controls.is_down) network_cut(line);
    return network_is_alive(line->cluster, error) &&
           (!line->is_cut || error_set(error, ERROR_NETWORK, "lost the scripted connection"));
}

static void network_post_request(Line *line, Bytes request) {
    Scripted *cluster = line->cluster;
    ScriptedControls *controls = &cluster->controls;
    KafkaApi api = scripted_api_of(request);
    Packet *packet = network_post(line, false, request, controls->latency_ms);
    packet->fault = controls->next[api];
    controls->next[api] = SCRIPTED_SOUND;
    controls->requests[api]++;
    if (scripted_random(cluster, 100) < controls->fault_percent) {
        packet->fault = (ScriptedFault)(1 + scripted_random(cluster, SCRIPTED_FAULT_COUNT - 1));
    }
}

static bool network_send(Socket *socket, Bytes bytes, size_t *count, Error *error) {
    Line *line = (Line *)socket;
    pthread_mutex_lock(&line->cluster->lock);
    bool is_up = network_is_up(line, error);
    bool is_short =
        line->cluster->controls.fault_percent > 0 && scripted_random(line->cluster, 8) == 0;
    *count = is_short ? bytes.size / 2 : bytes.size;
    buffer_append(&line->sent, bytes_take(bytes, *count));
    while (is_up && line->sent.size >= 4 && line->sent.size - 4 >= load_be32(line->sent.data)) {
        size_t size = load_be32(line->sent.data);
        network_post_request(line, (Bytes){line->sent.data + 4, size});
        buffer_consume(&line->sent, 4 + size);
    }
    pthread_mutex_unlock(&line->cluster->lock);
    return is_up;
}

static bool network_receive(Socket *socket, uint8_t *room, size_t size, size_t *count,
                            Error *error) {
    Line *line = (Line *)socket;
    pthread_mutex_lock(&line->cluster->lock);
    *count = MIN(size, line->received.size);
    bool is_up = *count > 0 ? network_is_alive(line->cluster, error) : network_is_up(line, error);
    if (*count > 0 && room != NULL) memcpy(room, line->received.data, *count);
    if (*count > 0) buffer_consume(&line->received, *count);
    pthread_mutex_unlock(&line->cluster->lock);
    return is_up;
}

static bool network_skip(Socket *socket, size_t size, size_t *count, Error *error) {
    return network_receive(socket, NULL, size, count, error);
}

static bool network_connected(const Socket *socket) {
    return !((const Line *)socket)->cluster->controls.is_down;
}

static bool network_ended(const Socket *socket) {
    (void)socket;
    return false; // A line that is cut fails instead.
}

static struct pollfd network_interest(const Socket *socket, short events) {
    return (struct pollfd){.fd = ((const Line *)socket)->descriptor, .events = events};
}

static int64_t network_wake_ms(const Socket *socket) {
    (void)socket;
    return DEADLINE_NEVER;
}

static bool network_find_ready(Scripted *cluster, struct pollfd *entries, size_t count) {
    bool is_any = cluster->controls.has_crashed;
    for (const Line *line = cluster->lines; line != NULL; line = line->next) {
        for (struct pollfd *entry = entries; entry < entries + count; entry++) {
            if (entry->fd != line->descriptor) continue;
            bool has_news = line->received.size > 0 || line->is_cut || cluster->controls.is_down;
            entry->revents = (short)((has_news ? POLLIN : 0) | (entry->events & POLLOUT));
            is_any |= entry->revents != 0;
        }
    }
    return is_any;
}

static bool network_poll_until(KafkaNetwork *network, struct pollfd *entries, size_t count,
                               int64_t deadline_ms, Error *error) {
    Scripted *cluster = (Scripted *)network;
    pthread_mutex_lock(&cluster->lock);
    deadline_ms = MAX(deadline_ms, cluster->now_ms);
    while (!network_find_ready(cluster, entries, count)) {
        if (network_step(cluster, deadline_ms)) continue;
        CHECK(deadline_ms != DEADLINE_NEVER); // The client would wait for ever.
        cluster->now_ms = deadline_ms;
        break;
    }
    bool is_alive = network_is_alive(cluster, error);
    pthread_mutex_unlock(&cluster->lock);
    return is_alive;
}

static int64_t network_steady_ms(KafkaNetwork *network) {
    return ((Scripted *)network)->now_ms;
}

static int64_t network_wall_ms(KafkaNetwork *network) {
    return SCRIPTED_WALL_MS + network_steady_ms(network);
}

static uint64_t network_noise(KafkaNetwork *network) {
    Scripted *cluster = (Scripted *)network;
    pthread_mutex_lock(&cluster->lock);
    uint64_t noise = scripted_random(cluster, UINT64_MAX);
    pthread_mutex_unlock(&cluster->lock);
    return noise;
}

void scripted_pass(Scripted *cluster, int64_t time_ms) {
    pthread_mutex_lock(&cluster->lock);
    int64_t until_ms = cluster->now_ms + time_ms;
    while (network_step(cluster, until_ms)) {
    }
    cluster->now_ms = until_ms;
    scripted_expire(cluster);
    pthread_mutex_unlock(&cluster->lock);
}

Scripted *scripted_create(uint64_t seed) {
    Error error;
    Scripted *cluster = memory_allocate(1, sizeof *cluster, &error);
    CHECK(cluster != NULL);
    cluster->network = (KafkaNetwork){.open = network_open,
                                      .close = network_close,
                                      .send = network_send,
                                      .receive = network_receive,
                                      .skip = network_skip,
                                      .connected = network_connected,
                                      .ended = network_ended,
                                      .interest = network_interest,
                                      .wake_ms = network_wake_ms,
                                      .poll_until = network_poll_until,
                                      .steady_ms = network_steady_ms,
                                      .wall_ms = network_wall_ms,
                                      .noise = network_noise,
                                      .is_scripted = true};
    cluster->controls = (ScriptedControls){.latency_ms = 1, .batch_bytes_max = 1048588};
    cluster->random = hash_mix(seed + 1, HASH_GOLDEN);
    cluster->now_ms = 1000000;
    pthread_mutex_init(&cluster->lock, NULL);
    return cluster;
}

void scripted_destroy(Scripted *cluster) {
    CHECK(cluster->lines == NULL);
    while (cluster->packets != NULL) {
        Packet *packet = cluster->packets;
        cluster->packets = packet->next;
        network_discard(packet);
    }
    pthread_mutex_destroy(&cluster->lock);
    arena_release(&cluster->arena);
    memory_free(cluster);
}

KafkaNetwork *scripted_network(Scripted *cluster) {
    return &cluster->network;
}

ScriptedControls *scripted_controls(Scripted *cluster) {
    return &cluster->controls;
}
