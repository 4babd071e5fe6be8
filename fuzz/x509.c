// Certificates one after another: the first is a server's, and the last is trusted. A chain that
// is believed is no longer so once a bit of the server's signed part has changed.
#include "base/buffer.h"
#include "fuzz/fuzz.h"
#include "net/x509/chain.h"
#include "net/x509/names.h"

enum { NOW_S = 1800000000 };

static void check_verdict(bool is_sound, const Error *error) {
    CHECK(is_sound || error->code == ERROR_DENIED);
    for (const char *at = error->message; *at != '\0'; at++) {
        CHECK(*at >= ' ' && *at <= '~');
    }
}

static void check_forgery(Certificate *items, size_t count, Certificates trusted) {
    Buffer copy = {0};
    Certificate genuine = items[0];
    buffer_append(&copy, genuine.whole);
    size_t end = (size_t)(genuine.signed_part.data - genuine.whole.data) + genuine.signed_part.size;
    copy.data[end - 1] ^= 1;
    CHECK(!certificate_read(items, buffer_bytes(&copy)) ||
          !chain_verify((Certificates){items, count}, trusted, NOW_S, &(Error){0}));
    items[0] = genuine;
    buffer_release(&copy);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Certificate items[4];
    size_t count = 0;
    Der der = {{data, size}, &(bool){false}};
    while (count < COUNT_OF(items) &&
           certificate_read(&items[count], der_whole(&der, DER_SEQUENCE))) {
        count++;
    }
    if (count == 0) return 0;
    Error error = {0};
    Certificate last = items[count - 1];
    Certificates trusted = {&last, 1};
    bool is_believed = chain_verify((Certificates){items, count}, trusted, NOW_S, &error);
    check_verdict(is_believed, &error);
    if (is_believed) check_forgery(items, count, trusted);
    check_verdict(names_check_host(items, "a.b.localhost", &error), &error);
    check_verdict(names_check_host(items, "127.0.0.1", &error), &error);
    // A changed certificate has a wrong signature, so a chain would never reach these.
    for (size_t index = 0; index < count; index++) {
        check_verdict(names_check_constraints(&items[index], items, true, &error), &error);
    }
    return 0;
}
