#include "engine/rejects.h"

#include <stdio.h>

#include "base/base64.h"
#include "base/checksum.h"
#include "base/clock.h"
#include "base/utf8.h"
#include "json/write.h"

// The first few bad records are logged, and after them one now and then.
enum { BAD_RECORDS_LOGGED_FIRST = 10, BAD_RECORD_LOG_INTERVAL_MS = 10000 };

void rejects_release(Rejects *rejects) {
    bundle_release(&rejects->dead_letters);
    bundle_release(&rejects->late);
    buffer_release(&rejects->table_letters);
}

bool rejects_flush(Rejects *rejects, Error *error) {
    const Sinks *sinks = rejects->sinks;
    return (sinks->dead_letters == NULL ||
            sink_write_lines(sinks->dead_letters, &rejects->dead_letters, error)) &&
           (sinks->late == NULL || sink_write_lines(sinks->late, &rejects->late, error));
}

bool rejects_can_rewind(const Rejects *rejects) {
    const Sink *dead_letters = rejects->sinks->dead_letters, *late = rejects->sinks->late;
    return (dead_letters == NULL || dead_letters->can_rewind) && (late == NULL || late->can_rewind);
}

bool rejects_rewind(Rejects *rejects, Error *error) {
    Sink *dead_letters = rejects->sinks->dead_letters, *late = rejects->sinks->late;
    bundle_clear(&rejects->dead_letters);
    bundle_clear(&rejects->late);
    rejects->table_letters.size = 0;
    return (dead_letters == NULL || dead_letters->methods->rewind(dead_letters, error)) &&
           (late == NULL || late->methods->rewind(late, error));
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

// False if it has been remembered before.
static bool rejects_remember(Rejects *rejects, Bytes letter) {
    Buffer *known = &rejects->table_letters;
    Xxhash64 hash = checksum_xxhash64_start();
    checksum_xxhash64_add(&hash, letter);
    uint8_t sum[sizeof(uint64_t)];
    store_be64(sum, checksum_xxhash64_finish(&hash));
    if (bytes_find(buffer_bytes(known), (Bytes){sum, sizeof sum}) != NULL) return false;
    if (known->size < TABLE_LETTERS_MAX * sizeof sum) {
        buffer_append(known, (Bytes){sum, sizeof sum});
    }
    return true;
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

static bool log_is_due(LogPace *pace) {
    int64_t now_ms = clock_steady_ms();
    if (pace->count >= BAD_RECORDS_LOGGED_FIRST &&
        now_ms - pace->last_ms < BAD_RECORD_LOG_INTERVAL_MS) {
        return false;
    }
    *pace = (LogPace){pace->count + 1, now_ms};
    return true;
}

// Wording a record costs more than skipping it, so a flood shows only a few each second.
static void rejects_show_bad(Rejects *rejects, const Place *place, const Failure *failure) {
    int64_t now_ms = clock_steady_ms();
    if (now_ms - rejects->bad_notes.last_ms >= 1000) rejects->bad_notes = (LogPace){0, now_ms};
    if (rejects->bad_notes.count++ >= BAD_RECORDS_LOGGED_FIRST) return;
    Error reason;
    bad_record_describe(place, failure, &reason);
    monitor_note_bad_record(rejects->monitor, &reason);
}

void rejects_note_excused(Rejects *rejects, const char *reason) {
    if (!log_is_due(&rejects->excused_log)) return;
    warnings_say(rejects->settings->warnings, "failed_expressions counts these",
                 "an expression failed, and gave NULL: %s", reason);
}

bool rejects_take_bad(Rejects *rejects, const Place *place_or_null, Bytes record, bool is_of_table,
                      const Failure *failure, Error *error) {
    const QuerySettings *settings = rejects->settings;
    if (rejects->monitor != NULL) rejects_show_bad(rejects, place_or_null, failure);
    if (rejects->sinks->dead_letters != NULL) {
        Buffer *lines = &rejects->dead_letters.bytes;
        size_t start = lines->size;
        dead_letter_write(lines, place_or_null, record, failure);
        if (is_of_table && !rejects_remember(rejects, bytes_drop(buffer_bytes(lines), start))) {
            lines->size = start;
        }
        if (!buffer_check(&rejects->table_letters, error)) return false;
    }
    if (!settings->skip_bad_records || failure->code == settings->unskipped_code) {
        if (!rejects_flush(rejects, error)) return false;
        bad_record_describe(place_or_null, failure, error);
        if (error->hint[0] != '\0' || settings->skip_bad_records) return false;
        return error_hint(error, "--on-error skip passes over bad records, and --dead-letter FILE "
                                 "keeps them");
    }
    if (log_is_due(&rejects->bad_log)) {
        Error sample;
        bad_record_describe(place_or_null, failure, &sample);
        error_wrap(&sample, "skipped");
        warnings_give(settings->warnings, &sample);
    }
    return true;
}
