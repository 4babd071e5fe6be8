// The store that keeps each value once. A value's payload is nothing, or its count, or a
// `RankedCount`.
#include "sql/aggregate/record.h"

enum { SET_ROWS_AHEAD = 12 }; // How early a row's slot is fetched.

typedef struct {
    uint64_t count;
    HeldRecord least; // Only a rank.
} RankedCount;

static uint32_t set_payload_words(const TallyShape *shape) {
    return shape->slot_words - shape->key_words;
}

static bool set_add(const Aggregate *aggregate, void *state, const Record *record, Arena *arena,
                    Error *error) {
    const TallyShape *shape = &aggregate_settings(aggregate)->tally;
    uint64_t *payload = shape->key_words == TALLY_OF_WORDS
                            ? tally_word(state, shape, word_of_key(record->value), arena, error)
                            : tally_bytes(state, shape, record->value, arena, error);
    if (payload == NULL) return false;
    if (set_payload_words(shape) > 0) *payload += record->count;
    if (record->rank.size == 0) return true;
    HeldRecord *least = &((RankedCount *)payload)->least;
    if (least->data != NULL && bytes_compare(record_held(least).rank, record->rank) <= 0) {
        return true;
    }
    return record_hold(least, &(Record){BYTES(""), record->rank, 1}, arena, error);
}

static bool set_visit(const Aggregate *aggregate, const void *state, RecordVisitor *visitor,
                      void *context, Error *error) {
    const TallyShape *shape = &aggregate_settings(aggregate)->tally;
    for (TallyCursor cursor = {0}; tally_next(state, shape, &cursor);) {
        uint8_t key[KEY_INTEGER_SIZE];
        Record record = {cursor.bytes, BYTES(""), 1};
        if (shape->key_words == TALLY_OF_WORDS) record.value = word_to_key(cursor.word, key);
        if (set_payload_words(shape) > 0) record.count = *cursor.payload;
        if (set_payload_words(shape) > 1) {
            record.rank = record_held(&((const RankedCount *)cursor.payload)->least).rank;
        }
        if (!visitor(context, &record, error)) return false;
    }
    return true;
}

static bool set_update(const Aggregate *aggregate, const AggregateUpdate *update, Error *error) {
    const TallyShape shape = aggregate_settings(aggregate)->tally;
    if (shape.key_words != TALLY_OF_WORDS || set_payload_words(&shape) > 1) {
        return records_update(aggregate, update, error);
    }
    const Vector *values = &update->arguments[0];
    Selection selection = update->selection;
    if (!update_keep_required(aggregate, update, &selection, error)) return false;
    for (uint32_t at = 0; at < selection.count; at++) {
        uint32_t row = selection.rows[MIN(at + SET_ROWS_AHEAD, selection.count - 1)];
        Tally *tally = update_state(update, row);
        if (tally->slots != NULL) {
            size_t home = tally_home(tally, &shape, word_of_row(values, row));
            __builtin_prefetch(tally->slots + home * shape.slot_words);
        }
        row = selection.rows[at];
        tally = update_state(update, row);
        uint64_t *count = tally_word(tally, &shape, word_of_row(values, row), update->arena, error);
        if (count == NULL) return false;
        if (set_payload_words(&shape) > 0) ++*count;
    }
    return true;
}

bool records_define_set(AggregateBinding *binding, bool counted, const Type *result) {
    static const RecordStore store = {set_add, set_visit};
    static const AggregateMethods methods = {
        .update = set_update, .merge = records_merge, RECORD_METHODS};
    AggregateSettings *settings = binding->settings;
    uint32_t value_count =
        settings->orders == NULL ? binding->arguments.count : settings->value_count;
    bool has_words = value_count == 1 && (settings->required & 1) &&
                     type_is_word(aggregate_argument_type(binding, 0));
    size_t payload_size = counted ? sizeof(uint64_t) : 0;
    if (value_count < binding->arguments.count) payload_size = sizeof(RankedCount);
    settings->store = &store;
    settings->tally = tally_shape(has_words ? TALLY_OF_WORDS : TALLY_OF_BYTES, payload_size);
    return aggregate_define(binding, &methods, sizeof(Tally), result);
}
