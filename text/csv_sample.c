#include "text/csv_sample.h"

#include "base/utf8.h"
#include "base/value/number.h"

enum { SAMPLE_ODD_LEAD_MAX = 16 }; // A column with so many more odd cells is plainly text.

CsvColumn csv_column_unseen(void) {
    return (CsvColumn){.kinds = {TYPE_NULL, TYPE_NULL}};
}

void csv_column_observe(CsvColumn *column, const CsvCell *cell, const CsvOptions *options) {
    if (cell->text.size == 0) {
        column->has_empty_text |= cell->quoted;
        return;
    }
    CsvValue values[CONVENTION_COUNT];
    unsigned holding = 0;
    for (Convention convention = 0; convention < CONVENTION_COUNT; convention++) {
        TypeKind *kind = &column->kinds[convention];
        if (*kind == TYPE_TEXT) continue;
        csv_read_value(cell->text, convention, options, &values[convention]);
        *kind = csv_kind_join(*kind, values[convention].kind);
        holding += *kind != TYPE_TEXT;
    }
    column->contested |= holding == CONVENTION_COUNT && !csv_values_equal(&values[0], &values[1]);
}

static Convention sample_only_witness(const bool seen[CONVENTION_COUNT]) {
    if (seen[CONVENTION_POINT] == seen[CONVENTION_COMMA]) return CONVENTION_COUNT;
    return seen[CONVENTION_POINT] ? CONVENTION_POINT : CONVENTION_COMMA;
}

CsvHabits csv_sample_habits(const CsvSample *sample) {
    bool numbers[CONVENTION_COUNT] = {false}, dates[CONVENTION_COUNT] = {false};
    for (size_t index = 0; index < sample->count; index++) {
        const CsvColumn *column = &sample->columns[index];
        bool point = column->kinds[CONVENTION_POINT] != TYPE_TEXT;
        if (point == (column->kinds[CONVENTION_COMMA] != TYPE_TEXT)) continue;
        Convention convention = point ? CONVENTION_POINT : CONVENTION_COMMA;
        TypeKind kind = column->kinds[convention];
        numbers[convention] |= kind == TYPE_DOUBLE;
        dates[convention] |= kind == TYPE_DATE || kind == TYPE_TIMESTAMP;
    }
    if (sample->options.decimal_mark == ',') numbers[CONVENTION_COMMA] = true;
    return (CsvHabits){sample_only_witness(numbers), sample_only_witness(dates), sample->delimiter};
}

static Convention sample_believed(const CsvColumn *column, CsvHabits habits) {
    TypeKind by_point = column->kinds[CONVENTION_POINT];
    if (!csv_kind_is_number(by_point)) return habits.dates;
    if (habits.numbers != CONVENTION_COUNT) return habits.numbers;
    // Semicolons are the mark of those who write decimal commas, and commas of those who do not.
    bool plain = habits.delimiter == ',' || (habits.delimiter != ';' && by_point == TYPE_DOUBLE);
    return plain ? CONVENTION_POINT : CONVENTION_COUNT;
}

TypeKind csv_column_settle(CsvColumn *column, CsvHabits habits) {
    TypeKind *by_point = &column->kinds[CONVENTION_POINT],
             *by_comma = &column->kinds[CONVENTION_COMMA];
    if (*by_point == TYPE_NULL || *by_comma == TYPE_NULL) {
        if (!column->has_empty_text) return TYPE_NULL;
        *by_point = *by_comma = TYPE_TEXT;
    }
    if (column->contested && *by_point != TYPE_TEXT && *by_comma != TYPE_TEXT) {
        Convention believed = sample_believed(column, habits);
        if (believed == CONVENTION_POINT) *by_comma = TYPE_TEXT;
        if (believed == CONVENTION_COMMA) *by_point = TYPE_TEXT;
    }
    // With no decimal comma in sight, 555.123.456 is likelier a code than an amount.
    bool only_grouped =
        *by_point == TYPE_TEXT && (*by_comma == TYPE_BIGINT || *by_comma == TYPE_HUGEINT);
    if (only_grouped && habits.delimiter != ';' && habits.numbers != CONVENTION_COMMA) {
        *by_comma = TYPE_TEXT;
    }
    if (*by_point == TYPE_TEXT) return *by_comma;
    if (*by_comma != TYPE_TEXT) *by_point = *by_comma = csv_kind_join(*by_point, *by_comma);
    return *by_point;
}

int32_t *csv_match_columns(const CsvLayout *layout, const Field *fields, size_t count, Arena *arena,
                           Error *error) {
    int32_t *matches = arena_reserve_array(arena, layout->column_count, sizeof *matches, error);
    bool *taken = arena_allocate_array(arena, count, sizeof *taken, error);
    if (matches == NULL || taken == NULL) return NULL;
    memset(matches, 0xff, layout->column_count * sizeof *matches);
    for (int pass = 0; pass < 2; pass++) {
        bool (*equal)(Bytes, Bytes) = pass == 0 ? bytes_equal : bytes_equal_any_case;
        for (uint32_t column = 0; column < layout->column_count; column++) {
            for (size_t step = 0; step < count && matches[column] < 0; step++) {
                size_t field = (column + step) % count; // It is usually in the same place.
                if (taken[field] || !equal(fields[field].name, layout->names[column])) continue;
                matches[column] = (int32_t)field;
                taken[field] = true;
            }
        }
    }
    return matches;
}

static bool sample_add_column(CsvSample *sample, Bytes name, Error *error) {
    if (sample->count == TYPE_FIELDS_MAX) {
        return error_set(error, ERROR_LIMIT, "the files have more than the limit of %d columns",
                         TYPE_FIELDS_MAX);
    }
    Field *fields =
        arena_grow_array(&sample->arena, sample->fields, sample->count, sizeof *fields, error);
    CsvColumn *columns =
        arena_grow_array(&sample->arena, sample->columns, sample->count, sizeof *columns, error);
    CsvTally *tallies =
        arena_grow_array(&sample->arena, sample->tallies, sample->count, sizeof *tallies, error);
    if (fields == NULL || columns == NULL || tallies == NULL ||
        !arena_keep(&sample->arena, &name, error)) {
        return false;
    }
    tallies[sample->count].kind = TYPE_NULL;
    fields[sample->count].name = name;
    columns[sample->count++] = csv_column_unseen();
    sample->fields = fields;
    sample->columns = columns;
    sample->tallies = tallies;
    return true;
}

static bool sample_tally(CsvTally *tally, const CsvCell *cell, Arena *arena, Error *error) {
    if (tally->odd > tally->typed + SAMPLE_ODD_LEAD_MAX) return true;
    TypeKind kind = csv_guess_kind(cell->text);
    if (csv_kind_is_typed(kind)) {
        tally->typed++;
        tally->kind = csv_kind_join(tally->kind, kind);
    }
    int64_t code; // Postcodes are text on purpose.
    if (kind != TYPE_TEXT || number_parse_int64(cell->text, &code) || tally->odd++ > 0) return true;
    if (!csv_cell_text(cell, &tally->first_odd, arena, error)) return false;
    tally->first_odd = utf8_take(tally->first_odd, CSV_SHOWN_CHARACTERS);
    return arena_keep(arena, &tally->first_odd, error);
}

static bool sample_observe_with(CsvSample *sample, const CsvLayout *layout, const Bytes *records,
                                size_t count, Arena *scratch, Error *error) {
    uint32_t width = layout->column_count;
    int32_t *matches = csv_match_columns(layout, sample->fields, sample->count, scratch, error);
    CsvCell *cells = arena_reserve_array(scratch, width, sizeof *cells, error);
    if (matches == NULL || cells == NULL) return false;
    for (uint32_t column = 0; column < width; column++) {
        if (matches[column] >= 0) continue;
        matches[column] = (int32_t)sample->count;
        if (!sample_add_column(sample, layout->names[column], error)) return false;
    }
    for (size_t record = 0; record < count; record++) {
        CsvRow row = csv_cut_cells(records[record], layout->delimiter, cells, width);
        for (uint32_t column = 0; csv_row_fits(row, width) && column < width; column++) {
            int32_t field = matches[column];
            csv_column_observe(&sample->columns[field], &cells[column], &sample->options);
            if (!sample_tally(&sample->tallies[field], &cells[column], &sample->arena, error)) {
                return false;
            }
        }
    }
    return true;
}

bool csv_sample_observe(CsvSample *sample, const CsvLayout *layout, const Bytes *records,
                        size_t count, Error *error) {
    if (sample->delimiter == 0) sample->delimiter = layout->delimiter;
    Arena scratch = {0};
    bool done = sample_observe_with(sample, layout, records, count, &scratch, error);
    arena_release(&scratch);
    return done;
}

const Type *csv_sample_row(CsvSample *sample, Arena *arena, Error *error) {
    Field *fields = arena_allocate_array(arena, sample->count, sizeof *fields, error);
    if (fields == NULL) return NULL;
    CsvHabits habits = csv_sample_habits(sample);
    for (size_t index = 0; index < sample->count; index++) {
        fields[index].name = sample->fields[index].name;
        fields[index].type = type_of(csv_column_settle(&sample->columns[index], habits));
        if (!arena_keep(arena, &fields[index].name, error)) return NULL;
    }
    return type_struct(arena, fields, sample->count, error);
}
