#include "cmd/credentials.h"

#include <stdio.h>

#include "cmd/options.h"

// The sink's Kafka settings are the source's, unless --to-F names others; then comes each --to-X.
static bool credentials_settle_sink(Command *command, Error *error) {
    QuerySettings *settings = &command->settings;
    KafkaSettings *kafka = &settings->sink.kafka;
    *kafka = command->sink_kafka_path != NULL ? kafka_settings_default() : settings->kafka;
    bool is_valid =
        command->sink_kafka_path == NULL ||
        option_read_kafka_settings(kafka, command->sink_kafka_path, settings->warnings, error) ||
        error_wrap(error, "could not use --to-F");
    for (size_t at = 0; is_valid && at < command->sink_kafka_count; at++) {
        is_valid = kafka_settings_assign(kafka, bytes_of(command->sink_kafka[at]),
                                         settings->warnings, error) ||
                   error_wrap(error, "could not use --to-X");
    }
    is_valid = is_valid && (kafka->security == settings->kafka.security ||
                            kafka_settings_settle(kafka, settings->warnings, error) ||
                            error_wrap(error, "could not use the sink's Kafka settings"));
    if (!is_valid && error->code == ERROR_SOURCE) error_recast(error, ERROR_USAGE);
    return is_valid;
}

static const char *credentials_variable(const char *option, const char *part) {
    char name[48], variable[64];
    snprintf(name, sizeof name, "%s-%s", option, part);
    return command_find_variable(bytes_of(name), variable);
}

static void credentials_take_pem(TlsPem *pem, const char *value) {
    if (value == NULL) return;
    *pem = strstr(value, "-----") != NULL ? (TlsPem){.text = value} : (TlsPem){.path = value};
}

// The environment wins over the settings, and a user or a token there replaces both of theirs.
static void credentials_read_environment(RegistryAccess *access, const char *option) {
    const char *user = credentials_variable(option, "user");
    const char *password = credentials_variable(option, "password");
    const char *token = credentials_variable(option, "token");
    const char *key_password = credentials_variable(option, "key-password");
    if (user != NULL) access->user = user;
    if (password != NULL) access->password = password;
    if (user != NULL || token != NULL) {
        access->token = token;
        access->tokens = NULL;
    }
    if (key_password != NULL) access->tls.key_password = key_password;
    credentials_take_pem(&access->tls.authorities, credentials_variable(option, "ca"));
    credentials_take_pem(&access->tls.certificate, credentials_variable(option, "cert"));
    credentials_take_pem(&access->tls.key, credentials_variable(option, "key"));
}

// Settings that name one registry are not for another.
static void credentials_take_registry(const KafkaSecurity *security, const char **url,
                                      RegistryAccess *access, Warnings warnings) {
    const char *named = kafka_security_registry(security, access);
    if (*url == NULL) *url = named;
    if (named == NULL || strcmp(named, *url) == 0) return;
    *access = (RegistryAccess){0};
    warnings.warn(warnings.context,
                  "an option names another registry than schema.registry.url, so the Kafka "
                  "settings for that one have no effect",
                  "");
}

static bool credentials_settle_registries(Command *command, Error *error) {
    QuerySettings *settings = &command->settings;
    SinkSettings *sink = &settings->sink;
    credentials_take_registry(settings->kafka.security, &settings->registry_url,
                              &settings->registry_access, settings->warnings);
    credentials_read_environment(&settings->registry_access, "schema-registry");
    if (sink->kafka.security != settings->kafka.security) {
        credentials_take_registry(sink->kafka.security, &sink->registry_url, &sink->registry_access,
                                  settings->warnings);
    }
    credentials_read_environment(&sink->registry_access, "to-schema-registry");
    TlsPem *authorities = &sink->registry_access.tls.authorities;
    if (authorities->path == NULL && authorities->text == NULL) {
        *authorities = settings->registry_access.tls.authorities;
    }
    const RegistryAccess *own = &sink->registry_access;
    bool has_own = own->user != NULL || own->token != NULL || own->tokens != NULL ||
                   own->tls.certificate.path != NULL || own->tls.certificate.text != NULL;
    if (!has_own || sink->registry_url != NULL || settings->registry_url == NULL) return true;
    sink->registry_url = arena_printf(&command->arena, error, "%s", settings->registry_url);
    return sink->registry_url != NULL;
}

static bool credentials_bar_files(Command *command, Error *error) {
    const TlsSettings *tls = &command->settings.registry_access.tls;
    const char *paths[KAFKA_SECURITY_FILES_MAX + 3] = {tls->key.path, tls->certificate.path,
                                                       tls->authorities.path};
    kafka_security_list_files(command->settings.kafka.security, paths + 3);
    for (size_t at = 0; at < COUNT_OF(paths); at++) {
        if (paths[at] != NULL && !fence_bar(&command->fence, paths[at], &command->arena, error)) {
            return false;
        }
    }
    return true;
}

bool credentials_settle(Command *command, Error *error) {
    QuerySettings *settings = &command->settings;
    if (!kafka_settings_settle(&settings->kafka, settings->warnings, error) ||
        !credentials_settle_sink(command, error)) {
        return false;
    }
    return credentials_settle_registries(command, error) && credentials_bar_files(command, error);
}

void credentials_release(Command *command) {
    KafkaSecurity *source = command->settings.kafka.security;
    KafkaSecurity *sink = command->settings.sink.kafka.security;
    if (sink != source) kafka_security_release(sink);
    kafka_security_release(source);
}
