#include "cmd/console.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include "base/file.h"
#include "base/utf8.h"
#include "base/value/time_text.h"
#include "text/table_write.h"
#include "json/write.h"

#define ERASE_LINE "\r\x1b[K"

enum { SQL_CONTEXT_BYTES = 60, TERMINAL_COLUMNS_DEFAULT = 80 };

void console_open(Console *console) {
    bool is_terminal = isatty(STDERR_FILENO);
    *console = (Console){.is_terminal = is_terminal,
                         .shares_terminal = is_terminal && isatty(STDOUT_FILENO),
                         .lock = PTHREAD_MUTEX_INITIALIZER};
}

// The caller holds the lock. If standard error fails, there is nobody left to tell.
static void console_write_log(Bytes text) {
    Error unheard;
    bool written = file_write_all(STDERR_FILENO, "standard error", text, &unheard);
    (void)written;
}

static void console_erase_progress(Console *console) {
    if (console->shows_progress) console_write_log(BYTES(ERASE_LINE));
    console->shows_progress = false;
}

// Takes the text, and releases it.
static void console_log(Console *console, Buffer *text, bool is_progress) {
    pthread_mutex_lock(&console->lock);
    console_erase_progress(console);
    Bytes fallback =
        BYTES("{\"error\":{\"code\":\"OUT_OF_MEMORY\",\"message\":\"out of memory\"}}\n");
    console_write_log(text->failed ? fallback : buffer_bytes(text));
    console->shows_progress = is_progress;
    pthread_mutex_unlock(&console->lock);
    buffer_release(text);
}

void console_log_text(Console *console, Buffer *text) {
    console_log(console, text, false);
}

void console_erase(Console *console) {
    console_log(console, &(Buffer){0}, false);
}

bool console_write_rows(void *context, Bytes text, Error *error) {
    Console *console = context;
    if (!console->shares_terminal) {
        return file_write_all(STDOUT_FILENO, "standard output", text, error);
    }
    pthread_mutex_lock(&console->lock);
    console_erase_progress(console);
    bool written = file_write_all(STDOUT_FILENO, "standard output", text, error);
    pthread_mutex_unlock(&console->lock);
    return written;
}

static void prose_append(Buffer *text, const char *label, const char *content) {
    if (content == NULL || content[0] == '\0') return;
    buffer_printf(text, "%-6s ", label);
    text_append_visible(text, bytes_of(content));
    buffer_append_byte(text, '\n');
}

// Ends an object that is the one member of a line.
static void event_end(Buffer *text, Bytes message, const char *hint) {
    buffer_append_text(text, "\"message\":");
    json_write_string(text, message);
    buffer_append_text(text, ",\"hint\":");
    json_write_string(text, bytes_of(hint == NULL ? "" : hint));
    buffer_append_text(text, "}}\n");
}

void console_warn(void *context, const char *message, const char *hint) {
    Console *console = context;
    Buffer text = {0};
    if (console->is_terminal) {
        prose_append(&text, "warning:", message);
        prose_append(&text, "hint:", hint);
    } else {
        buffer_append_text(&text, "{\"warning\":{");
        event_end(&text, bytes_of(message), hint);
    }
    console_log(console, &text, false);
}

// The line of the SQL that an error points into, in three parts.
typedef struct {
    size_t number;
    Bytes before, fault, after;
} SqlLine;

static SqlLine sql_line_at(Bytes sql, const Error *error) {
    SqlLine line = {.number = 1};
    Bytes rest = bytes_take(sql, error->sql_offset), tail = bytes_drop(sql, error->sql_offset);
    while (bytes_cut(&rest, '\n', &line.before)) {
        line.number++;
    }
    bytes_cut(&tail, '\n', &line.after);
    line.fault = bytes_take(line.after, error->sql_size);
    line.after = bytes_drop(line.after, error->sql_size);
    return line;
}

static Bytes text_start(Bytes text) {
    size_t size = MIN(text.size, SQL_CONTEXT_BYTES);
    while (size < text.size && utf8_is_continuation(text.data[size])) {
        size++;
    }
    return bytes_take(text, size);
}

// Returns the cells that it took.
static size_t prose_append_sql(Buffer *text, Bytes part) {
    size_t start = text->size;
    for (Bytes piece; part.size > 0;) {
        bool ends_in_tab = bytes_cut(&part, '\t', &piece);
        text_append_visible(
            text, bytes_end_with(piece, BYTES("\r")) ? bytes_take(piece, piece.size - 1) : piece);
        if (ends_in_tab) buffer_append_byte(text, ' ');
    }
    return text_display_width(bytes_drop(buffer_bytes(text), start));
}

static void prose_append_caret(Buffer *text, SqlLine line) {
    size_t hidden = line.before.size - MIN(line.before.size, SQL_CONTEXT_BYTES);
    while (hidden > 0 && utf8_is_continuation(line.before.data[hidden])) {
        hidden--;
    }
    size_t indent = prose_append_sql(text, hidden > 0 ? BYTES("    ...") : BYTES("       "));
    indent += prose_append_sql(text, bytes_drop(line.before, hidden));
    Bytes fault = text_start(line.fault);
    Bytes after = fault.size < line.fault.size ? BYTES("") : text_start(line.after);
    size_t width = prose_append_sql(text, fault);
    prose_append_sql(text, after);
    buffer_append_text(text, fault.size + after.size < line.fault.size + line.after.size ? "...\n"
                                                                                         : "\n");
    buffer_append_repeated(text, ' ', indent);
    buffer_append_repeated(text, '^', MAX(width, 1));
    buffer_append_byte(text, '\n');
}

void console_error(Console *console, const Error *error, Bytes sql) {
    Buffer text = {0}, message = {0};
    bool has_place = error->sql_size > 0 && sql.size > 0;
    SqlLine line = sql_line_at(sql, error);
    if (console->is_terminal) {
        prose_append(&text, "error:", error->message);
        if (has_place && console->script_path != NULL) {
            buffer_append_text(&text, "at:    ");
            text_append_visible(&text, bytes_of(console->script_path));
            buffer_printf(&text, ":%zu\n", line.number);
        }
        if (has_place) prose_append_caret(&text, line);
        prose_append(&text, "cause:", error->cause);
        prose_append(&text, "hint:", error->hint);
    } else {
        char whole[ERROR_TEXT_SIZE];
        error_text(error, whole);
        buffer_append_text(&message, whole);
        if (has_place) {
            buffer_printf(&message, " (line %zu, column %zu)", line.number,
                          utf8_count(line.before) + 1);
        }
        buffer_printf(&text, "{\"error\":{\"code\":\"%s\",", error_code_name(error->code));
        event_end(&text, buffer_bytes(&message), error->hint);
    }
    buffer_release(&message);
    console_log(console, &text, false);
}

static void counters_append(Buffer *text, const Counters *counters) {
    for (Counter counter = 0; counter < COUNTER_COUNT; counter++) {
        if (counter >= COUNTERS_ALWAYS_SHOWN && counters->of[counter] == 0) continue;
        buffer_printf(text, "%s\"%s\":%" PRIu64, counter == 0 ? "" : ",", counter_names[counter],
                      counters->of[counter]);
    }
}

void console_tell_of_statement(Console *console, Bytes outcome) {
    Buffer text = {0};
    if (console->is_terminal) {
        text_append_visible(&text, outcome);
    } else {
        buffer_append_text(&text, "{\"statement\":{\"message\":");
        json_write_string(&text, outcome);
        buffer_append_text(&text, "}}");
    }
    buffer_append_byte(&text, '\n');
    console_log(console, &text, false);
}

void console_tell_of_server(Console *console, const char *address) {
    Buffer text = {0};
    buffer_printf(
        &text, console->is_terminal ? "listening on %s\n" : "{\"server\":{\"listening\":\"%s\"}}\n",
        address);
    console_log(console, &text, false);
}

void console_tell_of_query(Console *console, Bytes id, const char *state, const char *detail,
                           const Counters *counters) {
    Buffer text = {0};
    if (console->is_terminal) {
        text_append_visible(&text, id);
        buffer_printf(&text, " is %s: ", state);
        text_append_visible(&text, bytes_of(detail));
        if (detail[0] == '\0') {
            buffer_printf(&text, "%" PRIu64 " rows in, %" PRIu64 " out",
                          counters->of[COUNTER_ROWS_IN], counters->of[COUNTER_ROWS_OUT]);
        }
    } else {
        buffer_append_text(&text, "{\"query\":{\"id\":");
        json_write_string(&text, id);
        buffer_printf(&text, ",\"state\":\"%s\",\"message\":", state);
        json_write_string(&text, bytes_of(detail));
        buffer_append_byte(&text, ',');
        counters_append(&text, counters);
        buffer_append_text(&text, "}}");
    }
    buffer_append_byte(&text, '\n');
    console_log(console, &text, false);
}

void console_conclude(Console *console, const char *state, const Counters *counters) {
    Buffer text = {0};
    buffer_printf(&text, "{\"status\":{\"state\":\"%s\"}}\n{\"stats\":{", state);
    counters_append(&text, counters);
    buffer_append_text(&text, "}}\n");
    console_log(console, &text, false);
}

static void progress_append_json(Buffer *text, const Progress *progress, Bytes watermark,
                                 double rows_per_second) {
    const Standing *standing = &progress->standing;
    buffer_append_text(text, "{\"progress\":{");
    counters_append(text, &progress->counters);
    buffer_printf(text, ",\"rows_per_second\":%.0f", rows_per_second);
    if (standing->lag_unit == NULL) {
        buffer_append_text(text, ",\"lag\":null,\"lag_unit\":null");
    } else {
        buffer_printf(text, ",\"lag\":%" PRIu64 ",\"lag_unit\":\"%s\"", standing->lag,
                      standing->lag_unit);
    }
    if (standing->has_watermark) {
        buffer_printf(text, ",\"watermark\":\"%.*s\"", BYTES_SHOWN(watermark));
    } else {
        buffer_append_text(text, ",\"watermark\":null");
    }
    if (standing->lag_unit != NULL && standing->waiting_for >= 0) {
        buffer_printf(text, ",\"waiting_for_partition\":%" PRId32 "}}\n", standing->waiting_for);
    } else {
        buffer_append_text(text, ",\"waiting_for_partition\":null}}\n");
    }
}

// Writes three digits or so: 950, 12.4k, 3.1M.
static void progress_append_amount(Buffer *text, double amount) {
    const char *suffix = " kMGT";
    for (; amount >= 1000 && suffix[1] != '\0'; suffix++) {
        amount /= 1000;
    }
    if (*suffix == ' ') {
        buffer_printf(text, "%.0f", amount);
    } else {
        buffer_printf(text, "%.1f%c", amount, *suffix);
    }
}

static void progress_append_parts(Buffer *text, const Progress *progress, Bytes watermark,
                                  double rows_per_second, const char *waiting) {
    const Standing *standing = &progress->standing;
    progress_append_amount(text, (double)progress->counters.of[COUNTER_ROWS_IN]);
    buffer_append_text(text, " rows, ");
    progress_append_amount(text, rows_per_second);
    buffer_append_text(text, "/s");
    if (standing->lag_unit != NULL) {
        buffer_append_text(text, ", lag ");
        progress_append_amount(text, (double)standing->lag);
        buffer_printf(text, " %s", standing->lag_unit);
        if (standing->has_watermark) {
            buffer_printf(text, ", watermark %.*s", BYTES_SHOWN(watermark));
        }
        if (standing->waiting_for >= 0) {
            buffer_printf(text, ", %s %" PRId32, waiting, standing->waiting_for);
        }
    }
}

static void progress_append_line(Buffer *text, const Progress *progress, Bytes watermark,
                                 double rows_per_second) {
    struct winsize size; // A line that wraps cannot be erased.
    bool has_size = ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0;
    size_t room = (size_t)(has_size ? size.ws_col : TERMINAL_COLUMNS_DEFAULT) - 1;
    progress_append_parts(text, progress, watermark, rows_per_second, "waiting for partition");
    // Fewer words may make it fit, or failing that, the watermark without its date.
    for (int attempt = 0; attempt < 2 && text->size > room; attempt++) {
        text->size = 0;
        progress_append_parts(text, progress, watermark, rows_per_second, "on partition");
        bytes_cut(&watermark, ' ', &(Bytes){0});
    }
    text->size = MIN(text->size, room);
}

void console_progress(Console *console, const Progress *progress, double rows_per_second,
                      bool as_json) {
    uint8_t time[TIME_TEXT_SIZE];
    Bytes watermark = {time, timestamp_format(time, progress->standing.watermark)};
    Buffer text = {0};
    if (as_json) {
        progress_append_json(&text, progress, watermark, rows_per_second);
    } else {
        bytes_cut(&(Bytes){watermark.data, watermark.size}, '.', &watermark);
        progress_append_line(&text, progress, watermark, rows_per_second);
    }
    console_log(console, &text, !as_json);
}
