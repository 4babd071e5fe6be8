// The joins with a table. Where Kafka Streams sends a tombstone for a row that was not there, so do
// these, since its consumers may count on the same messages.
#include "engine/change/join.h"

// A table's row as a join stores it: its stamp as a varint, then its columns.
typedef struct {
    int64_t stamp;
    Bytes row; // Its data is NULL where there is none.
} StampedRow;

static StampedRow stamped_row_read(Bytes value) {
    if (value.data == NULL) return (StampedRow){0};
    Reader reader = {.input = value};
    int64_t stamp = (int64_t)(reader_varint(&reader) & INT64_MAX);
    return (StampedRow){stamp, reader_rest(&reader)};
}

// The row that an arrival leaves its key with.
static Bytes arrival_row(const JoinArrivals *arrivals, const Batch *batch, uint32_t at) {
    bool deletes = change_of(batch, batch->selection.rows[at]) == CHANGE_TOMBSTONE;
    return deletes ? (Bytes){0} : arrivals->rows[at];
}

// Puts or deletes a side's row, and says which it had, if `before` is not NULL.
static bool join_replace_row(ChangeJoin *join, Side side, Bytes key, StampedRow after,
                             Bytes *before, Error *error) {
    Store *store = join->stores[side];
    StoreSlot *slot;
    join->value.size = 0;
    if (after.row.data != NULL) {
        buffer_append_varint(&join->value, (uint64_t)after.stamp);
        buffer_append(&join->value, after.row);
    }
    if (!buffer_check(&join->value, error) || !store_find_slots(store, &key, 1, &slot, error)) {
        return false;
    }
    Bytes value = after.row.data != NULL ? buffer_bytes(&join->value) : (Bytes){0};
    if (before == NULL) return store_slot_overwrite(store, slot, value, STORE_FOREVER, error);
    *before = stamped_row_read(store_slot_value(store, slot)).row;
    return store_slot_put(store, slot, value, STORE_FOREVER, error);
}

// The stream's columns stay where they are, and gain the table's.
static bool stream_table_look_up(ChangeJoin *join, const Bytes *keys, Outlet *outlet,
                                 Error *error) {
    Batch batch = *outlet->driver, right;
    Selection all = batch.selection;
    Arena *arena = outlet->work->arena;
    Bytes *found = arena_reserve_array(arena, all.count, sizeof *found, error);
    Bytes *by_row = arena_allocate_array(arena, batch.count, sizeof *by_row, error);
    uint32_t *rows = arena_reserve_array(arena, all.count, sizeof *rows, error);
    Vector *columns =
        arena_reserve_array(arena, join->base.node->row->field_count, sizeof *columns, error);
    if (found == NULL || by_row == NULL || rows == NULL || columns == NULL ||
        !store_get_all(join->stores[SIDE_RIGHT], keys, all.count, found, error)) {
        return false;
    }
    batch.selection = (Selection){rows, 0};
    for (uint32_t at = 0; at < all.count; at++) {
        by_row[all.rows[at]] = stamped_row_read(found[at]).row;
        rows[batch.selection.count] = all.rows[at];
        batch.selection.count += found[at].data != NULL || join_keeps(join, SIDE_LEFT);
    }
    if (!rows_decode(join->shapes.of[SIDE_RIGHT], by_row, batch.count, &right, arena, error)) {
        return false;
    }
    memcpy(columns, batch.columns, batch.column_count * sizeof *columns);
    memcpy(columns + batch.column_count, right.columns, right.column_count * sizeof *columns);
    batch.columns = columns;
    batch.column_count += right.column_count;
    return operator_push(join->base.next, &batch, outlet->work, error);
}

bool stream_table_take(ChangeJoin *join, const JoinArrivals *arrivals, Outlet *outlet,
                       Error *error) {
    if (arrivals->side == SIDE_LEFT) {
        return stream_table_look_up(join, arrivals->keys, outlet, error);
    }
    for (uint32_t at = 0; at < outlet->driver->selection.count; at++) {
        StampedRow after = {.row = arrival_row(arrivals, outlet->driver, at)};
        if (arrivals->keys[at].data != NULL &&
            !join_replace_row(join, SIDE_RIGHT, arrivals->keys[at], after, NULL, error)) {
            return false;
        }
    }
    return true;
}

// The pair, if the join has a result for it; else NULL.
static const RowPair *join_result(const ChangeJoin *join, const RowPair *pair) {
    bool has_left = pair->of[SIDE_LEFT].data != NULL, has_right = pair->of[SIDE_RIGHT].data != NULL;
    bool is_result = has_left ? has_right || join_keeps(join, SIDE_LEFT)
                              : has_right && join_keeps(join, SIDE_RIGHT);
    return is_result ? pair : NULL;
}

bool tables_take(ChangeJoin *join, const JoinArrivals *arrivals, Outlet *outlet, Error *error) {
    const Batch *batch = outlet->driver;
    Side side = arrivals->side;
    uint32_t count = batch->selection.count;
    Bytes *others = arena_reserve_array(outlet->work->arena, count, sizeof *others, error);
    if (others == NULL ||
        !store_get_all(join->stores[side_other(side)], arrivals->keys, count, others, error)) {
        return false;
    }
    for (uint32_t at = 0; at < count; at++) {
        if (arrivals->keys[at].data == NULL) {
            outlet->work->counters.of[COUNTER_NULL_KEYS]++;
            continue;
        }
        Cause cause = cause_of(batch, batch->selection.rows[at]);
        StampedRow own = {cause.stamp, arrival_row(arrivals, batch, at)};
        StampedRow other = stamped_row_read(others[at]);
        Bytes replaced;
        if (!join_replace_row(join, side, arrivals->keys[at], own, &replaced, error)) return false;
        RowPair old = row_pair(side, replaced, other.row), new = row_pair(side, own.row, other.row);
        const RowPair *before = join_result(join, &old), *after = join_result(join, &new);
        cause.stamp = MAX(cause.stamp, other.stamp);
        if ((before != NULL || after != NULL || other.row.data != NULL) &&
            !outlet_replace(outlet, before, after, row_pair(side, arrivals->rows[at], other.row),
                            cause, error)) {
            return false;
        }
    }
    return true;
}

// In a foreign-key join the left store leads from a row's identity to its foreign key, which is
// empty for NULL. The row itself is a subscription, under that key and then its identity.
enum { STORE_SUBSCRIPTIONS = 2 };

// A left row with all that it leads to. Each part's data is NULL where there is none.
typedef struct {
    Bytes foreign_key, row;
    StampedRow right;
} Subscription;

static bool subscription_spell(ChangeJoin *join, Bytes foreign_key, Bytes identity, Error *error) {
    join->key.size = 0;
    buffer_append(&join->key, foreign_key.data != NULL ? foreign_key : BYTES("\0"));
    buffer_append(&join->key, identity);
    return buffer_check(&join->key, error);
}

static bool subscription_follow(ChangeJoin *join, Subscription *subscription, Error *error) {
    Bytes value;
    if (!store_get(join->stores[SIDE_RIGHT], subscription->foreign_key, &value, error)) {
        return false;
    }
    subscription->right = stamped_row_read(value);
    return true;
}

// Puts `new` in the place of the subscription that this identity has, and gives that as `old`.
static bool subscription_replace(ChangeJoin *join, Bytes identity, const Subscription *new,
                                 Subscription *old, Error *error) {
    Store *left = join->stores[SIDE_LEFT], *subscriptions = join->stores[STORE_SUBSCRIPTIONS];
    Bytes pointer;
    *old = (Subscription){0};
    if (!store_get(left, identity, &pointer, error)) return false;
    if (pointer.data != NULL) {
        if (pointer.size > 0) old->foreign_key = pointer;
        if (!subscription_spell(join, old->foreign_key, identity, error) ||
            !store_get(subscriptions, buffer_bytes(&join->key), &old->row, error) ||
            !store_delete(subscriptions, buffer_bytes(&join->key), error)) {
            return false;
        }
    }
    if (new->row.data == NULL) return pointer.data == NULL || store_delete(left, identity, error);
    pointer = new->foreign_key.data != NULL ? new->foreign_key : BYTES("");
    return store_put(left, identity, pointer, STORE_FOREVER, error) &&
           subscription_spell(join, new->foreign_key, identity, error) &&
           store_put(subscriptions, buffer_bytes(&join->key), new->row, STORE_FOREVER, error);
}

static bool foreign_take_left(ChangeJoin *join, const JoinArrivals *arrivals, uint32_t at,
                              Bytes identity, Outlet *outlet, Error *error) {
    Subscription old, new = {.row = arrival_row(arrivals, outlet->driver, at)};
    if (new.row.data != NULL) new.foreign_key = arrivals->keys[at];
    if (!subscription_replace(join, identity, &new, &old, error) ||
        !subscription_follow(join, &old, error) || !subscription_follow(join, &new, error)) {
        return false;
    }
    RowPair old_pair = {{old.row, old.right.row}}, new_pair = {{new.row, new.right.row}};
    const RowPair *before = join_result(join, &old_pair), *after = join_result(join, &new_pair);
    bool has_key = new.foreign_key.data != NULL;
    bool leaves_key =
        old.foreign_key.data != NULL && !(has_key && bytes_equal(old.foreign_key, new.foreign_key));
    Cause cause = cause_of(outlet->driver, outlet->driver->selection.rows[at]);
    int64_t right_stamp =
        has_key || join_keeps(join, SIDE_LEFT) ? new.right.stamp : old.right.stamp;
    cause.stamp = MAX(cause.stamp, right_stamp);
    return (before == NULL && after == NULL && !leaves_key) ||
           outlet_replace(outlet, before, after, (RowPair){{arrivals->rows[at]}}, cause, error);
}

static bool foreign_take_right(ChangeJoin *join, const JoinArrivals *arrivals, uint32_t at,
                               Outlet *outlet, Error *error) {
    Bytes key = arrivals->keys[at], replaced;
    if (key.data == NULL) return true;
    Cause cause = cause_of(outlet->driver, outlet->driver->selection.rows[at]);
    StampedRow right = {cause.stamp, arrival_row(arrivals, outlet->driver, at)};
    Store *subscriptions = join->stores[STORE_SUBSCRIPTIONS];
    if (!join_replace_row(join, SIDE_RIGHT, key, right, &replaced, error) ||
        !store_seek(subscriptions, key, BYTES(""), error)) {
        return false;
    }
    for (uint64_t count = 1;; count++) {
        StoreItem left;
        if (!store_next(subscriptions, &left, error)) return false;
        if (left.value.data == NULL) return true;
        RowPair old = {{left.value, replaced}}, new = {{left.value, right.row}};
        if (!outlet_replace(outlet, join_result(join, &old), join_result(join, &new), new, cause,
                            error)) {
            return false;
        }
        // One key may have more subscribers than memory holds.
        if (count % BATCH_ROWS_MAX == 0 &&
            !(outlet_flush(outlet, error) && store_settle(subscriptions, error))) {
            return false;
        }
    }
}

static const Bytes *foreign_identities(const ChangeJoin *join, const Batch *batch, Work *work,
                                       Error *error) {
    Expressions identity = join->base.node->join.left_identity;
    Failures failures;
    Evaluation evaluation = operator_evaluation(batch, work, &failures);
    const Vector *parts = evaluate_all(&evaluation, identity, batch->selection, error);
    if (parts == NULL) return NULL;
    return keys_encode(parts, NULL, identity.count, batch->selection, work->arena, error);
}

bool foreign_take(ChangeJoin *join, const JoinArrivals *arrivals, Outlet *outlet, Error *error) {
    const Bytes *identities = NULL;
    if (arrivals->side == SIDE_LEFT) {
        identities = foreign_identities(join, outlet->driver, outlet->work, error);
        if (identities == NULL) return false;
    }
    for (uint32_t at = 0; at < outlet->driver->selection.count; at++) {
        bool is_taken = identities != NULL
                            ? foreign_take_left(join, arrivals, at, identities[at], outlet, error)
                            : foreign_take_right(join, arrivals, at, outlet, error);
        if (!is_taken) return false;
    }
    return true;
}
