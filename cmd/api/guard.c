// A page can make its reader's browser send requests here in two ways. It can send them across
// origins, which Origin gives away. Or it can have its own name resolve to this machine, so that
// the origins agree, which Host gives away; a browser has no password of ours for that name.
#include "base/base64.h"
#include "cmd/api/visit.h"
#include "net/http_client.h"

static Bytes authority_host(Bytes authority) {
    Bytes host;
    bytes_cut(&authority, bytes_start_with(authority, BYTES("[")) ? ']' : ':', &host);
    return host;
}

// What follows the scheme. Empty for `null`, and for any scheme but the web's.
static Bytes origin_authority(Bytes origin) {
    if (bytes_start_with(origin, BYTES("http://"))) return bytes_drop(origin, strlen("http://"));
    if (bytes_start_with(origin, BYTES("https://"))) return bytes_drop(origin, strlen("https://"));
    return BYTES("");
}

static bool host_is_number(Bytes host) {
    for (size_t at = 0; at < host.size && host.data[0] != '['; at++) {
        if (!ascii_is_digit(host.data[at]) && host.data[at] != '.') return false;
    }
    return true;
}

// No stranger can choose where it leads.
static bool host_is_ours(const ApiSettings *settings, Bytes authority) {
    Bytes host = authority_host(authority);
    const char *names[] = {"localhost", settings->host, settings->advertised_host};
    bool is_ours = host_is_number(host);
    for (size_t at = 0; at < COUNT_OF(names); at++) {
        is_ours |= names[at] != NULL && bytes_equal_any_case(host, bytes_of(names[at]));
    }
    for (uint32_t at = 0; at < settings->origin_count; at++) {
        is_ours |= bytes_equal_any_case(
            host, authority_host(origin_authority(bytes_of(settings->origins[at]))));
    }
    return is_ours;
}

static bool visit_refuse_stranger(Visit *visit, const char *header, Bytes value) {
    Error error;
    error_set(&error, ERROR_DENIED, "the server takes no requests with the %s \"%.*s\"", header,
              BYTES_SHOWN(value));
    error_hint(&error, "--allow-origin URL admits that URL's pages and its host");
    return visit_fail(visit, CODE_FORBIDDEN, &error);
}

bool visit_check_origin(Visit *visit, const char **foreign_origin) {
    const ApiSettings *settings = &visit->api->settings;
    const Bytes *headers = visit->request->headers;
    Bytes host = headers[HEADER_HOST].data == NULL ? BYTES("") : headers[HEADER_HOST];
    Bytes origin = headers[HEADER_ORIGIN], site = headers[HEADER_FETCH_SITE];
    bool needs_our_host =
        settings->is_on_loopback || (origin.data != NULL && settings->users == NULL);
    if (needs_our_host && !host_is_ours(settings, host)) {
        return visit_refuse_stranger(visit, "Host", host);
    }
    if (origin.data == NULL) {
        return site.data == NULL || !bytes_end_with(site, BYTES("-site")) ||
               bytes_equal(visit->request->method, BYTES("GET")) ||
               visit_refuse_stranger(visit, "Sec-Fetch-Site", site);
    }
    for (uint32_t at = 0; at < settings->origin_count; at++) {
        if (!bytes_equal_any_case(origin, bytes_of(settings->origins[at]))) continue;
        *foreign_origin = settings->origins[at];
        return true;
    }
    return (host.size > 0 && bytes_equal_any_case(origin_authority(origin), host)) ||
           visit_refuse_stranger(visit, "Origin", origin);
}

// credentials := "Basic" SP base64(name ":" password). `room` has the header's size.
static Login visit_try_credentials(Visit *visit, uint8_t *room) {
    Bytes header = visit->request->headers[HEADER_AUTHORIZATION], scheme, name;
    if (header.data == NULL || !bytes_cut(&header, ' ', &scheme) ||
        !bytes_equal_any_case(scheme, BYTES("Basic"))) {
        return LOGIN_REFUSED;
    }
    Bytes password = {room, 0};
    if (!base64_decode(room, &password.size, bytes_trim(header)) ||
        !bytes_cut(&password, ':', &name)) {
        return LOGIN_REFUSED;
    }
    if (http_is_token(bytes_trim(header))) visit->credentials = bytes_trim(header);
    return users_check(visit->api->settings.users, name, password, visit->may_block, &visit->user);
}

bool visit_log_in(Visit *visit) {
    if (visit->api->settings.users == NULL) return true;
    Error error;
    uint8_t *room =
        arena_reserve(visit->arena, visit->request->headers[HEADER_AUTHORIZATION].size, &error);
    if (room == NULL) return visit_fail(visit, CODE_SERVER_ERROR, &error);
    switch (visit_try_credentials(visit, room)) {
    case LOGIN_ACCEPTED: return true;
    case LOGIN_WOULD_BLOCK: visit->would_block = true; return false;
    case LOGIN_SWAMPED:
        return visit_refuse(visit, CODE_TOO_MANY_REQUESTS, "too many passwords are being tried");
    default:
        visit->response->headers = "www-authenticate: Basic realm=\"weir\", charset=\"UTF-8\"\r\n";
        return visit_refuse(visit, CODE_UNAUTHORIZED, "the user and password are missing or wrong");
    }
}
