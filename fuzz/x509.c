// Certificates one after another: the first is a server's, and the last is trusted.
#include "fuzz/fuzz.h"
#include "net/x509/chain.h"
#include "net/x509/names.h"

static void check_verdict(bool is_sound, const Error *error) {
    CHECK(is_sound || error->code == ERROR_DENIED);
    for (const char *at = error->message; *at != '\0'; at++) {
        CHECK(*at >= ' ' && *at <= '~');
    }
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
    Certificates trusted = {items + count - 1, 1};
    check_verdict(chain_verify((Certificates){items, count}, trusted, 1800000000, &error), &error);
    check_verdict(names_check_host(items, "a.b.localhost", &error), &error);
    check_verdict(names_check_host(items, "127.0.0.1", &error), &error);
    // A changed certificate has a wrong signature, so a chain would never reach these.
    for (size_t index = 0; index < count; index++) {
        check_verdict(names_check_constraints(&items[index], items, true, &error), &error);
    }
    return 0;
}
