#include "net/http_client.h"

#include "base/base64.h"
#include "net/crypto/secret.h"
#include "net/socket.h"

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
    if (size == 1 && request->bearer.size == 0) return;
    size_t rest_size = 2 * size + request->bearer.size + request->body.size + KIB;
    if (buffer_reserve(text, rest_size) == NULL) return;
    if (request->bearer.size > 0) {
        buffer_append_text(text, "Authorization: Bearer ");
        buffer_append(text, request->bearer);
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
                  "Accept-Encoding: identity\r\nConnection: close\r\n",
                  request->target, address_name(&request->base->address).text, request->accept);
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

static bool http_receive(Socket *socket, const HttpRequest *request, Buffer *received,
                         HttpResponse *response, Error *error) {
    while (response->phase != HTTP_COMPLETE) {
        uint8_t *room = buffer_reserve(received, HTTP_RECEIVE_BYTES);
        size_t count;
        if (!buffer_check(received, error) ||
            !socket_receive_some(socket, room, HTTP_RECEIVE_BYTES, &count, request->deadline_ms,
                                 request->stop, error)) {
            return false;
        }
        received->size += count;
        Bytes rest = buffer_bytes(received);
        if (!http_response_feed(response, &rest, count == 0, error)) return false;
        buffer_consume(received, received->size - rest.size);
    }
    return true;
}

bool http_ask(const HttpRequest *request, HttpResponse *response, Error *error) {
    const Url *base = request->base;
    CHECK(!base->secure || request->tls != NULL);
    Socket *socket = socket_open_secure(&base->address, base->secure ? request->tls : NULL, error);
    Buffer received = {0};
    bool answered = socket != NULL && http_send(socket, request, error) &&
                    http_receive(socket, request, &received, response, error);
    secret_release(&received);
    socket_close(socket);
    return answered;
}
