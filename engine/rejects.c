#include "engine/rejects.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/base64.h"
#include "base/clock.h"
#include "base/file.h"
#include "base/utf8.h"
#include "engine/file/listing.h"
#include "json/write.h"

// The first few bad records are logged, and after them one now and then.
enum { BAD_RECORDS_LOGGED_FIRST = 10, BAD_RECORD_LOG_INTERVAL_MS = 10000 };

static bool reject_file_open(RejectFile *file, const char *path, Error *error) {
    if (path == NULL) return true;
    path = file_uri_path(path);
    bool is_output = strcmp(path, "-") == 0;
    int descriptor = is_output ? fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0)
                               : open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
    if (descriptor < 0) return error_set_errno(error, ERROR_SINK, "could not open \"%s\"", path);
    struct stat status;
    bool is_regular = !is_output && fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode);
    *file = (RejectFile){path, descriptor, is_regular ? status.st_size : -1, 0, {0}};
    return true;
}

bool rejects_open(Rejects *rejects, const QuerySettings *settings, Error *error) {
    *rejects = (Rejects){.settings = settings};
    return reject_file_open(&rejects->dead_letters, settings->dead_letter_path, error) &&
           reject_file_open(&rejects->late, settings->late_path, error);
}

static void reject_file_close(RejectFile *file) {
    if (file->path != NULL) close(file->descriptor);
    buffer_release(&file->pending);
}

void rejects_close(Rejects *rejects) {
    reject_file_close(&rejects->dead_letters);
    reject_file_close(&rejects->late);
}

static bool reject_file_flush(RejectFile *file, Error *error) {
    if (!buffer_check(&file->pending, error)) return false;
    Bytes pending = buffer_bytes(&file->pending);
    file->pending.size = 0;
    file->written += (int64_t)pending.size;
    if (pending.size == 0 || file_write_all(file->descriptor, file->path, pending, error)) {
        return true;
    }
    error->code = ERROR_SINK; // Even a closed pipe: these records would be lost.
    return false;
}

bool rejects_flush(Rejects *rejects, Error *error) {
    return reject_file_flush(&rejects->dead_letters, error) &&
           reject_file_flush(&rejects->late, error);
}

bool rejects_can_rewind(const Rejects *rejects) {
    return rejects->dead_letters.first_size >= 0 && rejects->late.first_size >= 0;
}

// `written_in_all` counts both kinds, which may share a file.
static bool reject_file_rewind(RejectFile *file, int64_t written_in_all, Error *error) {
    int64_t written = file->written;
    file->written = 0;
    file->pending.size = 0;
    if (file->path == NULL) return true;
    struct stat status;
    if (fstat(file->descriptor, &status) == 0) {
        int64_t growth = status.st_size - file->first_size;
        if (growth != written && growth != written_in_all && growth != 0) {
            file->first_size = status.st_size;
            return true;
        }
        if (ftruncate(file->descriptor, (off_t)file->first_size) == 0) return true;
    }
    return error_set_errno(error, ERROR_SINK, "could not cut \"%s\" back", file->path);
}

bool rejects_rewind(Rejects *rejects, Error *error) {
    int64_t written = rejects->dead_letters.written + rejects->late.written;
    return reject_file_rewind(&rejects->dead_letters, written, error) &&
           reject_file_rewind(&rejects->late, written, error);
}

static void dead_letter_write(Buffer *line, const Place *place, Bytes record,
                              const Failure *failure) {
    buffer_append_byte(line, '{');
    if (place != NULL && place->topic != NULL) {
        buffer_append_text(line, "\"topic\":");
        json_write_string(line, bytes_of(place->topic));
        buffer_printf(line, ",\"partition\":%" PRId32 ",\"offset\":%" PRId64 ",", place->partition,
                      place->offset);
    } else if (place != NULL) {
        buffer_append_text(line, "\"file\":");
        json_write_string(line, bytes_of(place->file));
        buffer_printf(line, ",\"line\":%" PRId64 ",", place->line);
    }
    buffer_printf(line, "\"code\":\"%s\",\"reason\":", error_code_name(failure->code));
    json_write_string(line, bytes_of(failure->reason));
    if (place != NULL && utf8_is_valid(record)) {
        buffer_append_text(line, ",\"record\":");
        json_write_string(line, record);
    } else if (place != NULL) {
        buffer_append_text(line, ",\"record_base64\":\"");
        base64_append(line, record);
        buffer_append_byte(line, '"');
    }
    buffer_append_text(line, "}\n");
}

static void bad_record_describe(const Place *place, const Failure *failure, Error *error) {
    // Whatever its cause, a bad record is a fault of the run and not a mistake in the query.
    ErrorCode code = error_is_mistake(failure->code) ? ERROR_CONVERSION : failure->code;
    if (place == NULL) {
        error_set(error, code, "could not compute a result");
    } else if (place->topic != NULL) {
        error_set(error, code, "bad record in topic \"%s\", partition %" PRId32 ", offset %" PRId64,
                  place->topic, place->partition, place->offset);
    } else {
        // The end of a long path says the most.
        size_t size = strlen(place->file), cut = size > 200 ? size - 200 : 0;
        error_set(error, code, "bad record in file \"%s%s\", line %" PRId64, cut > 0 ? "..." : "",
                  place->file + cut, place->line);
    }
    snprintf(error->cause, sizeof error->cause, "%s", failure->reason);
    error_hint(error, "%s", failure->hint);
}

bool rejects_take_bad(Rejects *rejects, const Place *place_or_null, Bytes record,
                      const Failure *failure, Error *error) {
    const QuerySettings *settings = rejects->settings;
    if (rejects->dead_letters.path != NULL) {
        dead_letter_write(&rejects->dead_letters.pending, place_or_null, record, failure);
    }
    if (!settings->skip_bad_records) {
        if (!rejects_flush(rejects, error)) return false;
        bad_record_describe(place_or_null, failure, error);
        if (error->hint[0] != '\0') return false;
        return error_hint(error, "--on-error skip passes over bad records, and --dead-letter FILE "
                                 "keeps them");
    }
    int64_t now_ms = clock_steady_ms();
    if (rejects->logged < BAD_RECORDS_LOGGED_FIRST ||
        now_ms - rejects->logged_ms >= BAD_RECORD_LOG_INTERVAL_MS) {
        rejects->logged++;
        rejects->logged_ms = now_ms;
        Error sample;
        char text[ERROR_TEXT_SIZE];
        bad_record_describe(place_or_null, failure, &sample);
        error_wrap(&sample, "skipped");
        error_text(&sample, text);
        settings->warnings.warn(settings->warnings.context, text, sample.hint);
    }
    return true;
}
