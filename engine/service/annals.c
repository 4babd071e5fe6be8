// The entries that have changed something, in memory and in the journal. A journal's records are:
//
//     {"catalog":ID}                      the first
//     {"statement":...}                   an entry
//     {"settled":NUMBER,"failed":BOOL}    follows an entry that has effects after its record
#include <stdio.h>

#include "base/hash.h"
#include "engine/service/effects.h"
#include "engine/service/runner.h"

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

static bool annals_write_settled(Service *service, Error *error) {
    Buffer line = {0};
    buffer_printf(&line, "{\"settled\":%" PRIu64 ",\"failed\":%s}", service->unsettled->number,
                  service->unsettled->has_failed ? "true" : "false");
    if (!annals_write(service, &line, error)) return false;
    service->unsettled = NULL;
    return true;
}

bool annals_settle(Service *service, Error *error) {
    Entry *entry = service->unsettled;
    if (entry == NULL) return true;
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

static bool annals_replay(Service *service, Bytes text, Arena *scratch, Error *error) {
    const JsonNode *record = json_parse(text, scratch, error);
    if (record == NULL) return false;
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

static bool annals_begin(Service *service, Error *error) {
    snprintf(service->id, sizeof service->id, "%016" PRIx64, hash_random_seed());
    Buffer line = {0};
    buffer_printf(&line, "{\"catalog\":\"%s\"}", service->id);
    return annals_write(service, &line, error);
}

bool annals_open(Service *service, Error *error) {
    if (!service_is_durable(service)) return true;
    Buffer contents = {0};
    Arena scratch = {0};
    Bytes records, record;
    bool is_open = journal_open(&service->journal, service->storage, service->settings.state_path,
                                &contents, &records, error);
    for (size_t line = 2; is_open && journal_next(&records, &record); line++) {
        arena_reset(&scratch);
        is_open = annals_replay(service, record, &scratch, error);
        if (is_open) continue;
        error->code = ERROR_CHECKPOINT;
        error->sql_size = 0;
        error_wrap(error, "could not follow line %zu of \"%.200s\"", line, service->journal.path);
    }
    arena_release(&scratch);
    buffer_release(&contents);
    return is_open && (service->id[0] != '\0' || annals_begin(service, error)) &&
           annals_settle(service, error);
}
