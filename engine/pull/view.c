#include "engine/pull/view.h"

#include "base/clock.h"
#include "base/memory.h"
#include "base/threads.h"
#include "engine/answer/errand.h"
#include "engine/pull/rows.h"
#include "engine/service/state.h"

enum {
    PATIENCE_MS = 10000,
    AWAIT_POLL_MS = 5,
    SOURCE_INTERVAL_MS = 200, // Its commits write nothing that must last, so they can be frequent.
};

typedef struct {
    Operator base;
    const Definition *table;
    Store *store;
    int64_t retention_ms;
    bool is_whole; // A source table's is not until it has been read to its end.
} Keeper;

// The whole table, or one task's rows.
typedef struct {
    Tap tap;
    View *view;
    Keeper *keeper; // The feeding query's.
    Image *image;   // Under the view's lock.
} Part;

struct View {
    Part whole;
    Service *service;
    const Definition *table;

    pthread_mutex_t sharing; // Keeps the next alive while it is used.
    SharedQuery *shared;

    pthread_mutex_t lock; // Guards this group, and is never held for long.
    Part **parts;         // By task; NULL where this node does not run it.
    uint32_t part_count;
    bool is_fed;
    Error reason; // Why it is not, if that is known.

    pthread_mutex_t loading; // Guards the rest: a source table's own query.
    bool has_thread, is_retired;
    pthread_t thread;
    PlanNode scan;
    Errand errand;
};

static bool keeper_push(Operator *self, Batch *batch, Work *work, Error *error) {
    const Keeper *keeper = (Keeper *)self;
    return table_rows_put(keeper->table, batch, keeper->retention_ms, keeper->store, work->arena,
                          error) &&
           (self->next == NULL || operator_push(self->next, batch, work, error));
}

static bool keeper_advance(Operator *self, int64_t watermark, Work *work, Error *error) {
    ((Keeper *)self)->is_whole |= work->caught_up;
    return operator_advance(self->next, watermark, work, error);
}

static void keeper_destroy(Operator *self) {
    store_destroy(((Keeper *)self)->store);
}

static bool keeper_save(Operator *self, Buffer *note, Error *error) {
    return store_save(((Keeper *)self)->store, note, error);
}

static bool keeper_restore(Operator *self, Reader *note, Error *error) {
    return store_restore(((Keeper *)self)->store, note, error);
}

// A window stays at least as long as it can change.
static int64_t plan_retention_ms(const PlanNode *node) {
    while (node != NULL && node->kind != PLAN_TALLY) {
        node = node->input;
    }
    if (node == NULL || node->tally.window.kind == WINDOW_NONE) return 0;
    const PlanWindow *window = &node->tally.window;
    return MAX(window->retention_ms, saturating_add(window->size_ms, window->grace_ms) + 1);
}

static Operator *view_create_keeper(Tap *tap, const Workshop *workshop, const PlanNode *node,
                                    Error *error) {
    static const OperatorMethods methods = {.push = keeper_push,
                                            .advance = keeper_advance,
                                            .destroy = keeper_destroy,
                                            .save = keeper_save,
                                            .restore = keeper_restore};
    Part *part = (Part *)tap;
    const Definition *sink = workshop->settings->sink.definition;
    Keeper *keeper = part->keeper =
        operator_create(workshop, sizeof *keeper, &methods, node, error);
    if (keeper == NULL) return NULL;
    keeper->table = sink != NULL ? sink : part->view->table;
    keeper->retention_ms = plan_retention_ms(node);
    keeper->is_whole = sink != NULL;
    keeper->store = store_create(workshop->disk, error);
    return keeper->store == NULL ? NULL : &keeper->base;
}

static void part_show(Part *part, Image *image) {
    pthread_mutex_lock(&part->view->lock);
    Image *older = part->image;
    part->image = image;
    pthread_mutex_unlock(&part->view->lock);
    image_let_go(older);
}

static bool view_commit(Tap *tap, Error *error) {
    Part *part = (Part *)tap;
    if (!part->keeper->is_whole) return true;
    Image *image = image_take(part->keeper->store, error);
    if (image != NULL) part_show(part, image);
    return image != NULL;
}

static Part part_of(View *view) {
    return (Part){{view_create_keeper, view_commit, .is_end = view->table->is_read_only},
                  .view = view};
}

// The caller holds the lock.
static bool view_make_room(View *view, uint32_t task, Error *error) {
    if (task < view->part_count) return true;
    Part **parts = memory_resize(view->parts, task + 1, sizeof(Part *), error);
    if (parts == NULL) return false;
    view->parts = parts;
    while (view->part_count <= task) {
        parts[view->part_count++] = NULL;
    }
    return true;
}

static Tap *view_open_task(void *context, uint32_t task, Error *error) {
    View *view = context;
    pthread_mutex_lock(&view->lock);
    Part *part = view_make_room(view, task, error) ? memory_allocate(1, sizeof *part, error) : NULL;
    if (part != NULL) {
        CHECK(view->parts[task] == NULL);
        *part = part_of(view);
        view->parts[task] = part;
    }
    pthread_mutex_unlock(&view->lock);
    return part == NULL ? NULL : &part->tap;
}

static void view_close_task(void *context, uint32_t task) {
    View *view = context;
    pthread_mutex_lock(&view->lock);
    Part *part = view->parts[task];
    view->parts[task] = NULL;
    pthread_mutex_unlock(&view->lock);
    image_let_go(part->image);
    memory_free(part);
}

TaskTaps view_task_taps(View *view) {
    return (TaskTaps){view_open_task, view_close_task, view};
}

View *view_create(Service *service, const Definition *table, Error *error) {
    View *view = memory_allocate(1, sizeof *view, error);
    if (view == NULL) return NULL;
    view->service = service;
    view->table = table;
    view->whole = part_of(view);
    pthread_mutex_init(&view->sharing, NULL);
    pthread_mutex_init(&view->lock, NULL);
    pthread_mutex_init(&view->loading, NULL);
    return view;
}

static void view_set_shared(View *view, SharedQuery *shared) {
    pthread_mutex_lock(&view->sharing);
    view->shared = shared;
    pthread_mutex_unlock(&view->sharing);
}

Tap *view_begin(View *view, SharedQuery *shared) {
    view_set_shared(view, shared);
    pthread_mutex_lock(&view->lock);
    view->is_fed = true;
    pthread_mutex_unlock(&view->lock);
    return &view->whole.tap;
}

void view_end(View *view, const Error *reason) {
    pthread_mutex_lock(&view->lock);
    view->is_fed = false;
    view->reason = *reason;
    pthread_mutex_unlock(&view->lock);
    view_set_shared(view, NULL);
}

// Nobody would hear that a source table's rows had stopped changing, so they go, and the next pull
// query tries again.
static void *view_load(void *context) {
    View *view = context;
    Error error = {0};
    if (!errand_run(&view->errand, &error)) part_show(&view->whole, NULL);
    view_end(view, &error);
    return NULL;
}

// The caller holds `loading`.
static void view_stop_loading(View *view) {
    if (!view->has_thread) return;
    latch_raise(&view->errand.stop);
    pthread_join(view->thread, NULL);
    errand_close(&view->errand);
    view->has_thread = false;
}

static bool view_start_loading(View *view, Error *error) {
    view_stop_loading(view);
    view->scan = errand_scan(view->table);
    ErrandOrder order = {view->service,
                         &view->scan,
                         &view->table,
                         1,
                         .start = KAFKA_BOUND_EARLIEST,
                         .follows = true,
                         .tap = &view->whole.tap};
    if (!errand_open(&view->errand, &order, error)) return false;
    view->errand.settings.commit.interval_ms = SOURCE_INTERVAL_MS;
    view->errand.settings.coalesces = true;
    view_begin(view, NULL);
    view->has_thread = thread_start(&view->thread, view_load, view, error);
    if (view->has_thread) return true;
    view_end(view, error);
    errand_close(&view->errand);
    return false;
}

void view_retire(View *view) {
    pthread_mutex_lock(&view->loading);
    view->is_retired = true;
    view_stop_loading(view);
    pthread_mutex_unlock(&view->loading);
    part_show(&view->whole, NULL);
}

void view_destroy(View *view) {
    view_retire(view);
    pthread_mutex_destroy(&view->loading);
    pthread_mutex_destroy(&view->lock);
    pthread_mutex_destroy(&view->sharing);
    memory_free(view->parts);
    memory_free(view);
}

Image *view_peek(View *view) {
    pthread_mutex_lock(&view->lock);
    Image *image = view->whole.image == NULL ? NULL : image_share(view->whole.image);
    pthread_mutex_unlock(&view->lock);
    return image;
}

static bool view_is_fed(View *view, Error *reason) {
    pthread_mutex_lock(&view->lock);
    bool is_fed = view->is_fed;
    *reason = view->reason;
    pthread_mutex_unlock(&view->lock);
    return is_fed;
}

Image *view_await(View *view, Error *error) {
    pthread_mutex_lock(&view->loading);
    bool is_started = !view->table->is_read_only || view->is_retired || view_is_fed(view, error) ||
                      view_start_loading(view, error);
    pthread_mutex_unlock(&view->loading);
    if (!is_started) return NULL;
    const Latch *stop = view->service->settings.queries->stop;
    int64_t deadline_ms = clock_steady_ms() + PATIENCE_MS;
    bool is_fed;
    do {
        is_fed = view_is_fed(view, error);
        Image *image = view_peek(view);
        if (image != NULL) return image;
    } while (is_fed && clock_steady_ms() < deadline_ms && !latch_wait(stop, AWAIT_POLL_MS));
    if (is_fed) {
        error_set(error, ERROR_NETWORK, "they are still being read");
        error_hint(error, "ask again in a moment");
    } else if (error->code == ERROR_NONE || error->code == ERROR_STOPPED) {
        error_set(error, ERROR_USAGE, "its query has not run since the server started");
        error_hint(error, "RESUME it");
    }
    error_wrap(error, "the rows of %.*s are not at hand", BYTES_SHOWN(view->table->name));
    return NULL;
}

// A statement that makes or replaces the table shows it a moment before its query is started.
bool view_survey(View *view, KafkaGroupView *sharing, Arena *arena, Error *error) {
    pthread_mutex_lock(&view->sharing);
    bool is_running = view->shared != NULL;
    bool is_surveyed = is_running && shared_query_view(view->shared, sharing, arena, error);
    pthread_mutex_unlock(&view->sharing);
    if (is_running) return is_surveyed;
    if (!view_is_fed(view, error) && error->code != ERROR_NONE && error->code != ERROR_STOPPED) {
        return false;
    }
    if (!service_is_paused(view->service, view->table->name)) {
        return error_set(error, ERROR_NETWORK, "its query is not running on this node");
    }
    error_set(error, ERROR_USAGE, "its query is paused, so no node has them");
    return error_hint(error, "RESUME it");
}

int32_t view_find_task(View *view, Bytes key) {
    pthread_mutex_lock(&view->sharing);
    int32_t task = view->shared == NULL ? -1 : shared_query_find_task(view->shared, key);
    pthread_mutex_unlock(&view->sharing);
    return task;
}

Image *view_peek_task(View *view, uint32_t task) {
    pthread_mutex_lock(&view->lock);
    const Part *part = task < view->part_count ? view->parts[task] : NULL;
    Image *image = part == NULL || part->image == NULL ? NULL : image_share(part->image);
    pthread_mutex_unlock(&view->lock);
    return image;
}
