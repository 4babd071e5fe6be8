// The entries that have changed something, in memory and in the journal. A journal's records are:
//
//     {"catalog":ID}                      the first
//     {"statement":...}                   an entry
//     {"settled":NUMBER,"failed":BOOL}    follows an entry that has effects after its record
//     {"cluster":NAME,"catalog":ID}       the last: the entries are that cluster's from here on
#include <stdio.h>

#include "base/hash.h"
#include "engine/service/effects.h"
#include "engine/service/node.h"
#include "engine/service/runner.h"
#include "json/write.h"

static bool action_needs_settling(const Action *action) {
    return action->kind == ACTION_INSERT_VALUES || action->kind == ACTION_DROP ||
           action->kind == ACTION_TERMINATE;
}

static bool action_defines(const Action *action) {
    return action->kind == ACTION_CREATE || action->kind == ACTION_CREATE_AS;
}

Entry *annals_find_maker(const Service *service, Bytes name) {
    for (Entry *entry = service->first; entry != NULL; entry = entry->next) {
        if (action_defines(&entry->action) && entry->undone_by == NULL &&
            bytes_equal(entry->action.definition->name, name)) {
            return entry;
        }
    }
    return NULL;
}

static void annals_note_undone(Service *service, const Entry *later) {
    const Action *action = &later->action;
    if (action_defines(action) || action->kind == ACTION_DROP) {
        Entry *maker = annals_find_maker(service, action->definition->name);
        if (maker != NULL) maker->undone_by = later;
    }
    if (action->kind != ACTION_DROP_TYPE) return;
    for (Entry *entry = service->first; entry != NULL; entry = entry->next) {
        if (entry->action.kind == ACTION_CREATE_TYPE && entry->undone_by == NULL &&
            bytes_equal(entry->action.name, action->name)) {
            entry->undone_by = later;
        }
    }
}

static bool entry_note_ended(Entry *entry, const Catalog *before, const Catalog *after,
                             Error *error) {
    if (after->query_count >= before->query_count) return true;
    entry->ended =
        arena_reserve_array(&entry->arena, before->query_count, sizeof(BoundQuery *), error);
    for (uint32_t at = 0; entry->ended != NULL && at < before->query_count; at++) {
        const BoundQuery *query = before->queries[at];
        if (catalog_find_query(after, query->id) == NULL) {
            entry->ended[entry->ended_count++] = query;
        }
    }
    return entry->ended != NULL;
}

// Takes the arena of `bound`, and makes the entry one of the service's, whatever else fails.
static bool annals_apply(Service *service, Entry *entry, Entry *bound, Error *error) {
    *entry = *bound;
    bound->arena = (Arena){0};
    entry->number = service->last == NULL ? 1 : service->last->number + 1;
    annals_note_undone(service, entry);
    *(service->last == NULL ? &service->first : &service->last->next) = entry;
    service->last = entry;
    service->unsettled = action_needs_settling(&entry->action) ? entry : NULL;
    Catalog catalog = service->catalog;
    if (catalog_apply(&catalog, &entry->action, &service->arena, error) &&
        entry_note_ended(entry, &service->catalog, &catalog, error) &&
        runners_follow(service, entry, &catalog, error)) {
        return true;
    }
    service->journal.is_broken = true; // It is ahead of what this process knows.
    return false;
}

// Takes the line, and releases it.
static bool annals_write(Service *service, Buffer *line, Error *error) {
    bool is_written =
        !service_is_durable(service) ||
        (buffer_check(line, error) && journal_append(&service->journal, buffer_bytes(line), error));
    buffer_release(line);
    return is_written;
}

void annals_describe_settled(const Entry *entry, bool has_failed, Buffer *line) {
    buffer_printf(line, "{\"settled\":%" PRIu64 ",\"failed\":%s}", entry->number,
                  has_failed ? "true" : "false");
}

static bool annals_write_settled(Service *service, Error *error) {
    Buffer line = {0};
    annals_describe_settled(service->unsettled, service->unsettled->has_failed, &line);
    if (!annals_write(service, &line, error)) return false;
    service->unsettled = NULL;
    return true;
}

bool annals_settle(Service *service, Error *error) {
    Entry *entry = service->unsettled;
    if (entry == NULL) return true;
    if (service->node != NULL) return node_settle(service, error);
    bool has_happened = true;
    if (entry->action.kind == ACTION_INSERT_VALUES
            ? !effects_has_inserted(service, entry, &has_happened, error)
            : !effects_clear_away(service, entry, error)) {
        return false;
    }
    entry->has_failed = !has_happened;
    return annals_write_settled(service, error);
}

bool annals_add(Service *service, Entry *bound, Error *error) {
    Entry *entry = arena_allocate(&service->arena, sizeof *entry, error);
    if (entry == NULL) return false;
    Buffer line = {0};
    entry_write(bound, &line);
    if (!annals_write(service, &line, error) || !annals_apply(service, entry, bound, error)) {
        return false;
    }
    if (entry->action.kind != ACTION_INSERT_VALUES) return annals_settle(service, error);
    return effects_insert(service, entry, error) && annals_write_settled(service, error);
}

static bool annals_replay_entry(Service *service, const JsonNode *record, Error *error) {
    Entry bound = {0}, *entry = arena_allocate(&service->arena, sizeof *entry, error);
    Informants informants = service_informants(service, &(Session){0});
    bool is_replayed = entry != NULL && entry_read(&bound, record, error) &&
                       entry_bind(&bound, &service->catalog, informants, error) &&
                       annals_apply(service, entry, &bound, error);
    arena_release(&bound.arena);
    return is_replayed;
}

static bool annals_replay_record(Service *service, const JsonNode *record, Error *error) {
    Bytes id;
    if (json_get_text(json_member(record, "catalog"), &id)) {
        snprintf(service->id, sizeof service->id, "%.*s", BYTES_SHOWN(id));
        return true;
    }
    if (json_member(record, "settled") == NULL) return annals_replay_entry(service, record, error);
    if (service->unsettled == NULL) return error_set(error, ERROR_CHECKPOINT, "it settles nothing");
    service->unsettled->has_failed = json_is(json_member(record, "failed"), JSON_TRUE);
    service->unsettled = NULL;
    return true;
}

bool annals_replay(Service *service, Bytes text, Error *error) {
    Arena scratch = {0};
    const JsonNode *record = json_parse(text, &scratch, error);
    bool is_replayed = record != NULL && annals_replay_record(service, record, error);
    arena_release(&scratch);
    if (is_replayed) return true;
    error->sql_size = 0;
    return error_recast(error, ERROR_CHECKPOINT);
}

bool annals_note_cluster(Service *service, Error *error) {
    Buffer line = {0};
    buffer_printf(&line, "{\"cluster\":\"%s\",\"catalog\":", service->settings.cluster.name);
    json_write_string(&line, bytes_of(service->id));
    buffer_append_byte(&line, '}');
    return annals_write(service, &line, error);
}

// Once a folder is a node's, what it did alone is in the cluster's catalog, and comes from there.
static bool annals_find_cluster(Service *service, Bytes *records, Error *error) {
    Bytes rest = *records, last = rest, record = BYTES(""), name;
    for (Bytes before = rest; journal_next(&rest, &record); before = rest) {
        last = before;
    }
    Arena scratch = {0};
    rest = last;
    if (!journal_next(&rest, &record)) return true;
    const JsonNode *parsed = json_parse(record, &scratch, error);
    if (json_get_text(json_member(parsed, "cluster"), &name)) {
        snprintf(service->cluster_name, sizeof service->cluster_name, "%.*s", BYTES_SHOWN(name));
        *records = last;
    }
    arena_release(&scratch);
    return parsed != NULL || !error_is_hosts(error);
}

static bool annals_begin(Service *service, Error *error) {
    snprintf(service->id, sizeof service->id, "%016" PRIx64, hash_random_seed());
    Buffer line = {0};
    buffer_printf(&line, "{\"catalog\":\"%s\"}", service->id);
    return annals_write(service, &line, error);
}

static bool annals_read(Service *service, Buffer *contents, Bytes *records, Error *error) {
    if (!journal_open(&service->journal, service->storage, service->settings.state_path, contents,
                      records, error) ||
        !annals_find_cluster(service, records, error)) {
        return false;
    }
    Bytes rest = *records, record;
    for (size_t line = 2; journal_next(&rest, &record); line++) {
        if (annals_replay(service, record, error)) continue;
        return error_wrap(error, "could not follow line %zu of \"%.200s\"", line,
                          service->journal.path);
    }
    return true;
}

bool annals_open(Service *service, Error *error) {
    if (!service_is_durable(service)) return true;
    Buffer contents = {0};
    Bytes records;
    bool is_open = annals_read(service, &contents, &records, error) &&
                   (service->id[0] != '\0' || annals_begin(service, error));
    const Entry *doubtful = service->unsettled;
    is_open = is_open && annals_settle(service, error) &&
              (doubtful == NULL || journal_list(&service->journal, &contents, &records, error)) &&
              node_open(service, records, error);
    buffer_release(&contents);
    return is_open;
}
