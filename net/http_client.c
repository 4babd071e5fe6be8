#include "net/http_client.h"

#include "base/base64.h"
#include "net/socket.h"

#define HTTP_RECEIVE_BYTES (16 * KIB)

static void http_write_credentials(Buffer *text, const Url *url) {
    if (url->user.size == 0 && url->password.size == 0) return;
    Buffer pair = {0};
    buffer_append(&pair, url->user);
    buffer_append_byte(&pair, ':');
    buffer_append(&pair, url->password);
    buffer_append_text(text, "Authorization: Basic ");
    base64_append(text, buffer_bytes(&pair));
    buffer_append_text(text, "\r\n");
    text->failed |= pair.failed;
    buffer_release(&pair);
}

static bool http_send(Socket *socket, const HttpRequest *request, Error *error) {
    Buffer text = {0};
    buffer_printf(&text, "%s ", request->method);
    buffer_append(&text, request->base->path);
    buffer_printf(&text,
                  "%s HTTP/1.1\r\nHost: %s\r\nUser-Agent: weir\r\nAccept: %s\r\n"
                  "Accept-Encoding: identity\r\nConnection: close\r\n",
                  request->target, address_name(&request->base->address).text, request->accept);
    http_write_credentials(&text, request->base);
    if (request->content_type != NULL) {
        buffer_printf(&text, "Content-Type: %s\r\nContent-Length: %zu\r\n", request->content_type,
                      request->body.size);
    }
    buffer_append_text(&text, "\r\n");
    if (request->content_type != NULL) buffer_append(&text, request->body);
    bool sent =
        buffer_check(&text, error) &&
        socket_send_all(socket, buffer_bytes(&text), request->deadline_ms, request->stop, error);
    buffer_release(&text);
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
    CHECK(!request->base->secure);
    Socket *socket = socket_open(&request->base->address, error);
    Buffer received = {0};
    bool answered = socket != NULL && http_send(socket, request, error) &&
                    http_receive(socket, request, &received, response, error);
    buffer_release(&received);
    socket_close(socket);
    return answered;
}
