#include "engine/registry/memory.h"

#include "base/value/number.h"
#include "json/tree.h"

struct RegistryMemoryVersion {
    RegistryMemoryVersion *older;
    Bytes subject; // As a target spells it.
    Bytes members; // The JSON members that give the schema, each after a comma.
    int64_t id, version;
    bool deleted;
};

// What a version must have. Zeros and absent bytes ask for nothing.
typedef struct {
    Bytes subject, members;
    int64_t id, version;
    bool is_live;
} VersionFilter;

static RegistryMemoryVersion *versions_find(const RegistryMemory *memory, VersionFilter filter) {
    for (RegistryMemoryVersion *each = memory->newest; each != NULL; each = each->older) {
        if ((filter.subject.data == NULL || bytes_equal(each->subject, filter.subject)) &&
            (filter.members.data == NULL || bytes_equal(each->members, filter.members)) &&
            (filter.id == 0 || each->id == filter.id) &&
            (filter.version == 0 || each->version == filter.version) &&
            !(filter.is_live && each->deleted)) {
            return each;
        }
    }
    return NULL;
}

static void versions_reply(HttpResponse *response, const RegistryMemoryVersion *found) {
    response->status = found == NULL ? 404 : 200;
    if (found == NULL) {
        buffer_append_text(&response->body, "{\"error_code\":40403,\"message\":\"not found\"}");
        return;
    }
    buffer_printf(&response->body, "{\"id\":%" PRId64 ",\"version\":%" PRId64, found->id,
                  found->version);
    buffer_append(&response->body, found->members);
    buffer_append_byte(&response->body, '}');
}

// A schema that some subject has keeps its id, unless the request gives one.
static RegistryMemoryVersion *versions_add(RegistryMemory *memory, VersionFilter wanted,
                                           Error *error) {
    const RegistryMemoryVersion *same =
        versions_find(memory, (VersionFilter){.members = wanted.members});
    int64_t id = wanted.id != 0 ? wanted.id : same != NULL ? same->id : 0;
    while (id == 0) {
        if (versions_find(memory, (VersionFilter){.id = ++memory->last_id}) == NULL) {
            id = memory->last_id;
        }
    }
    const RegistryMemoryVersion *last =
        versions_find(memory, (VersionFilter){.subject = wanted.subject});
    RegistryMemoryVersion *added = arena_reserve(memory->arena, sizeof *added, error);
    if (added == NULL || !arena_keep(memory->arena, &wanted.subject, error) ||
        !arena_keep(memory->arena, &wanted.members, error)) {
        return NULL;
    }
    *added = (RegistryMemoryVersion){memory->newest, wanted.subject, wanted.members, id,
                                     .version = last == NULL ? 1 : last->version + 1};
    memory->newest = added;
    return added;
}

static bool versions_post(RegistryMemory *memory, Bytes subject, Bytes body, bool registers,
                          HttpResponse *response, Error *error) {
    Arena arena = {0};
    Buffer members = {0};
    const JsonNode *draft = json_parse(body, &arena, error);
    VersionFilter wanted = {.subject = subject, .is_live = true};
    for (const JsonNode *member = draft == NULL ? NULL : draft->first; member != NULL;
         member = member->next) {
        if (json_get_int64(member, &wanted.id)) continue;
        buffer_printf(&members, ",\"%.*s\":", BYTES_SHOWN(member->name));
        buffer_append(&members, member->source);
    }
    wanted.members = buffer_bytes(&members);
    bool answered = draft != NULL && buffer_check(&members, error);
    const RegistryMemoryVersion *found = versions_find(memory, wanted);
    if (answered && found == NULL && registers) {
        found = versions_add(memory, wanted, error);
        answered = found != NULL;
    }
    versions_reply(response, found);
    buffer_release(&members);
    arena_release(&arena);
    return answered;
}

static void versions_delete(RegistryMemory *memory, Bytes subject, HttpResponse *response) {
    VersionFilter filter = {.subject = subject, .is_live = true};
    versions_reply(response, versions_find(memory, filter));
    for (RegistryMemoryVersion *each; (each = versions_find(memory, filter)) != NULL;) {
        each->deleted = true;
    }
}

// target := "/schemas/" ("ids" | "guids") "/" id | "/subjects/" subject ["/versions" ["/" version]]
bool registry_memory_answer(RegistryMemory *memory, const RegistryRequest *request,
                            HttpResponse *response, Error *error) {
    Bytes query = bytes_of(request->target + 1), path, parts[4];
    bytes_cut(&query, '?', &path);
    for (size_t at = 0; at < COUNT_OF(parts); at++) {
        bytes_cut(&path, '/', &parts[at]);
    }
    if (strcmp(request->method, "POST") == 0) {
        if (!versions_post(memory, parts[1], request->body, parts[2].size > 0, response, error)) {
            return false;
        }
    } else if (strcmp(request->method, "DELETE") == 0) {
        versions_delete(memory, parts[1], response);
    } else if (bytes_equal(parts[0], BYTES("schemas"))) {
        VersionFilter filter = {0};
        bool is_id = number_parse_int64(parts[2], &filter.id) && filter.id != 0;
        versions_reply(response, is_id ? versions_find(memory, filter) : NULL);
    } else {
        VersionFilter filter = {.subject = parts[1], .is_live = query.size == 0};
        if (!number_parse_int64(parts[3], &filter.version)) filter.version = 0;
        versions_reply(response, versions_find(memory, filter));
    }
    return buffer_check(&response->body, error);
}
