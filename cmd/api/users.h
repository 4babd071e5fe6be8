// users.h: who may use the server. A file has a line for each user, besides blank ones and
// comments:
//
//     name:role:pbkdf2-sha256:iterations:salt:hash
//
// The role is `full` or `read-only`, and the last two are in base64. Any thread may check a
// password.
#ifndef CMD_API_USERS_H
#define CMD_API_USERS_H

#include "base/arena.h"
#include "base/buffer.h"

typedef struct Users Users;

typedef struct {
    Bytes name;
    bool is_read_only;
} User;

// They live in the arena. A mistake is ERROR_USAGE, which gives its line and quotes none of it.
MUST_CHECK Users *users_parse(Bytes text, Arena *arena, Error *error);

// Appends a user's line, with a fresh salt. 0 iterations are the default.
MUST_CHECK bool users_write_line(Buffer *line, User user, Bytes password, uint32_t iterations,
                                 Error *error);

typedef enum {
    LOGIN_ACCEPTED,
    LOGIN_REFUSED,
    LOGIN_WOULD_BLOCK,
    LOGIN_SWAMPED, // Wrong passwords are coming faster than they can be checked.
} Login;

// A password is slow to check until it has once been found right. Only `may_block` allows that.
Login users_check(Users *users, Bytes name, Bytes password, bool may_block, const User **user);

#endif
