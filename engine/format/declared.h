// declared.h: the messages of a named stream or table, read as its definition says. The format's
// row is the definition's `message`, and observing teaches it nothing.
//
// In a file, a line holds all of the message's columns, in the value's format. A JSON line whose
// DELETED_MARK is true is a tombstone, and so is a delimited line that ends before the values.
#ifndef ENGINE_FORMAT_DECLARED_H
#define ENGINE_FORMAT_DECLARED_H

#include "engine/format/format.h"
#include "engine/registry.h"
#include "sql/definition.h"

// Decoders ask the source for LANE_KEY, whose bytes must be padded, but do not leave it in the
// batch. They add LANE_CHANGE to a batch that has a tombstone, whose value columns are NULL. All
// three arguments must outlive the format; the registry may be NULL.
MUST_CHECK Format *format_create_declared(const Definition *definition, Source *source,
                                          Registry *registry, Error *error);

// Appends what follows a windowed key's own bytes: a session's end, and then the start.
static inline void declared_append_window(Buffer *key, WindowKind kind, int64_t start_ms,
                                          int64_t end_ms) {
    if (kind == WINDOW_SESSION) buffer_append_uint64(key, (uint64_t)end_ms);
    if (kind != WINDOW_NONE) buffer_append_uint64(key, (uint64_t)start_ms);
}

// Takes that off the end of a key. False if the key is too short.
MUST_CHECK static inline bool declared_cut_window(Bytes *key, WindowKind kind, int64_t size_ms,
                                                  int64_t *start_ms, int64_t *end_ms) {
    size_t suffix_size = kind == WINDOW_SESSION ? 16 : 8;
    if (key->size < suffix_size) return false;
    *start_ms = (int64_t)load_be64(key->data + key->size - 8);
    key->size -= suffix_size;
    *end_ms = kind == WINDOW_SESSION ? (int64_t)load_be64(key->data + key->size)
                                     : saturating_add(*start_ms, size_ms);
    return true;
}

#endif
