#include "engine/rejects.h"

#include <stdlib.h>
#include <unistd.h>

#include "base/file.h"
#include "test/unit/test.h"

static void add_line(Rejects *rejects, Bundle *bundle, const char *line) {
    Error error;
    buffer_append_text(&bundle->bytes, line);
    CHECK_OK(rejects_flush(rejects, &error), &error);
}

static void rewind_and_expect(Rejects *rejects, const char *expected) {
    Error error;
    Buffer contents = {0};
    CHECK_OK(rejects_rewind(rejects, &error), &error);
    CHECK_OK(file_read_all(rejects->sinks->late->name, KIB, &contents, &error), &error);
    EXPECT(bytes_equal(buffer_bytes(&contents), bytes_of(expected)));
    buffer_release(&contents);
}

TEST(reading_again_takes_back_our_rejects_and_never_another_writers) {
    char path[] = "/tmp/weir-rejects-XXXXXX";
    close(mkstemp(path));
    QuerySettings settings = {.dead_letter_path = path, .late_path = path};
    Sinks our_sinks, their_sinks;
    Rejects ours = {&settings, .sinks = &our_sinks}, theirs = {&settings, .sinks = &their_sinks};
    Error error;
    CHECK_OK(sinks_open(&our_sinks, &settings, &error), &error);
    CHECK_OK(sinks_open(&their_sinks, &settings, &error), &error);
    add_line(&ours, &ours.dead_letters, "bad\n");
    add_line(&ours, &ours.late, "late\n");
    rewind_and_expect(&ours, "");
    add_line(&theirs, &theirs.dead_letters, "theirs\n");
    rewind_and_expect(&ours, "theirs\n");
    add_line(&ours, &ours.dead_letters, "bad\n");
    rewind_and_expect(&ours, "theirs\n");
    rejects_release(&ours);
    rejects_release(&theirs);
    sinks_close(&our_sinks);
    sinks_close(&their_sinks);
    unlink(path);
}
