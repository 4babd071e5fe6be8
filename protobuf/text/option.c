// Options, of which most are read only to be passed over, and the defaults of fields.
#include <math.h>

#include "base/value/number.h"
#include "protobuf/text/parser.h"

static ProtoConstant proto_parse_constant(ProtoLexer *lexer) {
    ProtoConstant constant = {.is_negative = proto_accept(lexer, "-"), .text = BYTES("")};
    if (!constant.is_negative) proto_accept(lexer, "+");
    constant.kind = lexer->token.kind;
    switch (constant.kind) {
    case PROTO_STRING: constant.text = proto_string(lexer); break;
    case PROTO_WORD: constant.text = proto_dotted_name(lexer); break;
    case PROTO_NUMBER: constant.text = proto_take(lexer).text; break;
    default: proto_fail_expecting(lexer, "a value");
    }
    return constant;
}

static void proto_note_parameter(ProtoOptions *options, Bytes key, Bytes value) {
    int64_t number;
    if (!number_parse_int64(value, &number) || number < 0 || number > INT32_MAX) return;
    if (bytes_equal(key, BYTES("precision"))) options->precision = (int32_t)number;
    if (bytes_equal(key, BYTES("scale"))) options->scale = (int32_t)number;
}

// A message in the text format. Only its brackets are checked, and only its pairs of a `key` and a
// `value` are noted.
static void proto_parse_aggregate(ProtoLexer *lexer, ProtoOptions *options) {
    Bytes key = BYTES(""), value = BYTES("");
    size_t depth = 0;
    do {
        if (proto_accept(lexer, "{") || proto_accept(lexer, "<")) {
            depth++;
        } else if (proto_accept(lexer, "}") || proto_accept(lexer, ">")) {
            depth--;
            proto_note_parameter(options, key, value);
            key = value = BYTES("");
        } else if (proto_sees(lexer, "key") || proto_sees(lexer, "value")) {
            Bytes *member = bytes_equal(proto_take(lexer).text, BYTES("key")) ? &key : &value;
            if (proto_accept(lexer, ":") && lexer->token.kind == PROTO_STRING) {
                *member = proto_string(lexer);
            }
        } else if (proto_take(lexer).kind == PROTO_END) {
            proto_expect(lexer, "}");
            return;
        }
    } while (depth > 0);
}

static void proto_apply_option(ProtoOptions *options, Bytes name, ProtoConstant value) {
    ProtoFeatures *features = &options->features;
    if (bytes_equal(name, BYTES("default"))) {
        options->fallback = value;
    } else if (bytes_equal(name, BYTES("packed"))) {
        features->is_packed = bytes_equal(value.text, BYTES("true"));
    } else if (bytes_equal(name, BYTES("features.repeated_field_encoding"))) {
        features->is_packed = bytes_equal(value.text, BYTES("PACKED"));
    } else if (bytes_equal(name, BYTES("features.message_encoding"))) {
        features->is_delimited = bytes_equal(value.text, BYTES("DELIMITED"));
    } else if (bytes_equal(name, BYTES("features.field_presence"))) {
        features->presence = bytes_equal(value.text, BYTES("IMPLICIT"))   ? LABEL_IMPLICIT
                             : bytes_equal(value.text, BYTES("EXPLICIT")) ? LABEL_OPTIONAL
                                                                          : LABEL_REQUIRED;
    }
}

// name := part { "." part }, part := word | "(" dotted_name ")"
void proto_parse_option(ProtoLexer *lexer, ProtoOptions *options) {
    Buffer name = {0};
    for (bool more = true; more;) {
        bool is_custom = proto_accept(lexer, "(");
        if (is_custom) buffer_append_byte(&name, '(');
        buffer_append(&name, is_custom ? proto_dotted_name(lexer) : proto_word(lexer));
        if (is_custom) proto_expect(lexer, ")");
        more = proto_accept(lexer, ".");
        if (more) buffer_append_byte(&name, '.');
    }
    proto_expect(lexer, "=");
    if (!lexer->failed) proto_check(lexer, buffer_check(&name, lexer->error));
    if (proto_sees(lexer, "{")) {
        ProtoOptions unheeded;
        bool is_meta = bytes_find(buffer_bytes(&name), BYTES("confluent.field_meta")) != NULL;
        proto_parse_aggregate(lexer, is_meta ? options : &unheeded);
    } else {
        proto_apply_option(options, buffer_bytes(&name), proto_parse_constant(lexer));
    }
    buffer_release(&name);
}

void proto_parse_option_list(ProtoLexer *lexer, ProtoOptions *options) {
    if (!proto_accept(lexer, "[")) return;
    do {
        proto_parse_option(lexer, options);
    } while (proto_accept(lexer, ","));
    proto_expect(lexer, "]");
}

static bool proto_integer_bits(const ProtobufKindRow *kind, ProtoConstant constant,
                               uint64_t *bits) {
    uint64_t magnitude, greatest = UINT64_MAX >> (64 - kind->bits + kind->is_signed);
    if (!proto_parse_unsigned(constant.text, &magnitude) ||
        (constant.is_negative && !kind->is_signed) || magnitude > greatest + constant.is_negative) {
        return false;
    }
    *bits = constant.is_negative ? 0 - magnitude : magnitude;
    if (kind->is_zigzag) *bits = zigzag_encode((int64_t)*bits);
    return true;
}

static bool proto_real_bits(ProtobufKind kind, ProtoConstant constant, uint64_t *bits) {
    double value;
    uint64_t whole;
    if (bytes_equal(constant.text, BYTES("inf"))) {
        value = INFINITY;
    } else if (bytes_equal(constant.text, BYTES("nan"))) {
        value = NAN;
    } else if (proto_parse_unsigned(constant.text, &whole)) {
        value = (double)whole;
    } else if (!number_parse_double(constant.text, &value)) {
        return false;
    }
    if (constant.is_negative) value = -value;
    *bits = kind == PROTOBUF_FLOAT ? protobuf_float_bits(value) : double_to_bits(value);
    return true;
}

static bool proto_default_bits(const ProtobufField *field, ProtoConstant constant, uint64_t *bits) {
    const ProtobufKindRow *kind = &protobuf_kinds[field->kind];
    if (field->kind == PROTOBUF_ENUM) {
        uint32_t at = json_names_find(&field->enumeration->names, constant.text, 0);
        if (at != JSON_NO_NAME) *bits = (uint64_t)(int64_t)field->enumeration->numbers[at];
        return at != JSON_NO_NAME;
    }
    if (field->kind == PROTOBUF_BOOL) {
        *bits = bytes_equal(constant.text, BYTES("true"));
        return *bits || bytes_equal(constant.text, BYTES("false"));
    }
    if (kind->bits > 0) return proto_integer_bits(kind, constant, bits);
    return kind->wire != WIRE_SIZED && proto_real_bits(field->kind, constant, bits);
}

bool proto_read_default(ProtobufField *field, ProtoConstant constant, Error *error) {
    if (constant.kind == PROTO_END) return true;
    bool is_text = field->kind == PROTOBUF_STRING || field->kind == PROTOBUF_BYTES;
    field->fallback = protobuf_cell_of(constant.text);
    if (field->label != LABEL_REPEATED && is_text == (constant.kind == PROTO_STRING) &&
        (is_text || proto_default_bits(field, constant, &field->fallback.bits))) {
        return true;
    }
    return error_set(error, ERROR_SCHEMA, "its default is not a value of %.*s",
                     BYTES_SHOWN(protobuf_field_type_name(field)));
}
