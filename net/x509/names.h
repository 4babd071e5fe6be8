// names.h: which hosts a certificate speaks for (RFC 9525), and which an authority may vouch for
// (RFC 5280, section 4.2.1.10). Faults are ERROR_DENIED.
#ifndef NET_X509_NAMES_H
#define NET_X509_NAMES_H

#include "net/x509/certificate.h"

// A host as certificates write it.
typedef struct {
    bool is_address;
    size_t size;
    uint8_t bytes[255]; // A name with no final dot, or an address of 4 or 16 bytes.
} HostName;

HostName host_name_of(const char *host);

// A wildcard is a whole first label, and stands for one. The common name counts only for a name,
// and only when the certificate lists no host name among its alternative names.
MUST_CHECK bool names_check_host(const Certificate *leaf, const char *host, Error *error);

// A name that is constrained in a way that we cannot judge is refused.
MUST_CHECK bool names_check_constraints(const Certificate *authority, const Certificate *below,
                                        bool is_leaf, Error *error);

#endif
