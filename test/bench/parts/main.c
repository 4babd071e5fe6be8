// parts FOLDER [WORD]: holds every contest whose title has the word, on the files of parts.py.
#include "base/file.h"
#include "base/reader.h"
#include "test/bench/parts/contest.h"

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { ROUNDS = 9, ENTRANTS_MAX = 3 };

static const char *wanted_word = "";

static double thread_cpu_s(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

void contest_hold(const char *title, const Entrant *entrants, size_t count, const void *input,
                  size_t amount, const char *units) {
    CHECK(count <= ENTRANTS_MAX);
    if (strstr(title, wanted_word) == NULL) return;
    double speeds[ENTRANTS_MAX] = {0};
    for (int round = 0; round <= ROUNDS; round++) {
        Tally tallies[ENTRANTS_MAX];
        for (size_t at = 0; at < count; at++) {
            tallies[at] = (Tally){.is_thorough = round == 0};
            double start_s = thread_cpu_s();
            entrants[at].run(input, &tallies[at]);
            double speed = (double)amount / 1e6 / (thread_cpu_s() - start_s);
            speeds[at] = MAX(speeds[at], speed);
            if (tallies[at].sum != tallies[0].sum || tallies[at].sum == 0) {
                fprintf(stderr, "%s: %s read other values\n", title, entrants[at].name);
                exit(1);
            }
        }
    }
    size_t best = 1;
    for (size_t at = 2; at < count; at++) {
        if (speeds[at] > speeds[best]) best = at;
    }
    printf("%s: %.1f million %s a second, %.2f times the %.1f of %s\n", title, speeds[0], units,
           speeds[0] / speeds[best], speeds[best], entrants[best].name);
    fflush(stdout);
}

static void read_file(const char *folder, const char *name, Buffer *contents) {
    Buffer path = {0};
    Error error;
    buffer_printf(&path, "%s/%s", folder, name);
    if (!file_read_all(buffer_text(&path), SIZE_MAX / 2, contents, &error)) {
        fprintf(stderr, "%s: %s\n", error.message, error.cause);
        exit(1);
    }
    buffer_release(&path);
}

typedef struct {
    const char *name, *data_file;
    const char *schema_file; // With one, each record follows its size; with none, it is a line.
    Entrant entrants[ENTRANTS_MAX];
} Format;

static const Format formats[] = {
    {"JSON",
     "payments.ndjson",
     NULL,
     {{"weir", weir_read_json},
      {"simdjson, record by record", simdjson_read_each},
      {"simdjson, as a stream", simdjson_read_stream}}},
    {"Avro", "payments.avro", "payment.avsc", {{"weir", weir_read_avro}, {"avro-c", avro_c_read}}},
    {"Protobuf",
     "payments.pb",
     "payment.proto",
     {{"weir", weir_read_protobuf}, {"protobuf-c", protobuf_c_read}}},
};

static Bytes read_line(Reader *reader) {
    Bytes rest = reader_rest(reader);
    const uint8_t *end = memchr(rest.data, '\n', rest.size);
    CHECK(end != NULL);
    Bytes line = bytes_between(rest.data, end);
    reader_bytes(reader, line.size + 1);
    return line;
}

static void contest_format(const char *folder, const Format *format) {
    Buffer data = {0}, schema = {0}, items = {0};
    read_file(folder, format->data_file, &data);
    if (format->schema_file != NULL) read_file(folder, format->schema_file, &schema);
    for (Reader reader = {.input = buffer_bytes(&data)}; reader_remaining(&reader) > 0;) {
        Bytes bytes =
            schema.size > 0 ? reader_bytes(&reader, reader_uint32(&reader)) : read_line(&reader);
        CHECK(!reader.failed);
        Record record = {(const char *)bytes.data, bytes.size};
        buffer_append(&items, (Bytes){(const uint8_t *)&record, sizeof record});
    }
    for (int reads_all = 0; reads_all < 2; reads_all++) {
        Records records = {(const void *)items.data, items.size / sizeof(Record),
                           buffer_text(&schema), reads_all};
        char title[64];
        snprintf(title, sizeof title, "%s, %s fields", format->name, reads_all ? "all" : "three");
        contest_hold(title, format->entrants, format->entrants[2].run == NULL ? 2 : 3, &records,
                     records.count, "records");
    }
    buffer_release(&data);
    buffer_release(&schema);
    buffer_release(&items);
}

int main(int count, char **arguments) {
    CHECK(count == 2 || count == 3);
    if (count == 3) wanted_word = arguments[2];
    for (size_t row = 0; row < COUNT_OF(formats); row++) {
        contest_format(arguments[1], &formats[row]);
    }
    Buffer text = {0};
    read_file(arguments[1], "payments.ndjson", &text);
    // The sizes of a batch from Java's producer and from librdkafka's, by their defaults.
    contest_codecs((Record){(const char *)text.data, text.size}, 16384);
    contest_codecs((Record){(const char *)text.data, text.size}, 1000000);
    buffer_release(&text);
    return 0;
}
