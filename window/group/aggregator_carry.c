// Carries an aggregator's state over: to a later run of the query, or to a plan with wider types.
#include "window/group/aggregator_state.h"

bool aggregator_save(Aggregator *aggregator, Buffer *note, Error *error) {
    if (!aggregator_take_panes(aggregator, PERIOD_NEVER.end, error) ||
        !aggregator_spill(aggregator, error) || !hoard_spill(&aggregator->totals.given, error)) {
        return false;
    }
    buffer_append_byte(note, aggregator->archive.by_pane);
    buffer_append_uint64(note, (uint64_t)aggregator->closed_until);
    buffer_append_varint(note, panes_count(&aggregator->taken));
    uint64_t previous = 0;
    for (size_t at = 0; at < panes_count(&aggregator->taken); at++) {
        const Pane *pane = panes_at(&aggregator->taken, at);
        uint64_t start = (uint64_t)pane->period.start;
        buffer_append_varint(note, start - previous);
        buffer_append_varint(note, (uint64_t)pane->period.end - start);
        buffer_append_varint(note, start - (uint64_t)pane->earliest);
        previous = start;
    }
    return run_stack_save(&aggregator->archive.stack, note, error) &&
           run_stack_save(&aggregator->totals.given.archive.stack, note, error);
}

bool aggregator_restore(Aggregator *aggregator, Reader *note, Error *error) {
    if (reader_uint8(note) != aggregator->archive.by_pane && !note->failed) {
        error_set(error, ERROR_CHECKPOINT, "the checkpoint's windows were kept %s watermarks",
                  aggregator->archive.by_pane ? "without" : "with");
        return error_hint(error, "give --follow and --watermark-delay as they were given before");
    }
    aggregator->closed_until = (int64_t)reader_uint64(note);
    uint64_t start = 0;
    for (uint64_t count = reader_varint(note); count > 0 && !note->failed; count--) {
        start += reader_varint(note);
        Period period = {(int64_t)start, (int64_t)(start + reader_varint(note))};
        Pane *pane = panes_find(&aggregator->taken, period, &aggregator->partials.model, error);
        if (pane == NULL) return false;
        pane->earliest = (int64_t)(start - reader_varint(note));
        pane->is_stored = true;
    }
    return run_stack_restore(&aggregator->archive.stack, note, error) &&
           run_stack_restore(&aggregator->totals.given.archive.stack, note, error);
}

// Widening can change the order of keys, so groups from disk go through a table like the others.
typedef struct {
    Aggregator *aggregator;
    const GroupShape *narrower;
    Pane *pane;
    Hoard *hoard; // If the pane is its.
} Adoption;

static bool aggregator_adopt_group(void *context, Group group, Error *error) {
    const Adoption *adoption = context;
    Aggregator *aggregator = adoption->aggregator;
    const GroupShape *shape = aggregator->shape;
    Table *table = &adoption->pane->table;
    size_t held = table->entries.arena.held;
    if (!group_key_widen(shape, adoption->narrower, group.key, &aggregator->key, error)) {
        return false;
    }
    uint8_t *states = table_insert(table, buffer_bytes(&aggregator->key), error);
    if (states == NULL || !group_merge_narrower(shape, states, adoption->narrower, group.states,
                                                &table->entries.arena, error)) {
        return false;
    }
    if (adoption->hoard != NULL) return hoard_settle(adoption->hoard, error);
    return table->entries.arena.held <= MAX(held, KIB) || aggregator_settle(aggregator, error);
}

// Copies the tables in memory, and adds each period that has more on disk to `stored`.
static bool aggregator_adopt_panes(Aggregator *aggregator, Aggregator *narrower, const Panes *from,
                                   Panes *stored, Error *error) {
    const Table *model = &aggregator->partials.model;
    PaneSpan span;
    for (size_t at = 0; at < panes_count(from); at += span.count) {
        span = span_at(&narrower->archive, from, at);
        Period period = span.panes[0]->period;
        Pane *pane = panes_find(&aggregator->taken, period, model, error);
        if (pane == NULL || (span.is_stored && panes_find(stored, period, model, error) == NULL)) {
            return false;
        }
        pane->earliest = MIN(pane->earliest, span.panes[0]->earliest);
        pane->is_stored |= span.is_stored;
        span.is_stored = false;
        Adoption adoption = {aggregator, narrower->shape, pane, NULL};
        if (!span_visit(span, aggregator_adopt_group, &adoption, error)) return false;
    }
    return true;
}

static bool aggregator_adopt_stored(Aggregator *aggregator, Aggregator *narrower,
                                    const Panes *stored, Error *error) {
    for (size_t at = 0; at < panes_count(stored); at++) {
        PaneSpan span = span_at(&narrower->archive, stored, at);
        span.is_stored = true;
        Pane *pane = panes_look_up(&aggregator->taken, span.panes[0]->period.start);
        Adoption adoption = {aggregator, narrower->shape, pane, NULL};
        if (!span_visit(span, aggregator_adopt_group, &adoption, error)) return false;
    }
    return true;
}

static bool aggregator_adopt_totals(Aggregator *aggregator, Aggregator *narrower, Error *error) {
    if (hoard_is_empty(&narrower->totals.given)) return true;
    Hoard *given = &aggregator->totals.given;
    Adoption adoption = {aggregator, narrower->shape, hoard_pane(given, error), given};
    PaneSpan span;
    return adoption.pane != NULL && hoard_span(&narrower->totals.given, &span, error) &&
           span_visit(span, aggregator_adopt_group, &adoption, error);
}

bool aggregator_adopt(Aggregator *aggregator, Aggregator *narrower, Error *error) {
    aggregator->closed_until = narrower->closed_until;
    Panes stored = {0};
    bool adopted = aggregator_adopt_panes(aggregator, narrower, &narrower->taken, &stored, error);
    for (uint32_t worker = 0; adopted && worker < narrower->partials.count; worker++) {
        adopted = aggregator_adopt_panes(aggregator, narrower,
                                         &narrower->partials.items[worker].panes, &stored, error);
    }
    adopted = adopted && aggregator_adopt_stored(aggregator, narrower, &stored, error) &&
              aggregator_adopt_totals(aggregator, narrower, error);
    panes_release(&stored);
    return adopted;
}
