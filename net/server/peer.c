// A peer that has bytes unsent is neither read nor asked for more, which bounds all that a client
// can make us hold by not reading.
#include <sys/epoll.h>

#include "base/memory.h"
#include "net/server/parts.h"

#define RECEIVE_BYTES (64 * KIB)

enum { IDLE_TIMEOUT_MS = 10 * 60 * 1000, LINGER_MS = 2000 };

static void peer_end_turns(Peer *peer) {
    while (peer->turns != NULL) {
        turn_end(peer->turns);
    }
}

static void peer_close(Peer *peer) {
    peer_end_turns(peer);
    *peer->link = peer->next;
    if (peer->next != NULL) peer->next->link = peer->link;
    atomic_fetch_sub(&peer->loop->server->peer_count, 1);
    transport_close(&peer->transport);
    framing_release(&peer->framing);
    buffer_release(&peer->unread);
    memory_free(peer);
}

static bool peer_watch(Peer *peer, int operation, uint32_t interest) {
    struct epoll_event event = {.events = peer->interest = interest, .data.ptr = peer};
    return epoll_ctl(peer->loop->poller, operation, peer->transport.descriptor, &event) == 0;
}

void peer_begin(Peer *peer) {
    Loop *loop = peer->loop;
    peer->next = loop->peers;
    if (peer->next != NULL) peer->next->link = &peer->next;
    peer->link = &loop->peers;
    loop->peers = peer;
    peer->active_ms = peer->head_ms = loop->now_ms;
    const TlsConfig *tls = loop->server->settings.tls;
    if ((tls != NULL && !tls_stream_begin(&peer->transport.tls, tls, NULL, &(Error){0})) ||
        !peer_watch(peer, EPOLL_CTL_ADD, EPOLLIN | EPOLLRDHUP)) {
        peer_close(peer);
    }
}

// HTTP/1.1 has no window, so a body that is taken in pieces is held back by not reading it.
static bool peer_wants_input(const Peer *peer) {
    const Turn *turn = peer->turns;
    return framing_wants_input(&peer->framing) &&
           !(peer->framing.http2 == NULL && turn != NULL && turn->takes_pieces &&
             turn->received.size >= HTTP2_WINDOW_SIZE);
}

// True if it stopped only because there is enough to send.
static bool peer_converse(Peer *peer, Bytes *input) {
    Loop *loop = peer->loop;
    for (;;) {
        News news = {0};
        if (input->size > 0 && peer_wants_input(peer)) {
            arena_reset(&loop->arena);
            framing_read(&peer->framing, input, &loop->arena, &loop->output, &news);
        }
        if (peer->framing.http2 != NULL && framing_is_closing(&peer->framing)) peer_end_turns(peer);
        if (news.kind != NEWS_NONE) {
            peer->head_ms = 0;
            turns_take_news(peer, &news);
            continue;
        }
        bool was_held = !peer_wants_input(peer);
        if (turns_advance(peer)) return true;
        if (input->size == 0 || !was_held || !peer_wants_input(peer)) return false;
        if (loop->output.size >= OUTPUT_BYTES_WANTED) return true;
    }
}

// Most requests come whole, and are read where they arrive: in the loop's scratch.
static bool peer_work(Peer *peer, bool is_readable) {
    Loop *loop = peer->loop;
    Buffer *unread = &peer->unread;
    loop->input.size = 0;
    if (is_readable) transport_receive(&peer->transport, &loop->input, RECEIVE_BYTES);
    bool was_empty = unread->size == 0;
    if (!was_empty) buffer_append(unread, buffer_bytes(&loop->input));
    Bytes input = buffer_bytes(was_empty ? &loop->input : unread);
    bool has_more = peer_converse(peer, &input);
    if (was_empty && input.size > 0) buffer_append(unread, input);
    if (!was_empty) buffer_consume(unread, unread->size - input.size);
    peer->transport.has_failed |= unread->failed;
    if (!was_empty && unread->size == 0) buffer_release(unread);
    if (loop->input.failed) buffer_release(&loop->input);
    if (peer->framing.http2 != NULL && unread->size == 0) peer->head_ms = 0;
    if (peer->head_ms == 0 && unread->size > 0 && peer->turns == NULL && !has_more) {
        peer->head_ms = loop->now_ms;
    }
    return has_more;
}

static void peer_flush(Peer *peer) {
    Buffer *output = &peer->loop->output;
    Transport *transport = &peer->transport;
    bool was_clear = transport->unsent.size == 0;
    if (output->size == 0 && was_clear && !output->failed) return;
    transport->has_failed |= output->failed;
    if (!transport->has_failed && (transport_send(transport, buffer_bytes(output)) || was_clear)) {
        peer->active_ms = peer->loop->now_ms;
    }
    output->size = 0;
    if (output->failed) buffer_release(output);
}

// A client that has closed its side may still await a reply, but not one that could take for ever.
static bool peer_is_abandoned(const Peer *peer) {
    for (const Turn *turn = peer->turns; turn != NULL; turn = turn->next) {
        if (turn->errand != ERRAND_NONE) return false;
    }
    return peer->transport.has_ended || (peer->has_hung_up && !peer_wants_input(peer));
}

static void peer_await(Peer *peer, bool has_more) {
    Transport *transport = &peer->transport;
    bool is_sending = has_more || transport->unsent.size > 0;
    if (!is_sending && !peer->is_lingering && peer->turns == NULL) {
        peer->is_lingering = framing_is_closing(&peer->framing);
        if (peer->is_lingering) transport_finish(transport);
    }
    bool is_reading = peer->is_lingering || (transport->unsent.size == 0 &&
                                             (peer->unread.size == 0 || peer_wants_input(peer)));
    uint32_t interest = (is_sending ? EPOLLOUT : 0U) | (peer->has_hung_up ? 0U : EPOLLRDHUP) |
                        (is_reading && !transport->has_ended ? EPOLLIN : 0U);
    bool is_over =
        peer->is_lingering ? transport->has_ended : !is_sending && peer_is_abandoned(peer);
    if (is_over || transport->has_failed ||
        (interest != peer->interest && !peer_watch(peer, EPOLL_CTL_MOD, interest))) {
        peer_close(peer);
    }
}

void peer_serve(Peer *peer, uint32_t events) {
    Transport *transport = &peer->transport;
    bool is_readable = (events & EPOLLIN) != 0, has_more = false;
    peer->has_hung_up |= (events & EPOLLRDHUP) != 0;
    transport->has_failed |= (events & EPOLLERR) != 0 || (events & EPOLLHUP && !is_readable);
    peer_flush(peer);
    if (peer->is_lingering) {
        peer->loop->input.size = 0;
        if (is_readable) transport_receive(transport, &peer->loop->input, RECEIVE_BYTES);
    } else if (transport->unsent.size == 0 && !transport->has_failed) {
        has_more = peer_work(peer, is_readable && (peer->unread.size < RECEIVE_BYTES ||
                                                   peer->framing.http2 != NULL));
        peer_flush(peer);
    }
    peer_await(peer, has_more);
}

void peer_check_time(Peer *peer) {
    Loop *loop = peer->loop;
    int64_t timeout_ms = loop->server->settings.request_timeout_ms;
    int64_t quiet_ms = loop->now_ms - peer->active_ms;
    if (peer->is_surplus) timeout_ms = MIN(timeout_ms, LINGER_MS);
    if (peer->is_lingering ? quiet_ms > LINGER_MS
                           : peer->transport.unsent.size > 0 && quiet_ms > timeout_ms) {
        peer_close(peer);
        return;
    }
    if (peer->is_lingering || peer->transport.unsent.size > 0) return;
    if (peer->framing.http2 != NULL) http2_forgive(peer->framing.http2);
    bool is_slow = peer->head_ms != 0 && loop->now_ms - peer->head_ms > timeout_ms;
    bool is_idle =
        peer->turns == NULL && quiet_ms > (peer->is_surplus ? timeout_ms : IDLE_TIMEOUT_MS);
    if (is_slow && peer->framing.http2 == NULL && peer->unread.size > 0) {
        peer->head_ms = 0;
        turns_take_news(peer, &(News){.kind = NEWS_REFUSAL,
                                      .head.refusal = {408, "the request's head came too slowly"}});
    }
    if (is_slow || is_idle) {
        framing_close(&peer->framing, &loop->output);
        peer->active_ms = loop->now_ms;
    }
    turns_check_time(peer);
    peer_serve(peer, 0);
}

void peer_dismiss(Peer *peer) {
    bool is_awaited = false;
    for (Turn *turn = peer->turns; turn != NULL; turn = turn->next) {
        turn->has_news = true;
        is_awaited |= turn->errand == ERRAND_HANDLE;
    }
    if (is_awaited) return;
    if (peer->transport.unsent.size == 0) turns_advance(peer);
    framing_close(&peer->framing, &peer->loop->output);
    peer_flush(peer);
    peer_close(peer);
}
