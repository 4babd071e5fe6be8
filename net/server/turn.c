#include <stdio.h>

#include "base/memory.h"
#include "net/server/parts.h"

// A connection's first request counts towards the server's limit only for a body over this size, so
// that most cost no atomics. Those beside it count in full, since HTTP/2 lets them be many.
#define BODY_BYTES_FREE (16 * KIB)
#define BODIES_BYTES_MAX (256 * MIB)

// A spare turn keeps its memory, up to these, so that a request need allocate nothing.
#define SPARE_BYTES_MAX (64 * KIB)
enum { SPARE_TURNS_MAX = 16 };

static void turn_wake(void *context) {
    loop_call(context, false);
}

// Only one thread adds to a loop's counts.
static void count_one(atomic_size_t *count) {
    size_t before = atomic_load_explicit(count, memory_order_relaxed);
    atomic_store_explicit(count, before + 1, memory_order_relaxed);
}

static Turn *turn_begin(Peer *peer, uint32_t id) {
    Loop *loop = peer->loop;
    Turn *turn = loop->spare_turns;
    if (turn != NULL) {
        loop->spare_turns = turn->next;
        loop->spare_count--;
    } else if ((turn = memory_allocate(1, sizeof *turn, &(Error){0})) == NULL) {
        return NULL;
    }
    *turn = (Turn){.exchange = {.response.body = turn->exchange.response.body,
                                .waker = {turn_wake, turn},
                                .arena = turn->exchange.arena},
                   .loop = loop,
                   .peer = peer,
                   .id = id,
                   .received = turn->received};
    Turn **end = &peer->turns;
    while (*end != NULL) {
        end = &(*end)->next;
    }
    *end = turn;
    peer->active_ms = loop->now_ms;
    count_one(&loop->requests);
    return turn;
}

void turn_free(Turn *turn) {
    buffer_release(&turn->received);
    buffer_release(&turn->exchange.response.body);
    arena_release(&turn->exchange.arena);
    memory_free(turn);
}

static bool buffer_is_worth_keeping(const Buffer *buffer) {
    return !buffer->failed && buffer->capacity <= SPARE_BYTES_MAX;
}

// False if the server holds too much already.
static bool turn_charge(Turn *turn, size_t size) {
    atomic_size_t *total = &turn->loop->server->body_bytes;
    size_t charge = turn->overhead > 0 || size > BODY_BYTES_FREE ? turn->overhead + size : 0;
    size_t change = charge - turn->charge;
    turn->charge = charge;
    return change == 0 || atomic_fetch_add(total, change) + change <=
                              MAX(BODIES_BYTES_MAX, turn->loop->server->settings.body_bytes_max);
}

static void turn_send_away(Turn *turn, Errand errand) {
    turn->errand = errand;
    turn->loop->errand_count++;
    porters_send(server_porters(turn->loop->server, &turn->exchange), turn);
}

// For a turn that has no peer. One that is away or called is left to `turn_answer_call`.
static void turn_retire(Turn *turn) {
    Loop *loop = turn->loop;
    if (turn->errand != ERRAND_NONE) return;
    if (turn->exchange.response.stream != NULL) {
        turn_send_away(turn, ERRAND_CLOSE);
        return;
    }
    pthread_mutex_lock(&loop->lock);
    bool is_called = turn->is_called;
    pthread_mutex_unlock(&loop->lock);
    if (is_called) return;
    turn->overhead = 0;
    turn_charge(turn, 0);
    buffer_release(&turn->piece);
    Exchange *exchange = &turn->exchange;
    if (loop->spare_count == SPARE_TURNS_MAX || exchange->arena.held > 4 * SPARE_BYTES_MAX ||
        !buffer_is_worth_keeping(&turn->received) ||
        !buffer_is_worth_keeping(&exchange->response.body)) {
        turn_free(turn);
        return;
    }
    turn->received.size = exchange->response.body.size = 0;
    arena_reset(&exchange->arena);
    turn->next = loop->spare_turns;
    loop->spare_turns = turn;
    loop->spare_count++;
}

static void turn_unlink(Turn *turn) {
    Turn **link = &turn->peer->turns;
    while (*link != turn) {
        link = &(*link)->next;
    }
    *link = turn->next;
}

void turn_end(Turn *turn) {
    turn_unlink(turn);
    turn->peer = NULL;
    turn_retire(turn);
}

void turn_run_errand(Turn *turn) {
    Handler *handler = turn->loop->server->handler;
    Response *response = &turn->exchange.response;
    Stream *stream = response->stream;
    if (turn->errand == ERRAND_HANDLE) {
        CHECK(handler->handle(handler, &turn->exchange, true));
    } else if (turn->errand == ERRAND_CLOSE) {
        stream->close(stream);
        response->stream = NULL;
    } else {
        turn->status = stream->advance(stream, buffer_bytes(&turn->piece), turn->is_last_piece,
                                       &response->body);
    }
}

void turn_answer_call(Turn *turn, bool is_woken, bool is_back) {
    turn->has_news |= is_woken;
    if (is_back) {
        turn->errand = ERRAND_NONE;
        turn->loop->errand_count--;
    }
    if (turn->peer == NULL) turn_retire(turn);
}

static void turn_cancel(Turn *turn) {
    framing_cancel(&turn->peer->framing, turn->id, &turn->loop->output);
    turn_end(turn);
}

// Once the handler has the request, it is too late to say why.
static void turn_refuse(Turn *turn, int status, const char *reason) {
    Handler *handler = turn->loop->server->handler;
    count_one(&turn->loop->refusals);
    if (turn->is_handled) {
        turn_cancel(turn);
        return;
    }
    turn->is_handled = true;
    turn->takes_pieces = false;
    turn->deadline_ms = 0;
    turn->exchange.response.status = status;
    handler->refuse(handler, &turn->exchange.response, reason);
}

static void turn_refuse_size(Turn *turn) {
    char reason[80];
    snprintf(reason, sizeof reason, "the request's body is larger than %" PRIu32 " bytes",
             turn->loop->server->settings.body_bytes_max);
    turn_refuse(turn, 413, reason);
}

static void turn_handle(Turn *turn) {
    Server *server = turn->loop->server;
    turn->exchange.request.body = turn->takes_pieces ? BYTES("") : buffer_bytes(&turn->received);
    turn->deadline_ms = 0;
    if (server->handler->handle(server->handler, &turn->exchange, false)) {
        turn->is_handled = true;
    } else if (atomic_load(&server->is_closing) ||
               porters_are_swamped(server_porters(server, &turn->exchange))) {
        turn_refuse(turn, 503, "the server can take no more requests now");
    } else {
        turn->is_handled = true;
        turn_send_away(turn, ERRAND_HANDLE);
    }
}

static bool turn_keep_request(Turn *turn, const Request *request) {
    Request *kept = &turn->exchange.request;
    Arena *arena = &turn->exchange.arena;
    Error error;
    *kept = *request;
    bool is_kept =
        arena_keep(arena, &kept->method, &error) && arena_keep(arena, &kept->path, &error);
    for (Bytes *header = kept->headers; header < kept->headers + HEADER_COUNT; header++) {
        is_kept = is_kept && (header->data == NULL || arena_keep(arena, header, &error));
    }
    return is_kept;
}

static bool turn_charge_head(Turn *turn, const Request *request) {
    if (turn == turn->peer->turns) return true;
    turn->overhead = sizeof *turn + request->method.size + request->path.size;
    for (HeaderKind kind = 0; kind < HEADER_COUNT; kind++) {
        turn->overhead += request->headers[kind].size;
    }
    return turn_charge(turn, 0);
}

static void turn_take_head(Turn *turn, const Head *head) {
    Server *server = turn->loop->server;
    Handler *handler = server->handler;
    turn->wants_no_body = bytes_equal(head->request.method, BYTES("HEAD"));
    turn->takes_pieces =
        handler->takes_pieces != NULL && handler->takes_pieces(handler, &head->request);
    turn->deadline_ms = turn->loop->now_ms + server->settings.request_timeout_ms;
    if (turn->peer->is_surplus) {
        turn->peer->framing.http1.closes = true;
        turn_refuse(turn, 503, "the server has as many connections as it may");
    } else if (!turn->takes_pieces && head->length > server->settings.body_bytes_max) {
        turn_refuse_size(turn);
    } else if (!turn_charge_head(turn, &head->request)) {
        turn_refuse(turn, 503, "the server holds as many requests as it may");
    } else if (!turn_keep_request(turn, &head->request)) {
        turn_refuse(turn, 503, "the server is out of memory");
    } else {
        if (head->awaits_continue && !turn->is_received) {
            framing_write_continue(&turn->peer->framing, turn->id, &turn->loop->output);
        }
        if (turn->is_received || turn->takes_pieces) turn_handle(turn);
    }
}

static void turn_take_piece(Turn *turn, Bytes piece) {
    if (turn->is_handled && !turn->takes_pieces) return;
    size_t size = turn->received.size + piece.size;
    if (!turn->takes_pieces && size > turn->loop->server->settings.body_bytes_max) {
        turn_refuse_size(turn);
        return;
    }
    buffer_append(&turn->received, piece);
    if (!turn_charge(turn, size)) {
        turn_refuse(turn, 503, "the server holds as many requests as it may");
    } else if (turn->received.failed) {
        turn_refuse(turn, 503, "the server is out of memory");
    } else if (!turn->takes_pieces) {
        framing_release_body(&turn->peer->framing, turn->id, piece.size, &turn->loop->output);
        if (turn->is_received) turn_handle(turn);
    }
}

void turns_take_news(Peer *peer, const News *news) {
    Turn *turn = peer->turns;
    while (turn != NULL && turn->id != news->id) {
        turn = turn->next;
    }
    if (turn == NULL && (turn = turn_begin(peer, news->id)) == NULL) {
        framing_cancel(&peer->framing, news->id, &peer->loop->output);
        return;
    }
    turn->is_received |= news->is_last;
    switch (news->kind) {
    case NEWS_HEAD: turn_take_head(turn, &news->head); break;
    case NEWS_BODY: turn_take_piece(turn, news->piece); break;
    case NEWS_REFUSAL:
        turn_refuse(turn, news->head.refusal.status, news->head.refusal.reason);
        break;
    default: turn_end(turn);
    }
}

static bool turn_can_advance(const Turn *turn) {
    return turn->status == STREAM_MORE || turn->has_news ||
           (turn->takes_pieces &&
            (turn->received.size > 0 || turn->is_received != turn->is_last_piece));
}

static void turn_advance_stream(Turn *turn) {
    turn->has_news = false;
    turn->is_last_piece = turn->is_received;
    if (turn->takes_pieces) {
        buffer_release(&turn->piece);
        turn->piece = turn->received;
        turn->received = (Buffer){0};
        framing_release_body(&turn->peer->framing, turn->id, turn->piece.size, &turn->loop->output);
    }
    if (turn->exchange.response.stream->may_block) {
        turn_send_away(turn, ERRAND_ADVANCE);
    } else {
        turn_run_errand(turn);
    }
}

// Sends what there is room for. False if that has ended the turn.
static bool turn_send(Turn *turn) {
    Framing *framing = &turn->peer->framing;
    Loop *loop = turn->loop;
    Response *response = &turn->exchange.response;
    bool is_whole = response->stream == NULL;
    bool is_last = turn->wants_no_body || (is_whole && response->body.size == 0);
    if (!turn->is_begun) {
        ResponseHead head = {response, loop->date, .has_length = is_whole, .is_last = is_last};
        framing_write_head(framing, turn->id, &head, &loop->output);
        turn->is_begun = true;
        if (is_last) return false;
    }
    Bytes rest = bytes_drop(buffer_bytes(&response->body), turn->sent);
    size_t room = framing_room(framing, turn->id);
    Bytes piece = bytes_take(rest, MIN(room, OUTPUT_BYTES_WANTED));
    is_last = piece.size == rest.size && (is_whole || turn->status == STREAM_ENDED);
    framing_write_body(framing, turn->id, piece, is_last, &loop->output);
    turn->sent += piece.size;
    if (piece.size == rest.size) turn->sent = response->body.size = 0;
    if (piece.size > 0 || rest.size == 0) {
        turn->deadline_ms = 0;
    } else if (turn->deadline_ms == 0) {
        turn->deadline_ms = loop->now_ms + loop->server->settings.request_timeout_ms;
    }
    return !is_last;
}

// True if it has more to send at once.
static bool turn_advance(Turn *turn) {
    if (!turn->is_handled || turn->errand != ERRAND_NONE) return false;
    Response *response = &turn->exchange.response;
    Buffer *body = &response->body;
    if (turn->is_begun && body->size == 0 && turn->status != STREAM_ENDED) {
        if (!turn_can_advance(turn)) return false;
        turn_advance_stream(turn);
        if (turn->errand != ERRAND_NONE) return false;
    }
    if (body->failed) {
        turn_cancel(turn);
        return false;
    }
    if (!turn_send(turn)) {
        turn_end(turn);
        return false;
    }
    if (body->size > 0) return framing_room(&turn->peer->framing, turn->id) > 0;
    if (response->stream != NULL) buffer_release(body); // Most streams spend their lives waiting.
    return turn_can_advance(turn);
}

bool turns_advance(Peer *peer) {
    bool has_more = false;
    for (Turn *turn = peer->turns, *next; turn != NULL; turn = next) {
        next = turn->next;
        if (peer->loop->output.size < OUTPUT_BYTES_WANTED) {
            has_more |= turn_advance(turn);
            continue;
        }
        // Those that were passed over go first next time.
        Turn *last = turn;
        while (last->next != NULL) {
            last = last->next;
        }
        for (Turn *served; (served = peer->turns) != turn; last = served) {
            peer->turns = served->next;
            served->next = NULL;
            last->next = served;
        }
        return true;
    }
    return has_more;
}

void turns_check_time(Peer *peer) {
    for (Turn *turn = peer->turns, *next; turn != NULL; turn = next) {
        next = turn->next;
        if (turn->deadline_ms != 0 && peer->loop->now_ms > turn->deadline_ms) {
            turn_refuse(turn, 408, "the request's body came too slowly");
        }
    }
}
