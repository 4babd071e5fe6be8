#include "engine/run/crew.h"

#include "base/memory.h"
#include "base/threads.h"

struct Crew {
    pthread_mutex_t lock;
    pthread_cond_t called, left;
    CrewPost *first; // Those that want help and have a seat free, in the order of their turns.
    bool is_ending;
    uint32_t thread_count;
    pthread_t threads[];
};

// The caller holds the lock. Puts the post at the queue's end or takes it out, as it is due.
static void crew_requeue(Crew *crew, CrewPost *post) {
    bool is_due = post->is_wanting && post->working_count < post->seat_count;
    if (is_due == post->is_queued) return;
    CrewPost **link = &crew->first;
    while (*link != NULL && *link != post) {
        link = &(*link)->next;
    }
    *link = is_due ? post : post->next;
    post->next = NULL;
    post->is_queued = is_due;
    if (is_due) pthread_cond_signal(&crew->called);
}

static void *crew_work(void *context) {
    Crew *crew = context;
    pthread_mutex_lock(&crew->lock);
    while (!crew->is_ending) {
        CrewPost *post = crew->first;
        if (post == NULL) {
            pthread_cond_wait(&crew->called, &crew->lock);
            continue;
        }
        crew->first = post->next;
        post->next = NULL;
        post->is_queued = false;
        post->working_count++;
        crew_requeue(crew, post);
        pthread_mutex_unlock(&crew->lock);
        bool has_more = post->help(post->context);
        pthread_mutex_lock(&crew->lock);
        post->is_wanting &= has_more;
        post->working_count--;
        crew_requeue(crew, post);
        pthread_cond_broadcast(&crew->left);
    }
    pthread_mutex_unlock(&crew->lock);
    return NULL;
}

Crew *crew_create(uint32_t thread_count, Error *error) {
    Crew *crew = memory_allocate(1, sizeof *crew + thread_count * sizeof(pthread_t), error);
    if (crew == NULL) return NULL;
    pthread_mutex_init(&crew->lock, NULL);
    pthread_cond_init(&crew->called, NULL);
    pthread_cond_init(&crew->left, NULL);
    for (; crew->thread_count < thread_count; crew->thread_count++) {
        if (thread_start(&crew->threads[crew->thread_count], crew_work, crew, error)) continue;
        crew_destroy(crew);
        return NULL;
    }
    return crew;
}

void crew_destroy(Crew *crew) {
    if (crew == NULL) return;
    pthread_mutex_lock(&crew->lock);
    crew->is_ending = true;
    pthread_cond_broadcast(&crew->called);
    pthread_mutex_unlock(&crew->lock);
    for (uint32_t at = 0; at < crew->thread_count; at++) {
        pthread_join(crew->threads[at], NULL);
    }
    pthread_cond_destroy(&crew->left);
    pthread_cond_destroy(&crew->called);
    pthread_mutex_destroy(&crew->lock);
    memory_free(crew);
}

void crew_call(Crew *crew, CrewPost *post) {
    pthread_mutex_lock(&crew->lock);
    post->is_wanting = true;
    crew_requeue(crew, post);
    pthread_mutex_unlock(&crew->lock);
}

void crew_dismiss(Crew *crew, CrewPost *post) {
    pthread_mutex_lock(&crew->lock);
    post->is_wanting = false;
    crew_requeue(crew, post);
    while (post->working_count > 0) {
        pthread_cond_wait(&crew->left, &crew->lock);
    }
    pthread_mutex_unlock(&crew->lock);
}
