// avro-c, with one reader and one value of the writer's schema for all records.
#include "base/common.h"
#include "test/bench/parts/contest.h"

#include <avro.h>

enum { MERCHANT_FIELD = 1, AMOUNT_FIELD = 3, EVENT_TIME_FIELD = 9 };

static void tally_value(Tally *tally, size_t record, const avro_value_t *value);

static void tally_child(Tally *tally, size_t record, const avro_value_t *parent, size_t index) {
    avro_value_t child;
    CHECK(avro_value_get_by_index(parent, index, &child, NULL) == 0);
    tally_value(tally, record, &child);
}

static void tally_value(Tally *tally, size_t record, const avro_value_t *value) {
    int64_t integer;
    double real;
    const char *text;
    size_t size;
    avro_value_t branch;
    switch (avro_value_get_type(value)) {
    case AVRO_INT64:
        CHECK(avro_value_get_long(value, &integer) == 0);
        tally_integer(tally, record, (uint64_t)integer);
        break;
    case AVRO_DOUBLE:
        CHECK(avro_value_get_double(value, &real) == 0);
        tally_double(tally, record, real);
        break;
    case AVRO_STRING:
        CHECK(avro_value_get_string(value, &text, &size) == 0);
        tally_text(tally, record, text, size - 1); // It counts a NUL.
        break;
    case AVRO_UNION:
        CHECK(avro_value_get_current_branch(value, &branch) == 0);
        tally_value(tally, record, &branch);
        break;
    case AVRO_NULL: break;
    default:
        CHECK(avro_value_get_size(value, &size) == 0);
        for (size_t at = 0; at < size; at++) {
            tally_child(tally, record, value, at);
        }
    }
}

void avro_c_read(const void *input, Tally *tally) {
    const Records *records = input;
    avro_schema_t schema;
    CHECK(avro_schema_from_json_length(records->schema, strlen(records->schema), &schema) == 0);
    avro_value_iface_t *class = avro_generic_class_from_schema(schema);
    avro_reader_t reader = avro_reader_memory("", 0);
    avro_value_t payment;
    CHECK(avro_generic_value_new(class, &payment) == 0);
    for (size_t at = 0; at < records->count; at++) {
        Record record = records->items[at];
        avro_reader_memory_set_source(reader, record.data, (int64_t)record.size);
        CHECK(avro_value_read(reader, &payment) == 0);
        if (records->reads_all) {
            tally_value(tally, at, &payment);
        } else {
            tally_child(tally, at, &payment, MERCHANT_FIELD);
            tally_child(tally, at, &payment, AMOUNT_FIELD);
            tally_child(tally, at, &payment, EVENT_TIME_FIELD);
        }
    }
    avro_value_decref(&payment);
    avro_reader_free(reader);
    avro_value_iface_decref(class);
    avro_schema_decref(schema);
}
