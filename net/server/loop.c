#include <stdio.h>
#include <sys/epoll.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/value/calendar.h"
#include "net/server/parts.h"

enum { TICK_MS = 1000, EVENTS_MAX = 256 };

// An event's pointer is its peer; or the loop, for its doorbell; or the server, for the listener.
bool loop_open(Loop *loop, Server *server, Error *error) {
    *loop = (Loop){.server = server,
                   .poller = epoll_create1(EPOLL_CLOEXEC),
                   .lock = PTHREAD_MUTEX_INITIALIZER};
    struct epoll_event event = {.events = EPOLLIN, .data.ptr = loop};
    if (bell_open(&loop->doorbell, error) &&
        epoll_ctl(loop->poller, EPOLL_CTL_ADD, loop->doorbell.descriptor, &event) == 0) {
        return true;
    }
    error_set_errno(error, ERROR_SYSTEM, "could not set up the server's polling");
    loop_close(loop);
    return false;
}

void loop_admit(Loop *loop, Peer *peer) {
    pthread_mutex_lock(&loop->lock);
    peer->loop = loop;
    peer->next = loop->arrivals;
    loop->arrivals = peer;
    pthread_mutex_unlock(&loop->lock);
    bell_ring(&loop->doorbell);
}

void loop_call(Turn *turn, bool is_back) {
    Loop *loop = turn->loop;
    pthread_mutex_lock(&loop->lock);
    bool is_first = loop->called == NULL && !turn->is_called;
    turn->is_back |= is_back;
    turn->is_woken |= !is_back;
    if (!turn->is_called) {
        turn->is_called = true;
        turn->next_called = loop->called;
        loop->called = turn;
    }
    pthread_mutex_unlock(&loop->lock);
    if (is_first) bell_ring(&loop->doorbell);
}

static void loop_answer_doorbell(Loop *loop) {
    bell_hush(&loop->doorbell);
    pthread_mutex_lock(&loop->lock);
    Peer *arrivals = loop->arrivals;
    Turn *called = loop->called;
    loop->arrivals = NULL;
    loop->called = NULL;
    pthread_mutex_unlock(&loop->lock);
    for (Peer *peer; (peer = arrivals) != NULL;) {
        arrivals = peer->next;
        peer_begin(peer);
    }
    for (Turn *turn; (turn = called) != NULL;) {
        pthread_mutex_lock(&loop->lock);
        called = turn->next_called;
        bool is_woken = turn->is_woken, is_back = turn->is_back;
        turn->is_called = turn->is_woken = turn->is_back = false;
        pthread_mutex_unlock(&loop->lock);
        Peer *peer = turn->peer;
        turn_answer_call(turn, is_woken, is_back);
        if (peer != NULL) peer_serve(peer, 0);
    }
}

static void loop_visit_peers(Loop *loop, void (*visit)(Peer *peer)) {
    for (Peer *peer = loop->peers, *next; peer != NULL; peer = next) {
        next = peer->next;
        visit(peer);
    }
}

static void loop_set_date(Loop *loop) {
    int64_t now_us = clock_wall_us(), today = timestamp_to_date(now_us);
    CivilDate date = date_to_civil(today);
    CivilTime time = time_to_civil(floor_modulo(now_us, DAY_US));
    snprintf(loop->date, sizeof loop->date, "%.3s, %02d %.3s %d %02d:%02d:%02d GMT",
             calendar_weekday_names[date_weekday(today)], date.day,
             calendar_month_names[date.month - 1], date.year, time.hour, time.minute, time.second);
}

// The doorbell and the tick come after the events, since they may free any peer.
void *loop_run(void *context) {
    Loop *loop = context;
    Server *server = loop->server;
    bool is_first = loop == server->loops, is_closing = false;
    for (int64_t tick_ms = 0; !is_closing || loop->peers != NULL || loop->errand_count > 0;) {
        struct epoll_event events[EVENTS_MAX];
        bool is_idle = loop->peers == NULL && !(is_first && server->is_deaf);
        int count = epoll_wait(loop->poller, events, EVENTS_MAX, is_idle ? -1 : TICK_MS);
        loop->now_ms = clock_steady_ms();
        bool is_rung = false, is_tick = loop->now_ms >= tick_ms;
        if (is_tick) loop_set_date(loop);
        for (int at = 0; at < count; at++) {
            void *subject = events[at].data.ptr;
            is_rung |= subject == loop;
            if (subject == server) server_accept(server);
            if (subject != loop && subject != server) peer_serve(subject, events[at].events);
        }
        is_closing = atomic_load(&server->is_closing);
        if (is_rung || is_closing) loop_answer_doorbell(loop);
        if (is_closing) loop_visit_peers(loop, peer_dismiss);
        if (!is_tick) continue;
        tick_ms = loop->now_ms + TICK_MS;
        loop_visit_peers(loop, peer_check_time);
        if (is_first && server->is_deaf) server_listen_again(server);
    }
    return NULL;
}

void loop_close(Loop *loop) {
    loop_answer_doorbell(loop);
    loop_visit_peers(loop, peer_dismiss);
    for (Turn *turn; (turn = loop->spare_turns) != NULL;) {
        loop->spare_turns = turn->next;
        turn_free(turn);
    }
    buffer_release(&loop->input);
    buffer_release(&loop->output);
    arena_release(&loop->arena);
    close(loop->poller);
    bell_close(&loop->doorbell);
}
