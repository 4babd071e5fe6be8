#include "engine/registry/link.h"

#include "base/clock.h"
#include "net/crypto/secret.h"
#include "net/http_client.h"

#define REGISTRY_MEDIA_TYPE "application/vnd.schemaregistry.v1+json"

enum {
    REGISTRY_PAUSE_MIN_MS = 50,
    REGISTRY_PAUSE_MAX_MS = 5000,
    REGISTRY_TRY_MIN_MS = 500, // Even the last try gets this long.
    REGISTRY_TRY_MAX_MS = 30000,
    REGISTRY_SILENT_MS = 1000, // A shorter outage is not worth a warning.
    REGISTRY_TOKEN_POLL_MS = 10,
};

static bool registry_link_keep_secrets(RegistryLink *link, const RegistryAccess *access,
                                       Error *error) {
    const char *given[] = {access->user, access->password, access->token};
    Bytes *kept[] = {&link->url.user, &link->url.password, &link->token};
    for (size_t at = 0; at < COUNT_OF(given); at++) {
        if (given[at] != NULL) *kept[at] = bytes_of(given[at]);
    }
    size_t size = link->url.user.size + link->url.password.size + link->token.size;
    if (buffer_reserve(&link->secrets, size + 1) == NULL) {
        return buffer_check(&link->secrets, error);
    }
    for (size_t at = 0; at < COUNT_OF(given); at++) {
        if (given[at] == NULL) continue;
        buffer_append(&link->secrets, *kept[at]);
        kept[at]->data = link->secrets.data + link->secrets.size - kept[at]->size;
    }
    return access->token == NULL || http_is_token(link->token) ||
           error_set(error, ERROR_USAGE,
                     "the schema registry's token must be ASCII, with no space");
}

static bool registry_link_add_header(RegistryLink *link, const char *name, const char *value,
                                     Arena *arena, Error *error) {
    if (value == NULL) return true;
    if (!http_is_token(bytes_of(value))) {
        return error_set(error, ERROR_USAGE,
                         "the schema registry's cluster and pool must be ASCII, with no space");
    }
    link->headers = arena_printf(arena, error, "%s%s: %s\r\n", link->headers, name, value);
    return link->headers != NULL;
}

static bool registry_link_secure(RegistryLink *link, const TlsSettings *tls, Error *error) {
    if (!link->url.secure) {
        if (tls->certificate.path != NULL || tls->certificate.text != NULL ||
            tls->authorities.path != NULL || tls->authorities.text != NULL) {
            warnings_say(
                link->warnings, "",
                "the schema registry's URL is not https, so its certificates have no effect");
        }
        return true;
    }
    if (tls->trusts_anyone) {
        warnings_say(link->warnings, "", "the schema registry's certificate is not checked");
    }
    link->tls = tls_config_create(tls, error);
    return link->tls != NULL || error_wrap(error, "could not set up TLS for the schema registry");
}

bool registry_link_open(RegistryLink *link, const RegistryOptions *options, Arena *arena,
                        Error *error) {
    *link = (RegistryLink){.variables = options->is_for_sink ? "WEIR_TO_SCHEMA_REGISTRY"
                                                             : "WEIR_SCHEMA_REGISTRY",
                           .tokens = options->access.tokens,
                           .headers = "",
                           .first_timeout_ms = options->first_timeout_ms,
                           .timeout_ms = options->timeout_ms,
                           .stop = options->stop,
                           .warnings = options->warnings};
    Url *url = &link->url;
    if (!url_parse(url, bytes_of(options->url), arena, error)) {
        error_wrap(error, "could not use the schema registry's URL");
        return error_hint(error, "write it as http://HOST:PORT or https://HOST:PORT");
    }
    link->name = arena_printf(arena, error, "http%s://%s%.*s", url->secure ? "s" : "",
                              address_name(&url->address).text, BYTES_SHOWN(url->path));
    const RegistryAccess *access = &options->access;
    return link->name != NULL && registry_link_keep_secrets(link, access, error) &&
           registry_link_add_header(link, "target-sr-cluster", access->cluster, arena, error) &&
           registry_link_add_header(link, "Confluent-Identity-Pool-Id", access->pool, arena,
                                    error) &&
           registry_link_secure(link, &access->tls, error);
}

void registry_link_close(RegistryLink *link) {
    tls_config_release(link->tls);
    secret_release(&link->secrets);
}

// A message about compatibility opens with boilerplate, and ends with the whole of the old schema.
static Bytes registry_link_reason(Bytes message) {
    Bytes opening = BYTES("description:'");
    const uint8_t *start = bytes_find(message, opening);
    if (start == NULL) return message;
    Bytes rest = bytes_between(start + opening.size, message.data + message.size);
    const uint8_t *end = bytes_find(rest, BYTES("', additionalInfo"));
    return end == NULL ? rest : bytes_between(rest.data, end);
}

static void registry_link_refuse_schema(int status, Bytes message, Error *error) {
    error_set(error, ERROR_SCHEMA, "%.*s", BYTES_SHOWN(registry_link_reason(message)));
    if (status != 409) return;
    error_wrap(error, "it is not compatible with the subject's earlier schemas");
    error_hint(error, "write to another topic, keep the old columns' names and types, or change "
                      "the subject's compatibility level");
}

// Only a registry's own reply is quoted: a proxy's page is long, and may echo the request.
static void registry_link_refuse(const RegistryLink *link, int status, const JsonNode *reply,
                                 Error *error) {
    int64_t code = 0;
    Bytes message = BYTES("");
    bool is_own = json_get_int64(json_member(reply, "error_code"), &code) &&
                  json_get_text(json_member(reply, "message"), &message);
    if ((status == 401 || status == 403) && link->tokens != NULL) {
        error_set(error, ERROR_DENIED, "it refused the token (HTTP %d)", status);
        error_hint(error, "check the token's scope, and the bearer.auth settings");
        return;
    }
    if (status == 401 || status == 403) {
        error_set(error, ERROR_DENIED, "it %s (HTTP %d)",
                  link->url.user.size + link->token.size > 0 ? "refused the credentials"
                                                             : "needs credentials",
                  status);
        error_hint(error, "check %s_USER and %s_PASSWORD, or %s_TOKEN", link->variables,
                   link->variables, link->variables);
        return;
    }
    if (is_own && (status == 409 || status == 422)) {
        registry_link_refuse_schema(status, message, error);
        return;
    }
    // A bare 404 is a wrong path, and must not make every record a bad one.
    ErrorCode kind = status == 404 && code / 100 == 404                ? ERROR_DECODE
                     : status == 408 || status == 429 || status >= 500 ? ERROR_NETWORK
                                                                       : ERROR_SOURCE;
    error_set(error, kind, "it answered HTTP %d%s%.*s", status, is_own ? ": " : "",
              BYTES_SHOWN(message));
    if (kind == ERROR_SOURCE) error_hint(error, "check the registry's URL, with its path");
}

static bool registry_link_await_token(const RegistryLink *link, int64_t deadline_ms, Buffer *token,
                                      Error *error) {
    while (kafka_tokens_take(link->tokens, token, error)) {
        if (token->size > 0) return true;
        if (clock_steady_ms() >= deadline_ms) {
            return error_set(error, ERROR_NETWORK, "the issuer of its tokens has not answered");
        }
        latch_wait(link->stop, REGISTRY_TOKEN_POLL_MS);
        if (!latch_check(link->stop, error)) break;
    }
    return false;
}

static const JsonNode *registry_link_try(RegistryLink *link, const RegistryRequest *asked,
                                         int64_t deadline_ms, Arena *arena, Error *error) {
    Buffer token = {0};
    if (link->tokens != NULL && !registry_link_await_token(link, deadline_ms, &token, error)) {
        secret_release(&token);
        return NULL;
    }
    HttpRequest request = {.base = &link->url,
                           .bearer = link->tokens != NULL ? buffer_bytes(&token) : link->token,
                           .tls = link->tls,
                           .method = asked->method,
                           .target = asked->target,
                           .accept = REGISTRY_MEDIA_TYPE ", application/json",
                           .headers = link->headers,
                           .content_type = asked->body.size > 0 ? REGISTRY_MEDIA_TYPE : NULL,
                           .body = asked->body,
                           .deadline_ms = deadline_ms,
                           .stop = link->stop};
    HttpResponse response = {0};
    bool answered = link->memory != NULL
                        ? registry_memory_answer(link->memory, asked, &response, error)
                        : http_ask(&request, &response, error);
    secret_release(&token);
    Bytes body;
    answered = answered && arena_keep_buffer(arena, &response.body, &body, error);
    buffer_release(&response.body);
    if (!answered && error->code == ERROR_DENIED) {
        error_hint(error,
                   "%s_CA names the authorities to trust; _CERT and _KEY are what weir shows",
                   link->variables);
    }
    if (!answered) return NULL;
    const JsonNode *reply = json_parse(body, arena, error);
    if (reply == NULL && error_is_hosts(error)) return NULL;
    if (response.status != 200) {
        registry_link_refuse(link, response.status, reply, error);
        return NULL;
    }
    if (reply == NULL && error->code == ERROR_DECODE) {
        error_set(error, ERROR_SOURCE, "its reply is not JSON");
        error_hint(error, "check the registry's URL, with its path");
    }
    return reply;
}

static void registry_link_warn(RegistryLink *link, const Error *fault) {
    if (link->warned || clock_steady_ms() - link->failing_since_ms < REGISTRY_SILENT_MS) return;
    link->warned = true;
    Error warning = *fault;
    error_wrap(&warning, "waiting for the schema registry at %s", link->name);
    error_hint(&warning, "no record is skipped meanwhile");
    warnings_give(link->warnings, &warning);
}

// How much longer this outage may last.
static int64_t registry_link_patience_ms(const RegistryLink *link) {
    int64_t timeout_ms = link->answered ? link->timeout_ms : link->first_timeout_ms;
    return timeout_ms < 0 ? INT64_MAX : timeout_ms - (clock_steady_ms() - link->failing_since_ms);
}

const JsonNode *registry_link_ask(RegistryLink *link, const RegistryRequest *request, Arena *arena,
                                  Error *error) {
    if (!link->failing) link->failing_since_ms = clock_steady_ms();
    for (int64_t pause_ms = REGISTRY_PAUSE_MIN_MS;;
         pause_ms = MIN(2 * pause_ms, REGISTRY_PAUSE_MAX_MS)) {
        if (!latch_check(link->stop, error)) return NULL;
        int64_t patience_ms = registry_link_patience_ms(link);
        int64_t try_ms = MAX(REGISTRY_TRY_MIN_MS, MIN(patience_ms, REGISTRY_TRY_MAX_MS));
        arena_reset(arena);
        const JsonNode *reply =
            registry_link_try(link, request, clock_steady_ms() + try_ms, arena, error);
        link->failing = reply == NULL && error->code == ERROR_NETWORK;
        if (!link->failing) {
            link->answered = true;
            link->warned = false;
            return reply;
        }
        patience_ms = registry_link_patience_ms(link);
        if (patience_ms <= 0) break;
        registry_link_warn(link, error);
        latch_wait(link->stop, MIN(pause_ms, patience_ms));
    }
    error->code = ERROR_SOURCE;
    error_wrap(error, "gave up after %.1f s",
               (double)(clock_steady_ms() - link->failing_since_ms) / 1000);
    error_hint(error, link->answered ? "--broker-timeout sets how long an outage is borne"
                                     : "check the registry's URL, and that it is running");
    return NULL;
}
