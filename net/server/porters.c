#include "net/server/parts.h"

enum { ERRANDS_WAITING_MAX = 4096 };

static void *porter_work(void *context) {
    Porters *porters = context;
    pthread_mutex_lock(&porters->lock);
    while (porters->first != NULL || !porters->is_closing) {
        Turn *turn = porters->first;
        if (turn == NULL) {
            porters->idle_count++;
            pthread_cond_wait(&porters->has_work, &porters->lock);
            porters->idle_count--;
            continue;
        }
        porters->first = turn->next_errand;
        if (porters->first == NULL) porters->end = &porters->first;
        porters->waiting_count--;
        pthread_mutex_unlock(&porters->lock);
        turn_run_errand(turn);
        loop_call(turn, true);
        pthread_mutex_lock(&porters->lock);
    }
    pthread_mutex_unlock(&porters->lock);
    return NULL;
}

static bool porters_add(Porters *porters, Error *error) {
    if (!thread_start(&porters->threads[porters->thread_count], porter_work, porters, error)) {
        return false;
    }
    porters->thread_count++;
    return true;
}

// One is started now, so that no errand depends on another's start.
bool porters_open(Porters *porters, Error *error) {
    *porters = (Porters){.lock = PTHREAD_MUTEX_INITIALIZER,
                         .has_work = PTHREAD_COND_INITIALIZER,
                         .end = &porters->first};
    return porters_add(porters, error);
}

void porters_close(Porters *porters) {
    pthread_mutex_lock(&porters->lock);
    porters->is_closing = true;
    pthread_cond_broadcast(&porters->has_work);
    pthread_mutex_unlock(&porters->lock);
    for (uint32_t at = 0; at < porters->thread_count; at++) {
        pthread_join(porters->threads[at], NULL);
    }
}

bool porters_are_swamped(Porters *porters) {
    pthread_mutex_lock(&porters->lock);
    bool are_swamped = porters->waiting_count >= ERRANDS_WAITING_MAX;
    pthread_mutex_unlock(&porters->lock);
    return are_swamped;
}

void porters_send(Porters *porters, Turn *turn) {
    pthread_mutex_lock(&porters->lock);
    turn->next_errand = NULL;
    *porters->end = turn;
    porters->end = &turn->next_errand;
    if (++porters->waiting_count > porters->idle_count && porters->thread_count < PORTERS_MAX) {
        porters_add(porters, &(Error){0});
    }
    pthread_cond_signal(&porters->has_work);
    pthread_mutex_unlock(&porters->lock);
}
