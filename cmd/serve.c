#include "cmd/serve.h"

#include <errno.h>
#include <termios.h>
#include <unistd.h>

#include "base/file.h"
#include "net/crypto/secret.h"

#define USERS_FILE_BYTES_MAX MIB

enum { PASSWORD_BYTES_MAX = 1024 };

static bool users_load(Command *command, Error *error) {
    Buffer text = {0};
    if (file_read_all(command->users_path, USERS_FILE_BYTES_MAX, &text, error)) {
        command->api.users = users_parse(buffer_bytes(&text), &command->arena, error);
    }
    buffer_release(&text);
    if (command->api.users != NULL) return true;
    error_recast(error, ERROR_USAGE);
    error_wrap(error, "could not use --users %.200s", command->users_path);
    return error_hint(error, "`weir user NAME >> FILE` adds a line to such a file");
}

static bool site_secure(Site *site, const Command *command, Error *error) {
    TlsSettings settings = command->server_tls;
    if (settings.certificate.path == NULL) return true;
    settings.is_server = true;
    settings.protocols = "h2,http/1.1";
    site->tls = tls_config_create(&settings, error);
    return site->tls != NULL;
}

bool sites_prepare(Command *command, Error *error) {
    Fence *fence = &command->fence;
    Arena *arena = &command->arena;
    const char *users = command->users_path, *state = command->service.state_path;
    if (users != NULL && command->allows_anybody) {
        return error_set(error, ERROR_USAGE, "--users and --no-auth exclude each other");
    }
    const char *certificate = command->server_tls.certificate.path,
               *key = command->server_tls.key.path;
    if (key != NULL && certificate == NULL) {
        return error_set(error, ERROR_USAGE, "--tls-key needs --tls-cert");
    }
    command->settings.fence = fence;
    // The next start would run, unfenced, whatever a client had added to the script.
    const char *script = command->path_count > 0 ? command->paths[0] : NULL;
    const char *own[] = {certificate, key, users, state, script};
    for (size_t at = 0; at < COUNT_OF(own); at++) {
        if (own[at] != NULL && !fence_bar(fence, own[at], arena, error)) return false;
    }
    return (users == NULL || users_load(command, error)) &&
           (command->data_path == NULL || fence_set_root(fence, command->data_path, arena, error));
}

bool site_open(Site *site, const Command *command, const Address *address, Error *error) {
    if (address->port == 0) return true;
    if (!site_secure(site, command, error)) return false;
    ServerSettings settings = command->server;
    settings.tls = site->tls;
    settings.address = *address;
    settings.may_leave_loopback = command->users_path != NULL || command->allows_anybody;
    settings.thread_count = address == &command->metrics_address ? 1 : 0;
    settings.has_fellows &= address != &command->metrics_address;
    site->address = address;
    site->server = server_open(&settings, error);
    if (site->server == NULL && error->code == ERROR_USAGE) {
        error_hint(error, "add --users FILE, or --no-auth to let anybody in");
    }
    return site->server != NULL;
}

bool site_start(Site *site, const Command *command, ApiSettings api, Error *error) {
    if (site->server == NULL) return true;
    const ApiSettings *given = &command->api;
    api.server = site->server;
    api.users = given->users;
    api.is_on_loopback = server_is_on_loopback(site->server);
    api.host = site->address->host;
    if (command->advertised.port != 0) api.advertised_host = command->advertised.host;
    api.origins = given->origins;
    api.origin_count = given->origin_count;
    api.is_fenced = true;
    api.push_query_max = given->push_query_max;
    api.stuck_after_ms = given->stuck_after_ms;
    site->handler = api_create(&api, error);
    return site->handler != NULL && server_start(site->server, site->handler, error);
}

void site_close(Site *site) {
    server_close(site->server);
    if (site->handler != NULL) site->handler->destroy(site->handler);
    tls_config_release(site->tls);
    *site = (Site){0};
}

// One line of standard input, read a byte at a time so that no buffer keeps a copy.
static bool password_read(uint8_t room[PASSWORD_BYTES_MAX], Bytes *password, Error *error) {
    for (*password = (Bytes){room, 0}; password->size < PASSWORD_BYTES_MAX; password->size++) {
        ssize_t count = read(STDIN_FILENO, room + password->size, 1);
        if (count < 0) {
            return error_set_errno(error, errno == EINTR ? ERROR_STOPPED : ERROR_SYSTEM,
                                   "could not read the password");
        }
        if (count > 0 && room[password->size] != '\n') continue;
        password->size -= bytes_end_with(*password, BYTES("\r"));
        return true;
    }
    return error_set(error, ERROR_USAGE, "a password is shorter than %d bytes", PASSWORD_BYTES_MAX);
}

static bool password_ask(const char *prompt, uint8_t room[PASSWORD_BYTES_MAX], Bytes *password,
                         Error *error) {
    struct termios before;
    if (tcgetattr(STDIN_FILENO, &before) != 0) return password_read(room, password, error);
    struct termios unseen = before;
    unseen.c_lflag = (unseen.c_lflag & ~(tcflag_t)ECHO) | ECHONL;
    tcsetattr(STDIN_FILENO, TCSANOW, &unseen);
    bool is_read = file_write_all(STDERR_FILENO, "standard error", bytes_of(prompt), error) &&
                   password_read(room, password, error);
    tcsetattr(STDIN_FILENO, TCSANOW, &before);
    return is_read;
}

bool serve_write_user(const Command *command, Buffer *line, Error *error) {
    uint8_t rooms[2][PASSWORD_BYTES_MAX];
    Bytes password, again;
    bool is_written =
        password_ask("Password: ", rooms[0], &password, error) &&
        (!isatty(STDIN_FILENO) || (password_ask("Again: ", rooms[1], &again, error) &&
                                   (bytes_equal(password, again) ||
                                    error_set(error, ERROR_USAGE, "the passwords differ")))) &&
        users_write_line(line, (User){bytes_of(command->sql), command->is_read_only}, password,
                         command->iterations, error);
    secret_wipe(rooms, sizeof rooms);
    return is_written;
}
