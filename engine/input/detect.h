// detect.h: tells a topic's format from the bytes of its messages.
#ifndef ENGINE_INPUT_DETECT_H
#define ENGINE_INPUT_DETECT_H

#include "engine/registry.h"

// Votes, by what each message looks like. Start with zeros.
typedef struct {
    uint32_t json;   // A JSON object, framed or not.
    uint32_t framed; // Anything else that names a registry's schema, in a prefix or a header.
    uint32_t avro, protobuf; // Of those, by what the registry says.
    uint32_t text, binary;
} Evidence;

MUST_CHECK bool evidence_add(Evidence *evidence, const Chunk *chunk, Registry *registry_or_null,
                             Error *error);

// FORMAT_UNKNOWN while no message has been one that can be read, so that a few bad records at the
// start of a topic do not decide for the rest.
FormatKind evidence_verdict(const Evidence *evidence, bool has_registry);

// For a sample with no verdict: text is taken for JSON, whose decoder will say what is wrong with
// it, and anything else gets an error that says which option to use.
MUST_CHECK bool evidence_settle(const Evidence *evidence, const char *name, FormatKind *kind,
                                Error *error);

#endif
