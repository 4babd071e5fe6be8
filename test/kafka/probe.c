// probe.c: runs the Kafka source alone, and prints all that it yields as JSON lines, so that tests
// see what a query would hide: positions, news, the sample. Errors and warnings go to standard
// error as the program's do. Bytes are printed as the characters with those numbers.
//
//   probe URI [follow] [continue] [tombstones] [twice] [start=B] [end=B] [timeout=MS] [sample=N]
//         [crowd] [SETTING=VALUE]...             where a bound B may also be @MILLISECONDS
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

#include "engine/source/kafka.h"
#include "kproto/pool.h"

typedef struct {
    KafkaSourceOptions options;
    KafkaSettings settings;
    uint64_t sample_count;
    bool twice;
    Source *source;
    Arena arena;
} Probe;

static Latch probe_stop;

static void probe_on_signal(int number) {
    (void)number;
    latch_raise(&probe_stop); // NOLINT(bugprone-signal-handler): it is made for this.
}

static void probe_print_bytes(FILE *file, const char *before, Bytes bytes) {
    fprintf(file, "%s\"", before);
    for (size_t at = 0; at < bytes.size; at++) {
        uint8_t byte = bytes.data[at];
        if (byte >= ' ' && byte < 0x7f && byte != '"' && byte != '\\') {
            putc_unlocked(byte, file);
        } else {
            fprintf(file, "\\u%04x", byte);
        }
    }
    fputc('"', file);
}

static void probe_print_text(const char *before, const Vector *vector, uint32_t row) {
    if (vector->nulls[row]) {
        printf("%snull", before);
    } else {
        probe_print_bytes(stdout, before, vector->texts[row]);
    }
}

static void probe_report(const char *kind, const char *code, const char *message,
                         const char *hint) {
    fprintf(stderr, "{\"%s\":{\"code\":\"%s\"", kind, code);
    probe_print_bytes(stderr, ",\"message\":", bytes_of(message));
    probe_print_bytes(stderr, ",\"hint\":", bytes_of(hint));
    fputs("}}\n", stderr);
}

static void probe_warn(void *context, const char *message, const char *hint) {
    (void)context;
    probe_report("warning", "", message, hint);
}

static void probe_print_lanes(Vector *const *lanes, uint32_t row) {
    printf(",\"partition\":%" PRId64 ",\"offset\":%" PRId64, lanes[LANE_PARTITION]->integers[row],
           lanes[LANE_OFFSET]->integers[row]);
    if (!lanes[LANE_TIMESTAMP]->nulls[row]) {
        printf(",\"time\":%" PRId64, lanes[LANE_TIMESTAMP]->integers[row] / 1000);
    }
    probe_print_text(",\"topic\":", lanes[LANE_TOPIC], row);
    probe_print_text(",\"key\":", lanes[LANE_KEY], row);
    printf(",\"headers\":[");
    Span span = lanes[LANE_HEADERS]->lists[row];
    const Vector *fields = lanes[LANE_HEADERS]->children->children;
    for (uint32_t item = 0; item < span.count; item++) {
        probe_print_text(item == 0 ? "[" : ",[", &fields[0], span.start + item);
        probe_print_text(",", &fields[1], span.start + item);
        printf("]");
    }
    printf("]");
}

static bool probe_print_records(Probe *probe, const Chunk *chunk, const char *kind, Error *error) {
    Source *source = probe->source;
    for (uint32_t first = 0; first < chunk->count; first += BATCH_ROWS_MAX) {
        Batch batch = {.count = MIN(chunk->count - first, BATCH_ROWS_MAX)};
        arena_reset(&probe->arena);
        if (!source->methods->add_lanes(source, chunk, first, UINT32_MAX, &batch, &probe->arena,
                                        error)) {
            return false;
        }
        for (uint32_t row = 0; row < batch.count; row++) {
            Place place = source->methods->locate(source, chunk, first + row);
            CHECK(place.offset == batch.lanes[LANE_OFFSET]->integers[row]);
            printf("{\"kind\":\"%s\"", kind);
            probe_print_bytes(stdout, ",\"value\":", chunk->values[first + row]);
            if (chunk->schema_ids != NULL) {
                probe_print_bytes(stdout, ",\"schema_id\":", chunk->schema_ids[first + row]);
            }
            probe_print_lanes(batch.lanes, row);
            printf("}\n");
        }
    }
    return true;
}

static bool probe_visit(void *context, const Chunk *chunk, bool *enough, Error *error) {
    *enough = false;
    return probe_print_records(context, chunk, "sample", error);
}

static bool probe_read(Probe *probe, Error *error) {
    Source *source = probe->source;
    for (;;) {
        fflush(stdout);
        Chunk *chunk;
        SourceStatus status = source->methods->next(source, -1, NULL, &chunk, error);
        if (status != SOURCE_CHUNK) return status == SOURCE_END;
        CHECK(chunk->partition < source->partition_count);
        bool is_sound = source->methods->load(source, chunk, error);
        is_sound = probe_print_records(probe, chunk, "record", error) && is_sound;
        printf("{\"kind\":\"news\",\"partition\":%" PRIu32
               ",\"caught_up\":%d,\"last\":%d,\"backlog\":%" PRIu64 "}\n",
               chunk->partition, chunk->caught_up, chunk->last, chunk->backlog);
        source->methods->release(source, chunk);
        if (!is_sound) return false;
    }
}

static KafkaBound probe_bound(const char *text) {
    KafkaBound bound = {.kind = KAFKA_BOUND_TIME, .time_ms = strtoll(text + 1, NULL, 10)};
    CHECK(text[0] == '@' || kafka_bound_parse(&bound, bytes_of(text)));
    return bound;
}

static bool probe_take_argument(Probe *probe, const char *argument, Error *error) {
    KafkaSourceOptions *options = &probe->options;
    Bytes rest = bytes_of(argument), name;
    bytes_cut(&rest, '=', &name);
    const char *value = (const char *)rest.data;
    if (bytes_equal(name, BYTES("follow"))) {
        options->follow = true;
    } else if (bytes_equal(name, BYTES("continue"))) {
        options->continue_on_gap = true;
    } else if (bytes_equal(name, BYTES("tombstones"))) {
        options->keep_tombstones = true;
    } else if (bytes_equal(name, BYTES("twice"))) {
        probe->twice = true;
    } else if (bytes_equal(name, BYTES("crowd"))) { // As if among many queries.
        probe->settings.pool = kafka_pool_create(error);
        kafka_pool_count_readers(probe->settings.pool, 100);
    } else if (bytes_equal(name, BYTES("start"))) {
        options->start = probe_bound(value);
    } else if (bytes_equal(name, BYTES("end"))) {
        options->end = probe_bound(value);
    } else if (bytes_equal(name, BYTES("timeout"))) {
        options->start_patience_ms = options->patience_ms = strtoll(value, NULL, 10);
    } else if (bytes_equal(name, BYTES("sample"))) {
        probe->sample_count = strtoull(value, NULL, 10);
    } else {
        Warnings warnings = {.warn = probe_warn};
        return kafka_settings_assign(&probe->settings, bytes_of(argument), warnings, error);
    }
    return true;
}

static bool probe_run(Probe *probe, int count, char **arguments, Error *error) {
    probe->options.start_patience_ms = 5000;
    probe->options.patience_ms = INT64_MAX;
    for (int index = 2; index < count; index++) {
        if (!probe_take_argument(probe, arguments[index], error)) return false;
    }
    Source *source = probe->source = kafka_source_open(&probe->options, error);
    if (source == NULL) return false;
    printf("{\"kind\":\"open\",\"partitions\":%" PRIu32 "}\n", source->partition_count);
    fflush(stdout);
    Sampler sampler = {probe_visit, probe};
    bool is_sound =
        source->methods->sample(source, probe->sample_count, sampler, error) &&
        probe_read(probe, error) &&
        (!probe->twice || (source->methods->rewind(source, error) && probe_read(probe, error)));
    source->methods->close(source);
    return is_sound;
}

int main(int count, char **arguments) {
    Error error;
    CHECK(count > 1 && latch_open(&probe_stop, &error));
    signal(SIGTERM, probe_on_signal);
    Probe probe = {.settings = kafka_settings_default()};
    probe.options = (KafkaSourceOptions){.uri = arguments[1],
                                         .settings = &probe.settings,
                                         .stop = &probe_stop,
                                         .warnings = {.warn = probe_warn}};
    bool is_sound = probe_run(&probe, count, arguments, &error) || error.code == ERROR_STOPPED;
    arena_release(&probe.arena);
    kafka_pool_destroy(probe.settings.pool);
    if (is_sound) return 0;
    char text[ERROR_TEXT_SIZE];
    error_text(&error, text);
    probe_report("error", error_code_name(error.code), text, error.hint);
    return 1;
}
