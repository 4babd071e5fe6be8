#include "text/csv_decode.h"

#include "base/memory.h"
#include "base/utf8.h"
#include "base/value/number.h"
#include "base/value/time_model.h"
#include "base/value/time_text.h"
#include "base/value/value_text.h"

typedef struct {
    uint32_t column;    // In the layout.
    int32_t field;      // Or -1 for a column that the wanted type lacks.
    bool plain_doubles; // 1.234 is known to be what it seems.
    TimeModel time;
} CsvStep;

struct CsvDecoder {
    const Type *wanted;
    CsvOptions options;
    CsvHabits habits;
    Arena arena;
    CsvColumn *columns; // What the sample knew of each field.

    const CsvLayout *layout; // The rest is for this one, and lives in its own arena.
    Arena layout_arena;
    CsvCell *cells;
    CsvStep *steps;
    size_t step_count;
    bool *present; // For each field.
};

static bool decoder_learn_columns(CsvDecoder *decoder, const CsvSample *sample, Error *error) {
    const Type *wanted = decoder->wanted;
    Arena *arena = &decoder->arena;
    Bytes *names = arena_reserve_array(arena, wanted->field_count, sizeof *names, error);
    decoder->columns = arena_reserve_array(arena, wanted->field_count, sizeof(CsvColumn), error);
    if (names == NULL || decoder->columns == NULL) return false;
    for (uint32_t index = 0; index < wanted->field_count; index++) {
        const Field *field = &wanted->fields[index];
        names[index] = field->name;
        if (field->type->kind < TYPE_JSON) continue;
        error_set(error, ERROR_USAGE, "the CSV column \"%.*s\" cannot be declared as %s",
                  BYTES_SHOWN(field->name), type_name(field->type).text);
        return error_hint(error, "read it as VARCHAR, and cast it in the query");
    }
    CsvLayout named = {.column_count = wanted->field_count, .names = names};
    const int32_t *matches = csv_match_columns(&named, sample->fields, sample->count, arena, error);
    if (matches == NULL) return false;
    for (uint32_t index = 0; index < wanted->field_count; index++) {
        CsvColumn *column = &decoder->columns[index];
        *column = matches[index] < 0 ? csv_column_unseen() : sample->columns[matches[index]];
        // Text shows no convention, so a declared type starts with both.
        if (wanted->fields[index].declared &&
            csv_column_settle(column, decoder->habits) == TYPE_TEXT) {
            *column = csv_column_unseen();
        }
    }
    return true;
}

CsvDecoder *csv_decoder_create(const Type *wanted, const CsvSample *sample, Error *error) {
    CsvDecoder *decoder = memory_allocate(1, sizeof *decoder, error);
    if (decoder == NULL) return NULL;
    decoder->wanted = wanted;
    decoder->options = sample->options;
    decoder->habits = csv_sample_habits(sample);
    if (decoder_learn_columns(decoder, sample, error)) return decoder;
    csv_decoder_destroy(decoder);
    return NULL;
}

void csv_decoder_destroy(CsvDecoder *decoder) {
    arena_release(&decoder->arena);
    arena_release(&decoder->layout_arena);
    memory_free(decoder);
}

// What the column would be once it had seen this cell.
static TypeKind decoder_kind_with(const CsvDecoder *decoder, CsvColumn *column,
                                  const CsvCell *cell) {
    csv_column_observe(column, cell, &decoder->options);
    return csv_column_settle(column, decoder->habits);
}

static bool decoder_has_plain_doubles(const CsvDecoder *decoder, CsvColumn column) {
    decoder_kind_with(decoder, &column, &(CsvCell){.text = BYTES("1.234")});
    return column.kinds[CONVENTION_POINT] == TYPE_DOUBLE &&
           column.kinds[CONVENTION_COMMA] == TYPE_TEXT;
}

static bool decoder_use_layout(CsvDecoder *decoder, const CsvLayout *layout, Error *error) {
    const Type *wanted = decoder->wanted;
    Arena *arena = &decoder->layout_arena;
    arena_reset(arena);
    decoder->layout = NULL;
    decoder->step_count = 0;
    decoder->cells = arena_reserve_array(arena, layout->column_count, sizeof(CsvCell), error);
    decoder->steps = arena_reserve_array(arena, layout->column_count, sizeof(CsvStep), error);
    decoder->present = arena_allocate_array(arena, wanted->field_count, sizeof(bool), error);
    const int32_t *matches =
        csv_match_columns(layout, wanted->fields, wanted->field_count, arena, error);
    if (decoder->cells == NULL || decoder->steps == NULL || decoder->present == NULL ||
        matches == NULL) {
        return false;
    }
    for (uint32_t column = 0; column < layout->column_count; column++) {
        int32_t field = matches[column];
        if (field < 0 ? !wanted->whole : wanted->fields[field].type->kind == TYPE_UNUSED) continue;
        bool plain = field >= 0 && decoder_has_plain_doubles(decoder, decoder->columns[field]);
        decoder->steps[decoder->step_count++] = (CsvStep){column, field, plain, TIME_MODEL_NONE};
        if (field >= 0) decoder->present[field] = true;
    }
    decoder->layout = layout;
    return true;
}

// Says what the column is, and what it holds instead.
static bool decoder_refuse(const CsvDecoder *decoder, const CsvStep *step, ErrorCode code,
                           const char *complaint, Arena *arena, Error *error) {
    Bytes text;
    if (!csv_cell_text(&decoder->cells[step->column], &text, arena, error)) return false;
    Bytes shown = utf8_take(text, CSV_SHOWN_CHARACTERS),
          name = utf8_take(decoder->layout->names[step->column], CSV_SHOWN_CHARACTERS);
    return error_set(error, code, "column \"%.*s\" %s \"%.*s%s\"", BYTES_SHOWN(name), complaint,
                     BYTES_SHOWN(shown), shown.size < text.size ? "..." : "");
}

static bool decoder_refuse_type(const CsvDecoder *decoder, const CsvStep *step, TypeKind wider,
                                Arena *arena, Error *error) {
    const Field *field = step->field < 0 ? NULL : &decoder->wanted->fields[step->field];
    bool declared = field != NULL && field->declared;
    const char *complaint = "was not in the sample, and holds";
    if (field != NULL && field->type->kind == TYPE_NULL) {
        complaint = "was always empty in the sample, but holds";
    } else if (field != NULL) {
        complaint = arena_printf(arena, error, "%s %s, but holds",
                                 declared ? "is declared as" : "was sampled as",
                                 type_name(field->type).text);
        if (complaint == NULL) return false;
    }
    decoder_refuse(decoder, step, declared ? ERROR_CONVERSION : ERROR_MISFIT, complaint, arena,
                   error);
    if (error->code != ERROR_MISFIT) return false;
    Buffer option = {0};
    type_format_option(&option, decoder->layout->names[step->column], type_of(wider));
    if (!option.failed) error_hint(error, "add --column %s", buffer_text(&option));
    buffer_release(&option);
    return false;
}

static bool decoder_refuse_ambiguous(const CsvDecoder *decoder, const CsvStep *step, TypeKind kind,
                                     Arena *arena, Error *error) {
    bool number = csv_kind_is_number(kind);
    decoder_refuse(decoder, step, ERROR_CONVERSION,
                   number
                       ? "does not show whether its decimal mark is a point or a comma, and holds"
                       : "does not show whether the day or the month comes first, and holds",
                   arena, error);
    return error_hint(error, number ? "add --decimal-mark . or --decimal-mark ,"
                                    : "add --date-order dmy or --date-order mdy");
}

// False if the vector's type cannot hold the value, or the text as it is written.
static bool decoder_store(Vector *vector, uint32_t row, const CsvValue *value, Bytes text,
                          Arena *arena, Error *error) {
    TypeKind kind = vector->type->kind;
    bool dated = value->kind == TYPE_DATE || value->kind == TYPE_TIMESTAMP;
    if (dated && kind == TYPE_DATE) {
        vector->integers[row] = floor_divide(value->integer, DAY_US);
        return floor_modulo(value->integer, DAY_US) == 0;
    }
    if (dated ? kind == TYPE_TIMESTAMP || kind == TYPE_TIMESTAMPTZ
              : value->kind == TYPE_TIME && kind == TYPE_TIME) {
        vector->integers[row] = value->integer;
        return true;
    }
    if (csv_kind_is_number(value->kind) && type_is_numeric(vector->type)) {
        text = (Bytes){value->plain, value->size};
    }
    return value_parse(vector, row, text, VALUE_EXACT, arena, error);
}

// Reads a cell exactly as the sample would, had it seen it.
static NEVER_INLINE bool decoder_read_slowly(const CsvDecoder *decoder, const CsvStep *step,
                                             Vector *vector, uint32_t row, Arena *arena,
                                             Error *error) {
    const CsvCell *cell = &decoder->cells[step->column];
    CsvColumn column = step->field < 0 ? csv_column_unseen() : decoder->columns[step->field];
    TypeKind kind = decoder_kind_with(decoder, &column, cell);
    if (kind == TYPE_NULL) return true;
    if (step->field < 0 || (!decoder->wanted->fields[step->field].declared &&
                            csv_kind_join(kind, vector->type->kind) != vector->type->kind)) {
        return decoder_refuse_type(decoder, step, kind, arena, error);
    }
    CsvValue value = {.kind = TYPE_TEXT}, other;
    bool by_point = column.kinds[CONVENTION_POINT] != TYPE_TEXT;
    bool by_comma = column.kinds[CONVENTION_COMMA] != TYPE_TEXT;
    if (by_point || by_comma) {
        Convention convention = by_point ? CONVENTION_POINT : CONVENTION_COMMA;
        csv_read_value(cell->text, convention, &decoder->options, &value);
    }
    if (by_point && by_comma && vector->type->kind != TYPE_BLOB) {
        csv_read_value(cell->text, CONVENTION_COMMA, &decoder->options, &other);
        if (!csv_values_equal(&value, &other)) {
            return decoder_refuse_ambiguous(decoder, step, kind, arena, error);
        }
    }
    Bytes text;
    if (!csv_cell_text(cell, &text, arena, error)) return false;
    error->code = ERROR_CONVERSION;
    return decoder_store(vector, row, &value, text, arena, error) ||
           (error->code == ERROR_CONVERSION &&
            decoder_refuse_type(decoder, step, kind, arena, error));
}

// Whether the text starts as a number does that has no plus sign and no needless zero.
static inline bool decoder_starts_plainly(Bytes text) {
    text = bytes_drop(text, text.data[0] == '-');
    return text.size > 0 && text.size < CSV_NUMBER_BYTES_MAX / 4 && ascii_is_digit(text.data[0]) &&
           (text.data[0] != '0' || text.size == 1 || text.data[1] == '.');
}

static inline bool decoder_read_quickly(CsvStep *step, Bytes text, Vector *vector, uint32_t row) {
    switch (vector->type->kind) {
    case TYPE_BIGINT:
        return decoder_starts_plainly(text) && number_parse_int64(text, &vector->integers[row]);
    case TYPE_DOUBLE:
        return step->plain_doubles && decoder_starts_plainly(text) &&
               number_parse_double(text, &vector->doubles[row]) &&
               __builtin_isfinite(vector->doubles[row]);
    case TYPE_TIMESTAMP:
        return time_model_read_plain(&step->time, text, &vector->integers[row]) ||
               timestamp_parse_strictly(text, &vector->integers[row]);
    case TYPE_DATE:
        if (timestamp_parse_strictly(text, &vector->integers[row]) != TIME_TEXT_DATE) return false;
        vector->integers[row] /= DAY_US;
        return true;
    case TYPE_BOOLEAN:
        vector->booleans[row] = bytes_equal_any_case(text, BYTES("true"));
        return vector->booleans[row] || bytes_equal_any_case(text, BYTES("false"));
    default: return false;
    }
}

static bool decoder_refuse_row(CsvRow row, uint32_t column_count, Error *error) {
    if (row.fault == CSV_ROW_OPEN_QUOTE) {
        return error_set(error, ERROR_DECODE, "cell %zu opens a quote and never closes it",
                         row.count + 1);
    }
    if (row.fault == CSV_ROW_TEXT_AFTER_QUOTE) {
        error_set(error, ERROR_DECODE, "cell %zu has text after its closing quote", row.count + 1);
        return error_hint(error, "a quote within quotes must be doubled");
    }
    error_set(error, ERROR_DECODE, "the row has %zu %s, but the table has %" PRIu32, row.count,
              row.count == 1 ? "cell" : "cells", column_count);
    return row.count > column_count &&
           error_hint(error, "a cell that holds the separator must be in quotes");
}

static bool decoder_read_row(const CsvDecoder *decoder, Bytes record, Vector *columns, uint32_t row,
                             Arena *arena, Error *error) {
    const CsvLayout *layout = decoder->layout;
    CsvRow cut = csv_cut_cells(record, layout->delimiter, decoder->cells, layout->column_count);
    if (!csv_row_fits(cut, layout->column_count)) {
        return decoder_refuse_row(cut, layout->column_count, error);
    }
    for (CsvStep *step = decoder->steps; step < decoder->steps + decoder->step_count; step++) {
        const CsvCell *cell = &decoder->cells[step->column];
        if (UNLIKELY(step->field < 0)) {
            if (!decoder_read_slowly(decoder, step, NULL, row, arena, error)) return false;
            continue;
        }
        Vector *vector = &columns[step->field];
        TypeKind kind = vector->type->kind;
        bool done = true;
        if (cell->text.size == 0 && !(cell->quoted && (kind == TYPE_TEXT || kind == TYPE_NULL))) {
            vector->nulls[row] = 1;
        } else if (kind == TYPE_TEXT) {
            done = csv_cell_text(cell, &vector->texts[row], arena, error);
        } else if (!decoder_read_quickly(step, cell->text, vector, row)) {
            done = decoder_read_slowly(decoder, step, vector, row, arena, error);
        }
        if (!done) return false;
    }
    return true;
}

bool csv_decode(CsvDecoder *decoder, const CsvLayout *layout, const Bytes *records, Batch *batch,
                Arena *arena, Failures *failures, Error *error) {
    if (layout != decoder->layout && !decoder_use_layout(decoder, layout, error)) return false;
    for (uint32_t field = 0; field < batch->column_count; field++) {
        if (!decoder->present[field]) vector_set_all_null(&batch->columns[field]);
    }
    for (uint32_t row = 0; row < batch->count; row++) {
        Error fault;
        if (decoder_read_row(decoder, records[row], batch->columns, row, arena, &fault)) continue;
        if (fault.code == ERROR_MEMORY || fault.code == ERROR_LIMIT) {
            *error = fault;
            return false;
        }
        failures_add_error(failures, row, &fault);
        for (uint32_t field = 0; field < batch->column_count; field++) {
            vector_set_null(&batch->columns[field], row);
        }
    }
    return true;
}
