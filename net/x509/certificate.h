// certificate.h: X.509 certificates (RFC 5280), read but not yet judged. A certificate points into
// its bytes.
#ifndef NET_X509_CERTIFICATE_H
#define NET_X509_CERTIFICATE_H

#include "net/x509/key.h"

typedef struct {
    Bytes whole, signed_part, signature;
    SignatureMethod method;
    Bytes method_oid;
    Bytes issuer, subject;  // The contents of each Name.
    int64_t start_s, end_s; // It is valid at both.
    PublicKey key;
    bool is_version_1; // From before extensions.

    bool is_authority;
    uint32_t path_length_max; // Of the authorities below it.
    bool may_sign, may_certify, may_serve;
    Bytes alternative_names;    // GeneralName elements.
    Bytes permitted, excluded;  // GeneralSubtree elements.
    Bytes unknown_critical_oid; // No bytes if there is none.
} Certificate;

typedef struct {
    const Certificate *items;
    size_t count;
} Certificates;

// The tags of the kinds of GeneralName that we understand.
enum {
    NAME_HOST = DER_IMPLICIT + 2,
    NAME_DIRECTORY = DER_EXPLICIT + 4,
    NAME_ADDRESS = DER_IMPLICIT + 7
};

// False if it is malformed. What is only unsupported is for net/x509/chain.h to refuse.
MUST_CHECK bool certificate_read(Certificate *certificate, Bytes der);

// A Name's last common name, or no bytes.
Bytes certificate_common_name(Bytes name);

// Text for messages, in printable ASCII whatever the certificate holds.
typedef struct {
    char text[96];
} CertificateText;
CertificateText certificate_name_text(Bytes name);     // "CN=broker", or failing that "O=Acme".
CertificateText certificate_time_text(int64_t time_s); // "2027-01-31 12:00:00 UTC"
void certificate_text_add(CertificateText *text, Bytes bytes);

#endif
