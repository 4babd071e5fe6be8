#include "window/over/waiting.h"

#include "window/disk/holding.h"

// A portion is at least so large, and otherwise a sixteenth of the budget.
#define PORTION_BYTES_MIN (4 * KIB)
#define PORTION_BYTES_MAX MIB

enum { ANSWER_BYTES_PER_ROW = 64 }; // About what sorting and answering a row takes.

bool waiting_open(Waiting *waiting, const OverShape *shape, Disk *disk, Error *error) {
    *waiting = (Waiting){.shape = shape,
                         .arrivals = held_empty(),
                         .backlog.rows = held_empty(),
                         .allowance.disk = disk,
                         .sorter = sorter_empty(disk)};
    return !shape->by_time || !disk_is_durable(disk) ||
           (waiting->store = store_create(disk, error)) != NULL;
}

static void waiting_drop_held(Waiting *waiting) {
    held_clear(&waiting->arrivals);
    backlog_release(&waiting->backlog);
    waiting->backlog = (Backlog){.rows = held_empty()};
    allowance_charge(&waiting->allowance, 0);
}

void waiting_close(Waiting *waiting) {
    waiting_drop_held(waiting);
    arena_release(&waiting->arrivals.arena);
    store_destroy(waiting->store);
    sorter_clear(&waiting->sorter);
    buffer_release(&waiting->key);
    buffer_release(&waiting->head);
}

static bool waiting_store_row(Waiting *waiting, const HeldRow *row, uint64_t number, Error *error) {
    waiting->key.size = waiting->head.size = 0;
    held_append_head(&waiting->head, row);
    if (!buffer_check(&waiting->head, error)) return false;
    Bytes head = buffer_bytes(&waiting->head);
    if (waiting->store == NULL) {
        return sorter_add(&waiting->sorter, (SorterRow){held_key(row), number, head}, error) &&
               sorter_settle_often(&waiting->sorter, error);
    }
    buffer_append(&waiting->key, held_key(row));
    buffer_append_uint64(&waiting->key, number);
    size_t step_count = (size_t)number;
    return buffer_check(&waiting->key, error) &&
           store_put(waiting->store, buffer_bytes(&waiting->key), head, held_time(row), error) &&
           store_settle_often(waiting->store, &step_count, error);
}

static bool waiting_store_held(Waiting *waiting, Error *error) {
    if (waiting->shape->by_time && waiting->store == NULL) {
        waiting->store = store_create(waiting->allowance.disk, error);
        if (waiting->store == NULL) return false;
    }
    const Backlog *backlog = &waiting->backlog;
    EntryWalk walk = {.entries = &waiting->arrivals};
    for (size_t at = 0; at < backlog->count + waiting->arrivals.count; at++) {
        const HeldRow *row = at < backlog->count ? backlog->items[at].row : held_next(&walk);
        if (!waiting_store_row(waiting, row, waiting->stored_count++, error)) return false;
    }
    waiting_drop_held(waiting);
    return waiting->store != NULL ? store_settle(waiting->store, error)
                                  : sorter_settle(&waiting->sorter, error);
}

bool waiting_settle(Waiting *waiting, Error *error) {
    size_t count = waiting->arrivals.count + waiting->backlog.count;
    size_t bytes = waiting->arrivals.arena.held + waiting->backlog.rows.arena.held +
                   count * ANSWER_BYTES_PER_ROW;
    bool must_go = allowance_charge(&waiting->allowance, count == 0 ? 0 : bytes) ||
                   waiting_is_stored(waiting) || count > VECTOR_ROWS_MAX - BATCH_ROWS_MAX;
    return !must_go || waiting_store_held(waiting, error);
}

static SorterRow waiting_item_row(StoreItem item) {
    size_t size = item.key.size - MIN(item.key.size, sizeof(uint64_t));
    Reader number = {.input = bytes_drop(item.key, size)};
    return (SorterRow){bytes_take(item.key, size), reader_uint64(&number), item.value};
}

typedef struct {
    const History *history;
    PortionTaker *take;
    void *context;
    size_t bytes;
    Entries rows, next;
    const HeldRow *last;
    Buffer numbers;
} Portion;

static bool portion_hand_on(Portion *portion, Error *error) {
    bool taken =
        buffer_check(&portion->numbers, error) &&
        (portion->rows.count == 0 || portion->take(portion->context, &portion->rows,
                                                   (const void *)portion->numbers.data, error));
    held_clear(&portion->rows);
    portion->numbers.size = 0;
    return taken;
}

static bool portion_add(void *context, SorterRow row, Error *error) {
    Portion *portion = context;
    if (portion->rows.arena.held >= portion->bytes) {
        held_clear(&portion->next);
        const HeldRow *next = held_add_stored(&portion->next, row.key, row.value, error);
        if (next == NULL || (history_may_part(portion->history, portion->last, next) &&
                             !portion_hand_on(portion, error))) {
            return false;
        }
    }
    if (portion->rows.count == VECTOR_ROWS_MAX) {
        return error_set(error, ERROR_LIMIT, "an OVER would answer more than %d rows at once",
                         VECTOR_ROWS_MAX);
    }
    buffer_append(&portion->numbers, (Bytes){(const uint8_t *)&row.arrival, sizeof row.arrival});
    portion->last = held_add_stored(&portion->rows, row.key, row.value, error);
    return portion->last != NULL;
}

// Rows that have no time wait for the end, wherever they sort.
static bool waiting_take_until(Waiting *waiting, int64_t last, Portion *portion, Error *error) {
    Store *store = waiting->store;
    uint8_t mark = KEY_PRESENT;
    if (!store_seek(store, (Bytes){&mark, last < INT64_MAX}, BYTES(""), error)) return false;
    size_t step_count = 0;
    for (StoreItem item; store_next(store, &item, error);) {
        if (item.value.data == NULL || item.time > last) {
            store_expire(store, last);
            return store_settle(store, error);
        }
        if (!portion_add(portion, waiting_item_row(item), error) ||
            (item.time == STORE_FOREVER && !store_delete(store, item.key, error)) ||
            !store_settle_often(store, &step_count, error)) {
            break;
        }
    }
    return false;
}

bool waiting_take_stored(Waiting *waiting, const History *history, int64_t last, PortionTaker *take,
                         void *context, Error *error) {
    if (!waiting_store_held(waiting, error)) return false;
    size_t budget = disk_budget_bytes(waiting->allowance.disk);
    Portion portion = {history,      take,
                       context,      MIN(MAX(budget / 16, PORTION_BYTES_MIN), PORTION_BYTES_MAX),
                       held_empty(), .next = held_empty()};
    bool taken =
        (waiting->store != NULL ? waiting_take_until(waiting, last, &portion, error)
                                : sorter_visit(&waiting->sorter, portion_add, &portion, error)) &&
        portion_hand_on(&portion, error);
    sorter_clear(&waiting->sorter);
    arena_release(&portion.rows.arena);
    arena_release(&portion.next.arena);
    buffer_release(&portion.numbers);
    return taken;
}

typedef struct {
    Waiting *waiting;
    const OverShape *narrower;
    Entries rows;
} Adoption;

static bool waiting_adopt_row(void *context, SorterRow row, Error *error) {
    Adoption *adoption = context;
    Waiting *waiting = adoption->waiting;
    held_clear(&adoption->rows);
    const HeldRow *old = held_add_stored(&adoption->rows, row.key, row.value, error);
    const HeldRow *wide = old == NULL ? NULL
                                      : held_copy_narrower(&adoption->rows, waiting->shape,
                                                           adoption->narrower, old, error);
    return wide != NULL && waiting_store_row(waiting, wide, row.arrival, error);
}

static bool waiting_adopt_item(void *context, StoreItem item, Error *error) {
    return waiting_adopt_row(context, waiting_item_row(item), error);
}

bool waiting_adopt(Waiting *waiting, Waiting *narrower, Error *error) {
    if (waiting_is_stored(narrower)) {
        Adoption adoption = {waiting, narrower->shape, held_empty()};
        bool adopted = waiting_store_held(narrower, error) && waiting_store_held(waiting, error) &&
                       (narrower->store != NULL
                            ? store_visit(narrower->store, waiting_adopt_item, &adoption, error)
                            : sorter_visit(&narrower->sorter, waiting_adopt_row, &adoption, error));
        arena_release(&adoption.rows.arena);
        waiting->stored_count = narrower->stored_count;
        return adopted;
    }
    const Backlog *backlog = &narrower->backlog;
    EntryWalk walk = {.entries = &narrower->arrivals};
    for (size_t at = 0; at < backlog->count + narrower->arrivals.count; at++) {
        const HeldRow *row = at < backlog->count ? backlog->items[at].row : held_next(&walk);
        if (held_copy_narrower(&waiting->arrivals, waiting->shape, narrower->shape, row, error) ==
            NULL) {
            return false;
        }
    }
    return true;
}

bool waiting_save(Waiting *waiting, Buffer *note, Error *error) {
    if (!waiting_store_held(waiting, error)) return false;
    buffer_append_varint(note, waiting->stored_count);
    return waiting->store != NULL ? store_save(waiting->store, note, error)
                                  : sorter_save(&waiting->sorter, note, error);
}

bool waiting_restore(Waiting *waiting, Reader *note, Error *error) {
    waiting->stored_count = reader_varint(note);
    return waiting->store != NULL ? store_restore(waiting->store, note, error)
                                  : sorter_restore(&waiting->sorter, note, error);
}
