#include "cmd/check.h"

#include <stdio.h>
#include <unistd.h>

#include "engine/source/kafka.h"
#include "kproto/check.h"
#include "json/write.h"

typedef struct {
    Console *console;
    bool is_for_people;
    bool has_lost_output;
    Error output_fault;
} CheckPrinter;

static void check_write_member(Buffer *line, const char *name, const char *text) {
    buffer_printf(line, ",\"%s\":", name);
    json_write_string(line, bytes_of(text));
}

static void check_print(void *context, const char *step, const char *subject, const char *detail,
                        const Error *fault) {
    CheckPrinter *printer = context;
    char reason[ERROR_TEXT_SIZE];
    if (fault != NULL) error_text(fault, reason);
    if (fault != NULL) detail = reason;
    Buffer line = {0};
    if (printer->is_for_people) {
        buffer_printf(&line, "%-7s%-20s%s: %s\n", fault == NULL ? "ok" : "FAILED", step, subject,
                      detail);
    } else {
        buffer_printf(&line, "{\"ok\":%s", fault == NULL ? "true" : "false");
        check_write_member(&line, "step", step);
        check_write_member(&line, "subject", subject);
        check_write_member(&line, "detail", detail);
        if (fault != NULL && fault->hint[0] != '\0') check_write_member(&line, "hint", fault->hint);
        buffer_append_text(&line, "}\n");
    }
    printer->has_lost_output =
        printer->has_lost_output || !buffer_check(&line, &printer->output_fault) ||
        !console_write_rows(printer->console, buffer_bytes(&line), &printer->output_fault);
    buffer_release(&line);
}

static bool check_registry(const QuerySettings *settings, const char *topic, CheckPrinter *printer,
                           Error *error) {
    char subject[320];
    snprintf(subject, sizeof subject, "%s-value", topic == NULL ? "weir" : topic);
    const RegistrySchema *schema = NULL;
    Registry *registry = settings_open_registry(settings, settings->registry_url, error);
    bool has_answered = registry != NULL && registry_latest(registry, subject, &schema, error);
    check_print(printer, "schema registry", subject,
                schema != NULL ? "has a schema" : "it answers, and has no such subject",
                has_answered ? NULL : error);
    registry_destroy(registry);
    return has_answered || error_wrap(error, "the step \"schema registry\" failed");
}

// kafka://brokers[/[topic]]
static bool check_split(const char *uri, Bytes *brokers, const char **topic, Error *error) {
    if (uri == NULL || !uri_is_kafka(uri)) {
        error_set(error, ERROR_USAGE, "there is no cluster to check");
        return error_hint(error, "write weir check kafka://HOST:PORT, or with /TOPIC after it");
    }
    Bytes name = bytes_of(uri + strlen(KAFKA_URI_PREFIX));
    bytes_cut(&name, '/', brokers);
    *topic = name.size == 0 ? NULL : (const char *)name.data;
    return (name.size == 0 && strchr(uri, '@') == NULL) ||
           kafka_uri_split(uri, "address", brokers, &name, error);
}

bool check_run(const Command *command, Console *console, Error *error) {
    const QuerySettings *settings = &command->settings;
    CheckPrinter printer = {.console = console,
                            .is_for_people = command->has_output ? settings->output != OUTPUT_JSON
                                                                 : isatty(STDOUT_FILENO)};
    KafkaAccess access = {.settings = &settings->kafka,
                          .timeout_ms = settings_start_patience_ms(settings),
                          .stop = settings->stop};
    const char *topic = NULL;
    if (!check_split(command->sql, &access.brokers, &topic, error) ||
        !kafka_check(&access, topic, (KafkaCheckListener){check_print, &printer}, error) ||
        (settings->registry_url != NULL && !check_registry(settings, topic, &printer, error))) {
        return false;
    }
    if (printer.has_lost_output) *error = printer.output_fault;
    return !printer.has_lost_output;
}
