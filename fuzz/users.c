// A file of users is taken or refused with a reason, and lets nobody in without the slow check.
#include "cmd/api/users.h"
#include "fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Arena arena = {0};
    Error error = {0};
    Bytes text = {data, size}, name;
    Users *users = users_parse(text, &arena, &error);
    CHECK((users == NULL) == (error.code == ERROR_USAGE));
    bytes_cut(&text, ':', &name);
    const User *user;
    CHECK(users == NULL || users_check(users, name, text, false, &user) == LOGIN_WOULD_BLOCK);
    arena_release(&arena);
    return 0;
}
