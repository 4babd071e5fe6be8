// first, last, any_value, arg_min and arg_max: the value of the row that ranks first or last.
// Within a batch rows are compared where they lie, and only each group's winner is encoded.
#include "sql/aggregate/families.h"
#include "sql/aggregate/record.h"

typedef struct {
    HeldRecord best;
    uint32_t leader; // During an update, 1 + the batch's best row so far; else 0.
} Pick;

// arg_max ranks in descending order instead, so that its ties too go to the earliest row.
enum { PICK_LAST = PICK_GREATEST };

static bool pick_wins(const Aggregate *aggregate, int order) {
    return (order >= 0) == (aggregate_settings(aggregate)->variant == PICK_LAST);
}

static bool pick_add(const Aggregate *aggregate, void *state, const Record *record, Arena *arena,
                     Error *error) {
    HeldRecord *best = &((Pick *)state)->best;
    bool wins = best->data == NULL ||
                pick_wins(aggregate, bytes_compare(record->rank, record_held(best).rank));
    return !wins || record_hold(best, record, arena, error);
}

static bool pick_visit(const Aggregate *aggregate, const void *state, RecordVisitor *visitor,
                       void *context, Error *error) {
    (void)aggregate;
    const HeldRecord *best = &((const Pick *)state)->best;
    if (best->data == NULL) return true;
    Record record = record_held(best);
    return visitor(context, &record, error);
}

// Whether `pick_compare_rows` orders rows exactly as their ranks do.
static bool pick_can_compare_rows(const Aggregate *aggregate) {
    for (uint32_t at = 1; at < aggregate->argument_count; at++) {
        const Type *type = aggregate->arguments[at];
        if (type->layout == LAYOUT_INTERVAL || type_is_nested(type)) return false;
    }
    return true;
}

static inline int pick_compare_rows(const Aggregate *aggregate, const Vector *arguments,
                                    uint32_t left, uint32_t right) {
    const KeyOrder *order = aggregate_settings(aggregate)->orders;
    for (uint32_t at = 1; at < aggregate->argument_count; at++, order++) {
        const Vector *column = &arguments[at];
        int sign = column->nulls[left] - column->nulls[right];
        if (sign != 0) return order->nulls_first ? -sign : sign;
        if (column->nulls[left]) continue;
        if (type_is_word(column->type)) {
            uint64_t one = word_of_row(column, left), other = word_of_row(column, right);
            sign = (one > other) - (one < other);
        } else {
            sign = vector_compare(column, left, column, right);
        }
        if (sign != 0) return order->descending ? -sign : sign;
    }
    return 0;
}

static bool pick_update(const Aggregate *aggregate, const AggregateUpdate *update, Error *error) {
    if (!pick_can_compare_rows(aggregate)) return records_update(aggregate, update, error);
    Selection selection = update->selection;
    uint32_t *winners =
        arena_reserve_array(update->scratch, selection.count, sizeof *winners, error);
    if (winners == NULL || !update_keep_required(aggregate, update, &selection, error)) {
        return false;
    }
    FOR_SELECTED (row, selection) {
        uint32_t *leader = &((Pick *)update_state(update, row))->leader;
        if (*leader == 0 || pick_wins(aggregate, pick_compare_rows(aggregate, update->arguments,
                                                                   row, *leader - 1))) {
            *leader = row + 1;
        }
    }
    uint32_t count = 0;
    FOR_SELECTED (row, selection) {
        uint32_t *leader = &((Pick *)update_state(update, row))->leader;
        if (*leader != row + 1) continue;
        *leader = 0;
        winners[count++] = row;
    }
    return records_add_rows(aggregate, update, (Selection){winners, count}, error);
}

static bool pick_finish(const Aggregate *aggregate, const Finishing *finishing, Error *error) {
    (void)aggregate;
    const HeldRecord *best = &((const Pick *)finishing->state)->best;
    if (best->data == NULL) return finishing_null(finishing);
    return finishing_decode(finishing, record_held(best).value, error);
}

static bool pick_define(AggregateBinding *binding, const Expression *by, Error *error) {
    static const RecordStore store = {pick_add, pick_visit};
    static const AggregateMethods methods = {
        .update = pick_update, .merge = records_merge, RECORD_METHODS};
    AggregateSettings *settings = binding->settings;
    bool greatest = settings->variant & PICK_GREATEST;
    settings->required = pick_required(settings->variant, by != NULL);
    settings->variant = by == NULL && greatest ? PICK_LAST : PICK_LEAST;
    settings->store = &store;
    settings->finish = pick_finish;
    binding->distinct = false;
    return aggregate_rank(binding, by, greatest, error) &&
           aggregate_define(binding, &methods, sizeof(Pick), aggregate_argument_type(binding, 0));
}

bool pick_bind_by_order(AggregateBinding *binding, Error *error) {
    return pick_define(binding, NULL, error);
}

bool pick_bind_by_argument(AggregateBinding *binding, Error *error) {
    if (binding->arguments.count > 2) return top_bind(binding, error);
    return pick_define(binding, binding->arguments.items[--binding->arguments.count], error);
}
