// list, string_agg, json_group_array and json_group_object: every row, in rank order. Values are
// kept in their own type until the end, so that a column can still widen.
#include "base/value/value_text.h"
#include "sql/aggregate/families.h"
#include "sql/aggregate/record.h"
#include "json/write.h"

typedef struct {
    Bytes opening, separator, closing;
    void (*write)(Buffer *buffer, const Vector *vector, uint32_t row);
} CollectStyle;

static bool collect_finish_list(const Aggregate *aggregate, const Finishing *finishing,
                                Error *error) {
    Records records;
    return records_sorted(aggregate, finishing, record_by_rank, &records, error) &&
           records_finish_list(finishing, records, error);
}

// A name of any type is written as its text, in quotes.
static bool collect_write_name(Buffer *text, const Vector *cell, Arena *scratch, Error *error) {
    size_t start = text->size;
    value_format(text, cell, 0);
    Bytes name = bytes_drop(buffer_bytes(text), start);
    if (!arena_keep(scratch, &name, error)) return false;
    text->size = start;
    json_write_string(text, name);
    buffer_append_byte(text, ':');
    return true;
}

// Writes a record's value, after its name if it has one. Each of `cells` has one row.
static bool collect_write(const Aggregate *aggregate, const Record *record, Vector *cells,
                          Buffer *text, Arena *scratch, Error *error) {
    const AggregateSettings *settings = aggregate->settings;
    Reader reader = {.input = record->value};
    for (uint32_t at = 0; at < settings->value_count; at++) {
        if (!key_decode(&reader, &cells[at], 0, scratch, error)) return false;
    }
    if (settings->value_count > 1 && !collect_write_name(text, cells++, scratch, error)) {
        return false;
    }
    ((const CollectStyle *)settings->own)->write(text, cells, 0);
    return true;
}

static bool collect_keep_text(const Finishing *finishing, const Buffer *text, Error *error) {
    if (text->size > TEXT_BYTES_MAX) {
        failures_add(finishing->failures, finishing->row, ERROR_LIMIT,
                     "a group's values make a text of more than %zu MiB", TEXT_BYTES_MAX / MIB);
        return finishing_null(finishing);
    }
    Bytes *result = &finishing->vector->texts[finishing->row];
    *result = buffer_bytes(text);
    return buffer_check(text, error) && arena_keep(finishing->arena, result, error);
}

static bool collect_finish_text(const Aggregate *aggregate, const Finishing *finishing,
                                Error *error) {
    const AggregateSettings *settings = aggregate->settings;
    const CollectStyle *style = settings->own;
    Records records;
    if (!records_sorted(aggregate, finishing, record_by_rank, &records, error)) return false;
    if (records.count == 0 || style == NULL) return finishing_null(finishing);
    Vector cells[2];
    for (uint32_t at = 0; at < settings->value_count; at++) {
        if (!vector_create(&cells[at], aggregate->arguments[at], 1, finishing->scratch, error)) {
            return false;
        }
    }
    Buffer text = {0};
    bool written = true;
    for (size_t at = 0; written && at < records.count && text.size <= TEXT_BYTES_MAX; at++) {
        buffer_append(&text, at == 0 ? style->opening : style->separator);
        written =
            collect_write(aggregate, &records.items[at], cells, &text, finishing->scratch, error);
    }
    buffer_append(&text, style->closing);
    written = written && collect_keep_text(finishing, &text, error);
    buffer_release(&text);
    return written;
}

// A NULL separator leaves no style, and so makes every result NULL.
static bool collect_bind_style(AggregateBinding *binding, Error *error) {
    CollectStyle *style = arena_reserve(binding->builder->arena, sizeof *style, error);
    if (style == NULL) return false;
    binding->settings->own = style;
    binding->settings->finish = collect_finish_text;
    if (binding->function->variant != COLLECT_TEXT) {
        Bytes brackets = bytes_of(binding->function->variant == COLLECT_JSON_ARRAY ? "[]" : "{}");
        *style = (CollectStyle){bytes_take(brackets, 1), BYTES(","), bytes_drop(brackets, 1),
                                json_write_value};
        return true;
    }
    *style = (CollectStyle){BYTES(""), BYTES(","), BYTES(""), value_format};
    if (binding->arguments.count == 1) return true;
    const Vector *separator =
        aggregate_take_constant(binding, type_of(TYPE_TEXT), "the separator", error);
    if (separator == NULL) return false;
    style->separator = separator->texts[0];
    if (separator->nulls[0]) binding->settings->own = NULL;
    return true;
}

bool collect_bind(AggregateBinding *binding, Error *error) {
    int variant = binding->function->variant;
    const Type *result = type_of(variant == COLLECT_TEXT ? TYPE_TEXT : TYPE_JSON);
    binding->settings->required = variant == COLLECT_TEXT || variant == COLLECT_JSON_OBJECT;
    if (variant == COLLECT_LIST) {
        result = type_list(binding->builder->arena, aggregate_argument_type(binding, 0), error);
        binding->settings->finish = collect_finish_list;
    } else if (!collect_bind_style(binding, error)) {
        return false;
    }
    return aggregate_rank(binding, NULL, false, error) && records_define_list(binding, result);
}
