// A signed aggregate is another with one more argument. All its methods are that one's.
#include "sql/aggregate/retraction.h"

#include "base/widen.h"

bool aggregate_make_retractable(PlanCall *call, Arena *arena, Error *error) {
    fixed_sum_replace(&call->aggregate);
    return call->aggregate.methods->retract != NULL || bag_wrap(&call->aggregate, arena, error);
}

static const Aggregate *signed_inner(const Aggregate *aggregate) {
    return aggregate->settings;
}

static void signed_init(const Aggregate *aggregate, void *state) {
    const Aggregate *inner = signed_inner(aggregate);
    if (inner->methods->init != NULL) inner->methods->init(inner, state);
}

static bool signed_update(const Aggregate *aggregate, const AggregateUpdate *update, Error *error) {
    const Aggregate *inner = signed_inner(aggregate);
    const Vector *changes = &update->arguments[inner->argument_count];
    uint32_t count = update->selection.count;
    uint32_t *news = arena_reserve_array(update->scratch, count, 2 * sizeof *news, error);
    if (news == NULL) return false;
    uint32_t *olds = news + count, new_count = 0, old_count = 0;
    for (uint32_t at = 0; at < count; at++) {
        uint32_t row = news[new_count] = olds[old_count] = update->selection.rows[at];
        int64_t change = changes->nulls[row] ? CHANGE_INSERT : changes->integers[row];
        bool is_old = change == CHANGE_RETRACT || change == CHANGE_UPDATE_OLD;
        old_count += is_old;
        new_count += !is_old;
    }
    AggregateUpdate adding = *update, taking = *update;
    adding.selection = (Selection){news, new_count};
    taking.selection = (Selection){olds, old_count};
    return (new_count == 0 || inner->methods->update(inner, &adding, error)) &&
           (old_count == 0 || inner->methods->retract(inner, &taking, error));
}

static bool signed_merge(const Aggregate *aggregate, void *into, const void *from, Arena *arena,
                         Error *error) {
    const Aggregate *inner = signed_inner(aggregate);
    return inner->methods->merge(inner, into, from, arena, error);
}

static bool signed_finish(const Aggregate *aggregate, const AggregateFinish *finish, Error *error) {
    const Aggregate *inner = signed_inner(aggregate);
    return inner->methods->finish(inner, finish, error);
}

static void signed_serialise(const Aggregate *aggregate, const void *state, Buffer *buffer) {
    const Aggregate *inner = signed_inner(aggregate);
    inner->methods->serialise(inner, state, buffer);
}

static bool signed_deserialise(const Aggregate *aggregate, void *state, Reader *reader,
                               Arena *arena, Error *error) {
    const Aggregate *inner = signed_inner(aggregate);
    return inner->methods->deserialise(inner, state, reader, arena, error);
}

static bool signed_widen(const Aggregate *aggregate, void *into, const Aggregate *narrower,
                         const void *from, Arena *arena, Error *error) {
    const Aggregate *inner = signed_inner(aggregate);
    return inner->methods->widen != NULL
               ? inner->methods->widen(inner, into, signed_inner(narrower), from, arena, error)
               : widen_refuse(narrower->arguments[0], aggregate->arguments[0], error);
}

bool aggregate_make_signed(PlanCall *call, const Expression *change, Arena *arena, Error *error) {
    static const AggregateMethods methods = {.init = signed_init,
                                             .update = signed_update,
                                             .merge = signed_merge,
                                             .finish = signed_finish,
                                             .serialise = signed_serialise,
                                             .deserialise = signed_deserialise,
                                             .widen = signed_widen};
    uint32_t count = call->arguments.count;
    Aggregate *inner = arena_reserve(arena, sizeof *inner, error);
    const Expression **items = arena_reserve_array(arena, count + 1, sizeof *items, error);
    const Type **types = arena_reserve_array(arena, count + 1, sizeof *types, error);
    if (inner == NULL || items == NULL || types == NULL) return false;
    for (uint32_t at = 0; at <= count; at++) {
        items[at] = at < count ? call->arguments.items[at] : change;
        types[at] = items[at]->type;
    }
    *inner = call->aggregate;
    call->arguments = (Expressions){items, count + 1};
    call->aggregate =
        (Aggregate){&methods, types, count + 1, inner->result, inner->state_size, inner};
    return true;
}
