// A search in depth, since cross-signing gives a certificate several issuers, of which one may have
// expired. If no path is sound, the fault reported is the first that was met.
#include "net/x509/chain.h"

#include "net/x509/names.h"

typedef struct {
    Certificates presented, trusted;
    int64_t now_s;
    const Certificate *path[CHAIN_LENGTH_MAX]; // From the leaf up.
    size_t length, signatures;
    Error fault, first_fault;
} Search;

#define NAME_OF(certificate) certificate_name_text((certificate)->subject).text

static bool search_refuse(Search *search, const Certificate *certificate, const char *reason) {
    return error_set(&search->fault, ERROR_DENIED, "the certificate %s %s", NAME_OF(certificate),
                     reason);
}

static bool search_note_fault(Search *search) {
    if (search->first_fault.code == ERROR_NONE) search->first_fault = search->fault;
    return false;
}

static bool is_self_issued(const Certificate *certificate) {
    return bytes_equal(certificate->subject, certificate->issuer);
}

static bool check_alone(Search *search, const Certificate *certificate) {
    bool has_expired = search->now_s > certificate->end_s;
    if (has_expired || search->now_s < certificate->start_s) {
        error_set(
            &search->fault, ERROR_DENIED, "the certificate %s %s %s", NAME_OF(certificate),
            has_expired ? "expired at" : "is not valid until",
            certificate_time_text(has_expired ? certificate->end_s : certificate->start_s).text);
        return error_hint(&search->fault, "this host's clock says %s",
                          certificate_time_text(search->now_s).text);
    }
    if (certificate->unknown_critical_oid.size > 0) {
        return error_set(&search->fault, ERROR_DENIED,
                         "the certificate %s has the unknown critical extension %s",
                         NAME_OF(certificate),
                         der_oid_name(certificate->unknown_critical_oid).text);
    }
    if (certificate->key.kind == KEY_UNSUPPORTED) {
        return search_refuse(search, certificate, "has a key that is not " KEY_KINDS_TEXT);
    }
    return certificate->may_serve ||
           search_refuse(search, certificate, "is not for servers, by its extended key usage");
}

static bool check_signature(Search *search, const Certificate *issuer) {
    const Certificate *below = search->path[search->length - 1];
    if (below->method.key == KEY_UNSUPPORTED) {
        error_set(&search->fault, ERROR_DENIED,
                  "the certificate %s is signed by the unsupported algorithm %s", NAME_OF(below),
                  der_oid_name(below->method_oid).text);
        return error_hint(&search->fault, "have it signed by RSA or ECDSA with SHA-256, SHA-384 or "
                                          "SHA-512; SHA-1 and MD5 can be forged");
    }
    if (issuer->key.kind == KEY_UNSUPPORTED) return check_alone(search, issuer);
    if (++search->signatures > CHAIN_SIGNATURES_MAX) {
        return search_refuse(search, below, "has too many possible issuers");
    }
    if (signature_verify(&issuer->key, below->method, below->signed_part, below->signature)) {
        return true;
    }
    error_set(&search->fault, ERROR_DENIED, "the signature on the certificate %s is not that of %s",
              NAME_OF(below), NAME_OF(issuer));
    return error_hint(&search->fault, "the CA may have been made anew under the same name");
}

static bool check_authority(Search *search, const Certificate *issuer, bool is_trusted) {
    bool is_old_root = is_trusted && issuer->is_version_1 && is_self_issued(issuer);
    if (!issuer->is_authority && !is_old_root) {
        return search_refuse(search, issuer, "has signed another, but is not a CA");
    }
    if (!issuer->may_certify) {
        return search_refuse(search, issuer, "has signed another, which its key usage forbids");
    }
    size_t authorities_below = 0;
    for (size_t index = 1; index < search->length; index++) {
        authorities_below += !is_self_issued(search->path[index]);
    }
    return authorities_below <= issuer->path_length_max ||
           search_refuse(search, issuer, "has more CAs below it than its path length allows");
}

// Left until the path is known to be genuine, as it can be much work.
static bool check_constraints(Search *search) {
    for (size_t upper = 1; upper < search->length; upper++) {
        for (size_t lower = 0; lower < upper; lower++) {
            const Certificate *below = search->path[lower];
            if (lower > 0 && is_self_issued(below)) continue;
            if (!names_check_constraints(search->path[upper], below, lower == 0, &search->fault)) {
                return false;
            }
        }
    }
    return true;
}

static bool search_has(const Search *search, const Certificate *certificate) {
    for (size_t index = 0; index < search->length; index++) {
        if (bytes_equal(search->path[index]->whole, certificate->whole)) return true;
    }
    return false;
}

static bool search_upward(Search *search);

static bool search_among(Search *search, Certificates candidates, bool are_trusted) {
    for (size_t index = 0; index < candidates.count; index++) {
        const Certificate *issuer = &candidates.items[index];
        if (!bytes_equal(issuer->subject, search->path[search->length - 1]->issuer) ||
            search_has(search, issuer)) {
            continue;
        }
        if (check_signature(search, issuer) && check_alone(search, issuer) &&
            check_authority(search, issuer, are_trusted)) {
            search->path[search->length++] = issuer;
            if (are_trusted ? check_constraints(search) : search_upward(search)) return true;
            search->length--;
        }
        search_note_fault(search);
    }
    return false;
}

static bool search_upward(Search *search) {
    const Certificate *top = search->path[search->length - 1];
    if (search->length == CHAIN_LENGTH_MAX) {
        search_refuse(search, search->path[0], "has too long a chain");
        return search_note_fault(search);
    }
    if (search_among(search, search->trusted, true) ||
        search_among(search, search->presented, false)) {
        return true;
    }
    if (is_self_issued(top)) {
        search_refuse(search, top, "is self-signed, and is not trusted");
    } else {
        error_set(&search->fault, ERROR_DENIED,
                  "the certificate %s is from %s, which is not trusted", NAME_OF(top),
                  certificate_name_text(top->issuer).text);
    }
    error_hint(&search->fault,
               "give that CA's certificate in the CA file (for Kafka, -X ssl.ca.location=FILE), "
               "and check that the server sends its intermediates");
    return search_note_fault(search);
}

static bool search_from_leaf(Search *search) {
    const Certificate *leaf = search->path[0];
    if (!check_alone(search, leaf)) return false;
    if (!leaf->may_sign) {
        return search_refuse(search, leaf, "may not sign a handshake, by its key usage");
    }
    for (size_t index = 0; index < search->trusted.count; index++) {
        if (search_has(search, &search->trusted.items[index])) return true;
    }
    return search_upward(search);
}

bool chain_verify(Certificates presented, Certificates trusted, int64_t now_s, Error *error) {
    CHECK(presented.count > 0);
    Search search = {presented, trusted, now_s, .path = {presented.items}, .length = 1};
    if (search_from_leaf(&search)) return true;
    search_note_fault(&search);
    *error = search.first_fault;
    return false;
}
