// Lookup and ASOF joins: the right side is held in an index, which the left side's rows probe.
// If that outgrows the budget, it moves to a vault for good. A table is read again at each start,
// so none of this is saved.
#include "engine/operator/join.h"
#include "engine/operator/pairing.h"

#define LOOKUP_GARBAGE_BYTES_MIN MIB

typedef struct {
    Operator base;
    Table index;
    Allowance allowance;
    Vault vault;
    uint64_t arrivals;
    bool is_whole;     // The right side has been read, and an ASOF join's buckets are sorted.
    bool needs_order;  // The index changes or is a vault, or a row may have very many matches.
    size_t tidy_bytes; // What the index held when it last had no garbage.
} Lookup;

typedef struct {
    Operator base;
    Lookup *lookup;
} LookupRight;

static bool lookup_looks_back(const PlanJoin *plan) {
    return plan->least_difference == INT64_MIN;
}

// Offers the rows within the bound, nearest first. With no further condition, one is enough.
static bool lookup_offer_nearest(Pairing *pairing, uint32_t row, const Bucket *bucket, int64_t time,
                                 Error *error) {
    const PlanJoin *plan = &pairing->join->join;
    bool looks_back = lookup_looks_back(plan);
    int64_t edge = looks_back ? saturating_add(saturating_add(time, plan->greatest_difference), 1)
                              : saturating_add(time, plan->least_difference);
    uint32_t before = bucket_count_before(bucket, edge);
    uint32_t count = looks_back ? before : bucket->count - before;
    for (uint32_t step = 0; step < (plan->condition == NULL ? MIN(count, 1) : count); step++) {
        JoinRow *candidate = bucket->rows[looks_back ? before - 1 - step : before + step];
        if (!pairing_offer(pairing, row, candidate, error)) return false;
    }
    return true;
}

static bool lookup_offer(Pairing *pairing, uint32_t row, const Bucket *bucket, const int64_t *times,
                         Error *error) {
    if (times != NULL) return lookup_offer_nearest(pairing, row, bucket, times[row], error);
    bool one_is_enough = pairing->first_only && pairing->join->join.condition == NULL;
    for (uint32_t at = 0; at < (one_is_enough ? MIN(bucket->count, 1) : bucket->count); at++) {
        if (!pairing_offer(pairing, row, bucket->rows[at], error)) return false;
    }
    return true;
}

// The vault has a key's rows in the order in which they are offered.
static bool lookup_offer_stored(Vault *vault, Pairing *pairing, uint32_t row, Bytes key,
                                const int64_t *times, Error *error) {
    const PlanJoin *plan = &pairing->join->join;
    if (vault_is_crowded(vault) && !pairing_is_inside_record(pairing, row) &&
        (!pairing_flush(pairing, error) || !vault_settle(vault, error))) {
        return false;
    }
    int64_t bound = lookup_looks_back(plan) ? plan->greatest_difference : plan->least_difference;
    int64_t nearest = times == NULL ? 0 : saturating_add(times[row], bound);
    // As in an index, nothing lies at the very end of time for one who looks back.
    if (lookup_looks_back(plan)) nearest = MIN(nearest, INT64_MAX - 1);
    if (!vault_seek(vault, key, times == NULL ? NULL : &nearest, error)) return false;
    for (JoinRow *candidate; vault_next(vault, &candidate, error);) {
        if (candidate == NULL) return true;
        if (!pairing_offer(pairing, row, candidate, error)) break;
        if (pairing->first_only && plan->condition == NULL) return true;
    }
    return false;
}

static bool lookup_push_stored(Lookup *lookup, Pairing *pairing, JoinTerms terms, Error *error) {
    Selection selection = pairing->driver->selection;
    for (uint32_t at = 0; at < selection.count; at++) {
        uint32_t row = selection.rows[at];
        if ((terms.keys[at].data != NULL &&
             !lookup_offer_stored(&lookup->vault, pairing, row, terms.keys[at], terms.times,
                                  error)) ||
            (pairing->join->join.keep_left && !pairing_offer(pairing, row, NULL, error))) {
            return false;
        }
    }
    return pairing_flush(pairing, error) && vault_settle(&lookup->vault, error);
}

static bool lookup_push(Operator *self, Batch *batch, Work *work, Error *error) {
    Lookup *lookup = (Lookup *)self;
    const PlanJoin *plan = &self->node->join;
    JoinTerms terms;
    if (!join_evaluate(self->node, SIDE_LEFT, batch, &terms, work, error)) return false;
    Pairing *pairing = pairing_start(self, SIDE_LEFT, batch, work, error);
    if (pairing == NULL) return false;
    if (lookup->vault.store != NULL) return lookup_push_stored(lookup, pairing, terms, error);
    for (uint32_t at = 0; at < batch->selection.count; at++) {
        uint32_t row = batch->selection.rows[at];
        const Bucket *bucket =
            terms.keys[at].data == NULL ? NULL : index_find(&lookup->index, terms.keys[at]);
        if (bucket != NULL && !lookup_offer(pairing, row, bucket, terms.times, error)) return false;
        bool surely_matched =
            bucket != NULL && bucket->count > 0 && plan->condition == NULL && terms.times == NULL;
        if (plan->keep_left && !surely_matched && !pairing_offer(pairing, row, NULL, error)) {
            return false;
        }
    }
    return pairing_flush(pairing, error);
}

// Copies the rows that are in an index, and so leaves its garbage behind.
static bool lookup_copy(Table *to, const PlanNode *join, const Table *from,
                        const PlanNode *old_join, Error *error) {
    JoinWidening widening = {join, old_join, SIDE_RIGHT};
    RowWidener widener = join_widener(&widening);
    Buffer key = {0}, row = {0};
    bool copied = true;
    EntryWalk walk = {.entries = &from->entries};
    for (const uint8_t *entry; copied && (entry = entries_next(&walk)) != NULL;) {
        const Bucket *bucket = (const void *)entry;
        for (uint32_t at = 0; copied && at < bucket->count; at++) {
            key.size = row.size = 0;
            copied = widener.widen(widener.context, entry_key(entry, from->entries.head_size),
                                   join_row_bytes(bucket->rows[at]), &key, &row, error) &&
                     index_add(to, buffer_bytes(&key), bucket->rows[at], buffer_bytes(&row),
                               error) != NULL;
        }
    }
    buffer_release(&key);
    buffer_release(&row);
    return copied;
}

static bool lookup_open_vault(Lookup *lookup, Error *error) {
    const PlanJoin *plan = &lookup->base.node->join;
    VaultOrder order = plan->kind != JOIN_ASOF   ? VAULT_BY_ARRIVAL
                       : lookup_looks_back(plan) ? VAULT_LATEST_FIRST
                                                 : VAULT_BY_TIME;
    return vault_open(&lookup->vault, order, lookup->allowance.disk, error);
}

static void lookup_drop_index(Lookup *lookup) {
    table_release(&lookup->index);
    allowance_charge(&lookup->allowance, 0);
}

static bool lookup_adopt(Operator *self, const Operator *narrower, Error *error) {
    Lookup *lookup = (Lookup *)self;
    const Lookup *old = (const Lookup *)narrower;
    lookup->arrivals = old->arrivals;
    lookup->is_whole = old->is_whole;
    lookup->needs_order = old->needs_order;
    lookup->tidy_bytes = old->tidy_bytes;
    if (old->vault.store == NULL) {
        bool copied = lookup_copy(&lookup->index, self->node, &old->index, narrower->node, error);
        allowance_charge(&lookup->allowance, table_bytes(&lookup->index));
        return copied;
    }
    JoinWidening widening = {self->node, narrower->node, SIDE_RIGHT};
    return lookup_open_vault(lookup, error) &&
           vault_adopt(&lookup->vault, &old->vault, 0, join_widener(&widening), error) &&
           store_flatten(lookup->vault.store, error);
}

static void lookup_destroy(Operator *self) {
    lookup_drop_index((Lookup *)self);
    vault_close(&((Lookup *)self)->vault);
}

Operator *lookup_create(const Workshop *workshop, const PlanNode *node, Error *error) {
    static const OperatorMethods methods = {
        .push = lookup_push, .adopt = lookup_adopt, .destroy = lookup_destroy};
    Lookup *lookup = operator_create(workshop, sizeof *lookup, &methods, node, error);
    if (lookup == NULL) return NULL;
    lookup->index = index_empty();
    lookup->allowance.disk = workshop->disk;
    return &lookup->base;
}

const bool *lookup_needs_order(const Operator *left) {
    return &((const Lookup *)left)->needs_order;
}

static bool lookup_collect_garbage(Lookup *lookup, Error *error) {
    if (lookup->index.entries.arena.held < 2 * lookup->tidy_bytes + LOOKUP_GARBAGE_BYTES_MIN) {
        return true;
    }
    Table tidy = table_like(&lookup->index);
    bool copied = lookup_copy(&tidy, lookup->base.node, &lookup->index, lookup->base.node, error);
    table_release(&lookup->index);
    lookup->index = tidy;
    lookup->tidy_bytes = tidy.entries.arena.held;
    return copied;
}

static bool lookup_add(Lookup *lookup, Bytes key, int64_t time, Bytes row, Error *error) {
    const PlanJoin *plan = &lookup->base.node->join;
    JoinRow model = {.time = time, .arrival = lookup->arrivals++};
    if (lookup->vault.store != NULL) return vault_add(&lookup->vault, key, &model, row, error);
    Bucket *bucket = index_add(&lookup->index, key, &model, row, error);
    if (bucket == NULL) return false;
    if (lookup->is_whole) bucket_place_last(bucket);
    bool offers_all = plan->condition != NULL || (plan->kind == JOIN_LOOKUP && !plan->first_only);
    // Once the left side flows, its workers read `needs_order`, and an index that changes has it
    // set.
    if (!lookup->is_whole) {
        lookup->needs_order |= offers_all && bucket->count > PARALLEL_REPEATS_MAX;
    }
    return true;
}

static bool lookup_remove(Lookup *lookup, Bytes key, int64_t time, Bytes row, Error *error) {
    Vault *vault = &lookup->vault;
    if (vault->store == NULL) {
        Bucket *bucket = index_find(&lookup->index, key);
        if (bucket != NULL) bucket_remove(bucket, row);
        return true;
    }
    if ((vault_is_crowded(vault) && !vault_settle(vault, error)) ||
        !vault_seek(vault, key, vault->order == VAULT_BY_ARRIVAL ? NULL : &time, error)) {
        return false;
    }
    for (JoinRow *held; vault_next(vault, &held, error);) {
        if (held == NULL) return true;
        if (bytes_equal(join_row_bytes(held), row)) return vault_remove(vault, key, held, error);
    }
    return false;
}

static bool lookup_settle(Lookup *lookup, Error *error) {
    if (allowance_charge(&lookup->allowance, table_bytes(&lookup->index))) {
        if (!lookup->is_whole) lookup->needs_order = true;
        table_drop_slots(&lookup->index);
        if (!lookup_open_vault(lookup, error) ||
            !vault_add_index(&lookup->vault, &lookup->index, error)) {
            return false;
        }
        lookup_drop_index(lookup);
    }
    return vault_settle(&lookup->vault, error);
}

static bool lookup_push_right(Operator *self, Batch *batch, Work *work, Error *error) {
    Lookup *lookup = ((LookupRight *)self)->lookup;
    JoinTerms terms;
    if (!join_evaluate(self->node, SIDE_RIGHT, batch, &terms, work, error)) return false;
    const Bytes *rows =
        rows_encode(join_side_shape(self->node, SIDE_RIGHT), batch, work->arena, error);
    if (rows == NULL) return false;
    const Vector *changes = batch->lanes[LANE_CHANGE];
    for (uint32_t at = 0; at < batch->selection.count; at++) {
        uint32_t row = batch->selection.rows[at];
        Bytes key = terms.keys[at];
        if (key.data == NULL) continue;
        bool retracts = changes != NULL && changes->integers[row] == CHANGE_RETRACT;
        int64_t time = terms.times == NULL ? 0 : terms.times[row];
        if (!(retracts ? lookup_remove : lookup_add)(lookup, key, time, rows[at], error)) {
            return false;
        }
    }
    return (changes == NULL || lookup_collect_garbage(lookup, error)) &&
           lookup_settle(lookup, error);
}

static bool lookup_finish_right(Operator *self, Work *work, Error *error) {
    (void)work;
    Lookup *lookup = ((LookupRight *)self)->lookup;
    EntryWalk walk = {.entries = &lookup->index.entries};
    for (uint8_t *entry;
         self->node->join.kind == JOIN_ASOF && (entry = entries_next(&walk)) != NULL;) {
        bucket_sort((void *)entry);
    }
    lookup->is_whole = true;
    lookup->tidy_bytes = lookup->index.entries.arena.held;
    return lookup->vault.store == NULL || store_flatten(lookup->vault.store, error);
}

Operator *lookup_create_right(const Workshop *workshop, Operator *left, bool for_changes,
                              Error *error) {
    static const OperatorMethods methods = {.push = lookup_push_right,
                                            .finish = lookup_finish_right};
    LookupRight *right = operator_create(workshop, sizeof *right, &methods, left->node, error);
    if (right == NULL) return NULL;
    right->base.joins = left;
    right->lookup = (Lookup *)left;
    right->lookup->needs_order |= for_changes;
    return &right->base;
}
