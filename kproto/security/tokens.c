#include "kproto/security/tokens.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/memory.h"
#include "base/threads.h"
#include "base/value/number.h"
#include "net/crypto/secret.h"
#include "net/http_client.h"
#include "json/tree.h"

enum {
    TOKENS_FETCH_MS = 30000,
    TOKENS_PAUSE_MS = 1000,       // After a fault, the issuer is left alone for so long.
    TOKENS_PATIENCE_MS = 1000,    // How long a login waits for a new token, while the old is good.
    TOKENS_UNTOLD_LIFE_MS = 2000, // A token of unknown life serves only the logins at hand.
    TOKENS_LIFE_S_MAX = 366 * 86400,
};

struct KafkaTokens {
    KafkaTokenSource source;
    Arena arena;
    const char *path; // Of the file; NULL for an issuer.
    Url url;
    const char *target; // What the URL has after its path: a slash, a query.
    Buffer client;      // The URL's credentials.
    TlsConfig *tls;
    Latch stop;
    bool has_stop;

    pthread_mutex_t lock; // For the rest.
    pthread_t thread;
    bool has_thread, is_fetching;
    int64_t fetch_ms; // When the latest fetch began or, if it is over, ended.
    Buffer token;
    int64_t refresh_ms, expiry_ms;
    Error fault; // Of the latest fetch.
};

static bool tokens_read_file(const char *path, Buffer *token, Error *error) {
    if (buffer_reserve(token, 3 * KAFKA_TOKEN_BYTES_MAX) == NULL) return buffer_check(token, error);
    if (!file_read_all(path, KAFKA_TOKEN_BYTES_MAX, token, error)) return false;
    Bytes text = bytes_trim(buffer_bytes(token));
    memmove(token->data, text.data, text.size);
    token->size = text.size;
    return http_is_token(buffer_bytes(token)) ||
           error_set(error, ERROR_USAGE, "\"%s\" does not hold one token and nothing else", path);
}

// Only the standard word is quoted: an issuer's prose may echo the request.
static bool token_refuse(int status, const JsonNode *reply, Error *error) {
    static const char *const words[] = {"invalid_request",     "invalid_client",
                                        "invalid_grant",       "invalid_scope",
                                        "unauthorized_client", "unsupported_grant_type"};
    bool may_pass = status == 408 || status == 429 || status >= 500;
    error_set(error, may_pass ? ERROR_NETWORK : ERROR_DENIED, "it answered HTTP %d", status);
    Bytes word;
    for (size_t row = 0; row < COUNT_OF(words); row++) {
        if (json_get_text(json_member(reply, "error"), &word) &&
            bytes_equal(word, bytes_of(words[row]))) {
            error_set(error, error->code, "it answered HTTP %d: %s", status, words[row]);
        }
    }
    return !may_pass && error_hint(error, "check the client's id, secret and scope, and the URL");
}

bool kafka_token_read(int status, Bytes body, Buffer *token, int64_t *life_ms, Error *error) {
    Arena arena = {0};
    Error fault = {0};
    const JsonNode *reply = json_parse(body, &arena, &fault);
    Bytes text = BYTES("");
    bool is_read = status == 200 && json_get_text(json_member(reply, "access_token"), &text) &&
                   text.size <= KAFKA_TOKEN_BYTES_MAX && http_is_token(text);
    if (is_read) {
        const JsonNode *life = json_member(reply, "expires_in"); // Some issuers put it in quotes.
        int64_t life_s;
        if (life == NULL || !number_parse_int64(life->text, &life_s) || life_s < 0) life_s = 0;
        *life_ms = MIN(life_s, TOKENS_LIFE_S_MAX) * 1000;
        buffer_append(token, text);
    } else if (error_is_hosts(&fault)) {
        *error = fault;
    } else if (status == 200) {
        error_set(error, ERROR_PROTOCOL, "its reply holds no access_token that can be used");
    } else {
        token_refuse(status, reply, error);
    }
    arena_release(&arena);
    return is_read && buffer_check(token, error);
}

static bool tokens_ask(const KafkaTokens *tokens, Buffer *token, int64_t *life_ms, Error *error) {
    Buffer form = {0};
    buffer_append_text(&form, "grant_type=client_credentials");
    if (tokens->source.scope.size > 0) buffer_append_text(&form, "&scope=");
    url_append_segment(&form, tokens->source.scope);
    HttpRequest request = {.base = &tokens->url,
                           .tls = tokens->tls,
                           .method = "POST",
                           .target = tokens->target,
                           .accept = "application/json",
                           .content_type = "application/x-www-form-urlencoded",
                           .body = buffer_bytes(&form),
                           .deadline_ms = clock_steady_ms() + TOKENS_FETCH_MS,
                           .stop = &tokens->stop};
    HttpResponse response = {0};
    bool is_given =
        buffer_check(&form, error) && http_ask(&request, &response, error) &&
        kafka_token_read(response.status, buffer_bytes(&response.body), token, life_ms, error);
    secret_release(&response.body);
    buffer_release(&form);
    return is_given || error_wrap(error, "could not get a token from %s",
                                  address_name(&tokens->url.address).text);
}

static void *tokens_fetch(void *context) {
    KafkaTokens *tokens = context;
    Buffer token = {0};
    Error fault = {0};
    int64_t start_ms = clock_steady_ms(), life_ms = 0;
    bool is_given = tokens_ask(tokens, &token, &life_ms, &fault);
    pthread_mutex_lock(&tokens->lock);
    tokens->is_fetching = false;
    tokens->fetch_ms = clock_steady_ms();
    tokens->fault = is_given ? (Error){0} : fault;
    if (is_given) {
        Buffer old = tokens->token;
        tokens->token = token;
        token = old;
        int64_t least_ms = tokens->fetch_ms + (life_ms > 0 ? 100 : TOKENS_UNTOLD_LIFE_MS);
        tokens->refresh_ms = MAX(start_ms + life_ms / 4 * 3, least_ms);
        tokens->expiry_ms = MAX(start_ms + life_ms / 20 * 19, least_ms);
    }
    pthread_mutex_unlock(&tokens->lock);
    secret_release(&token);
    return NULL;
}

static bool tokens_start_fetch(KafkaTokens *tokens, int64_t now_ms, Error *error) {
    if (tokens->has_thread) pthread_join(tokens->thread, NULL);
    tokens->has_thread = thread_start(&tokens->thread, tokens_fetch, tokens, error);
    tokens->is_fetching = tokens->has_thread;
    tokens->fetch_ms = now_ms;
    return tokens->has_thread;
}

static bool tokens_take_issued(KafkaTokens *tokens, Buffer *token, Error *error) {
    int64_t now_ms = clock_steady_ms();
    bool has_failed = tokens->fault.code != ERROR_NONE;
    bool is_resting = has_failed && now_ms - tokens->fetch_ms < TOKENS_PAUSE_MS;
    if (now_ms >= tokens->refresh_ms && !tokens->is_fetching && !is_resting &&
        !tokens_start_fetch(tokens, now_ms, error)) {
        return false;
    }
    bool is_good = now_ms < tokens->expiry_ms;
    if (tokens->is_fetching && (!is_good || now_ms - tokens->fetch_ms < TOKENS_PATIENCE_MS)) {
        return true;
    }
    if (!is_good || (has_failed && tokens->fault.code != ERROR_NETWORK)) {
        *error = tokens->fault;
        return false;
    }
    buffer_append(token, buffer_bytes(&tokens->token));
    return buffer_check(token, error);
}

bool kafka_tokens_take(KafkaTokens *tokens, Buffer *token, Error *error) {
    if (tokens->path != NULL) {
        if (tokens_read_file(tokens->path, token, error)) return true;
        error->code = ERROR_NETWORK; // It was good at the start, so it may be being replaced.
        return false;
    }
    pthread_mutex_lock(&tokens->lock);
    bool is_sound = tokens_take_issued(tokens, token, error);
    pthread_mutex_unlock(&tokens->lock);
    return is_sound;
}

// file:/path, file:///path and file:path
static bool tokens_open_file(KafkaTokens *tokens, const char *path, Error *error) {
    tokens->path = strncmp(path, "//", 2) == 0 ? path + 2 : path;
    Buffer token = {0};
    bool is_read = tokens_read_file(tokens->path, &token, error);
    secret_release(&token);
    return is_read;
}

static Bytes tokens_keep_client(KafkaTokens *tokens, Bytes text) {
    if (!tokens->source.encodes_client) return text;
    size_t start = tokens->client.size;
    url_append_segment(&tokens->client, text);
    return bytes_drop(buffer_bytes(&tokens->client), start);
}

static bool tokens_open_issuer(KafkaTokens *tokens, Error *error) {
    const KafkaTokenSource *source = &tokens->source;
    Bytes query = bytes_trim(bytes_of(source->url)), base;
    bool has_query = bytes_cut(&query, '?', &base);
    if (!url_parse(&tokens->url, base, &tokens->arena, error)) return false;
    if (has_query && !http_is_token(query)) {
        return error_set(error, ERROR_USAGE, "its query holds a byte that needs a %% escape");
    }
    bool has_slash = tokens->url.path.size == 0 || bytes_end_with(base, BYTES("/"));
    tokens->target = arena_printf(&tokens->arena, error, "%s%s%.*s", has_slash ? "/" : "",
                                  has_query ? "?" : "", (int)query.size, query.data);
    if (tokens->target == NULL) return false;
    if (source->client_id.size == 0 || source->client_secret.size == 0) {
        error_set(error, ERROR_USAGE, "an issuer needs a client's id and secret");
        return error_hint(error, "set %s.id and .client.secret", source->client_name);
    }
    size_t size = 3 * (source->client_id.size + source->client_secret.size) + KIB;
    if (buffer_reserve(&tokens->client, size) == NULL) return buffer_check(&tokens->client, error);
    tokens->url.user = tokens_keep_client(tokens, source->client_id);
    tokens->url.password = tokens_keep_client(tokens, source->client_secret);
    if (tokens->url.secure && (tokens->tls = tls_config_create(&source->tls, error)) == NULL) {
        return false;
    }
    tokens->has_stop = latch_open(&tokens->stop, error);
    return tokens->has_stop;
}

KafkaTokens *kafka_tokens_create(const KafkaTokenSource *source, Error *error) {
    KafkaTokens *tokens = memory_allocate(1, sizeof *tokens, error);
    if (tokens == NULL) return NULL;
    tokens->source = *source;
    pthread_mutex_init(&tokens->lock, NULL);
    Bytes scheme = BYTES("file:");
    if (bytes_start_with(bytes_of(source->url), scheme)
            ? tokens_open_file(tokens, source->url + scheme.size, error)
            : tokens_open_issuer(tokens, error)) {
        return tokens;
    }
    kafka_tokens_release(tokens);
    error_recast(error, ERROR_USAGE);
    error_wrap(error, "could not use %s", source->url_name);
    return NULL;
}

const char *kafka_tokens_path(const KafkaTokens *tokens) {
    return tokens->path;
}

void kafka_tokens_release(KafkaTokens *tokens) {
    if (tokens == NULL) return;
    if (tokens->has_stop) latch_raise(&tokens->stop);
    if (tokens->has_thread) pthread_join(tokens->thread, NULL);
    if (tokens->has_stop) latch_close(&tokens->stop);
    tls_config_release(tokens->tls);
    secret_release(&tokens->token);
    secret_release(&tokens->client);
    arena_release(&tokens->arena);
    pthread_mutex_destroy(&tokens->lock);
    memory_free(tokens);
}
