#include "net/x509/names.h"

#include <arpa/inet.h>
#include <stdio.h>

// Of the bytes of a certificate's names times those of its authority's constraints.
#define NAMES_WORK_MAX (UINT64_C(1) << 28)

typedef struct {
    uint8_t kind;
    Bytes value;
} GeneralName;

// Takes the next of a list that `certificate_read` has checked. A directory name yields the
// contents of its Name.
static bool names_next(Bytes *list, bool is_subtree, GeneralName *name) {
    bool failed = false;
    Der der = {*list, &failed}, subtree = is_subtree ? der_enter(&der, DER_SEQUENCE) : der;
    name->value = der_any(is_subtree ? &subtree : &der, &name->kind);
    *list = der.rest;
    if (name->kind == NAME_DIRECTORY) {
        name->value = der_take(&(Der){name->value, &(bool){false}}, DER_SEQUENCE);
    }
    return !failed;
}

HostName host_name_of(const char *host) {
    HostName name = {.is_address = true};
    char bare[INET6_ADDRSTRLEN + 1];
    snprintf(bare, sizeof bare, "%.*s", (int)strcspn(host, "%"), host);
    name.size = inet_pton(AF_INET, host, name.bytes) == 1    ? 4
                : inet_pton(AF_INET6, bare, name.bytes) == 1 ? 16
                                                             : 0;
    if (name.size > 0) return name;
    Bytes text = bytes_of(host);
    CHECK(text.size <= sizeof name.bytes);
    name = (HostName){.size = text.size - bytes_end_with(text, BYTES("."))};
    memcpy(name.bytes, text.data, name.size);
    return name;
}

static bool host_matches(Bytes pattern, Bytes host) {
    if (!bytes_start_with(pattern, BYTES("*."))) {
        return host.size > 0 && bytes_equal_any_case(pattern, host);
    }
    Bytes domain = bytes_drop(pattern, 2), label;
    return bytes_find(domain, BYTES(".")) != NULL && bytes_cut(&host, '.', &label) &&
           label.size > 0 && bytes_equal_any_case(domain, host);
}

// The common name, if it stands for a host.
static Bytes names_fallback(const Certificate *leaf) {
    GeneralName name;
    for (Bytes list = leaf->alternative_names; names_next(&list, false, &name);) {
        if (name.kind == NAME_HOST) return BYTES("");
    }
    Bytes common = certificate_common_name(leaf->subject);
    return bytes_find(common, BYTES(" ")) == NULL ? common : BYTES("");
}

static void names_describe(CertificateText *text, GeneralName name) {
    char address[INET6_ADDRSTRLEN] = "a malformed address";
    if (name.kind == NAME_ADDRESS && (name.value.size == 4 || name.value.size == 16)) {
        inet_ntop(name.value.size == 4 ? AF_INET : AF_INET6, name.value.data, address,
                  sizeof address);
    }
    if (text->text[0] != '\0') certificate_text_add(text, BYTES(", "));
    certificate_text_add(text, name.kind == NAME_ADDRESS ? bytes_of(address) : name.value);
}

bool names_check_host(const Certificate *leaf, const char *host, Error *error) {
    HostName wanted = host_name_of(host);
    Bytes value = {wanted.bytes, wanted.size};
    CertificateText listed = {""};
    GeneralName name = {NAME_HOST, wanted.is_address ? BYTES("") : names_fallback(leaf)};
    Bytes list = leaf->alternative_names;
    do {
        if (wanted.is_address ? name.kind == NAME_ADDRESS && bytes_equal(name.value, value)
                              : name.kind == NAME_HOST && host_matches(name.value, value)) {
            return true;
        }
        if (name.kind == NAME_HOST || name.kind == NAME_ADDRESS) names_describe(&listed, name);
    } while (names_next(&list, false, &name));
    error_set(error, ERROR_DENIED, "the certificate is for %s, not for the %s %s",
              listed.text[0] != '\0' ? listed.text : "no host",
              wanted.is_address ? "address" : "host", host);
    return error_hint(
        error,
        "connect by a name that it lists, or have this one added to its subject alternative names");
}

// "acme.com" holds itself and what is under it, and ".acme.com" only what is under it.
static bool host_is_within(Bytes host, Bytes domain) {
    if (domain.size == 0) return true;
    if (host.size < domain.size) return false;
    size_t start = host.size - domain.size;
    return bytes_equal_any_case(bytes_drop(host, start), domain) &&
           (start == 0 || domain.data[0] == '.' || host.data[start - 1] == '.');
}

// A range is an address and then a mask.
static bool address_is_within(Bytes address, Bytes range) {
    if (range.size != 2 * address.size) return false;
    for (size_t index = 0; index < address.size; index++) {
        if ((address.data[index] ^ range.data[index]) & range.data[address.size + index]) {
            return false;
        }
    }
    return true;
}

// Whether the subtree holds all that the name stands for or, if it excludes, may hold any of it.
// Directory names have many spellings, so that equal bytes can permit one but not clear one.
static bool name_is_within(GeneralName name, Bytes subtree, bool excludes) {
    switch (name.kind) {
    case NAME_HOST:
        return host_is_within(name.value, subtree) ||
               (excludes && host_matches(name.value, subtree));
    case NAME_ADDRESS: return address_is_within(name.value, subtree);
    case NAME_DIRECTORY: return excludes || bytes_start_with(name.value, subtree);
    default: return excludes;
    }
}

static bool name_is_allowed(GeneralName name, const Certificate *authority) {
    GeneralName subtree;
    for (Bytes list = authority->excluded; names_next(&list, true, &subtree);) {
        if (subtree.kind == name.kind && name_is_within(name, subtree.value, true)) return false;
    }
    bool is_constrained = false;
    for (Bytes list = authority->permitted; names_next(&list, true, &subtree);) {
        if (subtree.kind != name.kind) continue;
        if (name_is_within(name, subtree.value, false)) return true;
        is_constrained = true;
    }
    return !is_constrained;
}

static bool name_check(GeneralName name, const Certificate *authority, const Certificate *below,
                       Error *error) {
    if (name.value.size == 0 || name_is_allowed(name, authority)) return true;
    CertificateText text = {""};
    if (name.kind == NAME_HOST || name.kind == NAME_ADDRESS) {
        names_describe(&text, name);
    } else {
        text = certificate_name_text(below->subject);
    }
    return error_set(error, ERROR_DENIED, "the name constraints of %s do not allow %s",
                     certificate_name_text(authority->subject).text, text.text);
}

bool names_check_constraints(const Certificate *authority, const Certificate *below, bool is_leaf,
                             Error *error) {
    uint64_t constraints_size = authority->permitted.size + authority->excluded.size;
    if (constraints_size == 0) return true;
    if (constraints_size * below->alternative_names.size > NAMES_WORK_MAX) {
        return error_set(error, ERROR_DENIED, "%s has too many name constraints to check",
                         certificate_name_text(authority->subject).text);
    }
    GeneralName name = {NAME_DIRECTORY, below->subject};
    Bytes list = below->alternative_names;
    do {
        if (!name_check(name, authority, below, error)) return false;
    } while (names_next(&list, false, &name));
    return !is_leaf ||
           name_check((GeneralName){NAME_HOST, names_fallback(below)}, authority, below, error);
}
