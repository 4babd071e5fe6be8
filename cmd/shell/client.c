#include "cmd/shell/client.h"

#include <unistd.h>

#include "base/clock.h"
#include "base/utf8.h"
#include "cmd/shell/assignment.h"
#include "cmd/shell/entity.h"
#include "cmd/shell/rows.h"
#include "cmd/shell/terminal.h"
#include "sql/parse/keyword.h"
#include "json/write.h"

enum { TURN_MS = 100 }; // Also the longest that a table's rows wait for others.

static void assignments_write(Buffer *body, const char *name, Assignments assignments) {
    buffer_printf(body, ",\"%s\":{", name);
    for (uint32_t at = 0; at < assignments.count; at++) {
        if (at > 0) buffer_append_byte(body, ',');
        json_write_string(body, assignments.items[at].name);
        buffer_append_byte(body, ':');
        json_write_string(body, assignments.items[at].value);
    }
    buffer_append_byte(body, '}');
}

static void client_write_request(const Client *client, Bytes statements, Buffer *body) {
    if (statements.size == 0) return;
    buffer_append_text(body, "{\"ksql\":");
    json_write_string(body, statements);
    if (!body->failed && !bytes_end_with(statements, BYTES(";"))) {
        body->size--;
        buffer_append_text(body, ";\"");
    }
    assignments_write(body, "streamsProperties", client->session.properties);
    assignments_write(body, "sessionVariables", client->session.variables);
    buffer_append_byte(body, '}');
}

static const Latch *client_latch(const Client *client) {
    return client->interrupt != NULL ? client->interrupt : client->stop;
}

static bool client_advance(const Client *client, Errand *errand, Error *error) {
    return latch_check(client->stop, error) &&
           errand_advance(errand, TURN_MS, client_latch(client), error);
}

// Takes all of a reply, and fails if it is a refusal.
static bool client_finish(const Client *client, Errand *errand, int64_t deadline_ms, Error *error) {
    while (!errand->has_ended) {
        if (!client_advance(client, errand, error)) return false;
        if (errand->body.size > HTTP_BODY_BYTES_MAX) {
            return error_set(error, ERROR_LIMIT, "the reply is larger than %zu MiB",
                             HTTP_BODY_BYTES_MAX / MIB);
        }
        if (!errand->has_ended && clock_steady_ms() > deadline_ms) {
            return error_set(error, ERROR_NETWORK, "the server did not answer in time");
        }
    }
    return errand->status == 200 ||
           failure_read(errand->status, buffer_bytes(&errand->body), error);
}

const JsonNode *client_ask(Client *client, const char *path, Bytes statements, int64_t deadline_ms,
                           Arena *arena, Error *error) {
    Buffer body = {0};
    client_write_request(client, statements, &body);
    Errand errand = {0};
    bool is_answered = buffer_check(&body, error) &&
                       errand_begin(&errand, &client->link, path, buffer_bytes(&body),
                                    client_latch(client), error) &&
                       client_finish(client, &errand, deadline_ms, error);
    Bytes text = buffer_bytes(&errand.body);
    is_answered = is_answered && arena_keep(arena, &text, error);
    errand_end(&errand);
    buffer_release(&body);
    if (!is_answered) return NULL;
    const JsonNode *reply = json_parse(text, arena, error);
    if (reply == NULL && error_is_hosts(error)) return NULL;
    if (!json_is(reply, statements.size == 0 ? JSON_OBJECT : JSON_ARRAY)) {
        error_set(error, ERROR_PROTOCOL, "the reply is not one of weir's or ksqlDB's");
        return NULL;
    }
    return reply;
}

static Display client_display(const Client *client) {
    return (Display){.output = client->output,
                     .columns = isatty(STDOUT_FILENO) ? terminal_size().columns : 0};
}

static bool client_print(const Client *client, Display *display, Error *error) {
    bool is_printed = buffer_check(&display->text, error) &&
                      console_write_rows(client->console, buffer_bytes(&display->text), error);
    display->text.size = 0;
    if (display->columns > 0) display->columns = terminal_size().columns;
    return is_printed;
}

static bool client_follow(const Client *client, Errand *errand, RowReader *reader, Error *error) {
    Grid *grid = &reader->grid;
    while (errand->status == 0) {
        if (!client_advance(client, errand, error)) return false;
    }
    if (errand->status != 200) return client_finish(client, errand, DEADLINE_NEVER, error);
    for (int64_t flushed_ms = clock_steady_ms();;) {
        if (!rows_feed(reader, buffer_bytes(&errand->body), error)) return false;
        if (errand->has_ended) break;
        errand->body.size = 0;
        if (clock_steady_ms() - flushed_ms >= TURN_MS) {
            if (grid->row_count > grid->written_count) grid_flush(grid);
            flushed_ms = clock_steady_ms();
        }
        if (!client_print(client, grid->display, error) || !client_advance(client, errand, error)) {
            return false;
        }
    }
    return reader->is_text || reader->has_ended ||
           error_set(error, ERROR_NETWORK, "the server's reply was cut short");
}

static bool client_query(const Client *client, Bytes statement, bool is_text, Error *error) {
    Buffer body = {0};
    client_write_request(client, statement, &body);
    Display display = client_display(client);
    RowReader reader = {.grid = {.display = &display}, .is_text = is_text};
    Errand errand = {0};
    bool is_done = buffer_check(&body, error) &&
                   errand_begin(&errand, &client->link, "/query", buffer_bytes(&body),
                                client_latch(client), error) &&
                   client_follow(client, &errand, &reader, error);
    errand_end(&errand);
    bool is_stopped = !is_done && error->code == ERROR_STOPPED;
    if (is_stopped && client->is_interactive) terminal_write(BYTES("\r")); // Over the echoed ^C.
    uint64_t count = reader.grid.row_count;
    rows_end(&reader);
    if (client->is_interactive && (is_stopped || (is_done && !is_text))) {
        buffer_append_text(&display.text, is_stopped ? "(stopped" : "(");
        if (!is_text) {
            buffer_printf(&display.text, "%s%" PRIu64 " row%s", is_stopped ? " after " : "", count,
                          count == 1 ? "" : "s");
        }
        buffer_append_text(&display.text, ")\n\n");
    }
    Error unheard;
    is_done &= client_print(client, &display, is_done ? error : &unheard);
    buffer_release(&display.text);
    buffer_release(&body);
    return is_done;
}

static bool client_show(const Client *client, const JsonNode *entity, Error *error) {
    Bytes text;
    const JsonNode *warnings = json_member(entity, "warnings");
    for (const JsonNode *warning = json_element(warnings, 0); warning != NULL;
         warning = warning->next) {
        if (!json_get_text(json_member(warning, "message"), &text)) continue;
        Buffer message = {0};
        buffer_append(&message, text);
        console_warn(client->console, buffer_text(&message), NULL);
        buffer_release(&message);
    }
    if (entity_outcome(entity, &text)) {
        Bytes status;
        if (json_get_text(json_member(json_member(entity, "commandStatus"), "status"), &status) &&
            bytes_equal(status, BYTES("ERROR"))) {
            return error_set(error, ERROR_SOURCE, "%.*s", BYTES_SHOWN(text));
        }
        if (!client->is_quiet) console_tell_of_statement(client->console, text);
    }
    Display display = client_display(client);
    bool is_shown =
        entity_write_rows(entity, &display, error) && client_print(client, &display, error);
    buffer_release(&display.text);
    return is_shown;
}

static bool statement_opens_with(Bytes statement, const char *words) {
    size_t size = 0;
    while (size < statement.size && ascii_is_letter(statement.data[size])) {
        size++;
    }
    return size > 0 && words_include(words, bytes_take(statement, size));
}

bool client_run(Client *client, Bytes statement, Error *error) {
    if (!utf8_is_valid(statement)) {
        return error_set(error, ERROR_PARSE, "a statement is not valid UTF-8");
    }
    if (statement_opens_with(statement, "select print")) {
        return client_query(client, statement, statement_opens_with(statement, "print"), error);
    }
    Arena arena = {0};
    const JsonNode *entities =
        client_ask(client, "/ksql", statement, DEADLINE_NEVER, &arena, error);
    bool is_done = entities != NULL;
    for (const JsonNode *entity = json_element(entities, 0); is_done && entity != NULL;
         entity = entity->next) {
        is_done = client_show(client, entity, error);
    }
    arena_release(&arena);
    if (!is_done && error->code == ERROR_STOPPED && client->is_interactive) {
        terminal_write(BYTES("\r(stopped waiting; the statement may still take effect)\n"));
    }
    Session *session = &client->session;
    return is_done && (!statement_opens_with(statement, "set unset define undefine") ||
                       assignment_apply(statement, &session->properties, &session->variables,
                                        &session->arena, error));
}
