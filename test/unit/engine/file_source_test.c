#include <fcntl.h>
#include <ftw.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "engine/file/follow.h"
#include "test/unit/test.h"

static char folder[] = "/tmp/weir-files-XXXXXX";

static void enter_folder(void) {
    CHECK(mkdtemp(folder) != NULL && chdir(folder) == 0);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk) {
    (void)status, (void)kind, (void)walk;
    return remove(path);
}

static void leave_folder(void) {
    CHECK(nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS) == 0);
}

static void write_bytes(const char *path, int flags, Bytes bytes) {
    Error error;
    int descriptor = open(path, O_WRONLY | O_CREAT | flags, 0600);
    CHECK_OK(file_write_all(descriptor, path, bytes, &error), &error);
    close(descriptor);
}

static void append(const char *path, const char *text) {
    write_bytes(path, O_APPEND, bytes_of(text));
}

static Source *open_source(FileOptions options) {
    Error error;
    Source *source = file_source_open(&options, &error);
    CHECK_OK(source != NULL, &error);
    return source;
}

// Writes "file:line record|" for each record, and checks that the lanes say the same.
static void show_chunk(Source *source, const Chunk *chunk, int64_t *last_offset, Buffer *shown) {
    Error error;
    Arena arena = {0};
    for (uint32_t first = 0; first < chunk->count; first += 100) {
        Batch batch = {.count = MIN(chunk->count - first, 100)};
        CHECK(source->methods->add_lanes(source, chunk, first, UINT32_MAX, &batch, &arena, &error));
        for (uint32_t row = 0; row < batch.count; row++) {
            Bytes record = chunk->values[first + row];
            int64_t line = batch.lanes[LANE_LINE]->integers[row];
            buffer_printf(shown, "%.*s:%" PRId64 " ",
                          BYTES_SHOWN(batch.lanes[LANE_FILE]->texts[row]), line);
            buffer_append(shown, record);
            buffer_append_byte(shown, '|');
            EXPECT(batch.lanes[LANE_OFFSET]->integers[row] > *last_offset);
            *last_offset = batch.lanes[LANE_OFFSET]->integers[row];
            if (row > 0) continue;
            Place place = source->methods->locate(source, chunk, first);
            EXPECT(place.line == line && place.offset == *last_offset);
        }
    }
    arena_release(&arena);
}

// Reads until the source ends or is quiet.
static void expect_records(Source *source, const char *expected) {
    Error error;
    Buffer shown = {0};
    int64_t last_offset = -1;
    bool caught_up = true;
    Chunk *chunk;
    SourceStatus status;
    while ((status = source->methods->next(source, 0, NULL, &chunk, &error)) == SOURCE_CHUNK) {
        CHECK_OK(source->methods->load(source, chunk, &error), &error);
        show_chunk(source, chunk, &last_offset, &shown);
        caught_up = chunk->caught_up;
        source->methods->release(source, chunk);
    }
    CHECK_OK(status != SOURCE_FAILED, &error);
    EXPECT(caught_up);
    EXPECT_TEXT(buffer_bytes(&shown), expected);
    buffer_release(&shown);
}

// Mostly the first of the pieces. Each is a record, or is blank and so is none.
static void make_text(const char *const *pieces, uint32_t count, int64_t line, Buffer *text,
                      Buffer *expected) {
    while (text->size < 80000) {
        const char *piece = pieces[test_random_below(200) > 0 ? 0 : test_random_below(count)];
        if (bytes_trim(bytes_of(piece)).size > 0) {
            buffer_printf(expected, "f:%" PRId64 " %s|", line, piece);
        }
        buffer_printf(text, "%s%s", piece, test_random_below(3) == 0 ? "\r\n" : "\n");
        line += (int64_t)count_line_feeds(test_padded(bytes_of(piece))) + 1;
    }
}

static void expect_for_any_chunk_size(Buffer *text, Buffer *expected) {
    write_bytes("f", O_TRUNC, buffer_bytes(text));
    for (size_t size = 5; size < MIB; size = size * 6 + test_random_below(6)) {
        Source *source = open_source((FileOptions){.path = "f", .chunk_bytes = size});
        expect_records(source, buffer_text(expected));
        source->methods->close(source);
    }
    buffer_release(text);
    buffer_release(expected);
}

TEST(file_records_and_lines_are_the_same_for_any_chunk_size) {
    static const char *const json[] = {"{\"a\":\"plain\"}",
                                       "",
                                       "  ",
                                       "{\"a\":\"cut",
                                       "{\"a\":",
                                       "{\n  \"a\": [\n    1\n  ]\n}",
                                       "oops"};
    static const char *const csv[] = {"1,plain text", "", "2,\"two\n3,lines\n\"", "4,\"a\"\"b\""};
    enter_folder();
    Buffer text = {0}, expected = {0};
    make_text(json, COUNT_OF(json), 1, &text, &expected);
    expect_for_any_chunk_size(&text, &expected);
    buffer_append_text(&text, "\xef\xbb\xbfTitle\n\na,b\n");
    make_text(csv, COUNT_OF(csv), 4, &text, &expected);
    expect_for_any_chunk_size(&text, &expected);
    leave_folder();
}

typedef struct {
    Source *source;
    pthread_mutex_t lock;
    atomic_llong records;
} Race;

static void *race_worker(void *context) {
    Race *race = context;
    const SourceMethods *methods = race->source->methods;
    for (;;) {
        Error error;
        Chunk *chunk;
        pthread_mutex_lock(&race->lock);
        SourceStatus status = methods->next(race->source, -1, NULL, &chunk, &error);
        pthread_mutex_unlock(&race->lock);
        if (status != SOURCE_CHUNK) return NULL;
        CHECK_OK(methods->load(race->source, chunk, &error), &error);
        for (uint32_t record = 0; record < chunk->count; record++) {
            char expected[40];
            snprintf(expected, sizeof expected, "{\"line\":%" PRId64 "}",
                     methods->locate(race->source, chunk, record).line);
            CHECK(bytes_equal(chunk->values[record], bytes_of(expected)));
        }
        race->records += chunk->count;
        methods->release(race->source, chunk);
    }
}

TEST(file_chunks_load_in_parallel_and_again_after_a_rewind) {
    enter_folder();
    Buffer text = {0};
    for (int line = 1; line <= 20000; line++) {
        buffer_printf(&text, "{\"line\":%d}\n", line);
    }
    write_bytes("f", 0, buffer_bytes(&text));
    Race race = {open_source((FileOptions){.path = "f", .chunk_bytes = 500}),
                 PTHREAD_MUTEX_INITIALIZER, 0};
    append("f", "{\"past\":\"the fixed end\"}\n");
    for (int64_t pass = 1; pass <= 2; pass++) {
        Error error;
        pthread_t threads[4];
        for (size_t index = 0; index < COUNT_OF(threads); index++) {
            CHECK(pthread_create(&threads[index], NULL, race_worker, &race) == 0);
        }
        for (size_t index = 0; index < COUNT_OF(threads); index++) {
            pthread_join(threads[index], NULL);
        }
        EXPECT_INT(race.records, pass * 20000);
        CHECK(race.source->methods->rewind(race.source, &error));
    }
    race.source->methods->close(race.source);
    buffer_release(&text);
    leave_folder();
}

TEST(file_utf16_survives_a_cut_anywhere) {
    enter_folder();
    Buffer text = {0}, expected = {0};
    Bytes line = test_hex("7b00 2200 3dd8 00de eb00 2200 3a00 3100 7d00 0d00");
    for (int number = 1; number <= 4000; number++) {
        buffer_append(&text, line);
        buffer_printf(&expected, "f:%d {\"\U0001F600\u00eb\":1}|", number);
    }
    expect_for_any_chunk_size(&text, &expected);
    leave_folder();
}

TEST(file_globs_read_in_name_order) {
    static const char *const cases[][3] = {
        {"file://logs/", "logs", "logs/a.json:1 {}|logs/b.json:2 {}|"},
        {"logs/[b-z]*", "logs", "logs/b.json:2 {}|"},
        {"logs/**", "logs", "logs/a.json:1 {}|logs/b.json:2 {}|logs/old/c.v1.json.gz:1 {}|"},
        {"logs/old/c.v1.json.gz", "c.v1", "logs/old/c.v1.json.gz:1 {}|"},
    };
    enter_folder();
    CHECK(mkdir("logs", 0700) == 0 && mkdir("logs/old", 0700) == 0);
    append("logs/b.json", "\n{}");
    append("logs/a.json", "{}");
    append("logs/.hidden.json", "{}");
    append("logs/_SUCCESS", "");
    append("logs/old/c.v1.json.gz", "{}");
    for (size_t row = 0; row < COUNT_OF(cases); row++) {
        Source *source = open_source((FileOptions){.path = cases[row][0]});
        EXPECT_TEXT(bytes_of(source->name), cases[row][1]);
        expect_records(source, cases[row][2]);
        source->methods->close(source);
    }
    leave_folder();
}

static bool count_records(void *context, const Chunk *chunk, bool *enough, Error *error) {
    (void)enough, (void)error;
    *(uint32_t *)context += chunk->count;
    return true;
}

TEST(file_pipe_keeps_its_sample_and_its_half_line) {
    enter_folder();
    CHECK(mkfifo("p", 0600) == 0);
    Source *source = open_source((FileOptions){.path = "p", .follow = true});
    int writer = open("p", O_WRONLY);
    append("p", "{\"a\":1}\n{\"a\"");
    Error error;
    uint32_t shown = 0;
    CHECK(source->methods->sample(source, 1000, (Sampler){count_records, &shown}, &error));
    EXPECT_INT(shown, 1);
    expect_records(source, "p:1 {\"a\":1}|");

    Latch interrupt;
    Chunk *chunk;
    CHECK(latch_open(&interrupt, &error));
    latch_raise(&interrupt);
    EXPECT_INT(source->methods->next(source, -1, &interrupt, &chunk, &error), SOURCE_FAILED);
    EXPECT_INT(error.code, ERROR_STOPPED);
    latch_close(&interrupt);

    append("p", ":2}\n{");
    close(writer);
    expect_records(source, "p:2 {\"a\":2}|p:3 {|");
    EXPECT_INT(source->methods->next(source, -1, NULL, &chunk, &error), SOURCE_END);
    source->methods->close(source);
    leave_folder();
}

TEST(file_follow_loses_and_repeats_nothing_through_rotation) {
    static const char *const paths[] = {"log", "log*"};
    enter_folder();
    for (size_t row = 0; row < COUNT_OF(paths); row++) {
        append("log", "");
        Source *source = open_source((FileOptions){.path = paths[row], .follow = true});
        expect_records(source, "");
        append("log", "{\"a\":1}\n{\"a\"");
        expect_records(source, "log:1 {\"a\":1}|");
        append("log", ":2}\n");
        CHECK(rename("log", "log.1") == 0);
        append("log", "{\"a\":3}\n");
        expect_records(source, "log:2 {\"a\":2}|log:1 {\"a\":3}|");
        append("log.1", "{\"late\":4}\n");
        expect_records(source, "log:3 {\"late\":4}|");
        write_bytes("log", O_TRUNC, BYTES("{\"a\":5}\n{\"a\":6}\n{\"cut")); // Longer than it was.
        expect_records(source, "log:1 {\"a\":5}|log:2 {\"a\":6}|");
        write_bytes("log", O_TRUNC, BYTES(""));
        expect_records(source, "log:3 {\"cut|");
        append("log", "{\"a\":7}\n");
        expect_records(source, "log:1 {\"a\":7}|");
        source->methods->close(source);
        CHECK(unlink("log") == 0 && unlink("log.1") == 0);
    }
    leave_folder();
}

TEST(file_follow_from_the_end_keeps_the_header_and_the_lines) {
    enter_folder();
    append("a.csv", "id,note\n1,old\n2,ha");
    Source *source =
        open_source((FileOptions){.path = "*.csv", .follow = true, .start_latest = true});
    append("a.csv", "lf\n3,new\n");
    append("b.csv", "id,note\n");
    expect_records(source, "a.csv:3 2,half|a.csv:4 3,new|");
    append("b.csv", "4,other\n");
    expect_records(source, "b.csv:2 4,other|");
    source->methods->close(source);
    leave_folder();
}

TEST(file_follow_remembers_more_files_than_it_keeps_open) {
    enter_folder();
    Buffer expected = {0};
    for (int number = 0; number < FOLLOW_OPEN_FILES_MAX + 50; number++) {
        char name[16];
        snprintf(name, sizeof name, "%04d", number);
        append(name, "{\"a\":1}\n");
        buffer_printf(&expected, "%s:1 {\"a\":1}|", name);
    }
    Source *source = open_source((FileOptions){.path = "*", .follow = true});
    expect_records(source, buffer_text(&expected));
    append("0000", "{\"a\":2}\n");
    append("new", "{\"a\":3}\n");
    expect_records(source, "0000:2 {\"a\":2}|new:1 {\"a\":3}|");
    CHECK(rename("0001", ".unlisted") == 0);
    expect_records(source, "");
    CHECK(rename(".unlisted", "back") == 0);
    expect_records(source, "");
    source->methods->close(source);
    buffer_release(&expected);
    leave_folder();
}
