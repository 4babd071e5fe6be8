#include "engine/commit/pinned.h"

#include "avro/schema.h"
#include "base/pack.h"
#include "engine/source/preamble.h"

// A type is its letter, then a DECIMAL's digits, the types inside it, or its fields.
static const uint8_t type_letters[] = {
    [TYPE_NULL] = '0',     [TYPE_BOOLEAN] = 'b',   [TYPE_TINYINT] = '1',     [TYPE_SMALLINT] = '2',
    [TYPE_INTEGER] = '4',  [TYPE_BIGINT] = '8',    [TYPE_HUGEINT] = 'h',     [TYPE_DECIMAL] = 'n',
    [TYPE_FLOAT] = 'f',    [TYPE_DOUBLE] = 'd',    [TYPE_DATE] = 'D',        [TYPE_TIME] = 'T',
    [TYPE_INTERVAL] = 'I', [TYPE_TIMESTAMP] = 'S', [TYPE_TIMESTAMPTZ] = 'Z', [TYPE_TEXT] = 't',
    [TYPE_BLOB] = 'x',     [TYPE_JSON] = 'j',      [TYPE_LIST] = 'L',        [TYPE_MAP] = 'M',
    [TYPE_STRUCT] = 'R',
};
enum { LETTER_MIXED = 'm' };
enum { PREAMBLE_NONE, PREAMBLE_AVRO, PREAMBLE_CSV };

typedef struct {
    Reader reader;
    Arena *arena;
    Error *error;
} Unpacker;

static void *unpacker_refuse(Unpacker *from) {
    error_set(from->error, ERROR_CHECKPOINT, "the checkpoint's record of its query is damaged");
    return NULL;
}

static void *unpacker_array(Unpacker *from, uint32_t *count, size_t size) {
    return unpack_array(&from->reader, count, size, from->arena, from->error);
}

static void type_pack(const Type *type, Buffer *packed) {
    buffer_append_byte(packed, type->mixed ? LETTER_MIXED : type_letters[type->kind]);
    if (type->kind == TYPE_DECIMAL) {
        buffer_append_uint16(packed, type->precision);
        buffer_append_uint16(packed, type->scale);
    }
    if (type->kind == TYPE_LIST) type_pack(type->element, packed);
    for (uint32_t at = 0; type->kind == TYPE_MAP && at < 2; at++) {
        type_pack(type->element->fields[at].type, packed);
    }
    if (type->kind != TYPE_STRUCT) return;
    buffer_append_varint(packed, type->field_count);
    for (uint32_t at = 0; at < type->field_count; at++) {
        pack_bytes(packed, type->fields[at].name);
        buffer_append_byte(packed, type->fields[at].declared);
        type_pack(type->fields[at].type, packed);
    }
}

static const Type *type_unpack(Unpacker *from, uint32_t depth);

static const Type *type_unpack_struct(Unpacker *from, uint32_t depth) {
    uint32_t count;
    Field *fields = unpacker_array(from, &count, sizeof *fields);
    for (uint32_t at = 0; fields != NULL && at < count; at++) {
        fields[at].name = unpack_bytes(&from->reader);
        fields[at].declared = reader_uint8(&from->reader);
        fields[at].type = type_unpack(from, depth + 1);
        if (fields[at].type == NULL) return NULL;
    }
    return fields == NULL ? NULL : type_struct(from->arena, fields, count, from->error);
}

static const Type *type_unpack(Unpacker *from, uint32_t depth) {
    uint8_t letter = reader_uint8(&from->reader);
    if (letter == LETTER_MIXED) return type_of_mixed_kinds();
    const uint8_t *found = memchr(type_letters, letter, sizeof type_letters);
    if (letter == 0 || found == NULL || depth > TYPE_DEPTH_MAX) return unpacker_refuse(from);
    TypeKind kind = (TypeKind)(found - type_letters);
    if (kind == TYPE_STRUCT) return type_unpack_struct(from, depth);
    if (kind == TYPE_DECIMAL) {
        uint16_t precision = reader_uint16(&from->reader);
        return type_decimal(from->arena, precision, reader_uint16(&from->reader), from->error);
    }
    if (kind != TYPE_LIST && kind != TYPE_MAP) return type_of(kind);
    const Type *first = type_unpack(from, depth + 1);
    if (first == NULL) return NULL;
    if (kind == TYPE_LIST) return type_list(from->arena, first, from->error);
    const Type *value = type_unpack(from, depth + 1);
    return value == NULL ? NULL : type_map(from->arena, first, value, from->error);
}

static void texts_pack(const Bytes *texts, uint32_t count, Buffer *packed) {
    buffer_append_varint(packed, count);
    for (uint32_t at = 0; at < count; at++) {
        pack_bytes(packed, texts[at]);
    }
}

static const Bytes *texts_unpack(Unpacker *from, uint32_t *count) {
    Bytes *texts = unpacker_array(from, count, sizeof *texts);
    for (uint32_t at = 0; texts != NULL && at < *count; at++) {
        texts[at] = unpack_bytes(&from->reader);
    }
    return texts;
}

static void lesson_pack(const Chunk *lesson, Buffer *packed) {
    texts_pack(lesson->values, lesson->count, packed);
    texts_pack(lesson->schema_ids, lesson->schema_ids != NULL ? lesson->count : 0, packed);
    const Preamble *preamble = lesson->preamble;
    if (preamble == NULL || preamble->has_lengths) { // Lengths teach nothing.
        buffer_append_byte(packed, PREAMBLE_NONE);
    } else if (preamble->csv == NULL) {
        buffer_append_byte(packed, PREAMBLE_AVRO);
        pack_bytes(packed, preamble->avro_text);
    } else {
        buffer_append_byte(packed, PREAMBLE_CSV);
        buffer_append_byte(packed, preamble->csv->delimiter);
        texts_pack(preamble->csv->names, preamble->csv->column_count, packed);
    }
}

static const Preamble *preamble_unpack(Unpacker *from, uint8_t kind) {
    Preamble *preamble = arena_allocate(from->arena, sizeof *preamble, from->error);
    CsvLayout *layout = arena_allocate(from->arena, sizeof *layout, from->error);
    if (preamble == NULL || layout == NULL) return NULL;
    if (kind == PREAMBLE_AVRO) {
        preamble->avro_text = unpack_bytes(&from->reader);
        preamble->avro = avro_schema_parse(preamble->avro_text, from->arena, from->error);
        return preamble->avro != NULL ? preamble : NULL;
    }
    preamble->csv = layout;
    layout->delimiter = reader_uint8(&from->reader);
    layout->names = texts_unpack(from, &layout->column_count);
    return layout->names != NULL ? preamble : NULL;
}

static bool lesson_unpack(Unpacker *from, FormatKind format, Chunk *lesson) {
    uint32_t id_count;
    lesson->values = texts_unpack(from, &lesson->count);
    const Bytes *ids = lesson->values == NULL ? NULL : texts_unpack(from, &id_count);
    if (ids == NULL) return false;
    if (id_count > 0) lesson->schema_ids = ids;
    uint8_t kind = reader_uint8(&from->reader);
    uint8_t fitting = format == FORMAT_CSV ? PREAMBLE_CSV : PREAMBLE_AVRO;
    if ((id_count > 0 && id_count != lesson->count) || (kind != PREAMBLE_NONE && kind != fitting)) {
        return unpacker_refuse(from);
    }
    if (kind == PREAMBLE_NONE) return true;
    lesson->preamble = preamble_unpack(from, kind);
    return lesson->preamble != NULL;
}

static bool pinned_input_unpack(Unpacker *from, PinnedInput *input) {
    input->name = unpack_bytes(&from->reader);
    input->kind = (FormatKind)reader_uint8(&from->reader);
    input->sampled = reader_varint(&from->reader);
    input->row = reader_uint8(&from->reader) == type_letters[TYPE_STRUCT]
                     ? type_unpack_struct(from, 0)
                     : unpacker_refuse(from);
    Chunk *lessons =
        input->row == NULL ? NULL : unpacker_array(from, &input->lesson_count, sizeof *lessons);
    input->lessons = lessons;
    for (uint32_t at = 0; lessons != NULL && at < input->lesson_count; at++) {
        if (!lesson_unpack(from, input->kind, &lessons[at])) return false;
    }
    return lessons != NULL;
}

void pinned_pack(const PinnedQuery *query, Buffer *packed) {
    pack_bytes(packed, query->sql);
    pack_bytes(packed, query->sink);
    buffer_append_byte(packed, query->ksql_rules);
    buffer_append_byte(packed, query->endless);
    buffer_append_byte(packed, query->watermarks);
    buffer_append_varint(packed, query->input_count);
    for (uint32_t at = 0; at < query->input_count; at++) {
        const PinnedInput *input = &query->inputs[at];
        pack_bytes(packed, input->name);
        buffer_append_byte(packed, (uint8_t)input->kind);
        buffer_append_varint(packed, input->sampled);
        type_pack(input->row, packed);
        buffer_append_varint(packed, input->lesson_count);
        for (uint32_t lesson = 0; lesson < input->lesson_count; lesson++) {
            lesson_pack(&input->lessons[lesson], packed);
        }
    }
}

bool pinned_unpack(Bytes packed, PinnedQuery *query, Arena *arena, Error *error) {
    Unpacker from = {{.input = packed}, arena, error};
    query->sql = unpack_bytes(&from.reader);
    query->sink = unpack_bytes(&from.reader);
    query->ksql_rules = reader_uint8(&from.reader);
    query->endless = reader_uint8(&from.reader);
    query->watermarks = reader_uint8(&from.reader);
    query->inputs = unpacker_array(&from, &query->input_count, sizeof *query->inputs);
    bool is_sound = query->inputs != NULL;
    for (uint32_t at = 0; is_sound && at < query->input_count; at++) {
        is_sound = pinned_input_unpack(&from, &query->inputs[at]);
    }
    if (is_sound && !from.reader.failed && reader_remaining(&from.reader) == 0) return true;
    return (is_sound || error->code != ERROR_MEMORY) && unpacker_refuse(&from);
}
