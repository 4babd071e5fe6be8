// A file of users is taken or refused with a reason, and lets nobody in without the slow check. If
// the first byte is `+`, a name and a password follow, whose line must let in that user alone.
#include "cmd/api/users.h"
#include "fuzz/fuzz.h"

static void check_own_line(Bytes name, Bytes password, Arena *arena) {
    Buffer line = {0};
    Error error = {0};
    User given = {name, .is_read_only = password.size % 2};
    if (users_write_line(&line, given, password, 1000, &error)) {
        Users *users = users_parse(buffer_bytes(&line), arena, &error);
        const User *user;
        CHECK(users != NULL && users_check(users, name, password, true, &user) == LOGIN_ACCEPTED);
        CHECK(bytes_equal(user->name, name) && user->is_read_only == given.is_read_only);
        CHECK(users_check(users, name, password, false, &user) == LOGIN_ACCEPTED);
        CHECK(users_check(users, bytes_drop(name, 1), password, true, &user) == LOGIN_REFUSED);
    } else {
        CHECK(error.code == ERROR_USAGE);
    }
    buffer_release(&line);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Arena arena = {0};
    Error error = {0};
    Bytes text = {data, size}, name;
    Users *users = users_parse(text, &arena, &error);
    CHECK((users == NULL) == (error.code == ERROR_USAGE));
    bytes_cut(&text, ':', &name);
    const User *user;
    CHECK(users == NULL || users_check(users, name, text, false, &user) == LOGIN_WOULD_BLOCK);
    if (bytes_start_with(name, BYTES("+"))) check_own_line(bytes_drop(name, 1), text, &arena);
    arena_release(&arena);
    return 0;
}
