// contest.h: two implementations of one job, timed in turns on the same input.
#ifndef TEST_BENCH_PARTS_CONTEST_H
#define TEST_BENCH_PARTS_CONTEST_H

#include "test/bench/parts/tally.h"

typedef struct {
    const char *data; // 64 more bytes may be read.
    size_t size;
} Record;

typedef struct {
    const Record *items; // In the order in which they lie in memory. JSON has line feeds between.
    size_t count;
    const char *schema;
    bool reads_all; // Otherwise only merchant, amount and event_time.
} Records;

typedef struct {
    const char *name;
    void (*run)(const void *input, Tally *tally); // Aborts if it cannot.
} Entrant;

// The first entrant is weir. Prints its speed beside the best of the others', in millions of
// `units` a second, or exits if any of them reads other values.
void contest_hold(const char *title, const Entrant *entrants, size_t count, const void *input,
                  size_t amount, const char *units);

// Each of these takes Records.
void weir_read_json(const void *input, Tally *tally);
void weir_read_avro(const void *input, Tally *tally);
void weir_read_protobuf(const void *input, Tally *tally);
void simdjson_read_each(const void *input, Tally *tally);
void simdjson_read_stream(const void *input, Tally *tally);
void avro_c_read(const void *input, Tally *tally);
void protobuf_c_read(const void *input, Tally *tally);

// Holds a contest for each codec, over messages of one size that are cut from the text.
void contest_codecs(Record text, size_t message_size);

#endif
