// From the rows of one schema to the columns that a query wants: the JSON or Avro decoder reads
// them as they are written, and then each column is converted and put in its place.
#include "avro/program.h"
#include "engine/envelope/parts.h"

static const EnvelopeFormat *decoder_format(const EnvelopeDecoder *decoder) {
    return (const EnvelopeFormat *)decoder->base.format;
}

// For a value whose type its record does not state.
static void column_take_wanted(TableColumn *column, const EnvelopeOptions *options, Field wanted) {
    if (options->kind == ENVELOPE_DEBEZIUM && wanted.declared) {
        column_of_declared(column, wanted.type);
    } else {
        column->type = column->written = wanted.type;
    }
}

// Whether the JSON decoder would take only the values that sampling gives this type.
static bool type_is_sampled(const Type *type, EnvelopeKind envelope) {
    if (type->kind == TYPE_TEXT) return envelope != ENVELOPE_WAEVENT && envelope != ENVELOPE_CANAL;
    return type->kind <= TYPE_BOOLEAN || type->kind == TYPE_BIGINT || type->kind == TYPE_HUGEINT ||
           type->kind == TYPE_DOUBLE || type->kind == TYPE_DATE || type->kind == TYPE_TIMESTAMP ||
           type->kind >= TYPE_JSON;
}

static bool reading_plan_sampled(Reading *reading, EnvelopeDecoder *decoder, Error *error) {
    const EnvelopeFormat *format = decoder_format(decoder);
    const Type *wanted = decoder->wanted;
    Arena *arena = &decoder->opener.arena;
    Field *fields = arena_reserve_array(arena, wanted->field_count, sizeof *fields, error);
    if (fields == NULL) return false;
    for (uint32_t at = 0; at < wanted->field_count; at++) {
        fields[at] = wanted->fields[at];
        if (fields[at].type->kind == TYPE_UNUSED) continue;
        reading->places[at] = at;
        reading->columns[at].name = fields[at].name;
        column_take_wanted(&reading->columns[at], &format->options, fields[at]);
        fields[at].declared |= !type_is_sampled(fields[at].type, format->options.kind);
        fields[at].type = reading->columns[at].written;
    }
    Type *written = type_struct(arena, fields, wanted->field_count, error);
    if (written == NULL) return false;
    written->whole = wanted->whole;
    reading->written = written;
    return true;
}

static int32_t row_find_exactly(const Type *row, Bytes name) {
    int32_t at = type_find_field(row, name);
    return at >= 0 && bytes_equal(row->fields[at].name, name) ? at : -1;
}

// ERROR_MISFIT if observing the column would change the row.
static bool column_check_fit(const TableColumn *column, const Type *row, Arena *arena,
                             Error *error) {
    int32_t at = row_find_exactly(row, column->name);
    const Type *known = at < 0 ? type_of(TYPE_NULL) : row->fields[at].type;
    const Type *united = types_unite(known, column->type, arena, error);
    if (united == NULL || (at >= 0 && type_equal(united, known))) return united != NULL;
    error_set(error, ERROR_MISFIT,
              "column \"%.*s\" is %s in this record's schema, but was %s so far",
              BYTES_SHOWN(column->name), type_name(column->type).text,
              at < 0 ? "in none" : type_name(known).text);
    Buffer option = {0};
    type_format_option(&option, column->name, united);
    error_hint(error, "add --column %s", buffer_text(&option));
    buffer_release(&option);
    return false;
}

// The decoder itself leaves out the parts of a nested value that are not wanted. An integer that
// is asked for in place of a time is the count that was written.
static void column_suit(TableColumn *column, Field wanted) {
    bool wants_count = type_is_integer(wanted.type) && type_is_integer(column->written);
    if (wants_count) *column = (TableColumn){column->name, column->written, column->written, NULL};
    if (column->logic == NULL && type_is_nested(wanted.type)) {
        column->type = column->written = wanted.type;
    }
}

static bool reading_plan_stated(Reading *reading, EnvelopeDecoder *decoder,
                                const TableSchema *schema, Error *error) {
    const EnvelopeFormat *format = decoder_format(decoder);
    bool is_defined = format->options.definition != NULL;
    const Type *wanted = decoder->wanted;
    Arena *arena = &decoder->opener.arena;
    Field *fields = arena_reserve_array(arena, schema->column_count, sizeof *fields, error);
    if (fields == NULL) return false;
    for (uint32_t at = 0; at < schema->column_count; at++) {
        TableColumn column = schema->columns[at];
        fields[at] = (Field){column.name, type_of(TYPE_UNUSED), .declared = true};
        int32_t place = type_find_field(wanted, column.name);
        if (place < 0 ? is_defined || !wanted->whole
                      : wanted->fields[place].type->kind == TYPE_UNUSED) {
            continue;
        }
        Field field = place < 0 ? (Field){0} : wanted->fields[place];
        field.declared |= is_defined;
        if (!field.declared && !column_check_fit(&column, format->row, arena, error)) return false;
        if (place < 0) continue;
        if (schema->is_typed) {
            column_suit(&column, field);
        } else {
            column_take_wanted(&column, &format->options, field);
        }
        reading->columns[place] = column;
        reading->places[place] = at;
        fields[at].type = column.written;
    }
    reading->written = type_struct(arena, fields, schema->column_count, error);
    return reading->written != NULL;
}

static bool reading_plan(Reading *reading, EnvelopeDecoder *decoder, const TableSchema *schema,
                         Error *error) {
    if (schema == NULL ? !reading_plan_sampled(reading, decoder, error)
                       : !reading_plan_stated(reading, decoder, schema, error)) {
        return false;
    }
    if (schema != NULL && schema->avro != NULL) {
        reading->avro = avro_compile_declared(schema->avro, reading->written, false,
                                              &decoder->opener.arena, error);
        return reading->avro != NULL;
    }
    reading->json = json_decoder_create(reading->written, decoder_format(decoder)->sample,
                                        cpu_best_level(), error);
    return reading->json != NULL;
}

Reading *reading_find(EnvelopeDecoder *decoder, TableSchema *schema, Error *error) {
    if (schema != NULL && !schema->is_typed &&
        decoder_format(decoder)->options.definition == NULL) {
        schema = NULL;
    }
    Reading **home = schema == NULL ? &decoder->sampled : &schema->reading;
    if (*home != NULL) return *home;
    Arena *arena = &decoder->opener.arena;
    uint32_t count = decoder->wanted->field_count;
    Reading *reading = arena_allocate(arena, sizeof *reading, error);
    if (reading == NULL) return NULL;
    reading->columns = arena_allocate_array(arena, count, sizeof *reading->columns, error);
    reading->places = arena_allocate_array(arena, count, sizeof *reading->places, error);
    if (reading->columns == NULL || reading->places == NULL) return NULL;
    if (!reading_plan(reading, decoder, schema, error)) {
        Error *problem =
            error->code == ERROR_MEMORY ? NULL : arena_reserve(arena, sizeof *problem, error);
        if (problem == NULL) return NULL;
        *problem = *error;
        reading->problem = problem;
    }
    reading->next = decoder->readings;
    return *home = decoder->readings = reading;
}

void readings_release(Reading *first) {
    for (; first != NULL; first = first->next) {
        if (first->json != NULL) json_decoder_destroy(first->json);
    }
}

// One column of a reading's rows on its way to the batch. `failures` is by the reading's own rows.
typedef struct {
    const Reading *reading;
    const TableColumn *column;
    Arena *arena;
    Failures *failures;
} Filling;

static bool filling_fail(const Filling *filling, uint32_t at, Error *error) {
    if (error->code != ERROR_CONVERSION) return false;
    failures_add(filling->failures, at, ERROR_CONVERSION, "column \"%.*s\": %s",
                 BYTES_SHOWN(filling->column->name), error->message);
    return true;
}

static bool filling_convert(const Filling *filling, Vector *values, Error *error) {
    const Vector written = *values;
    if (!vector_create(values, column_converted_type(filling->column), written.count,
                       filling->arena, error)) {
        return false;
    }
    for (uint32_t at = 0; at < written.count; at++) {
        bool has_value = !written.nulls[at] && failures_find(filling->failures, at) == NULL;
        if (has_value &&
            column_convert(filling->column, values, &written, at, filling->arena, error)) {
            continue;
        }
        if (has_value && !filling_fail(filling, at, error)) return false;
        vector_set_null(values, at);
    }
    return true;
}

static bool filling_place(const Filling *filling, Vector *to, const Vector *values, Error *error) {
    bool is_alike = type_equal(to->type, values->type);
    if (is_alike && values->count == to->count) {
        const Type *type = to->type;
        *to = *values;
        to->type = type;
        return true;
    }
    for (uint32_t at = 0; at < values->count; at++) {
        uint32_t row = filling->reading->rows[at];
        if (values->nulls[at] || failures_find(filling->failures, at) != NULL ||
            (is_alike ? vector_copy_value : value_recast)(to, row, values, at, filling->arena,
                                                          error)) {
            continue;
        }
        if (!filling_fail(filling, at, error)) return false;
        vector_set_null(to, row);
    }
    return true;
}

static bool reading_decode(const Reading *reading, Batch *batch, Arena *arena, Failures *failures,
                           Error *error) {
    Batch own;
    if (!batch_create(&own, reading->written, reading->row_count, arena, error) ||
        !(reading->json != NULL
              ? json_decode(reading->json, reading->images, &own, arena, failures, error)
              : avro_decode(reading->avro, reading->images, own.selection, &own, arena, failures,
                            error))) {
        return false;
    }
    for (uint32_t at = 0; at < batch->column_count; at++) {
        Filling filling = {reading, &reading->columns[at], arena, failures};
        if (filling.column->written == NULL) continue;
        Vector values = own.columns[reading->places[at]];
        if ((filling.column->logic != NULL && !filling_convert(&filling, &values, error)) ||
            !filling_place(&filling, &batch->columns[at], &values, error)) {
            return false;
        }
    }
    return failures_check(failures, error);
}

bool reading_fill(Reading *reading, Batch *batch, Arena *arena, Failures *failures, Error *error) {
    Failures own = {.arena = arena, .row_count = reading->row_count};
    bool is_filled = own.row_count == 0 || reading_decode(reading, batch, arena, &own, error);
    for (uint32_t at = 0; is_filled && own.count > 0 && at < own.row_count; at++) {
        failures_inherit(failures, reading->rows[at], &own, at);
    }
    reading->row_count = 0;
    return is_filled;
}
