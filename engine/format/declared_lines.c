// The lines of a file, each of which holds a whole message or stands for a tombstone.
#include "engine/format/declared_decoder.h"
#include "sql/plan.h"

bool declared_prepare_lines(DeclaredDecoder *decoder, const Definition *definition,
                            const Type *wanted, Error *error) {
    uint32_t count = wanted->field_count, key_count = count - definition->values->field_count;
    Field *fields = arena_reserve_array(&decoder->arena, count + 1, sizeof *fields, error);
    if (fields == NULL) return false;
    memcpy(fields, wanted->fields, count * sizeof *fields);
    fields[count] = (Field){.name = BYTES(DELETED_MARK), .type = type_of(TYPE_BOOLEAN)};
    const Encoding *encoding = &definition->value_encoding;
    if (encoding->kind == ENCODING_DELIMITED && key_count > 0) {
        const Type *keys = type_struct(&decoder->arena, fields, key_count, error);
        decoder->deletions = declared_create_reader(decoder, false, keys, error);
        if (decoder->deletions == NULL) return false;
    }
    decoder->marks_deletions =
        encoding->kind == ENCODING_JSON && !(encoding->is_bare && count == 1);
    decoder->value_row =
        type_struct(&decoder->arena, fields, count + decoder->marks_deletions, error);
    return true;
}

static bool declared_decode_marked(const DeclaredDecoder *decoder, CodecRead read, Batch *batch,
                                   Error *error) {
    uint32_t count = batch->column_count;
    read.columns = arena_reserve_array(read.arena, count + 1, sizeof *read.columns, error);
    if (read.columns == NULL) return false;
    memcpy(read.columns, batch->columns, count * sizeof *read.columns);
    Vector *marks = &read.columns[count];
    if (!vector_create(marks, type_of(TYPE_BOOLEAN), batch->count, read.arena, error) ||
        !decoder->values->read(decoder->values, &read, error)) {
        return false;
    }
    memcpy(batch->columns, read.columns, count * sizeof *read.columns);
    for (uint32_t row = 0; row < batch->count; row++) {
        if (marks->nulls[row] || !marks->booleans[row]) continue;
        if (!declared_bury(decoder, batch, row, read.arena, error)) return false;
    }
    return true;
}

// A line that is not a whole message may yet be a tombstone.
static bool declared_decode_delimited(const DeclaredDecoder *decoder, CodecRead read, Batch *batch,
                                      Error *error) {
    Failures *failures = read.failures;
    Failures as_message = {.arena = failures->arena, .row_count = batch->count};
    Failures as_keys = as_message;
    read.failures = &as_message;
    if (!decoder->values->read(decoder->values, &read, error)) return false;
    read.failures = &as_keys;
    for (uint32_t row = 0; as_message.count > 0 && row < batch->count; row++) {
        if (failures_find(&as_message, row) == NULL) continue;
        read.selection = (Selection){&row, 1};
        if (!decoder->deletions->read(decoder->deletions, &read, error)) return false;
        if (failures_find(&as_keys, row) != NULL) {
            failures_inherit(failures, row, &as_message, row);
        } else if (!declared_bury(decoder, batch, row, read.arena, error)) {
            return false;
        }
    }
    return failures_check(&as_message, error) && failures_check(&as_keys, error);
}

bool declared_read_values(const DeclaredDecoder *decoder, const CodecRead *read, Batch *batch,
                          Error *error) {
    if (decoder->marks_deletions) return declared_decode_marked(decoder, *read, batch, error);
    if (decoder->deletions != NULL) return declared_decode_delimited(decoder, *read, batch, error);
    return decoder->values->read(decoder->values, read, error);
}
