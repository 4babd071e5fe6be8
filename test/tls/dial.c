// A client for tests: dial PORT [NAME=VALUE...]. It connects to that port of 127.0.0.1 and sends
// standard input, then copies the reply to standard output until the server closes. Standard error
// gets what was agreed, or the fault. With a port of 0 it only loads its settings.
#include <stdio.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/file.h"
#include "net/socket.h"

static const char *setting(char **arguments, const char *name, const char *otherwise) {
    for (size_t size = strlen(name); *arguments != NULL; arguments++) {
        if (strncmp(*arguments, name, size) == 0 && (*arguments)[size] == '=') {
            return *arguments + size + 1;
        }
    }
    return otherwise;
}

// Reads of many sizes take records both whole and in parts.
static bool converse(Socket *socket, Error *error) {
    static uint8_t room[100000];
    static const size_t sizes[] = {4, sizeof room, 1000, 16384, 16385, 40000};
    int64_t deadline_ms = clock_steady_ms() + 60000;
    Buffer request = {0};
    bool is_sound = file_read_all("/dev/stdin", 64 * MIB, &request, error) &&
                    socket_send_all(socket, buffer_bytes(&request), deadline_ms, NULL, error);
    buffer_release(&request);
    for (size_t turn = 0, count = 1; is_sound && count > 0; turn++) {
        is_sound = socket_receive_some(socket, room, sizes[turn % COUNT_OF(sizes)], &count,
                                       deadline_ms, NULL, error);
        fwrite(room, 1, count, stdout);
    }
    if (is_sound) {
        const TlsSession *session = socket_tls(socket);
        fprintf(stderr, "%s [%.*s]\n", tls_summary(session).text,
                BYTES_SHOWN(tls_protocol(session)));
    }
    return is_sound;
}

int main(int count, char **arguments) {
    CHECK(count >= 2);
    const char *version = setting(arguments, "version", NULL),
               *checks = setting(arguments, "checks", "all");
    TlsSettings settings = {
        .authorities = {setting(arguments, "ca", NULL), setting(arguments, "ca_text", NULL)},
        .certificate.path = setting(arguments, "certificate", NULL),
        .key.path = setting(arguments, "key", NULL),
        .key_password = setting(arguments, "password", NULL),
        .trusts_anyone = strcmp(checks, "none") == 0,
        .ignores_host = strcmp(checks, "chain") == 0,
        .protocols = setting(arguments, "protocols", NULL),
    };
    if (version != NULL) {
        settings.version_min = settings.version_max =
            strcmp(version, "1.2") == 0 ? TLS_1_2 : TLS_1_3;
    }
    Error error = {0};
    Address address = {"127.0.0.1", (uint16_t)strtoul(arguments[1], NULL, 10)};
    TlsConfig *config = tls_config_create(&settings, &error);
    bool is_sound = config != NULL;
    if (is_sound && address.port != 0) {
        Socket *socket =
            socket_open_as(&address, setting(arguments, "host", "localhost"), config, &error);
        is_sound = socket != NULL && converse(socket, &error);
        socket_close(socket);
    }
    tls_config_release(config);
    if (is_sound) return 0;
    char text[ERROR_TEXT_SIZE];
    error_text(&error, text);
    fprintf(stderr, "%s: %s; %s\n", error_code_name(error.code), text, error.hint);
    return 3; // The sanitizers exit with 1.
}
