// mode, approx_top_k, entropy and histogram: what follows from how often each value came. Of values
// that came equally often, the one that came first leads. approx_top_k is exact, because the
// sketches that would bound its memory all depend on the order of the rows.
#include <math.h>

#include "sql/aggregate/families.h"
#include "sql/aggregate/record.h"

static int frequency_order(const Record *left, const Record *right) {
    if (left->count != right->count) return left->count > right->count ? -1 : 1;
    int order = record_by_rank(left, right);
    return order != 0 ? order : record_by_value(left, right);
}

typedef struct {
    Record record;
    uint8_t word[KEY_INTEGER_SIZE];
    bool is_word;
} Mode;

static bool mode_consider(void *context, const Record *record, Error *error) {
    (void)error;
    Mode *mode = context;
    if (mode->record.value.size > 0 && frequency_order(record, &mode->record) > 0) return true;
    mode->record = *record;
    if (mode->is_word) mode->record.value = word_to_key(word_of_key(record->value), mode->word);
    return true;
}

static bool frequency_finish_mode(const Aggregate *aggregate, const Finishing *finishing,
                                  Error *error) {
    const RecordStore *store = aggregate_settings(aggregate)->store;
    Mode mode = {.is_word = type_is_word(aggregate->result)};
    if (!store->visit(aggregate, finishing->state, mode_consider, &mode, error)) return false;
    if (mode.record.value.size == 0) return finishing_null(finishing);
    return finishing_decode(finishing, mode.record.value, error);
}

static bool frequency_finish_top(const Aggregate *aggregate, const Finishing *finishing,
                                 Error *error) {
    Records records;
    if (!records_sorted(aggregate, finishing, frequency_order, &records, error)) return false;
    records.count = MIN(records.count, aggregate_settings(aggregate)->limit);
    return records_finish_list(finishing, records, error);
}

static bool frequency_finish_entropy(const Aggregate *aggregate, const Finishing *finishing,
                                     Error *error) {
    Records records; // Sorted, so that even the last digits are the same on every run.
    if (!records_sorted(aggregate, finishing, frequency_order, &records, error)) return false;
    double total = 0, entropy = 0;
    for (size_t at = 0; at < records.count; at++) {
        total += (double)records.items[at].count;
    }
    for (size_t at = 0; at < records.count; at++) {
        double count = (double)records.items[at].count;
        entropy += count / total * log2(total / count);
    }
    return finishing_real(finishing, entropy);
}

static bool frequency_finish_histogram(const Aggregate *aggregate, const Finishing *finishing,
                                       Error *error) {
    Records records;
    if (!records_sorted(aggregate, finishing, record_by_value, &records, error)) return false;
    if (records.count == 0) return finishing_null(finishing);
    Finishing key;
    if (!finishing_start_list(finishing, records.count, &key, error)) return false;
    int64_t *counts = key.vector->children[1].integers;
    key.vector = &key.vector->children[0];
    for (size_t at = 0; at < records.count; at++, key.row++) {
        counts[key.row] = (int64_t)records.items[at].count;
        if (!finishing_decode(&key, records.items[at].value, error)) return false;
    }
    return true;
}

bool frequency_bind(AggregateBinding *binding, Error *error) {
    AggregateSettings *settings = binding->settings;
    Arena *arena = binding->builder->arena;
    const Type *type = aggregate_argument_type(binding, 0);
    if (settings->variant == FREQUENCY_ENTROPY) {
        settings->finish = frequency_finish_entropy;
        return records_define_set(binding, true, type_of(TYPE_DOUBLE));
    }
    if (settings->variant == FREQUENCY_HISTOGRAM) {
        if (binding->arguments.count > 1) return bins_bind(binding, error);
        settings->finish = frequency_finish_histogram;
        return records_define_set(binding, true,
                                  type_map(arena, type, type_of(TYPE_BIGINT), error));
    }
    bool is_list = binding->arguments.count > 1;
    if (is_list && !aggregate_take_limit(binding, error)) return false;
    settings->finish = is_list ? frequency_finish_top : frequency_finish_mode;
    return aggregate_rank(binding, NULL, false, error) &&
           records_define_set(binding, true, is_list ? type_list(arena, type, error) : type);
}
