#include "engine/input/detect.h"

#include "base/utf8.h"
#include "engine/format/json.h"
#include "json/tree.h"

enum { MESSAGES_JUDGED_MAX = 64 };

// An Avro body can begin with `{` too, so nothing less than a whole object counts.
static bool message_is_json_object(Bytes message) {
    if (message.size > 0) message = json_record_body(message);
    Error ignored;
    return bytes_start_with(bytes_trim(message), BYTES("{")) && json_validate(message, &ignored);
}

// An id that the registry lacks says nothing.
static bool evidence_ask(Evidence *evidence, Registry *registry, Bytes frame, Error *error) {
    Bytes id = registry_id_at(frame);
    if (registry == NULL || id.size == 0) return true;
    const RegistrySchema *schema = registry_find(registry, id, error);
    if (schema == NULL) return error->code == ERROR_DECODE;
    evidence->avro += bytes_equal(schema->type, BYTES("AVRO"));
    evidence->protobuf += bytes_equal(schema->type, BYTES("PROTOBUF"));
    return true;
}

bool evidence_add(Evidence *evidence, const Chunk *chunk, Registry *registry_or_null,
                  Error *error) {
    Bytes frames[MESSAGES_JUDGED_MAX];
    size_t frame_count = 0;
    for (uint32_t record = 0; record < chunk->count; record++) {
        if (evidence->json + evidence->framed >= MESSAGES_JUDGED_MAX) break;
        Bytes message = chunk->values[record];
        bool has_prefix = json_is_framed(message);
        bool has_header = chunk->schema_ids != NULL && chunk->schema_ids[record].size > 0;
        if (message_is_json_object(message)) {
            evidence->json++;
        } else if (has_prefix || has_header) {
            evidence->framed++;
            frames[frame_count++] = has_header ? chunk->schema_ids[record] : message;
        } else if (utf8_is_plain_text(message)) {
            evidence->text++;
        } else {
            evidence->binary++;
        }
    }
    for (size_t at = 0; evidence->framed > evidence->json && at < frame_count; at++) {
        if (!evidence_ask(evidence, registry_or_null, frames[at], error)) return false;
    }
    return true;
}

FormatKind evidence_verdict(const Evidence *evidence, bool has_registry) {
    if (evidence->json > 0 && evidence->json >= evidence->framed) return FORMAT_JSON;
    if (evidence->protobuf > evidence->avro) return FORMAT_PROTOBUF;
    return evidence->framed > 0 && has_registry ? FORMAT_AVRO : FORMAT_UNKNOWN;
}

bool evidence_settle(const Evidence *evidence, const char *name, FormatKind *kind, Error *error) {
    if (evidence->text >= evidence->framed + evidence->binary) {
        *kind = FORMAT_JSON;
        return true;
    }
    if (evidence->binary == 0) {
        error_set(error, ERROR_SCHEMA,
                  "the messages of \"%s\" look like Confluent-framed Avro or Protobuf, whose "
                  "schema is in a registry",
                  name);
        return error_hint(error,
                          "add --schema-registry URL; or, if they are bare Avro that happens "
                          "to begin with a zero byte, --schema FILE.avsc");
    }
    error_set(error, ERROR_SCHEMA, "the messages of \"%s\" are not JSON, and name no schema", name);
    return error_hint(error,
                      "if they are Avro or Protobuf, add --schema FILE.avsc or FILE.proto; if "
                      "they are bad records in a topic of JSON, --format json");
}
