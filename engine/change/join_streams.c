// The join of two streams. A row is stored under its key, its stamp and its number of arrival. An
// outer row that is waiting for a match is also stored under when it is due, its side and number.
//
// A stream's time never counts for more than the pace's floor, so that a row is not given up on
// while its match is only waiting to be read.
#include "base/clock.h"
#include "engine/change/join.h"

enum { STORE_WAITING = 2, ROW_KEY_TAIL = 16, WAITING_KEY_SIZE = 17 };

typedef struct {
    Side side;
    Bytes key, row;
    Cause cause;
} Arrival;

// The stamps on the other side that can match, both included.
static Period streams_reach(const PlanJoin *plan, Side side, int64_t stamp) {
    int64_t least = side == SIDE_LEFT ? plan->least_difference : -plan->greatest_difference;
    int64_t greatest = side == SIDE_LEFT ? plan->greatest_difference : -plan->least_difference;
    return (Period){saturating_add(stamp, least), saturating_add(stamp, greatest)};
}

// A side's rows are kept while their stamps are above this.
static int64_t streams_kept_above(const PlanJoin *plan, int64_t stream_time) {
    int64_t span = saturating_add(plan->greatest_difference, -plan->least_difference);
    return saturating_add(stream_time, -MAX(saturating_add(span, plan->grace_ms), 1));
}

static int64_t streams_time(const ChangeJoin *join, Side side, uint32_t partition) {
    return MIN(stream_time_of(&join->times[side], partition), join->floor);
}

static bool streams_defer(const ChangeJoin *join, Side side) {
    return join->base.node->join.defers && join_keeps(join, side);
}

// Spells the key under which a row waits, and returns when it is due.
static int64_t streams_spell_waiting(const ChangeJoin *join, Side side, int64_t stamp,
                                     uint64_t number, uint8_t key[WAITING_KEY_SIZE]) {
    const PlanJoin *plan = &join->base.node->join;
    int64_t due = saturating_add(streams_reach(plan, side, stamp).end, plan->grace_ms);
    store_be64(key, (uint64_t)due);
    key[8] = side == SIDE_LEFT;
    store_be64(key + 9, number);
    return due;
}

static bool streams_release(ChangeJoin *join, int64_t horizon, Outlet *outlet, Error *error) {
    join->horizon = MAX(join->horizon, horizon);
    if (join->next_due >= horizon) return true;
    Store *waiting = join->stores[STORE_WAITING];
    uint8_t from[sizeof(uint64_t)];
    store_be64(from, (uint64_t)MAX(join->next_due, 0));
    if (!store_seek(waiting, BYTES(""), (Bytes){from, sizeof from}, error)) return false;
    for (uint64_t count = 1;; count++) {
        StoreItem item;
        if (!store_next(waiting, &item, error)) return false;
        join->next_due = item.value.data == NULL ? INT64_MAX : item.time;
        if (join->next_due >= horizon) break;
        Reader value = {.input = item.value};
        Cause cause = {.stamp = (int64_t)(reader_varint(&value) & INT64_MAX), .row = VECTOR_NO_ROW};
        cause.partition = (uint32_t)reader_varint(&value);
        Side side = item.key.size == WAITING_KEY_SIZE && item.key.data[8] ? SIDE_LEFT : SIDE_RIGHT;
        if (!outlet_insert(outlet, row_pair(side, reader_rest(&value), (Bytes){0}), cause, error) ||
            (count % BATCH_ROWS_MAX == 0 &&
             !(outlet_flush(outlet, error) && store_settle(waiting, error)))) {
            return false;
        }
    }
    store_expire(waiting, horizon - 1);
    return true;
}

// Spells a row's key up to its stamp.
static bool streams_spell(ChangeJoin *join, Bytes key, int64_t stamp, Error *error) {
    join->key.size = 0;
    buffer_append(&join->key, key);
    buffer_append_uint64(&join->key, (uint64_t)stamp);
    return buffer_check(&join->key, error);
}

static bool streams_cancel_waiting(ChangeJoin *join, Side side, int64_t stamp, uint64_t number,
                                   Error *error) {
    uint8_t key[WAITING_KEY_SIZE];
    return !streams_defer(join, side) ||
           streams_spell_waiting(join, side, stamp, number, key) < join->next_due ||
           store_delete(join->stores[STORE_WAITING], (Bytes){key, sizeof key}, error);
}

static bool streams_match(ChangeJoin *join, const Arrival *arrival, bool *has_match, Outlet *outlet,
                          Error *error) {
    const PlanJoin *plan = &join->base.node->join;
    Side other = side_other(arrival->side);
    Period reach = streams_reach(plan, arrival->side, arrival->cause.stamp);
    int64_t kept_above =
        streams_kept_above(plan, streams_time(join, other, arrival->cause.partition));
    int64_t from = MAX(reach.start, kept_above + 1);
    if (!streams_spell(join, arrival->key, MAX(from, 0), error) ||
        !store_seek(join->stores[other], arrival->key, buffer_bytes(&join->key), error)) {
        return false;
    }
    for (;;) {
        StoreItem item;
        if (!store_next(join->stores[other], &item, error)) return false;
        if (item.value.data == NULL || item.time > reach.end ||
            item.key.size != arrival->key.size + ROW_KEY_TAIL) {
            return true;
        }
        *has_match = true;
        Cause cause = arrival->cause;
        cause.stamp = MAX(cause.stamp, item.time);
        uint64_t number = load_be64(item.key.data + item.key.size - sizeof number);
        if (!streams_cancel_waiting(join, other, item.time, number, error) ||
            !outlet_insert(outlet, row_pair(arrival->side, arrival->row, item.value), cause,
                           error)) {
            return false;
        }
    }
}

static bool streams_keep(ChangeJoin *join, const Arrival *arrival, Work *work, Error *error) {
    int64_t stamp = arrival->cause.stamp;
    int64_t time = streams_time(join, arrival->side, arrival->cause.partition);
    if (stamp <= streams_kept_above(&join->base.node->join, time)) {
        work->counters.of[COUNTER_LATE_DROPPED]++;
        return true;
    }
    if (!streams_spell(join, arrival->key, stamp, error)) return false;
    buffer_append_uint64(&join->key, join->arrivals);
    return buffer_check(&join->key, error) &&
           store_put(join->stores[arrival->side], buffer_bytes(&join->key), arrival->row, stamp,
                     error);
}

static int64_t streams_shared_time(const ChangeJoin *join, uint32_t partition) {
    int64_t left = streams_time(join, SIDE_LEFT, partition);
    int64_t right = streams_time(join, SIDE_RIGHT, partition);
    return MAX(left, right);
}

// An outer row with no match waits for one, unless it came after all that it could match.
static bool streams_take_lone(ChangeJoin *join, const Arrival *arrival, Outlet *outlet,
                              Error *error) {
    Cause cause = arrival->cause;
    int64_t time = streams_shared_time(join, cause.partition);
    if (!streams_defer(join, arrival->side) || arrival->key.data == NULL ||
        streams_reach(&join->base.node->join, arrival->side, cause.stamp).end <
            MAX(time, join->horizon)) {
        return outlet_insert(outlet, row_pair(arrival->side, arrival->row, (Bytes){0}), cause,
                             error);
    }
    uint8_t key[WAITING_KEY_SIZE];
    int64_t due = streams_spell_waiting(join, arrival->side, cause.stamp, join->arrivals, key);
    join->next_due = MIN(join->next_due, due);
    join->value.size = 0;
    buffer_append_varint(&join->value, (uint64_t)cause.stamp);
    buffer_append_varint(&join->value, cause.partition);
    buffer_append(&join->value, arrival->row);
    return buffer_check(&join->value, error) &&
           store_put(join->stores[STORE_WAITING], (Bytes){key, sizeof key},
                     buffer_bytes(&join->value), due, error);
}

static int64_t streams_horizon(ChangeJoin *join, Side side, int64_t now_ms) {
    int64_t horizon = stream_time_horizon(&join->times[side], now_ms);
    return MIN(horizon, join->floor);
}

static bool streams_release_due(ChangeJoin *join, int64_t now_ms, Outlet *outlet, Error *error) {
    int64_t left = streams_horizon(join, SIDE_LEFT, now_ms);
    int64_t right = streams_horizon(join, SIDE_RIGHT, now_ms);
    return streams_release(join, MAX(left, right), outlet, error);
}

bool streams_take(ChangeJoin *join, const JoinArrivals *arrivals, Outlet *outlet, Error *error) {
    const Batch *batch = outlet->driver;
    int64_t now_ms = clock_wall_us() / 1000;
    for (uint32_t at = 0; at < batch->selection.count; at++, join->arrivals++) {
        Arrival arrival = {arrivals->side, arrivals->keys[at], arrivals->rows[at],
                           cause_of(batch, batch->selection.rows[at])};
        uint32_t partition = arrival.cause.partition;
        if (!stream_time_hear(&join->times[arrival.side], partition, arrival.cause.stamp, error) ||
            (join->next_due < streams_shared_time(join, partition) &&
             !streams_release_due(join, now_ms, outlet, error))) {
            return false;
        }
        bool has_match = false;
        if (arrival.key.data != NULL &&
            !(streams_match(join, &arrival, &has_match, outlet, error) &&
              streams_keep(join, &arrival, outlet->work, error))) {
            return false;
        }
        if (!has_match && join_keeps(join, arrival.side) &&
            !streams_take_lone(join, &arrival, outlet, error)) {
            return false;
        }
    }
    return true;
}

bool streams_advance(ChangeJoin *join, bool has_ended, Outlet *outlet, Error *error) {
    if (has_ended) return streams_release(join, INT64_MAX, outlet, error);
    int64_t now_ms = clock_wall_us() / 1000;
    join->floor = join->pace->floor;
    for (Side side = SIDE_LEFT; side <= SIDE_RIGHT; side++) {
        int64_t horizon = streams_horizon(join, side, now_ms);
        store_expire(join->stores[side], streams_kept_above(&join->base.node->join, horizon));
    }
    return streams_release_due(join, now_ms, outlet, error);
}
