// The clients of programs: how they join, read, fall behind and leave.
#include "base/clock.h"
#include "base/memory.h"
#include "engine/answer/lines.h"
#include "engine/push/state.h"

Pushes *pushes_create(Service *service, Error *error) {
    Pushes *pushes = memory_allocate(1, sizeof *pushes, error);
    if (pushes == NULL) return NULL;
    pushes->service = service;
    pthread_mutex_init(&pushes->lock, NULL);
    pthread_cond_init(&pushes->changed, NULL);
    return pushes;
}

void pushes_destroy(Pushes *pushes) {
    if (pushes == NULL) return;
    pthread_mutex_lock(&pushes->lock);
    while (pushes->channel_count > 0) {
        pthread_cond_wait(&pushes->changed, &pushes->lock);
    }
    pthread_mutex_unlock(&pushes->lock);
    CHECK(pushes->programs == NULL);
    pthread_cond_destroy(&pushes->changed);
    pthread_mutex_destroy(&pushes->lock);
    memory_free(pushes);
}

// From here on, the caller holds the lock unless a function takes it.

// After each change to a ring.
static void program_account(Pushes *pushes, Program *program) {
    pushes->held_bytes += program->ring.held_bytes - program->counted_bytes;
    program->counted_bytes = program->ring.held_bytes;
}

static void channel_lose_program(Channel *channel) {
    if (--channel->wanted_count == 0) latch_raise(&channel->errand.stop);
}

static void viewer_wake(Viewer *viewer) {
    if (viewer->is_waiting) viewer->wake(viewer->context);
    viewer->is_waiting = false;
}

static void viewer_leave_ring(Viewer *viewer) {
    Program *program = viewer->program;
    if (viewer->cursor.block == NULL) return;
    ring_leave(&program->ring, &viewer->cursor);
    if (--program->reader_count == 0) {
        ring_forget(&program->ring);
        if (program->channel != NULL) channel_lose_program(program->channel);
    }
    program_account(viewer->pushes, program);
}

void program_drop_viewers(Program *program) {
    for (Viewer *viewer = program->viewers; viewer != NULL; viewer = viewer->next) {
        viewer_leave_ring(viewer);
        viewer_wake(viewer);
    }
}

// Frees its oldest lines, and drops the clients that have yet to read them.
static void program_shed(Pushes *pushes, Program *program) {
    Ring *ring = &program->ring;
    const RingBlock *oldest = ring->first;
    ring_forget(ring);
    for (Viewer *viewer = program->viewers; viewer != NULL && ring->first == oldest;
         viewer = viewer->next) {
        if (!ring_is_held_by(ring, &viewer->cursor)) continue;
        viewer_leave_ring(viewer);
        viewer_wake(viewer);
    }
    program_account(pushes, program);
}

// The one with most to free, or NULL.
static Program *pushes_find_fullest(const Pushes *pushes) {
    Program *fullest = NULL;
    for (Program *one = pushes->programs; one != NULL; one = one->next_of_all) {
        if (one->ring.first == one->ring.last) continue;
        if (fullest == NULL || one->ring.held_bytes > fullest->ring.held_bytes) fullest = one;
    }
    return fullest;
}

// Room is made before the lines come, so that one huge row drops nobody who is up to date.
bool program_publish(Pushes *pushes, Program *program, Bytes lines, Error *error) {
    Ring *ring = &program->ring;
    while (ring->held_bytes > PUSH_LAG_BYTES_MAX && ring->first != ring->last) {
        program_shed(pushes, program);
    }
    for (Program *fullest; pushes->held_bytes > PUSH_HELD_BYTES_MAX &&
                           (fullest = pushes_find_fullest(pushes)) != NULL;) {
        program_shed(pushes, fullest);
    }
    if (!ring_append(ring, lines, error)) return false;
    program_account(pushes, program);
    for (Viewer *viewer = program->viewers; viewer != NULL; viewer = viewer->next) {
        viewer_wake(viewer);
    }
    return true;
}

static void program_free_if_unused(Pushes *pushes, Program *program) {
    if (program->channel != NULL || program->viewers != NULL) return;
    *program->link_of_all = program->next_of_all;
    if (program->next_of_all != NULL) program->next_of_all->link_of_all = program->link_of_all;
    pushes->held_bytes -= program->counted_bytes;
    program_destroy(program);
}

void program_end(Pushes *pushes, Program *program, const Error *ending) {
    if (program->reader_count > 0) channel_lose_program(program->channel);
    program->channel = NULL;
    program->ending = *ending;
    for (Viewer *viewer = program->viewers; viewer != NULL; viewer = viewer->next) {
        viewer_wake(viewer);
    }
    pthread_cond_broadcast(&pushes->changed);
    program_free_if_unused(pushes, program);
}

static AnswerStatus viewer_take(Viewer *viewer, Buffer *lines, Error *error) {
    Program *program = viewer->program;
    if (viewer->cursor.block == NULL) {
        error_set(error, ERROR_LIMIT, "the client has not kept up with the query's rows");
        error_hint(error, "read them sooner, ask for fewer, or consume the topic of a persistent "
                          "query");
        return ANSWER_FAILED;
    }
    bool has_more = ring_read(&program->ring, &viewer->cursor, ANSWER_PIECE_SIZE, lines);
    program_account(viewer->pushes, program);
    Channel *channel = program->channel;
    if (channel != NULL && channel->is_held) {
        channel->read_ms = clock_steady_ms();
        if (program->ring.end - program->ring.furthest < PUSH_LEAD_BYTES) bell_ring(&channel->room);
    }
    if (has_more) return ANSWER_MORE;
    viewer->is_waiting = channel != NULL;
    if (viewer->is_waiting) return ANSWER_WAITING;
    *error = program->ending;
    return error->code == ERROR_NONE ? ANSWER_ENDED : ANSWER_FAILED;
}

static AnswerStatus viewer_read(Answer *answer, Buffer *lines, Error *error) {
    Viewer *viewer = (Viewer *)answer;
    if (viewer->left == 0) return ANSWER_AT_LIMIT;
    size_t from = lines->size;
    pthread_mutex_lock(&viewer->pushes->lock);
    AnswerStatus status = viewer_take(viewer, lines, error);
    pthread_mutex_unlock(&viewer->pushes->lock);
    if (!buffer_check(lines, error)) return ANSWER_FAILED;
    lines_limit(lines, from, &viewer->left);
    return viewer->left == 0 ? ANSWER_AT_LIMIT : status;
}

static void viewer_close(Answer *answer) {
    Viewer *viewer = (Viewer *)answer;
    pthread_mutex_lock(&viewer->pushes->lock);
    viewer_leave_ring(viewer);
    *viewer->link = viewer->next;
    if (viewer->next != NULL) viewer->next->link = viewer->link;
    program_free_if_unused(viewer->pushes, viewer->program);
    pthread_mutex_unlock(&viewer->pushes->lock);
}

// One that runs already and serves as well, or else `wanted`, now running. NULL on failure.
static Program *pushes_run(Pushes *pushes, Program *wanted, Error *error) {
    for (Program *one = pushes->programs; one != NULL; one = one->next_of_all) {
        if (one->channel != NULL && program_serves(one, wanted) &&
            (one->joining == JOINS_FROM_START || channel_is_current(one->channel))) {
            return one;
        }
    }
    if (!channel_take(pushes, wanted, error)) return NULL;
    wanted->next_of_all = pushes->programs;
    wanted->link_of_all = &pushes->programs;
    if (pushes->programs != NULL) pushes->programs->link_of_all = &wanted->next_of_all;
    return pushes->programs = wanted;
}

// False if the program has ended before it began.
static bool viewer_join(Viewer *viewer, Program *program, Error *error) {
    viewer->program = program;
    viewer->next = program->viewers;
    viewer->link = &program->viewers;
    if (program->viewers != NULL) program->viewers->link = &viewer->next;
    program->viewers = viewer;
    program->reader_count++;
    ring_enter(&program->ring, &viewer->cursor, program->joining != JOINS_ANY_TIME);
    Channel *channel = program->channel;
    if (channel->is_held) bell_ring(&channel->room);
    while (!program->has_begun && program->channel != NULL) {
        pthread_cond_wait(&viewer->pushes->changed, &viewer->pushes->lock);
    }
    if (!program->has_begun) *error = program->ending;
    return program->has_begun;
}

static Answer program_describe(const Program *program) {
    const BoundQuestion *bound = &program->bound;
    Answer answer = {.kind = ANSWER_PRINT,
                     .source = program->sources[0]->name,
                     .read = viewer_read,
                     .close = viewer_close};
    if (bound->action.kind == ACTION_PRINT) return answer;
    answer.kind = bound->action.is_pull ? ANSWER_STREAM_PULL : ANSWER_PUSH;
    answer.row = bound->plan->row;
    answer.is_scalable = program->is_on_scan && program->joining == JOINS_ANY_TIME &&
                         catalog_find_maker(&bound->catalog, program->sources[0]) != NULL;
    return answer;
}

Answer *push_open(Pushes *pushes, const Question *question, BoundQuestion *bound, Arena *arena,
                  Error *error) {
    Viewer *viewer = arena_reserve(arena, sizeof *viewer, error);
    Program *wanted = viewer == NULL ? NULL : program_create(pushes->service, bound, error);
    if (wanted == NULL) return NULL;
    *viewer = (Viewer){.pushes = pushes,
                       .wake = question->wake,
                       .context = question->context,
                       .left = wanted->bound.limit};
    pthread_mutex_lock(&pushes->lock);
    Program *program = pushes_run(pushes, wanted, error);
    bool has_begun = program != NULL && viewer_join(viewer, program, error);
    pthread_mutex_unlock(&pushes->lock);
    if (program != wanted) program_destroy(wanted);
    if (program == NULL) return NULL;
    viewer->answer = program_describe(program);
    if (has_begun) return &viewer->answer;
    viewer_close(&viewer->answer);
    return NULL;
}
