// The calls that read and change a subject.
#include "engine/registry/client.h"
#include "json/write.h"

static void registry_write_draft(Buffer *body, const RegistryDraft *draft) {
    buffer_append_text(body, "{\"schema\":");
    json_write_string(body, draft->text);
    if (!bytes_equal(draft->type, BYTES("AVRO"))) { // The oldest servers refuse the member.
        buffer_append_text(body, ",\"schemaType\":");
        json_write_string(body, draft->type);
    }
    if (draft->id != 0) buffer_printf(body, ",\"id\":%" PRId32, draft->id);
    for (uint32_t at = 0; at < draft->reference_count; at++) {
        const RegistryReference *reference = &draft->references[at];
        buffer_append_text(body, at == 0 ? ",\"references\":[{\"name\":" : ",{\"name\":");
        json_write_string(body, reference->name);
        buffer_append_text(body, ",\"subject\":");
        json_write_string(body, reference->subject);
        buffer_printf(body, ",\"version\":%" PRId32 "}", reference->version);
    }
    buffer_append_text(body, draft->reference_count > 0 ? "]}" : "}");
}

typedef struct {
    const char *method, *suffix;
    const char *purpose; // For a message: "could not PURPOSE subject ...".
    bool may_lack;       // It is no fault if there is no such subject, or no such schema in it.
    bool gives_id;
} SubjectCall;

static bool registry_read_version(const JsonNode *reply, RegistryVersion *found, Error *error) {
    int64_t id, version;
    if (!json_get_int64(json_member(reply, "id"), &id) || id <= 0 || id > INT32_MAX) {
        return error_set(error, ERROR_SOURCE, "its reply holds no schema id");
    }
    found->id = (int32_t)id;
    if (json_get_int64(json_member(reply, "version"), &version)) found->version = (int32_t)version;
    return true;
}

static bool registry_call(Registry *registry, const SubjectCall *call, const char *subject,
                          const RegistryDraft *draft, RegistryVersion *found, Error *error) {
    *found = (RegistryVersion){0};
    Arena asking = {0}, answering = {0};
    Buffer body = {0};
    if (draft != NULL) registry_write_draft(&body, draft);
    const char *target = registry_target(bytes_of(subject), call->suffix, &asking, error);
    const JsonNode *reply = NULL;
    if (target != NULL && buffer_check(&body, error)) {
        RegistryRequest request = {call->method, target, buffer_bytes(&body)};
        reply = registry_request(registry, &request, &answering, error);
    }
    bool done = reply == NULL ? call->may_lack && error->code == ERROR_DECODE
                              : !call->gives_id || (registry_read_version(reply, found, error) &&
                                                    registry_learn_of(registry, found->id, error));
    buffer_release(&body);
    arena_release(&asking);
    arena_release(&answering);
    if (done) return true;
    if (error->code == ERROR_DECODE) error->code = ERROR_SCHEMA;
    return error_wrap(error, "could not %s subject \"%s\" in the registry at %s", call->purpose,
                      subject, registry_name(registry));
}

bool registry_latest(Registry *registry, const char *subject, const RegistrySchema **schema,
                     Error *error) {
    static const SubjectCall call = {"GET", "/versions/latest", "get the latest schema of",
                                     .may_lack = true, .gives_id = true};
    RegistryVersion latest;
    *schema = NULL;
    if (!registry_call(registry, &call, subject, NULL, &latest, error)) return false;
    if (latest.id != 0) *schema = registry_find_id(registry, latest.id, error);
    return latest.id == 0 || *schema != NULL;
}

bool registry_look_up(Registry *registry, const char *subject, const RegistryDraft *draft,
                      RegistryVersion *found, Error *error) {
    static const SubjectCall call = {"POST", "", "look for the schema under", .may_lack = true,
                                     .gives_id = true};
    return registry_call(registry, &call, subject, draft, found, error);
}

bool registry_register(Registry *registry, const char *subject, const RegistryDraft *draft,
                       int32_t *id, Error *error) {
    static const SubjectCall call = {"POST", "/versions", "register the schema under",
                                     .gives_id = true};
    RegistryVersion found = {0};
    bool registered =
        (draft->id != 0 || registry_look_up(registry, subject, draft, &found, error)) &&
        (found.id != 0 || registry_call(registry, &call, subject, draft, &found, error));
    *id = found.id;
    return registered;
}

bool registry_delete_subject(Registry *registry, const char *subject, Error *error) {
    static const SubjectCall call = {"DELETE", "", "delete", .may_lack = true};
    RegistryVersion unused;
    return registry_call(registry, &call, subject, NULL, &unused, error);
}
