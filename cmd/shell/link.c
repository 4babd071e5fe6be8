#include "cmd/shell/link.h"

#include "base/clock.h"

#define MEDIA_TYPE "application/vnd.ksql.v1+json"

enum { SEND_TIMEOUT_MS = 15 * 1000 };

bool errand_begin(Errand *errand, const Link *link, const char *path, Bytes body, const Latch *stop,
                  Error *error) {
    *errand = (Errand){.link = link};
    const char *method = body.size == 0 ? "GET" : "POST";
    if (link->handler != NULL) {
        Request request = {.method = bytes_of(method), .path = bytes_of(path), .body = body};
        request.headers[HEADER_ACCEPT] = BYTES(MEDIA_TYPE);
        errand->is_begun = call_begin(&errand->near, link->handler, &request, error);
        return errand->is_begun;
    }
    HttpRequest request = {.base = &link->url,
                           .tls = link->tls,
                           .method = method,
                           .target = path,
                           .accept = MEDIA_TYPE ", application/json",
                           .content_type = body.size == 0 ? NULL : MEDIA_TYPE,
                           .body = body,
                           .deadline_ms = clock_steady_ms() + SEND_TIMEOUT_MS,
                           .stop = stop};
    errand->is_begun = true;
    return http_begin(&errand->far, &request, error);
}

bool errand_advance(Errand *errand, int64_t timeout_ms, const Latch *stop, Error *error) {
    if (errand->link->handler != NULL) {
        bool is_read = call_read(&errand->near, &errand->body, stop, timeout_ms, error);
        errand->status = errand->near.exchange.response.status;
        errand->has_ended = errand->near.has_ended;
        return is_read;
    }
    HttpResponse *response = &errand->far.response;
    if (!http_advance(&errand->far, clock_steady_ms() + timeout_ms, stop, error)) return false;
    buffer_append(&errand->body, buffer_bytes(&response->body));
    response->body.size = 0;
    if (response->phase > HTTP_HEADERS) errand->status = response->status;
    errand->has_ended = response->phase == HTTP_COMPLETE;
    return buffer_check(&errand->body, error);
}

void errand_end(Errand *errand) {
    if (errand->is_begun && errand->link->handler != NULL) call_end(&errand->near);
    if (errand->is_begun && errand->link->handler == NULL) http_end(&errand->far);
    buffer_release(&errand->body);
}
