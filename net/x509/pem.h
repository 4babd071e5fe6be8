// pem.h: the blocks of a PEM text (RFC 7468). Whatever lies between them is passed over. Any white
// space may stand for a line's end, as it does when a key is pasted into a properties file.
#ifndef NET_X509_PEM_H
#define NET_X509_PEM_H

#include "base/bytes.h"

typedef struct {
    Bytes label; // "CERTIFICATE"
    Bytes body;
    bool is_whole; // Its END line is there, with the same label.
} PemBlock;

bool pem_next(Bytes *rest, PemBlock *block); // False when there are no more.

// Writes at most the body's size. False if the block is cut short or is not base64.
MUST_CHECK bool pem_decode(const PemBlock *block, uint8_t *to, Bytes *der);

#endif
