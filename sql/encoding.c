#include "sql/encoding.h"

static const EncodingTraits encodings[] = {
    [ENCODING_NONE] = {.name = "NONE"},
    [ENCODING_KAFKA] = {.name = "KAFKA", .can_unwrap = true},
    [ENCODING_DELIMITED] = {.name = "DELIMITED", .can_unwrap = true},
    [ENCODING_JSON] = {.name = "JSON", .can_wrap = true, .can_unwrap = true},
    [ENCODING_JSON_SR] = {"JSON_SR", "JSON", .can_wrap = true, .can_unwrap = true,
                          .has_names = true},
    [ENCODING_AVRO] = {"AVRO", "AVRO", .can_wrap = true, .can_unwrap = true, .has_names = true},
    [ENCODING_PROTOBUF] = {"PROTOBUF", "PROTOBUF", .can_wrap = true, .has_names = true},
    [ENCODING_PROTOBUF_NOSR] = {.name = "PROTOBUF_NOSR", .can_wrap = true, .can_unwrap = true},
    [ENCODING_XML] = {.name = "XML", .can_wrap = true},
};

const EncodingTraits *encoding_traits(EncodingKind kind) {
    return &encodings[kind];
}

const char *encoding_name(EncodingKind kind) {
    return encoding_traits(kind)->name;
}

bool encoding_find(Bytes name, EncodingKind *kind, Error *error) {
    if (bytes_equal_any_case(name, BYTES("DSV"))) name = BYTES("DELIMITED");
    for (*kind = 0; *kind < COUNT_OF(encodings); (*kind)++) {
        if (bytes_equal_any_case(name, bytes_of(encodings[*kind].name))) return true;
    }
    error_set(error, ERROR_BIND, "there is no format named \"%.*s\"", BYTES_SHOWN(name));
    return error_hint(error, "the formats are KAFKA, DELIMITED or DSV, JSON, JSON_SR, AVRO, "
                             "PROTOBUF, PROTOBUF_NOSR, XML and NONE");
}

bool encoding_is_bare_by_default(EncodingKind kind, bool is_key) {
    return encodings[kind].can_unwrap && (is_key || !encodings[kind].can_wrap);
}

static bool encoding_is_avro_name(Bytes name) {
    for (size_t at = 0; at < name.size; at++) {
        uint8_t byte = name.data[at];
        if (!ascii_is_letter(byte) && byte != '_' && !(at > 0 && ascii_is_digit(byte))) {
            return false;
        }
    }
    return name.size > 0;
}

static bool encoding_check_name(EncodingKind kind, Bytes name, Error *error) {
    if (kind != ENCODING_AVRO || encoding_is_avro_name(name)) return true;
    error_set(error, ERROR_BIND, "\"%.*s\" is not a name that Avro allows", BYTES_SHOWN(name));
    return error_hint(error, "use letters, digits and underscores, with no digit first");
}

static bool encoding_carries(EncodingKind kind, const Type *type) {
    switch (type->kind) {
    case TYPE_INTEGER:
    case TYPE_BIGINT:
    case TYPE_DOUBLE:
    case TYPE_TEXT:
    case TYPE_BLOB: return true;
    case TYPE_BOOLEAN:
    case TYPE_DECIMAL:
    case TYPE_DATE:
    case TYPE_TIME:
    case TYPE_TIMESTAMP: return kind != ENCODING_KAFKA;
    case TYPE_LIST:
    case TYPE_MAP:
    case TYPE_STRUCT: return kind != ENCODING_KAFKA && kind != ENCODING_DELIMITED;
    default: return false;
    }
}

static bool encoding_check_type(EncodingKind kind, const Type *type, Error *error) {
    if (!encoding_carries(kind, type)) {
        error_set(error, ERROR_BIND, "it has no type for %s", type_name(type).text);
        return kind <= ENCODING_DELIMITED && error_hint(error, "use JSON, AVRO or PROTOBUF");
    }
    if (type->kind == TYPE_LIST) return encoding_check_type(kind, type->element, error);
    if (type->kind == TYPE_MAP) {
        const Field *entry = type->element->fields;
        if (entry[0].type->kind == TYPE_TEXT) {
            return encoding_check_type(kind, entry[1].type, error);
        }
        return error_set(error, ERROR_BIND, "a MAP's keys must be STRING, not %s",
                         type_name(entry[0].type).text);
    }
    for (uint32_t at = 0; at < type->field_count; at++) {
        const Field *field = &type->fields[at];
        if (!encoding_check_name(kind, field->name, error) ||
            !encoding_check_type(kind, field->type, error)) {
            return false;
        }
    }
    return true;
}

static bool encoding_check_full_name(const Encoding *encoding, Error *error) {
    Bytes rest = encoding->full_name, part;
    for (bool more = rest.size > 0; more;) {
        more = bytes_cut(&rest, '.', &part);
        if (!encoding_check_name(encoding->kind, part, error)) {
            return error_wrap(error, "could not use the schema name \"%.*s\"",
                              BYTES_SHOWN(encoding->full_name));
        }
    }
    return true;
}

bool encoding_check(const Encoding *encoding, const Type *row, Error *error) {
    EncodingKind kind = encoding->kind;
    uint32_t most = kind == ENCODING_NONE ? 0 : kind == ENCODING_KAFKA ? 1 : TYPE_FIELDS_MAX;
    if (row->field_count > most) {
        error_set(error, ERROR_BIND, "the format %s holds %s, but there %s %" PRIu32,
                  encodings[kind].name, most == 0 ? "no columns" : "one column",
                  row->field_count == 1 ? "is" : "are", row->field_count);
        return error_hint(error, "use JSON, AVRO, PROTOBUF or DELIMITED");
    }
    for (const Field *field = row->fields; field < row->fields + row->field_count; field++) {
        if ((!encoding->is_bare && !encoding_check_name(kind, field->name, error)) ||
            !encoding_check_type(kind, field->type, error)) {
            return error_wrap(error, "the format %s cannot carry column \"%.*s\"",
                              encodings[kind].name, BYTES_SHOWN(field->name));
        }
    }
    return encoding_check_full_name(encoding, error);
}
