// A channel's life, and its pace.
#include "base/clock.h"
#include "base/memory.h"
#include "base/threads.h"
#include "engine/push/state.h"
#include "engine/service/state.h"

// A channel that has stood still for so long is behind the present, so new clients get another.
enum { STALE_MS = 500 };

typedef struct {
    Operator base;
    Channel *channel;
} Fan;

static bool channel_has_room(const Channel *channel) {
    for (const Program *program = channel->programs; program != NULL; program = program->next) {
        const Ring *ring = &program->ring;
        if (program->reader_count > 0 && ring->end - ring->furthest < PUSH_LEAD_BYTES) return true;
    }
    return channel->wanted_count == 0;
}

// Waits while no client is ready for more, which costs nobody else anything, since the source keeps
// the records. A pull query may wait for ever. The caller holds the lock.
static void channel_keep_pace(Channel *channel) {
    Pushes *pushes = channel->pushes;
    if (channel_has_room(channel)) return;
    channel->is_held = true;
    channel->read_ms = clock_steady_ms();
    do {
        int64_t left_ms = channel->read_ms + PUSH_STALL_MS - clock_steady_ms();
        if (!channel->errand.settings.follow) left_ms = PUSH_STALL_MS;
        for (Program *program = channel->programs; left_ms <= 0 && program != NULL;
             program = program->next) {
            program_drop_viewers(program);
        }
        pthread_mutex_unlock(&pushes->lock);
        bell_wait(&channel->room, &channel->errand.stop, NULL, MAX(left_ms, 0));
        pthread_mutex_lock(&pushes->lock);
    } while (!channel_has_room(channel));
    channel->is_held = false;
}

static Bytes lines_take_piece(Bytes *lines) {
    Bytes rest = bytes_drop(*lines, MIN(lines->size, ANSWER_PIECE_SIZE) - 1), ending;
    bytes_cut(&rest, '\n', &ending);
    Bytes piece = bytes_take(*lines, lines->size - rest.size);
    *lines = rest;
    return piece;
}

static bool channel_publish(Channel *channel, Program *program, Error *error) {
    bool is_published = true;
    for (Bytes lines = buffer_bytes(&channel->lines); is_published && lines.size > 0;) {
        pthread_mutex_lock(&channel->pushes->lock);
        is_published = program_publish(channel->pushes, program, lines_take_piece(&lines), error);
        channel_keep_pace(channel);
        pthread_mutex_unlock(&channel->pushes->lock);
    }
    return is_published;
}

// Releasing state can take a while, so that is done outside the lock.
static void channel_remove(Channel *channel, Program *program, const Error *ending) {
    program_release_operators(program);
    pthread_mutex_lock(&channel->pushes->lock);
    Program **link = &channel->programs;
    while (*link != program) {
        link = &(*link)->next;
    }
    *link = program->next;
    program_end(channel->pushes, program, ending);
    pthread_mutex_unlock(&channel->pushes->lock);
}

// On a shared scan, a program that fails or is abandoned ends alone. New ones come in at the front,
// so the rest of the list needs no lock.
static bool channel_show(Channel *channel, const Batch *batch, const Work *turn, Error *error) {
    pthread_mutex_lock(&channel->pushes->lock);
    Program *next = channel->programs;
    pthread_mutex_unlock(&channel->pushes->lock);
    for (Program *program; (program = next) != NULL;) {
        next = program->next;
        channel->lines.size = 0;
        bool is_well = program->reader_count == 0
                           ? error_set(error, ERROR_STOPPED, "its clients have gone")
                           : program_compute(program, batch, turn, &channel->lines,
                                             &channel->scratch, error) &&
                                 channel_publish(channel, program, error);
        arena_reset(&channel->scratch);
        if (is_well) continue;
        if (channel->shared_source == NULL) return false;
        buffer_release(&channel->lines);
        channel_remove(channel, program, error);
    }
    return true;
}

static bool fan_push(Operator *self, Batch *batch, Work *work, Error *error) {
    return channel_show(((Fan *)self)->channel, batch, work, error);
}

static bool fan_advance(Operator *self, int64_t watermark, Work *work, Error *error) {
    (void)watermark;
    return channel_show(((Fan *)self)->channel, NULL, work, error);
}

static Operator *channel_create_fan(Tap *tap, const Workshop *workshop, const PlanNode *node,
                                    Error *error) {
    static const OperatorMethods methods = {.push = fan_push, .advance = fan_advance};
    Fan *fan = operator_create(workshop, sizeof *fan, &methods, node, error);
    if (fan == NULL) return NULL;
    fan->channel = (Channel *)tap;
    return &fan->base;
}

// The first commit says that the sources are open.
static bool channel_commit(Tap *tap, Error *error) {
    (void)error;
    Channel *channel = (Channel *)tap;
    if (channel->has_begun) return true;
    pthread_mutex_lock(&channel->pushes->lock);
    channel->has_begun = true;
    for (Program *program = channel->programs; program != NULL; program = program->next) {
        program->has_begun = true;
    }
    pthread_cond_broadcast(&channel->pushes->changed);
    pthread_mutex_unlock(&channel->pushes->lock);
    return true;
}

static void channel_destroy(Channel *channel) {
    errand_close(&channel->errand);
    bell_close(&channel->room);
    buffer_release(&channel->lines);
    arena_release(&channel->scratch);
    memory_free(channel);
}

// The service is not closed while a channel is counted, so the thread needs no joining.
static void *channel_work(void *context) {
    Channel *channel = context;
    Pushes *pushes = channel->pushes;
    Error ending;
    if (errand_run(&channel->errand, &ending)) ending.code = ERROR_NONE;
    pthread_mutex_lock(&pushes->lock);
    Channel **link = &pushes->channels;
    while (*link != channel) {
        link = &(*link)->next;
    }
    *link = channel->next;
    channel->is_over = true;
    pthread_mutex_unlock(&pushes->lock);
    // The inputs are described by a program, which may not outlive its removal.
    service_detach_inputs(pushes->service, &channel->errand.settings);
    while (channel->programs != NULL) {
        channel_remove(channel, channel->programs, &ending);
    }
    channel_destroy(channel);
    pthread_mutex_lock(&pushes->lock);
    pushes->channel_count--;
    pthread_cond_broadcast(&pushes->changed);
    pthread_mutex_unlock(&pushes->lock);
    return NULL;
}

static ErrandOrder channel_order(Channel *channel, const Program *program) {
    const BoundQuestion *bound = &program->bound;
    ErrandOrder order = {channel->pushes->service,
                         bound->plan,
                         program->sources,
                         program->source_count,
                         bound->properties,
                         .tap = &channel->tap,
                         .follows = !bound->action.is_pull};
    bool prints = bound->action.kind == ACTION_PRINT;
    if (prints || program->is_on_scan) {
        channel->scan = errand_scan(program->sources[0]);
        order.plan = &channel->scan;
        order.properties = (Assignments){0};
        order.start = KAFKA_BOUND_LATEST;
    }
    if (bound->action.is_pull || (prints && bound->action.print.from_beginning)) {
        order.start = KAFKA_BOUND_EARLIEST;
    }
    return order;
}

static Channel *channel_start(Pushes *pushes, const Program *program, Error *error) {
    if (pushes->channel_count == PUSH_CHANNELS_MAX) {
        error_set(error, ERROR_LIMIT, "%d queries are reading their sources for clients already",
                  PUSH_CHANNELS_MAX);
        error_hint(error, "push queries on one source share their reading if they start at its "
                          "latest records");
        return NULL;
    }
    Channel *channel = memory_allocate(1, sizeof *channel, error);
    if (channel == NULL) return NULL;
    channel->tap = (Tap){channel_create_fan, channel_commit, .is_end = true};
    channel->pushes = pushes;
    channel->shared_source = program->is_on_scan ? program->sources[0] : NULL;
    ErrandOrder order = channel_order(channel, program);
    bool has_bell = bell_open(&channel->room, error);
    if (!has_bell || !errand_open(&channel->errand, &order, error)) {
        if (has_bell) bell_close(&channel->room);
        memory_free(channel);
        return NULL;
    }
    pthread_t thread;
    if (!thread_start(&thread, channel_work, channel, error)) {
        channel_destroy(channel);
        return NULL;
    }
    pthread_detach(thread);
    channel->next = pushes->channels;
    pushes->channels = channel;
    pushes->channel_count++;
    return channel;
}

bool channel_is_current(const Channel *channel) {
    return channel->wanted_count > 0 && !channel->is_over &&
           (!channel->is_held || clock_steady_ms() - channel->read_ms < STALE_MS);
}

bool channel_take(Pushes *pushes, Program *program, Error *error) {
    Channel *channel = program->is_on_scan ? pushes->channels : NULL;
    while (channel != NULL &&
           (channel->shared_source != program->sources[0] || !channel_is_current(channel))) {
        channel = channel->next;
    }
    if (channel == NULL && (channel = channel_start(pushes, program, error)) == NULL) return false;
    program->channel = channel;
    program->has_begun = channel->has_begun;
    program->next = channel->programs;
    channel->programs = program;
    channel->wanted_count++;
    return true;
}
