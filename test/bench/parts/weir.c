// weir's three decoders, called as the engine calls them: a batch of records at a time.
#include "avro/program.h"
#include "protobuf/decode.h"
#include "test/bench/parts/contest.h"
#include "json/decode.h"
#include "json/split.h"

static Bytes record_bytes(Record record) {
    return (Bytes){(const uint8_t *)record.data, record.size};
}

// The row with only the wanted fields in use. The time stays text, as the other libraries leave it.
static const Type *wanted_row(const Type *row, bool reads_all, Arena *arena) {
    Error error;
    CHECK(row != NULL);
    Field *fields = arena_reserve_array(arena, row->field_count, sizeof *fields, &error);
    CHECK(fields != NULL);
    for (uint32_t at = 0; at < row->field_count; at++) {
        Field *field = &fields[at];
        *field = row->fields[at];
        if (bytes_equal(field->name, BYTES("event_time"))) {
            field->type = type_of(TYPE_TEXT);
        } else if (!reads_all && !bytes_equal(field->name, BYTES("merchant")) &&
                   !bytes_equal(field->name, BYTES("amount"))) {
            field->type = type_of(TYPE_UNUSED);
        }
    }
    const Type *wanted = type_struct(arena, fields, row->field_count, &error);
    CHECK(wanted != NULL);
    return wanted;
}

static void tally_column(Tally *total, size_t first, const Vector *column) {
    Tally tally = *total;
    Layout layout = column->type->layout;
    if (layout == LAYOUT_NONE) return;
    for (uint32_t at = 0; layout == LAYOUT_STRUCT && at < column->type->field_count; at++) {
        tally_column(&tally, first, &column->children[at]);
    }
    for (uint32_t row = 0; layout != LAYOUT_STRUCT && row < column->count; row++) {
        if (column->nulls[row]) continue;
        if (layout == LAYOUT_BYTES) {
            tally_text(&tally, first + row, column->texts[row].data, column->texts[row].size);
        } else if (layout == LAYOUT_LIST) {
            const Bytes *texts = column->children->texts;
            Span list = column->lists[row];
            for (uint32_t at = list.start; at < list.start + list.count; at++) {
                tally_text(&tally, first + row, texts[at].data, texts[at].size);
            }
        } else {
            tally_integer(&tally, first + row, column->words[row]);
        }
    }
    *total = tally;
}

typedef bool Decode(const void *decoder, const Bytes *records, Batch *batch, Failures *failures,
                    Error *error);

// Gives so many records from `first` on.
typedef const Bytes *Find(const Records *records, size_t first, size_t count, Buffer *room);

static const Bytes *find_given(const Records *records, size_t first, size_t count, Buffer *room) {
    for (size_t at = first; at < first + count; at++) {
        split_add(&(Split){.records = room}, record_bytes(records->items[at]));
    }
    return split_records(room);
}

// As a file's chunk is split, since simdjson too has to find the ends in a stream.
static const Bytes *find_lines(const Records *records, size_t first, size_t count, Buffer *room) {
    Bytes last = record_bytes(records->items[first + count - 1]);
    Bytes lines =
        bytes_between(record_bytes(records->items[first]).data, last.data + last.size + 1);
    JsonSplitter splitter = json_splitter_midway(cpu_best_level());
    CHECK(json_split(&splitter, &(Split){lines, SPLIT_END, room, 0}));
    return split_records(room);
}

static void read_batches(const Records *records, const Type *wanted, Find *find, Decode *decode,
                         const void *decoder, Tally *tally) {
    enum { CHUNK_RECORDS = 1100 }; // About the engine's 256 KiB of them.
    CHECK(decoder != NULL);
    Arena arena = {0};
    Buffer room = {0};
    Error error;
    for (size_t first = 0; first < records->count; first += CHUNK_RECORDS) {
        uint32_t count = (uint32_t)MIN(records->count - first, CHUNK_RECORDS);
        room.size = 0;
        const Bytes *some = find(records, first, count, &room);
        CHECK(split_record_count(&room) == count);
        Batch batch;
        Failures failures = {.arena = &arena, .row_count = count};
        CHECK(batch_create(&batch, wanted, count, &arena, &error));
        CHECK(decode(decoder, some, &batch, &failures, &error) && failures.count == 0);
        for (uint32_t at = 0; at < batch.column_count; at++) {
            tally_column(tally, first, &batch.columns[at]);
        }
        arena_reset(&arena);
    }
    buffer_release(&room);
    arena_release(&arena);
}

static bool decode_json(const void *decoder, const Bytes *records, Batch *batch, Failures *failures,
                        Error *error) {
    return json_decode((JsonDecoder *)decoder, records, batch, failures->arena, failures, error);
}

void weir_read_json(const void *input, Tally *tally) {
    enum { SAMPLED = 100 };
    const Records *records = input;
    Arena arena = {0};
    Error error;
    JsonSample *sample = json_sample_create(&error);
    CHECK(sample != NULL);
    for (size_t at = 0; at < MIN(records->count, SAMPLED); at++) {
        CHECK(json_sample_observe(sample, record_bytes(records->items[at]), &error));
    }
    const Type *row = json_sample_row(sample, &arena, &error);
    const Type *wanted = wanted_row(row, records->reads_all, &arena);
    JsonDecoder *decoder = json_decoder_create(wanted, sample, cpu_best_level(), &error);
    read_batches(records, wanted, find_lines, decode_json, decoder, tally);
    json_decoder_destroy(decoder);
    json_sample_destroy(sample);
    arena_release(&arena);
}

static bool decode_avro(const void *program, const Bytes *records, Batch *batch, Failures *failures,
                        Error *error) {
    return avro_decode(program, records, batch->selection, batch, failures->arena, failures, error);
}

void weir_read_avro(const void *input, Tally *tally) {
    const Records *records = input;
    Arena arena = {0};
    Error error;
    const AvroSchema *schema = avro_schema_parse(bytes_of(records->schema), &arena, &error);
    AvroRow row = {.arena = &arena};
    CHECK(schema != NULL && avro_row_add(&row, schema, &error));
    const Type *whole = avro_row_type(&row, &arena, &error);
    const Type *wanted = wanted_row(whole, records->reads_all, &arena);
    const AvroProgram *program = avro_compile(schema, &row, wanted, &arena, &error);
    read_batches(records, wanted, find_given, decode_avro, program, tally);
    arena_release(&arena);
}

static bool decode_protobuf(const void *program, const Bytes *records, Batch *batch,
                            Failures *failures, Error *error) {
    return protobuf_decode(program, records, batch->selection, batch->columns, failures->arena,
                           failures, error);
}

void weir_read_protobuf(const void *input, Tally *tally) {
    const Records *records = input;
    Arena arena = {0};
    Error error;
    Bytes text = bytes_of(records->schema);
    const ProtobufSchema *schema = protobuf_schema_parse(&text, 1, NULL, &arena, &error);
    CHECK(schema != NULL);
    const ProtobufMessage *message = protobuf_schema_find(schema, BYTES("Payment"), &error);
    CHECK(message != NULL);
    const Type *whole = protobuf_row_type(message, PROTOBUF_NATURAL, &arena, &error);
    const Type *wanted = wanted_row(whole, records->reads_all, &arena);
    const ProtobufProgram *program =
        protobuf_compile(message, wanted, PROTOBUF_NATURAL, &arena, &error);
    read_batches(records, wanted, find_given, decode_protobuf, program, tally);
    arena_release(&arena);
}
