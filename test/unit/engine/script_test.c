// A script is killed at each of its writes in turn, and run again.
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "engine/service/service.h"
#include "test/unit/test.h"

static const char script[] = "CREATE STREAM a (n INT) WITH (PATH='a', VALUE_FORMAT='JSON');"
                             "INSERT INTO a VALUES (1);"
                             "DROP STREAM a;"
                             "CREATE STREAM a (n INT) WITH (PATH='a', VALUE_FORMAT='JSON');"
                             "INSERT INTO a VALUES (2);"
                             "INSERT INTO a VALUES (2);";

enum { KILLED = 7 };

// The host's, until its steps run out.
typedef struct {
    Storage storage;
    int steps_left;
} Doomed;

static void doomed_step(Storage *storage) {
    if (--((Doomed *)storage)->steps_left == 0) _exit(KILLED);
}

static bool doomed_write(Storage *storage, StorageFile file, uint64_t offset, Bytes bytes,
                         Error *error) {
    Storage *host = storage_of_host();
    doomed_step(storage);
    CHECK_OK(host->write(host, file, offset, bytes_take(bytes, bytes.size / 2), error), error);
    doomed_step(storage);
    CHECK_OK(host->write(host, file, offset, bytes, error), error);
    doomed_step(storage);
    return true;
}

// What is written outlasts a killed process, so the test need not wait for a disk.
static bool doomed_sync(Storage *storage, StorageFile file, Error *error) {
    (void)storage, (void)file, (void)error;
    return true;
}

static bool reply_ignore(void *context, const Reply *reply, Error *error) {
    (void)context, (void)reply, (void)error;
    return true;
}

static void warning_refuse(void *context, const char *message, const char *hint) {
    (void)context, (void)hint;
    EXPECT_THAT(false, "%s", message);
}

static void script_run(int steps) {
    Doomed doomed = {*storage_of_host(), steps};
    doomed.storage.write = doomed_write;
    doomed.storage.sync = doomed_sync;
    Error error;
    Latch stop;
    CHECK_OK(latch_open(&stop, &error), &error);
    QuerySettings queries = {
        .storage = &doomed.storage, .stop = &stop, .warnings.warn = warning_refuse};
    Topics *files = topics_create_in_files(&doomed.storage, &error);
    CHECK_OK(files != NULL, &error);
    ServiceSettings settings = {.queries = &queries, .files = files, .state_path = "."};
    Service *service = service_open(&settings, &error);
    CHECK_OK(service != NULL, &error);
    ReplyListener listener = {reply_ignore, NULL};
    CHECK_OK(service_run_script(service, bytes_of(script), listener, &error), &error);
    service_close(service);
    files->destroy(files);
    latch_close(&stop);
}

static bool script_is_killed(int steps) {
    pid_t child = fork();
    if (child == 0) {
        script_run(steps);
        _exit(0);
    }
    int status;
    CHECK(waitpid(child, &status, 0) == child && WIFEXITED(status));
    CHECK(WEXITSTATUS(status) == 0 || WEXITSTATUS(status) == KILLED);
    return WEXITSTATUS(status) == KILLED;
}

TEST(a_script_killed_at_any_step_does_each_statement_once) {
    char folder[] = "/tmp/weir-script-XXXXXX";
    CHECK(mkdtemp(folder) != NULL && chdir(folder) == 0);
    int steps = 0;
    for (bool is_killed = true; is_killed;) {
        is_killed = script_is_killed(++steps);
        script_run(-1);
        script_run(-1);
        Buffer rows = {0};
        Error error;
        CHECK_OK(file_read_all("a", KIB, &rows, &error), &error);
        EXPECT_THAT(strcmp(buffer_text(&rows), "{\"N\":1}\n{\"N\":2}\n{\"N\":2}\n") == 0,
                    "after a kill at step %d: %s", steps, buffer_text(&rows));
        buffer_release(&rows);
        CHECK(remove("a") == 0 && remove("catalog") == 0 && remove("queries") == 0);
    }
    EXPECT(steps > 60);
    CHECK(remove(folder) == 0);
}
