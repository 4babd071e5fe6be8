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

struct View {
    Tap tap;
    Service *service;
    const Definition *table;
    Keeper *keeper; // The feeding query's.

    pthread_mutex_t lock; // Guards this group, and is never held for long.
    Image *image;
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
    View *view = (View *)tap;
    const Definition *sink = workshop->settings->sink.definition;
    Keeper *keeper = view->keeper =
        operator_create(workshop, sizeof *keeper, &methods, node, error);
    if (keeper == NULL) return NULL;
    keeper->table = sink != NULL ? sink : view->table;
    keeper->retention_ms = plan_retention_ms(node);
    keeper->is_whole = sink != NULL;
    keeper->store = store_create(workshop->disk, error);
    return keeper->store == NULL ? NULL : &keeper->base;
}

static void view_show(View *view, Image *image) {
    pthread_mutex_lock(&view->lock);
    Image *older = view->image;
    view->image = image;
    pthread_mutex_unlock(&view->lock);
    image_let_go(older);
}

static bool view_commit(Tap *tap, Error *error) {
    View *view = (View *)tap;
    if (!view->keeper->is_whole) return true;
    Image *image = image_take(view->keeper->store, error);
    if (image != NULL) view_show(view, image);
    return image != NULL;
}

View *view_create(Service *service, const Definition *table, Error *error) {
    View *view = memory_allocate(1, sizeof *view, error);
    if (view == NULL) return NULL;
    view->tap = (Tap){view_create_keeper, view_commit, .is_end = table->is_read_only};
    view->service = service;
    view->table = table;
    pthread_mutex_init(&view->lock, NULL);
    pthread_mutex_init(&view->loading, NULL);
    return view;
}

Tap *view_begin(View *view) {
    pthread_mutex_lock(&view->lock);
    view->is_fed = true;
    pthread_mutex_unlock(&view->lock);
    return &view->tap;
}

void view_end(View *view, const Error *reason) {
    pthread_mutex_lock(&view->lock);
    view->is_fed = false;
    view->reason = *reason;
    pthread_mutex_unlock(&view->lock);
}

// Nobody would hear that a source table's rows had stopped changing, so they go, and the next pull
// query tries again.
static void *view_load(void *context) {
    View *view = context;
    Error error = {0};
    if (!errand_run(&view->errand, &error)) view_show(view, NULL);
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
    ErrandOrder order = {
        view->service,   &view->scan,      &view->table, 1, .start = KAFKA_BOUND_EARLIEST,
        .follows = true, .tap = &view->tap};
    if (!errand_open(&view->errand, &order, error)) return false;
    view->errand.settings.commit.interval_ms = SOURCE_INTERVAL_MS;
    view->errand.settings.coalesces = true;
    view_begin(view);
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
    view_show(view, NULL);
}

void view_destroy(View *view) {
    view_retire(view);
    pthread_mutex_destroy(&view->loading);
    pthread_mutex_destroy(&view->lock);
    memory_free(view);
}

Image *view_peek(View *view) {
    pthread_mutex_lock(&view->lock);
    Image *image = view->image == NULL ? NULL : image_share(view->image);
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
