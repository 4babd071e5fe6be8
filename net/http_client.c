#include "net/http_client.h"

#include "base/base64.h"
#include "base/clock.h"
#include "net/crypto/secret.h"

#define HTTP_RECEIVE_BYTES (16 * KIB)

bool http_is_token(Bytes text) {
    bool is_token = text.size > 0;
    for (size_t at = 0; at < text.size; at++) {
        is_token &= (uint8_t)(text.data[at] - '!') <= '~' - '!';
    }
    return is_token;
}

// Room for all that is to come is made first, since what a buffer outgrows cannot be wiped.
static void http_write_credentials(Buffer *text, const HttpRequest *request) {
    const Url *url = request->base;
    size_t size = url->user.size + 1 + url->password.size;
    Bytes token = request->basic.size > 0 ? request->basic : request->bearer;
    if (size == 1 && token.size == 0) return;
    size_t rest_size = 2 * size + token.size + request->body.size + KIB;
    if (buffer_reserve(text, rest_size) == NULL) return;
    if (token.size > 0) {
        buffer_printf(text, "Authorization: %s ", request->basic.size > 0 ? "Basic" : "Bearer");
        buffer_append(text, token);
    } else {
        Buffer pair = {0};
        if (buffer_reserve(&pair, size) == NULL) text->failed = true;
        buffer_append(&pair, url->user);
        buffer_append_byte(&pair, ':');
        buffer_append(&pair, url->password);
        buffer_append_text(text, "Authorization: Basic ");
        base64_append(text, buffer_bytes(&pair));
        secret_release(&pair);
    }
    buffer_append_text(text, "\r\n");
}

static bool http_send(Socket *socket, const HttpRequest *request, Error *error) {
    Buffer text = {0};
    buffer_printf(&text, "%s ", request->method);
    buffer_append(&text, request->base->path);
    buffer_printf(&text,
                  "%s HTTP/1.1\r\nHost: %s\r\nUser-Agent: weir\r\nAccept: %s\r\n"
                  "Accept-Encoding: identity\r\nConnection: %s\r\n",
                  request->target, address_name(&request->base->address).text, request->accept,
                  request->keeps_alive ? "keep-alive" : "close");
    if (request->headers != NULL) buffer_append_text(&text, request->headers);
    http_write_credentials(&text, request);
    if (request->content_type != NULL) {
        buffer_printf(&text, "Content-Type: %s\r\nContent-Length: %zu\r\n", request->content_type,
                      request->body.size);
    }
    buffer_append_text(&text, "\r\n");
    if (request->content_type != NULL) buffer_append(&text, request->body);
    bool sent =
        buffer_check(&text, error) &&
        socket_send_all(socket, buffer_bytes(&text), request->deadline_ms, request->stop, error);
    secret_release(&text);
    return sent;
}

bool http_begin(HttpCall *call, const HttpRequest *request, Error *error) {
    const Url *base = request->base;
    CHECK(!base->secure || request->tls != NULL);
    const TlsConfig *tls = base->secure ? request->tls : NULL;
    *call =
        (HttpCall){.socket = request->kept != NULL
                                 ? request->kept
                                 : socket_open_as(&base->address, base->address.host, tls, error)};
    return call->socket != NULL && http_send(call->socket, request, error);
}

// Takes in bytes that have been put in the room after those received.
static bool http_take(HttpCall *call, size_t count, Error *error) {
    call->received.size += count;
    Bytes rest = buffer_bytes(&call->received);
    if (!http_response_feed(&call->response, &rest, count == 0, error)) return false;
    buffer_consume(&call->received, call->received.size - rest.size);
    return true;
}

bool http_advance(HttpCall *call, int64_t until_ms, const Latch *stop, Error *error) {
    uint8_t *room = buffer_reserve(&call->received, HTTP_RECEIVE_BYTES);
    size_t count;
    while (buffer_check(&call->received, error) && latch_check(stop, error) &&
           socket_receive(call->socket, room, HTTP_RECEIVE_BYTES, &count, error)) {
        if (count > 0 || socket_ended(call->socket)) return http_take(call, count, error);
        if (clock_steady_ms() >= until_ms) return true;
        struct pollfd entries[] = {socket_interest(call->socket, POLLIN),
                                   {stop->descriptor, POLLIN, 0}};
        int64_t wake_ms = socket_wake_ms(call->socket);
        if (!poll_until(entries, COUNT_OF(entries), MIN(until_ms, wake_ms), error)) break;
    }
    return false;
}

void http_end(HttpCall *call) {
    secret_release(&call->received);
    buffer_release(&call->response.body);
    socket_close(call->socket);
}

bool http_ask(const HttpRequest *request, HttpResponse *response, Error *error) {
    HttpCall call;
    bool is_sound = http_begin(&call, request, error);
    while (is_sound && call.response.phase != HTTP_COMPLETE) {
        uint8_t *room = buffer_reserve(&call.received, HTTP_RECEIVE_BYTES);
        size_t count;
        is_sound = buffer_check(&call.received, error) &&
                   socket_receive_some(call.socket, room, HTTP_RECEIVE_BYTES, &count,
                                       request->deadline_ms, request->stop, error) &&
                   http_take(&call, count, error);
    }
    *response = call.response;
    call.response.body = (Buffer){0};
    http_end(&call);
    return is_sound;
}
