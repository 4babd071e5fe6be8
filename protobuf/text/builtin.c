// The files that schemas import with no copy at hand, and what their messages stand for.
#include "protobuf/text/parser.h"

#define GOOGLE(file, type, text)                                   \
    {                                                              \
        "google/protobuf/" file ".proto", "google.protobuf." type, \
            "syntax = 'proto3'; package google.protobuf;" text     \
    }
#define COMMON(file, type, text)                           \
    {                                                      \
        "google/type/" file ".proto", "google.type." type, \
            "syntax = 'proto3'; package google.type;" text \
    }

static const ProtoBuiltin proto_builtins[] = {
    GOOGLE("any", "Any", "message Any { string type_url = 1; bytes value = 2; }"),
    GOOGLE("descriptor", "FileOptions", ""), // Imported to declare options, which hold no data.
    GOOGLE("duration", "Duration", "message Duration { int64 seconds = 1; int32 nanos = 2; }"),
    GOOGLE("empty", "Empty", "message Empty {}"),
    GOOGLE("field_mask", "FieldMask", "message FieldMask { repeated string paths = 1; }"),
    GOOGLE("source_context", "SourceContext", "message SourceContext { string file_name = 1; }"),
    GOOGLE("struct", "Struct",
           "message Struct { map<string, Value> fields = 1; }"
           "message Value { oneof kind { NullValue null_value = 1; double number_value = 2;"
           "  string string_value = 3; bool bool_value = 4; Struct struct_value = 5;"
           "  ListValue list_value = 6; } }"
           "message ListValue { repeated Value values = 1; } enum NullValue { NULL_VALUE = 0; }"),
    GOOGLE("timestamp", "Timestamp", "message Timestamp { int64 seconds = 1; int32 nanos = 2; }"),
    GOOGLE("wrappers", "BoolValue",
           "message DoubleValue { double value = 1; } message FloatValue { float value = 1; }"
           "message Int64Value { int64 value = 1; } message UInt64Value { uint64 value = 1; }"
           "message Int32Value { int32 value = 1; } message UInt32Value { uint32 value = 1; }"
           "message BoolValue { bool value = 1; } message StringValue { string value = 1; }"
           "message BytesValue { bytes value = 1; }"),
    COMMON("calendar_period", "CalendarPeriod",
           "enum CalendarPeriod { CALENDAR_PERIOD_UNSPECIFIED = 0; DAY = 1; WEEK = 2;"
           "  FORTNIGHT = 3; MONTH = 4; QUARTER = 5; HALF = 6; YEAR = 7; }"),
    COMMON("color", "Color",
           "import 'google/protobuf/wrappers.proto'; message Color { float red = 1;"
           "  float green = 2; float blue = 3; google.protobuf.FloatValue alpha = 4; }"),
    COMMON("date", "Date", "message Date { int32 year = 1; int32 month = 2; int32 day = 3; }"),
    COMMON("datetime", "DateTime",
           "import 'google/protobuf/duration.proto'; message DateTime { int32 year = 1;"
           "  int32 month = 2; int32 day = 3; int32 hours = 4; int32 minutes = 5;"
           "  int32 seconds = 6; int32 nanos = 7; oneof time_offset {"
           "    google.protobuf.Duration utc_offset = 8; TimeZone time_zone = 9; } }"
           "message TimeZone { string id = 1; string version = 2; }"),
    COMMON("dayofweek", "DayOfWeek",
           "enum DayOfWeek { DAY_OF_WEEK_UNSPECIFIED = 0; MONDAY = 1; TUESDAY = 2; WEDNESDAY = 3;"
           "  THURSDAY = 4; FRIDAY = 5; SATURDAY = 6; SUNDAY = 7; }"),
    COMMON("decimal", "Decimal", "message Decimal { string value = 1; }"),
    COMMON("expr", "Expr",
           "message Expr { string expression = 1; string title = 2; string description = 3;"
           "  string location = 4; }"),
    COMMON("fraction", "Fraction",
           "message Fraction { int64 numerator = 1; int64 denominator = 2; }"),
    COMMON("interval", "Interval",
           "import 'google/protobuf/timestamp.proto'; message Interval {"
           "  google.protobuf.Timestamp start_time = 1; google.protobuf.Timestamp end_time = 2; }"),
    COMMON("latlng", "LatLng", "message LatLng { double latitude = 1; double longitude = 2; }"),
    COMMON("money", "Money",
           "message Money { string currency_code = 1; int64 units = 2; int32 nanos = 3; }"),
    COMMON("month", "Month",
           "enum Month { MONTH_UNSPECIFIED = 0; JANUARY = 1; FEBRUARY = 2; MARCH = 3; APRIL = 4;"
           "  MAY = 5; JUNE = 6; JULY = 7; AUGUST = 8; SEPTEMBER = 9; OCTOBER = 10;"
           "  NOVEMBER = 11; DECEMBER = 12; }"),
    COMMON("phone_number", "PhoneNumber",
           "message PhoneNumber { message ShortCode { string region_code = 1; string number = 2; }"
           "  oneof kind { string e164_number = 1; ShortCode short_code = 2; }"
           "  string extension = 3; }"),
    COMMON("postal_address", "PostalAddress",
           "message PostalAddress { int32 revision = 1; string region_code = 2;"
           "  string language_code = 3; string postal_code = 4; string sorting_code = 5;"
           "  string administrative_area = 6; string locality = 7; string sublocality = 8;"
           "  repeated string address_lines = 9; repeated string recipients = 10;"
           "  string organization = 11; }"),
    COMMON("quaternion", "Quaternion",
           "message Quaternion { double x = 1; double y = 2; double z = 3; double w = 4; }"),
    COMMON("timeofday", "TimeOfDay",
           "message TimeOfDay { int32 hours = 1; int32 minutes = 2; int32 seconds = 3;"
           "  int32 nanos = 4; }"),
    {"confluent/meta.proto", "confluent.Meta",
     "syntax = 'proto3'; package confluent;"
     "message Meta { string doc = 1; map<string, string> params = 2; repeated string tags = 3; }"},
    {"confluent/type/decimal.proto", "confluent.type.Decimal",
     "syntax = 'proto3'; package confluent.type;"
     "message Decimal { bytes value = 1; uint32 precision = 2; int32 scale = 3; }"},
};

const ProtoBuiltin *proto_builtin_find(Bytes path) {
    // Confluent's Python client has the decimal under another path.
    if (bytes_equal(path, BYTES("confluent/types/decimal.proto"))) {
        path = BYTES("confluent/type/decimal.proto");
    }
    for (size_t row = 0; row < COUNT_OF(proto_builtins); row++) {
        if (bytes_equal(path, bytes_of(proto_builtins[row].path))) return &proto_builtins[row];
    }
    return NULL;
}

static const struct {
    const char *name;
    ProtobufMeaning meaning;
    uint32_t field_count;
    ProtobufKind kinds[6];
} proto_meanings[] = {
    {"google.protobuf.Timestamp", MEANING_TIMESTAMP, 2, {PROTOBUF_INT64, PROTOBUF_INT32}},
    {"google.protobuf.Duration", MEANING_DURATION, 2, {PROTOBUF_INT64, PROTOBUF_INT32}},
    {"google.protobuf.DoubleValue", MEANING_WRAPPER, 1, {PROTOBUF_DOUBLE}},
    {"google.protobuf.FloatValue", MEANING_WRAPPER, 1, {PROTOBUF_FLOAT}},
    {"google.protobuf.Int64Value", MEANING_WRAPPER, 1, {PROTOBUF_INT64}},
    {"google.protobuf.UInt64Value", MEANING_WRAPPER, 1, {PROTOBUF_UINT64}},
    {"google.protobuf.Int32Value", MEANING_WRAPPER, 1, {PROTOBUF_INT32}},
    {"google.protobuf.UInt32Value", MEANING_WRAPPER, 1, {PROTOBUF_UINT32}},
    {"google.protobuf.BoolValue", MEANING_WRAPPER, 1, {PROTOBUF_BOOL}},
    {"google.protobuf.StringValue", MEANING_WRAPPER, 1, {PROTOBUF_STRING}},
    {"google.protobuf.BytesValue", MEANING_WRAPPER, 1, {PROTOBUF_BYTES}},
    {"google.protobuf.Struct", MEANING_JSON_CONTAINER, 1, {PROTOBUF_MESSAGE}},
    {"google.protobuf.ListValue", MEANING_JSON_CONTAINER, 1, {PROTOBUF_MESSAGE}},
    {"google.protobuf.Value",
     MEANING_JSON_VALUE,
     6,
     {PROTOBUF_ENUM, PROTOBUF_DOUBLE, PROTOBUF_STRING, PROTOBUF_BOOL, PROTOBUF_MESSAGE,
      PROTOBUF_MESSAGE}},
    {"google.type.Date", MEANING_DATE, 3, {PROTOBUF_INT32, PROTOBUF_INT32, PROTOBUF_INT32}},
    {"google.type.TimeOfDay",
     MEANING_TIME,
     4,
     {PROTOBUF_INT32, PROTOBUF_INT32, PROTOBUF_INT32, PROTOBUF_INT32}},
    {"confluent.type.Decimal",
     MEANING_DECIMAL,
     3,
     {PROTOBUF_BYTES, PROTOBUF_UINT32, PROTOBUF_INT32}},
};

// Schemas that were derived from rows spell a map as a repeated message of their own.
static bool proto_is_entry(const ProtobufMessage *message) {
    const ProtobufField *fields = message->fields;
    if (message->field_count != 2 || message->oneof_count > 0) return false;
    const ProtobufMessage *key_type = fields[0].message;
    return bytes_end_with(message->name, BYTES("Entry")) &&
           bytes_equal(fields[0].name, BYTES("key")) &&
           bytes_equal(fields[1].name, BYTES("value")) && fields[0].label != LABEL_REPEATED &&
           (key_type == NULL || (!bytes_end_with(key_type->name, BYTES("Entry")) &&
                                 proto_meaning_of(key_type) == MEANING_WRAPPER));
}

ProtobufMeaning proto_meaning_of(const ProtobufMessage *message) {
    for (size_t row = 0; row < COUNT_OF(proto_meanings); row++) {
        ProtobufMeaning meaning = proto_meanings[row].meaning;
        bool is_json = meaning == MEANING_JSON_VALUE || meaning == MEANING_JSON_CONTAINER;
        bool matches = bytes_equal(message->full_name, bytes_of(proto_meanings[row].name)) &&
                       message->field_count == proto_meanings[row].field_count;
        for (uint32_t at = 0; matches && at < message->field_count; at++) {
            const ProtobufField *field = &message->fields[at];
            matches = field->number == at + 1 && field->kind == proto_meanings[row].kinds[at] &&
                      (is_json || field->label == LABEL_IMPLICIT);
        }
        if (matches) return meaning;
    }
    return proto_is_entry(message) ? MEANING_ENTRY : MEANING_NONE;
}
