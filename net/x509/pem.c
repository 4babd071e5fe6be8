#include "net/x509/pem.h"

#include "base/base64.h"

// Moves what precedes `mark` into `head`, and leaves what follows it. Else it takes all.
static bool pem_cut(Bytes *rest, Bytes mark, Bytes *head) {
    const uint8_t *found = bytes_find(*rest, mark);
    *head = found != NULL ? bytes_between(rest->data, found) : *rest;
    *rest = bytes_drop(*rest, head->size + mark.size);
    return found != NULL;
}

bool pem_next(Bytes *rest, PemBlock *block) {
    Bytes other;
    *block = (PemBlock){.label = BYTES(""), .body = BYTES("")};
    if (!pem_cut(rest, BYTES("-----BEGIN "), &other)) return false;
    block->is_whole = pem_cut(rest, BYTES("-----"), &block->label) &&
                      pem_cut(rest, BYTES("-----END "), &block->body) &&
                      pem_cut(rest, BYTES("-----"), &other) && bytes_equal(other, block->label);
    return true;
}

bool pem_decode(const PemBlock *block, uint8_t *to, Bytes *der) {
    *der = (Bytes){to, 0};
    return block->is_whole && base64_decode_lines(to, &der->size, block->body);
}
