// security.h: whom a client trusts and how it proves who it is, from settings under librdkafka's
// and Java's names. It has two lives: settings are assigned, and then it is settled, which reads
// its files. From then on threads may share it. NULL stands for PLAINTEXT wherever one is taken.
//
// No message quotes a value, other than a path or a user's name, and all are wiped on release.
#ifndef KPROTO_SECURITY_H
#define KPROTO_SECURITY_H

#include "base/buffer.h"
#include "base/suggest.h"
#include "kproto/security/tokens.h"
#include "net/tls/tls.h"

typedef struct KafkaSecurity KafkaSecurity;

bool kafka_security_knows(Bytes name);
void kafka_security_suggest(Suggestion *suggestion);

// For a name that it knows. If `*security` is NULL or settled, this first puts a new one or a copy
// in its place, which the caller releases before the original. A copy lacks the registry's
// settings.
MUST_CHECK bool kafka_security_assign(KafkaSecurity **security, Bytes name, Bytes value,
                                      Error *error);

// What is missing, contradictory or unreadable is ERROR_USAGE. Doing it again does nothing.
MUST_CHECK bool kafka_security_settle(KafkaSecurity *security, Warnings warnings, Error *error);
void kafka_security_release(KafkaSecurity *security);

// Of one that is settled. Each is NULL if that layer is not in use.
const TlsConfig *kafka_security_tls(const KafkaSecurity *security);
const char *kafka_security_mechanism(const KafkaSecurity *security);
const char *kafka_security_user(const KafkaSecurity *security); // A token has none.

// How to be let in by a schema registry. Text is NULL where none is given.
typedef struct {
    const char *user, *password, *token;
    KafkaTokens *tokens;        // In place of `token`. They last as long as the security does.
    const char *cluster, *pool; // What a token is for, where the registry needs to be told.
    TlsSettings tls;
} RegistryAccess;

// Clients' files hold their registry's settings too. This gives them, and its URL or NULL.
const char *kafka_security_registry(const KafkaSecurity *security, RegistryAccess *access);

// Fills in the paths of files that hold keys, tokens or whom to trust; some stay as they were.
enum { KAFKA_SECURITY_FILES_MAX = 8 };
void kafka_security_list_files(const KafkaSecurity *security, const char **paths);

void kafka_security_describe(Buffer *buffer); // As `kafka_settings_describe`.

#endif
