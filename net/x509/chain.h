// chain.h: whether a server's certificate leads to a trusted one (RFC 5280, section 6). Revocation
// is not checked.
#ifndef NET_X509_CHAIN_H
#define NET_X509_CHAIN_H

#include "net/x509/certificate.h"

enum {
    CHAIN_LENGTH_MAX = 10,     // With the leaf and the trusted certificate.
    CHAIN_SIGNATURES_MAX = 64, // Checked in the search for a path.
};

// `presented` has the leaf first, and then any others in any order. A path ends at the first
// trusted certificate, which may be the leaf itself, and whose own limits hold too. Faults are
// ERROR_DENIED. The host is for net/x509/names.h to check.
MUST_CHECK bool chain_verify(Certificates presented, Certificates trusted, int64_t now_s,
                             Error *error);

#endif
