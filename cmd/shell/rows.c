#include "cmd/shell/rows.h"

#include <stdio.h>

#include "text/table_write.h"

enum { CODE_TOO_MANY_PUSH_QUERIES = 40003 };

// weir's servers add a code, a hint and a place in the statement.
static void failure_take_detail(const JsonNode *body, Error *error) {
    Bytes text;
    if (!json_get_text(json_member(body, "code"), &text)) return;
    for (ErrorCode code = ERROR_USAGE; code < ERROR_STOPPED; code++) {
        if (bytes_equal(text, bytes_of(error_code_name(code)))) error->code = code;
    }
    if (json_get_text(json_member(body, "hint"), &text)) {
        error_hint(error, "%.*s", (int)MIN(text.size, sizeof error->hint), (const char *)text.data);
    }
    const JsonNode *place = json_member(body, "position");
    int64_t offset, size;
    if (json_get_int64(json_member(place, "offset"), &offset) && offset >= 0 &&
        json_get_int64(json_member(place, "size"), &size) && size >= 0 &&
        MAX(offset, size) <= INT32_MAX) {
        error->sql_offset = (uint32_t)offset;
        error->sql_size = (uint32_t)size;
    }
}

static bool failure_take(int status, const JsonNode *body, Error *error) {
    int64_t number = 0;
    bool is_busy = json_get_int64(json_member(body, "error_code"), &number) &&
                   number == CODE_TOO_MANY_PUSH_QUERIES;
    ErrorCode code = status == 401 || status == 403 ? ERROR_DENIED
                     : is_busy || status == 429     ? ERROR_LIMIT
                     : status == 400                ? ERROR_BIND
                                                    : ERROR_SOURCE;
    Bytes rest, first;
    if (!json_get_text(json_member(body, "message"), &rest)) {
        return error_set(error, code == ERROR_DENIED ? code : ERROR_PROTOCOL,
                         "the server answered with the status %d", status);
    }
    const uint8_t *hint = bytes_find(rest, BYTES("\nhint: "));
    if (hint != NULL && json_member(body, "hint") != NULL) rest = bytes_between(rest.data, hint);
    Bytes whole = rest;
    bytes_cut(&rest, '\n', &first);
    first = bytes_take(first, sizeof error->message - 1);
    rest = bytes_take(bytes_trim(bytes_drop(whole, first.size)), sizeof error->cause - 1);
    error_set(error, code, "%.*s", (int)first.size, (const char *)first.data);
    snprintf(error->cause, sizeof error->cause, "%.*s", (int)rest.size, (const char *)rest.data);
    failure_take_detail(body, error);
    return false;
}

bool failure_read(int status, Bytes body, Error *error) {
    Arena arena = {0};
    failure_take(status, json_parse(body, &arena, error), error);
    arena_release(&arena);
    return false;
}

// schema := column { "," column }; column := "`" name "`" type. A type may hold names and commas.
static bool rows_take_schema(RowReader *reader, Bytes schema, Error *error) {
    Buffer name = {0};
    size_t depth = 0;
    bool is_quoted = false, is_named = false, is_kept = true;
    for (size_t at = 0; at < schema.size && is_kept; at++) {
        uint8_t byte = schema.data[at];
        bool is_doubled = is_quoted && bytes_start_with(bytes_drop(schema, at), BYTES("``"));
        at += is_doubled;
        if (byte == '`' && !is_doubled) {
            is_quoted = !is_quoted;
            if (is_quoted || is_named) continue;
            is_named = true;
            is_kept = buffer_check(&name, error) &&
                      grid_add_column(&reader->grid, buffer_bytes(&name), error);
            name.size = 0;
        } else if (is_quoted) {
            if (!is_named) buffer_append_byte(&name, byte);
        } else {
            depth += byte == '<' || byte == '(';
            depth -= depth > 0 && (byte == '>' || byte == ')');
            is_named &= byte != ',' || depth > 0;
        }
    }
    buffer_release(&name);
    return is_kept;
}

static bool rows_take_element(RowReader *reader, Error *error) {
    Grid *grid = &reader->grid;
    const JsonNode *element = json_parse(buffer_bytes(&reader->element), &reader->scratch, error);
    if (element == NULL) {
        error_recast(error, ERROR_PROTOCOL);
        return error_wrap(error, "could not read the server's reply");
    }
    const JsonNode *failure = json_member(element, "errorMessage");
    if (json_is(failure, JSON_OBJECT)) return failure_take(500, failure, error);
    Bytes schema;
    if (grid->column_count == 0 &&
        json_get_text(json_member(json_member(element, "header"), "schema"), &schema)) {
        return rows_take_schema(reader, schema, error);
    }
    const JsonNode *row = json_member(element, "row"), *values = json_member(row, "columns");
    if (!json_is(values, JSON_ARRAY)) return true;
    if (values->count != grid->column_count) {
        return error_set(error, ERROR_PROTOCOL,
                         "the server sent %" PRIu32 " values for %" PRIu32 " columns",
                         values->count, grid->column_count);
    }
    grid->is_tombstone = json_is(json_member(row, "tombstone"), JSON_TRUE);
    for (const JsonNode *value = values->first; value != NULL; value = value->next) {
        grid_add(grid, value);
    }
    return true;
}

// An element ends at its brace, since a server may hold the line's end back until its next row.
static bool rows_feed_byte(RowReader *reader, uint8_t byte, Error *error) {
    if (reader->depth == 0 && byte != '{') {
        reader->has_ended |= byte == ']';
        return byte == '[' || byte == ',' || byte == ']' || ascii_is_space(byte) ||
               error_set(error, ERROR_PROTOCOL, "the server's reply is not a list of rows");
    }
    buffer_append_byte(&reader->element, byte);
    if (reader->is_in_string) {
        reader->is_in_string = byte != '"' || reader->is_escaped;
        reader->is_escaped = byte == '\\' && !reader->is_escaped;
        return true;
    }
    reader->is_in_string = byte == '"';
    reader->depth += byte == '{';
    if (byte != '}' || --reader->depth > 0) return true;
    bool is_taken = buffer_check(&reader->element, error) && rows_take_element(reader, error);
    reader->element.size = 0;
    arena_reset(&reader->scratch);
    return is_taken;
}

static void rows_end_line(RowReader *reader) {
    if (reader->element.size == 0) return;
    Buffer *text = &reader->grid.display->text;
    text_append_visible(text, buffer_bytes(&reader->element));
    buffer_append_byte(text, '\n');
    reader->element.size = 0;
}

bool rows_feed(RowReader *reader, Bytes piece, Error *error) {
    for (size_t at = 0; at < piece.size; at++) {
        if (reader->is_text && piece.data[at] == '\n') {
            rows_end_line(reader);
        } else if (reader->element.size >= ROW_BYTES_MAX) {
            return error_set(error, ERROR_LIMIT, "a row is larger than %zu MiB",
                             ROW_BYTES_MAX / MIB);
        } else if (reader->is_text) {
            buffer_append_byte(&reader->element, piece.data[at]);
        } else if (!rows_feed_byte(reader, piece.data[at], error)) {
            return false;
        }
    }
    return buffer_check(&reader->element, error);
}

void rows_end(RowReader *reader) {
    if (reader->is_text) rows_end_line(reader);
    grid_end(&reader->grid);
    buffer_release(&reader->element);
    arena_release(&reader->scratch);
}
