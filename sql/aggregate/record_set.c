// The store that keeps each value once. A value's payload is nothing, or its count, or a
// `RankedCount`.
#include "sql/aggregate/record.h"

typedef struct {
    uint64_t count;
    HeldRecord least; // Only a rank.
} RankedCount;

static uint32_t set_payload_words(const TallyShape *shape) {
    return shape->slot_words - shape->key_words;
}

static inline uint64_t set_word(const TallyShape *shape, Bytes value) {
    return shape->key_words == TALLY_OF_WORDS ? word_of_key(value)
                                              : tally_word_of_bytes(shape, value);
}

// A set of words does not read the record's value.
static ALWAYS_INLINE bool set_put(Tally *tally, const TallyShape *shape, uint64_t word,
                                  const Record *record, Arena *arena, Error *error) {
    uint64_t *payload = shape->key_words == TALLY_OF_WORDS
                            ? tally_word(tally, shape, word, arena, error)
                            : tally_bytes(tally, shape, word, record->value, arena, error);
    if (payload == NULL) return false;
    if (set_payload_words(shape) > 0) *payload += record->count;
    if (record->rank.size == 0) return true;
    HeldRecord *least = &((RankedCount *)payload)->least;
    if (least->data != NULL && bytes_compare(record_held(least).rank, record->rank) <= 0) {
        return true;
    }
    return record_hold(least, &(Record){BYTES(""), record->rank, 1}, arena, error);
}

static bool set_add(const Aggregate *aggregate, void *state, const Record *record, Arena *arena,
                    Error *error) {
    const TallyShape *shape = &aggregate_settings(aggregate)->tally;
    return set_put(state, shape, set_word(shape, record->value), record, arena, error);
}

// `key` holds the value if it is a word.
static inline Record set_record(const TallyShape *shape, const TallyCursor *cursor,
                                uint8_t key[KEY_INTEGER_SIZE]) {
    Record record = {cursor->bytes, BYTES(""), 1};
    if (shape->key_words == TALLY_OF_WORDS) record.value = word_to_key(cursor->word, key);
    if (set_payload_words(shape) > 0) record.count = *cursor->payload;
    if (set_payload_words(shape) > 1) {
        record.rank = record_held(&((const RankedCount *)cursor->payload)->least).rank;
    }
    return record;
}

static bool set_visit(const Aggregate *aggregate, const void *state, RecordVisitor *visitor,
                      void *context, Error *error) {
    const TallyShape *shape = &aggregate_settings(aggregate)->tally;
    for (TallyCursor cursor = {0}; tally_next(state, shape, &cursor);) {
        uint8_t key[KEY_INTEGER_SIZE];
        Record record = set_record(shape, &cursor, key);
        if (!visitor(context, &record, error)) return false;
    }
    return true;
}

// Bytes are hashed again, since `from` may be of an earlier binding, with another seed.
static bool set_merge(const Aggregate *aggregate, void *into, const void *from, Arena *arena,
                      Error *error) {
    const TallyShape *shape = &aggregate_settings(aggregate)->tally;
    if (!tally_reserve(into, shape, ((const Tally *)from)->count, arena, error)) return false;
    for (TallyCursor cursor = {0}, ahead = {0}; tally_next(from, shape, &cursor);) {
        while (ahead.next < cursor.next + TALLY_KEYS_AHEAD && tally_next(from, shape, &ahead)) {
            tally_prefetch(into, shape, ahead.word);
            if (shape->key_words == TALLY_OF_BYTES) __builtin_prefetch(ahead.bytes.data);
        }
        uint8_t key[KEY_INTEGER_SIZE];
        Record record = set_record(shape, &cursor, key);
        if (!set_put(into, shape, set_word(shape, record.value), &record, arena, error)) {
            return false;
        }
    }
    return true;
}

static bool set_update(const Aggregate *aggregate, const AggregateUpdate *update, Error *error) {
    const AggregateSettings *settings = aggregate->settings;
    const TallyShape shape = settings->tally;
    Selection selection = update->selection;
    uint64_t *words = arena_reserve_array(update->scratch, selection.count, sizeof *words, error);
    if (words == NULL || !update_keep_required(aggregate, update, &selection, error)) return false;
    const Bytes *values = NULL, *ranks = NULL;
    if (shape.key_words == TALLY_OF_BYTES) {
        values = keys_encode(update->arguments, NULL, settings->value_count, selection,
                             update->scratch, error);
        if (values == NULL) return false;
    }
    if (records_are_ranked(aggregate)) {
        ranks = records_encode_ranks(aggregate, update, selection, error);
        if (ranks == NULL) return false;
    }
    for (uint32_t at = 0; at < selection.count; at++) {
        words[at] = values == NULL ? word_of_row(update->arguments, selection.rows[at])
                                   : tally_word_of_bytes(&shape, values[at]);
    }
    for (uint32_t at = 0; at < selection.count; at++) {
        uint32_t ahead = MIN(at + TALLY_KEYS_AHEAD, selection.count - 1);
        tally_prefetch(update_state(update, selection.rows[ahead]), &shape, words[ahead]);
        Record record = {values == NULL ? BYTES("") : values[at],
                         ranks == NULL ? BYTES("") : ranks[at], 1};
        Tally *tally = update_state(update, selection.rows[at]);
        if (!set_put(tally, &shape, words[at], &record, update->arena, error)) return false;
    }
    return true;
}

bool records_define_set(AggregateBinding *binding, bool counted, const Type *result) {
    static const RecordStore store = {set_add, set_visit};
    static const AggregateMethods methods = {
        .update = set_update, .merge = set_merge, RECORD_METHODS};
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
