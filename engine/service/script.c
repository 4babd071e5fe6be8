// A script that has run before goes on where it stopped. Each of its statements claims the first
// recorded one that reads the same, and is then passed over. In a cluster, whenever another node
// has recorded something meanwhile, the claims are made anew.
#include "base/clock.h"
#include "engine/service/node.h"
#include "engine/service/start.h"
#include "engine/service/wording.h"

typedef struct {
    Bytes text, wording;
    bool is_done;
} Step;

typedef struct {
    const Entry *entry;
    Bytes wording;
    bool is_claimed;
    bool is_spent; // No statement may claim it.
} Past;

typedef struct {
    Service *service;
    Bytes text;
    Step *steps;
    size_t step_count;
    Past *past; // By the entry's number, less one.
    size_t past_count;
    size_t told_count; // Of the steps whose replies have been given.
    bool is_tried, is_overtaken;
    Arena arena, past_arena;
} Script;

static bool step_blame(const Script *script, const Step *step, Error *error) {
    if (error->code == ERROR_STOPPED) return false;
    if (error->sql_size == 0) {
        error->sql_offset = 0;
        error->sql_size = (uint32_t)step->text.size;
    }
    error->sql_offset += (uint32_t)(step->text.data - script->text.data);
    return false;
}

// Binds a statement, and applies it to nothing but these two. Its action lives in the entry.
static bool step_try(const Step *step, Informants informants, Catalog *catalog, Session *session,
                     Entry *entry, Error *error) {
    entry->time_ms = clock_wall_us() / 1000;
    return entry_fill(entry, step->text, session->variables, session->properties, error) &&
           entry_bind(entry, catalog, informants, error) &&
           session_permits(session, &entry->action, error) &&
           session_apply(session, &entry->action, error) &&
           catalog_apply(catalog, &entry->action, &entry->arena, error);
}

static bool script_add_step(Script *script, Bytes text, Session *session, Error *error) {
    script->steps =
        arena_grow_array(&script->arena, script->steps, script->step_count, sizeof(Step), error);
    if (script->steps == NULL) return false;
    Step *step = &script->steps[script->step_count++];
    step->text = text;
    if (!wording_of(text, session->variables, &step->wording, &script->arena, error)) {
        return step_blame(script, step, error);
    }
    if (!bytes_start_with(step->wording, BYTES("DEFINE ")) &&
        !bytes_start_with(step->wording, BYTES("UNDEFINE "))) {
        return true;
    }
    Entry entry = {0};
    bool is_added = step_try(step, (Informants){0}, &(Catalog){0}, session, &entry, error) ||
                    step_blame(script, step, error);
    arena_release(&entry.arena);
    return is_added;
}

static bool script_read_steps(Script *script, Error *error) {
    Session session = {0};
    bool is_read = true;
    Bytes text;
    for (size_t offset = 0; is_read && script_next(script->text, &offset, &text);) {
        is_read = script_add_step(script, text, &session, error);
    }
    arena_release(&session.arena);
    return is_read;
}

static bool script_read_past(Script *script, Error *error) {
    const Entry *last = script->service->last;
    arena_reset(&script->past_arena);
    script->past_count = 0;
    script->past = arena_allocate_array(
        &script->past_arena, last == NULL ? 0 : (size_t)last->number, sizeof(Past), error);
    if (script->past == NULL) return false;
    for (const Entry *entry = script->service->first; entry != NULL; entry = entry->next) {
        Past *past = &script->past[script->past_count++];
        past->entry = entry;
        past->is_spent = entry->has_failed;
        if (!wording_of(entry->text, entry->variables, &past->wording, &script->past_arena,
                        error)) {
            return false;
        }
    }
    return true;
}

// A statement whose work was undone counts as done only if the script has the undoing too. True if
// some claims were of that kind, and all must be made again.
static bool script_claim(Script *script) {
    for (size_t at = 0; at < script->past_count; at++) {
        script->past[at].is_claimed = false;
    }
    Past *open = script->past, *end = script->past + script->past_count;
    for (Step *step = script->steps; step < script->steps + script->step_count; step++) {
        while (open < end && (open->is_claimed || open->is_spent)) {
            open++;
        }
        step->is_done = false;
        for (Past *past = open; !step->is_done && past < end; past++) {
            if (past->is_claimed || past->is_spent) continue;
            step->is_done = past->is_claimed = bytes_equal(past->wording, step->wording);
        }
    }
    bool is_unsound = false;
    for (Past *past = script->past; past < end; past++) {
        const Entry *undoing = past->entry->undone_by;
        if (!past->is_claimed || undoing == NULL) continue;
        if (!script->past[undoing->number - 1].is_claimed) is_unsound = past->is_spent = true;
    }
    return is_unsound;
}

// An earlier script made something that still stands, and this one does not have the statement.
static bool past_is_left_out(const Past *past, const Catalog *catalog) {
    const Entry *entry = past->entry;
    const Action *action = &entry->action;
    if (past->is_claimed || !entry->is_from_script || entry->undone_by != NULL) return false;
    if (action->kind == ACTION_INSERT_QUERY) {
        return catalog_find_query(catalog, action->query->id) == action->query;
    }
    return (action->kind == ACTION_CREATE || action->kind == ACTION_CREATE_AS) &&
           catalog_find(catalog, action->definition->name) == action->definition;
}

// An edited INSERT INTO would run beside its former self, and write every row twice.
static bool action_check(const Script *script, const Action *action, const Catalog *catalog,
                         Error *error) {
    if (!node_permits(script->service, action, error)) return false;
    if (action->kind == ACTION_SELECT || action->kind == ACTION_PRINT) {
        error_set(error, ERROR_NOT_SUPPORTED, "a file of statements has nowhere to send rows");
        return error_hint(error, "write CREATE STREAM name AS SELECT ..., or use weir --from");
    }
    for (size_t at = 0; action->kind == ACTION_INSERT_QUERY && at < script->past_count; at++) {
        const Action *former = &script->past[at].entry->action;
        if (former->kind != ACTION_INSERT_QUERY || !past_is_left_out(&script->past[at], catalog) ||
            !bytes_equal(former->query->sink->name, action->query->sink->name)) {
            continue;
        }
        error_set(error, ERROR_BIND, "this takes the place of %.*s, which still writes to %.*s",
                  BYTES_SHOWN(former->query->id), BYTES_SHOWN(former->query->sink->name));
        return error_hint(error, "put `TERMINATE %.*s;` before it, or keep both statements",
                          BYTES_SHOWN(former->query->id));
    }
    return true;
}

// Finds mistakes before anything is changed, as far as that can be done without the changes.
static bool script_try(Script *script, Error *error) {
    Service *service = script->service;
    Entry *entries = arena_allocate_array(&script->arena, script->step_count, sizeof(Entry), error);
    if (entries == NULL) return false;
    Catalog catalog = service->catalog;
    Session session = {0};
    bool is_sound = true, is_inconclusive = false;
    Informants informants = service_informants(service, &session);
    informants.is_inconclusive = &is_inconclusive;
    for (size_t at = 0; is_sound && !is_inconclusive && at < script->step_count; at++) {
        const Step *step = &script->steps[at];
        if (step->is_done) continue;
        is_sound = step_try(step, informants, &catalog, &session, &entries[at], error) &&
                   action_check(script, &entries[at].action, &catalog, error);
        is_sound = is_sound || is_inconclusive || step_blame(script, step, error);
        is_inconclusive |= entries[at].action.deletes_topic;
    }
    is_sound = is_sound && (is_inconclusive || adoptions_check_names(service, &catalog, error));
    for (size_t at = 0; at < script->step_count; at++) {
        arena_release(&entries[at].arena);
    }
    arena_release(&session.arena);
    return is_sound;
}

static bool script_execute(Script *script, ReplyListener listener, Error *error) {
    Service *service = script->service;
    Session session = {0};
    bool is_done = true;
    for (size_t at = 0; is_done && !script->is_overtaken && at < script->step_count; at++) {
        const Step *step = &script->steps[at];
        if (step->is_done) continue;
        Reply reply = {0};
        uint64_t number = service->last == NULL ? 0 : service->last->number;
        is_done = (latch_check(service->settings.queries->stop, error) &&
                   service_execute_locked(service, &session, step->text, true, &reply,
                                          &script->is_overtaken, error) &&
                   (script->is_overtaken ||
                    action_check(script, &reply.action, &service->catalog, error))) ||
                  step_blame(script, step, error);
        if (is_done && !script->is_overtaken && at >= script->told_count) {
            script->told_count = at + 1;
            is_done = listener.take(listener.context, &reply, error);
        }
        script->is_overtaken |= is_done && reply.number > number + 1;
        arena_release(&reply.arena);
    }
    arena_release(&session.arena);
    return is_done;
}

static void script_report_left_out(const Script *script) {
    const Service *service = script->service;
    for (size_t at = 0; at < script->past_count; at++) {
        if (!past_is_left_out(&script->past[at], &service->catalog)) continue;
        const Action *action = &script->past[at].entry->action;
        const BoundQuery *query = action->query;
        if (query != NULL && catalog_find_query(&service->catalog, query->id) != NULL) {
            warnings_say(service_warnings(service), "add a TERMINATE or a DROP to end it",
                         "the statement of %.*s is no longer in the file, but the query goes on",
                         BYTES_SHOWN(query->id));
        } else {
            warnings_say(service_warnings(service), "add a DROP to remove it",
                         "the statement of %.*s is no longer in the file, but it is still defined",
                         BYTES_SHOWN(action->definition->name));
        }
    }
}

// A step may have failed only because another node is further on in the same script.
static bool script_attempt(Script *script, ReplyListener listener, Error *error) {
    Service *service = script->service;
    script->is_overtaken = false;
    node_catch_up(service);
    if (!annals_settle(service, error) || !script_read_past(script, error)) return false;
    while (script_claim(script)) {
    }
    script->is_tried = script->is_tried || script_try(script, error);
    if (script->is_tried && script_execute(script, listener, error)) return true;
    script->is_overtaken = error_is_mistake(error->code) && node_catch_up(service);
    return script->is_overtaken;
}

bool service_run_script(Service *service, Bytes text, ReplyListener listener, Error *error) {
    Script script = {.service = service, .text = text};
    pthread_mutex_lock(&service->statement_lock);
    bool is_run = script_read_steps(&script, error);
    do {
        is_run = is_run && script_attempt(&script, listener, error);
    } while (is_run && script.is_overtaken);
    if (is_run) script_report_left_out(&script);
    pthread_mutex_unlock(&service->statement_lock);
    arena_release(&script.past_arena);
    arena_release(&script.arena);
    return is_run;
}

bool service_try(Service *service, const Session *given, Bytes statements, Bytes *culprit,
                 Error *error) {
    Session session = *given;
    session.arena = (Arena){0};
    Entry *entries = NULL;
    bool is_sound = true, is_inconclusive = false;
    Informants informants = service_informants(service, given);
    informants.is_inconclusive = &is_inconclusive;
    pthread_mutex_lock(&service->statement_lock);
    node_catch_up(service);
    Catalog catalog = service->catalog;
    for (size_t offset = 0;
         is_sound && !is_inconclusive && script_next(statements, &offset, culprit);) {
        Entry *entry = arena_allocate(&session.arena, sizeof *entry, error);
        if (!(is_sound = entry != NULL)) break;
        entry->next = entries;
        entries = entry;
        is_sound =
            step_try(&(Step){.text = *culprit}, informants, &catalog, &session, entry, error) ||
            is_inconclusive;
        is_inconclusive |= entry->action.deletes_topic;
        if (entry->action.kind != ACTION_INSERT_VALUES) continue;
        arena_release(
            &entry->arena); // There may be thousands, and the catalog keeps nothing of them.
    }
    pthread_mutex_unlock(&service->statement_lock);
    for (; entries != NULL; entries = entries->next) {
        arena_release(&entries->arena);
    }
    arena_release(&session.arena);
    return is_sound;
}
