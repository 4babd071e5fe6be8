// statement.c: from a statement to its action, and the statements that only name something.
#include "base/value/number.h"
#include "sql/encoding.h"
#include "sql/parse/keyword.h"
#include "sql/statement/draft.h"

// Where IF EXISTS or IF NOT EXISTS was written, the error in hand is only a notice.
static bool draft_excuse(Draft *draft) {
    Binder *binder = draft->binder;
    if (!draft->statement->is_conditional) return false;
    draft->action->kind = ACTION_NOTHING;
    draft->action->notice =
        arena_printf(binder->arena, binder->error, "%s", binder->error->message);
    return draft->action->notice != NULL;
}

static bool query_reads(const BoundQuery *query, Bytes name) {
    for (uint32_t at = 0; at < query->source_count; at++) {
        if (bytes_equal(query->sources[at]->name, name)) return true;
    }
    return false;
}

static bool bind_drop(Draft *draft) {
    Binder *binder = draft->binder;
    Action *action = draft->action;
    Name name = draft->statement->name;
    const Definition *dropped = action->definition = keyed_find_source(binder, name);
    if (dropped == NULL) return draft_excuse(draft);
    if (dropped->is_table != draft->statement->is_table) {
        bind_fail(binder, ERROR_BIND, name.place, "%.*s is a %s", BYTES_SHOWN(name.text),
                  definition_kind(dropped));
        return bind_hint(binder, dropped->is_table ? "write DROP TABLE" : "write DROP STREAM");
    }
    if (action->deletes_topic && (dropped->is_read_only || dropped->topic == NULL)) {
        return bind_fail(binder, ERROR_BIND, name.place, "%.*s has %s", BYTES_SHOWN(name.text),
                         dropped->topic == NULL ? "files, and no topic to delete"
                                                : "a topic that can only be read");
    }
    const Catalog *catalog = binder->catalog;
    for (uint32_t at = 0; at < catalog->definition_count && action->deletes_topic; at++) {
        const Definition *other = catalog->definitions[at];
        if (other == dropped || other->topic == NULL || strcmp(other->topic, dropped->topic) != 0) {
            continue;
        }
        return bind_fail(binder, ERROR_BIND, name.place, "%.*s also has the topic \"%s\"",
                         BYTES_SHOWN(other->name), other->topic);
    }
    for (uint32_t at = 0; at < catalog->query_count; at++) {
        const BoundQuery *query = catalog->queries[at];
        bool writes = bytes_equal(query->sink->name, name.text);
        if (writes && !query->is_insert) {
            action->query = query;
        } else if (writes || query_reads(query, name.text)) {
            bind_fail(binder, ERROR_BIND, name.place, "the query %.*s %s %.*s",
                      BYTES_SHOWN(query->id), writes ? "writes to" : "reads",
                      BYTES_SHOWN(name.text));
            return error_hint(binder->error, "first %s %.*s",
                              query->is_insert ? "TERMINATE" : "DROP",
                              BYTES_SHOWN(query->is_insert ? query->id : query->sink->name));
        }
    }
    return true;
}

static bool bind_query_id(Draft *draft) {
    const Catalog *catalog = draft->binder->catalog;
    Name name = draft->statement->name;
    if (!name_given(name)) return true;
    draft->action->query = catalog_find_query(catalog, name.text);
    if (draft->action->query != NULL) return true;
    Suggestion suggestion = {.wanted = name.text};
    for (uint32_t at = 0; at < catalog->query_count; at++) {
        suggest(&suggestion, catalog->queries[at]->id);
    }
    bind_fail(draft->binder, ERROR_BIND, name.place, "there is no query %.*s",
              BYTES_SHOWN(name.text));
    bind_hint(draft->binder, "SHOW QUERIES lists their ids");
    return bind_hint_nearest(draft->binder, &suggestion);
}

static bool bind_type_name(Draft *draft) {
    Name name = draft->statement->name;
    bool creates = draft->action->kind == ACTION_CREATE_TYPE;
    bool built_in = words_include("array bigint boolean bytes date decimal double int integer map "
                                  "string struct time timestamp varchar",
                                  name.text);
    if (!built_in && creates == (catalog_find_type(draft->binder->catalog, name.text) == NULL)) {
        return true;
    }
    bind_fail(draft->binder, ERROR_BIND, name.place,
              built_in  ? "the type %.*s is built in"
              : creates ? "there is a type %.*s already"
                        : "there is no type %.*s",
              BYTES_SHOWN(name.text));
    return !built_in && draft_excuse(draft);
}

// The settings that have an effect. Most of ksqlDB's tune Kafka Streams, and have none.
static const struct {
    const char *name;
    const char *choices; // NULL for any text, "#" for a whole number, and "?" for a format.
} known_settings[] = {
    {"auto.offset.reset", "earliest latest"},
    {"cache.max.bytes.buffering", "#"},
    {"commit.interval.ms", "#"},
    {"ksql.fail.on.deserialization.error", "true false"},
    {"ksql.functions.collect_list.limit", "#"},
    {"ksql.functions.collect_set.limit", "#"},
    {"ksql.output.topic.name.prefix", NULL},
    {"ksql.persistence.default.format.key", "?"},
    {"ksql.persistence.default.format.value", "?"},
    {"ksql.persistence.wrap.single.values", "true false"},
    {"ksql.timestamp.throw.on.invalid", "true false"},
    {"statestore.cache.max.bytes", "#"},
};

static bool setting_check_value(Draft *draft, const char *choices) {
    Binder *binder = draft->binder;
    Bytes value = draft->action->value;
    if (choices == NULL || draft->action->kind == ACTION_UNSET) return true;
    if (choices[0] == '?') return encoding_find(value, &(EncodingKind){0}, binder->error);
    bool counts = choices[0] == '#';
    if (counts ? number_parse_uint64(value, &(uint64_t){0}) : words_include(choices, value)) {
        return true;
    }
    return bind_fail(binder, ERROR_BIND, draft->statement->place, "%.*s is %s%s",
                     BYTES_SHOWN(draft->action->name),
                     counts ? "a whole number" : "one of: ", counts ? "" : choices);
}

// An unknown name is accepted, unless it is within two letters of a known one.
static bool bind_property(Draft *draft) {
    Bytes *name = &draft->action->name, prefix = BYTES("ksql.streams.");
    if (bytes_start_with(*name, prefix)) *name = bytes_drop(*name, prefix.size);
    Suggestion suggestion = {.wanted = *name};
    for (size_t row = 0; row < COUNT_OF(known_settings); row++) {
        Bytes known = bytes_of(known_settings[row].name);
        if (bytes_equal(known, *name)) {
            return setting_check_value(draft, known_settings[row].choices);
        }
        suggest(&suggestion, known);
    }
    if (!suggestion.found || suggestion.distance > 2) return true;
    bind_fail(draft->binder, ERROR_BIND, draft->statement->name.place,
              "there is no setting \"%.*s\"", BYTES_SHOWN(*name));
    return bind_hint_nearest(draft->binder, &suggestion);
}

static bool bind_by_action(Draft *draft) {
    Action *action = draft->action;
    switch (action->kind) {
    case ACTION_CREATE: return bind_create(draft);
    case ACTION_CREATE_AS: return bind_create_as(draft);
    case ACTION_INSERT_QUERY: return bind_insert_query(draft);
    case ACTION_INSERT_VALUES: return bind_insert_values(draft);
    case ACTION_SELECT: return bind_select(draft);
    case ACTION_DROP: return bind_drop(draft);
    case ACTION_TERMINATE:
    case ACTION_PAUSE:
    case ACTION_RESUME:
    case ACTION_EXPLAIN: return bind_query_id(draft);
    case ACTION_DESCRIBE:
        if (action->listing != LISTING_NONE) return true;
        action->definition = keyed_find_source(draft->binder, draft->statement->name);
        return action->definition != NULL;
    case ACTION_SET:
    case ACTION_UNSET: return bind_property(draft);
    case ACTION_CREATE_TYPE:
    case ACTION_DROP_TYPE: return bind_type_name(draft);
    default: return true;
    }
}

bool statement_bind(Bytes text, const Catalog *catalog, const Outside *outside, Arena *arena,
                    Action *action, Error *error) {
    Statement statement;
    if (!arena_keep(arena, &text, error) ||
        !statement_parse(text, catalog, &statement, arena, error)) {
        return false;
    }
    Missing missing;
    Binder binder = {.builder.arena = arena, .arena = arena, .error = error, .missing = &missing};
    keyed_start(&binder, catalog);
    *action = statement.action;
    Draft draft = {
        .binder = &binder, .statement = &statement, .outside = outside, .action = action};
    if (!bind_by_action(&draft)) {
        return error_is_mistake(error->code) && error_place(error, statement.place);
    }
    if (statement.explains && action->kind != ACTION_NOTHING) {
        *action = (Action){.kind = ACTION_EXPLAIN, .text = action->text, .query = action->query};
    }
    return true;
}
