#include "cmd/api/users.h"

#include <pthread.h>
#include <stdatomic.h>

#include "base/base64.h"
#include "base/value/number.h"
#include "net/crypto/hmac.h"
#include "net/crypto/secret.h"

#define SCHEME "pbkdf2-sha256"

enum {
    HASH_SIZE = 32,
    SALT_SIZE = 16,
    ITERATIONS_DEFAULT = 600 * 1000,
    ITERATIONS_MIN = 1000,
    ITERATIONS_MAX = 100 * 1000 * 1000,
    WAITERS_MAX = 8,
};

typedef struct {
    User user;
    uint32_t iterations;
    Bytes salt, hash;
    atomic_bool has_token;
    uint8_t token[HASH_SIZE]; // A quick hash of the right password, under the key of this process.
} Account;

struct Users {
    Account *accounts;
    size_t count;
    uint8_t key[HASH_SIZE];
    pthread_mutex_t hashing; // So that guesses take one core at most.
    atomic_uint waiter_count;
    atomic_bool has_refused; // The last slow check did.
};

static const char *role_name(bool is_read_only) {
    return is_read_only ? "read-only" : "full";
}

static bool name_is_sound(Bytes name) {
    for (size_t at = 0; at < name.size; at++) {
        if (name.data[at] <= ' ' || name.data[at] == ':' || name.data[at] == 0x7f) return false;
    }
    return name.size > 0 && name.data[0] != '#';
}

static Account *users_find(const Users *users, Bytes name) {
    for (size_t at = 0; at < users->count; at++) {
        if (bytes_equal(users->accounts[at].user.name, name)) return &users->accounts[at];
    }
    return NULL;
}

static bool field_decode(Bytes *field) {
    return base64_decode((uint8_t *)field->data, &field->size, *field);
}

// The line is the arena's, and is decoded in place. Returns what is wrong with it, or NULL.
static const char *account_parse(Account *account, Bytes line) {
    Bytes role, scheme, count;
    uint64_t iterations;
    bytes_cut(&line, ':', &account->user.name);
    bytes_cut(&line, ':', &role);
    bytes_cut(&line, ':', &scheme);
    bytes_cut(&line, ':', &count);
    bytes_cut(&line, ':', &account->salt);
    account->hash = line;
    account->user.is_read_only = bytes_equal(role, bytes_of(role_name(true)));
    if (!name_is_sound(account->user.name)) return "the name is empty, or has a space in it";
    if (!bytes_equal(role, bytes_of(role_name(account->user.is_read_only)))) {
        return "the role is neither full nor read-only";
    }
    if (!bytes_equal(scheme, BYTES(SCHEME)) || !number_parse_uint64(count, &iterations) ||
        iterations < ITERATIONS_MIN || iterations > ITERATIONS_MAX ||
        !field_decode(&account->salt) || account->salt.size < SALT_SIZE / 2 ||
        !field_decode(&account->hash) || account->hash.size != HASH_SIZE) {
        return "the password's hash is malformed";
    }
    account->iterations = (uint32_t)iterations;
    return NULL;
}

Users *users_parse(Bytes text, Arena *arena, Error *error) {
    Users *users = arena_allocate(arena, sizeof *users, error);
    if (users == NULL || !arena_keep(arena, &text, error) ||
        !secret_random(users->key, sizeof users->key, error)) {
        return NULL;
    }
    pthread_mutex_init(&users->hashing, NULL);
    for (size_t number = 1; text.size > 0; number++) {
        Bytes line;
        bytes_cut(&text, '\n', &line);
        line = bytes_trim(line);
        if (line.size == 0 || line.data[0] == '#') continue;
        users->accounts =
            arena_grow_array(arena, users->accounts, users->count, sizeof(Account), error);
        if (users->accounts == NULL) return NULL;
        Account *account = &users->accounts[users->count];
        const char *fault = account_parse(account, line);
        if (fault == NULL && users_find(users, account->user.name) != NULL) {
            fault = "the name is taken";
        }
        if (fault != NULL) {
            error_set(error, ERROR_USAGE, "line %zu: %s", number, fault);
            return NULL;
        }
        users->count++;
    }
    if (users->count == 0) error_set(error, ERROR_USAGE, "it names no user");
    return users->count == 0 ? NULL : users;
}

bool users_write_line(Buffer *line, User user, Bytes password, uint32_t iterations, Error *error) {
    if (!name_is_sound(user.name)) {
        return error_set(error, ERROR_USAGE, "a user's name has no space or colon, and no # first");
    }
    if (password.size == 0) return error_set(error, ERROR_USAGE, "the password is empty");
    if (iterations == 0) iterations = ITERATIONS_DEFAULT;
    if (iterations < ITERATIONS_MIN || iterations > ITERATIONS_MAX) {
        return error_set(error, ERROR_USAGE, "a hash takes from %d to %d iterations",
                         ITERATIONS_MIN, ITERATIONS_MAX);
    }
    uint8_t salt[SALT_SIZE], hash[HASH_SIZE];
    if (!secret_random(salt, sizeof salt, error)) return false;
    pbkdf2(DIGEST_SHA256, password, (Bytes){salt, sizeof salt}, iterations, hash, sizeof hash);
    buffer_append(line, user.name);
    buffer_printf(line, ":%s:" SCHEME ":%" PRIu32 ":", role_name(user.is_read_only), iterations);
    base64_append(line, (Bytes){salt, sizeof salt});
    buffer_append_byte(line, ':');
    base64_append(line, (Bytes){hash, sizeof hash});
    buffer_append_byte(line, '\n');
    return buffer_check(line, error);
}

static bool account_has_token(const Account *account, Bytes token) {
    return account != NULL && atomic_load(&account->has_token) &&
           secret_equal(token, (Bytes){account->token, HASH_SIZE});
}

// An unknown name takes as long as a known one, so that timing tells nobody which there are.
static bool users_check_slowly(Users *users, Account *account, Bytes password, Bytes token) {
    const Account *model = account != NULL ? account : users->accounts;
    uint8_t hash[HASH_SIZE];
    pbkdf2(DIGEST_SHA256, password, model->salt, model->iterations, hash, sizeof hash);
    bool is_right = secret_equal((Bytes){hash, sizeof hash}, model->hash) && account != NULL;
    atomic_store(&users->has_refused, !is_right);
    if (is_right && !atomic_load(&account->has_token)) {
        memcpy(account->token, token.data, HASH_SIZE);
        atomic_store(&account->has_token, true);
    }
    return is_right;
}

Login users_check(Users *users, Bytes name, Bytes password, bool may_block, const User **user) {
    Account *account = users_find(users, name);
    uint8_t room[HASH_SIZE];
    Bytes token = hmac_of(DIGEST_SHA256, (Bytes){users->key, HASH_SIZE}, password, room);
    Login login = LOGIN_ACCEPTED;
    if (!account_has_token(account, token)) {
        if (!may_block) return LOGIN_WOULD_BLOCK;
        if (atomic_fetch_add(&users->waiter_count, 1) >= WAITERS_MAX &&
            atomic_load(&users->has_refused)) {
            login = LOGIN_SWAMPED;
        } else {
            pthread_mutex_lock(&users->hashing);
            if (!account_has_token(account, token) &&
                !users_check_slowly(users, account, password, token)) {
                login = LOGIN_REFUSED;
            }
            pthread_mutex_unlock(&users->hashing);
        }
        atomic_fetch_sub(&users->waiter_count, 1);
    }
    if (login == LOGIN_ACCEPTED) *user = &account->user;
    return login;
}
