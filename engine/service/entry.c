#include "engine/service/entry.h"

#include "base/value/number.h"
#include "engine/codec/codec.h"
#include "engine/service/service.h"
#include "sql/ksql/ksql.h"
#include "json/write.h"

static bool assignments_add_copy(Assignments *assignments, Bytes name, Bytes value, Arena *arena,
                                 Error *error) {
    return arena_keep(arena, &name, error) && arena_keep(arena, &value, error) &&
           assignments_set(assignments, name, &value, arena, error);
}

Bytes property_shown(Assignment property) {
    static const char *const signs[] = {"password",  "secret",   "jaas",    "token",  "credential",
                                        "user.info", "keystore", "ssl.key", "api.key"};
    for (size_t row = 0; row < COUNT_OF(signs); row++) {
        if (bytes_contain_any_case(property.name, bytes_of(signs[row]))) return BYTES("[hidden]");
    }
    bool has_login = bytes_find(property.value, BYTES("://")) != NULL &&
                     bytes_find(property.value, BYTES("@")) != NULL;
    return has_login ? BYTES("[hidden]") : property.value;
}

static bool assignments_copy(Assignments *to, Assignments from, bool hides_secrets, Arena *arena,
                             Error *error) {
    for (uint32_t at = 0; at < from.count; at++) {
        const Assignment *item = &from.items[at];
        Bytes value = hides_secrets ? property_shown(*item) : item->value;
        if (!assignments_add_copy(to, item->name, value, arena, error)) return false;
    }
    return true;
}

bool entry_fill(Entry *entry, Bytes text, Assignments variables, Assignments properties,
                Error *error) {
    entry->text = text;
    return arena_keep(&entry->arena, &entry->text, error) &&
           assignments_copy(&entry->variables, variables, false, &entry->arena, error) &&
           assignments_copy(&entry->properties, properties, true, &entry->arena, error);
}

const Bytes *entry_recall(const Entry *entry, const char *question, Bytes subject) {
    Bytes start = bytes_of(question);
    for (uint32_t at = 0; at < entry->facts.count; at++) {
        const Assignment *fact = &entry->facts.items[at];
        if (fact->name.size == start.size + 1 + subject.size &&
            bytes_start_with(fact->name, start) && bytes_end_with(fact->name, subject)) {
            return &fact->value;
        }
    }
    return NULL;
}

bool entry_learn(Entry *entry, const char *question, Bytes subject, Bytes answer, Error *error) {
    const char *name = arena_printf(&entry->arena, error, "%s %.*s", question, (int)subject.size,
                                    (const char *)subject.data);
    return name != NULL &&
           assignments_add_copy(&entry->facts, bytes_of(name), answer, &entry->arena, error);
}

typedef struct {
    Entry *entry;
    const Catalog *catalog;
    Informants informants;
} Inquiry;

static const Definition *inquiry_presume(const Inquiry *inquiry, const char *topic) {
    if (inquiry->informants.is_inconclusive == NULL) return NULL;
    for (uint32_t at = 0; at < inquiry->catalog->definition_count; at++) {
        const Definition *definition = inquiry->catalog->definitions[at];
        if (definition->topic != NULL && strcmp(definition->topic, topic) == 0) return definition;
    }
    return NULL;
}

// The answer is the partitions, the replicas and the retention; or empty if there is no such topic.
static bool inquiry_ask_of_topic(Inquiry *inquiry, const char *topic, Error *error) {
    Topics *topics = inquiry->informants.topics;
    if (topics == NULL) {
        error_set(error, ERROR_USAGE, "there is no broker to hold the topic \"%.200s\"", topic);
        return error_hint(error, "add --broker HOST:PORT, or name a file: WITH (PATH='...')");
    }
    TopicFacts facts = {0};
    if (!topics->describe(topics, topic, &facts, error)) return false;
    const Definition *presumed = facts.exists ? NULL : inquiry_presume(inquiry, topic);
    if (presumed != NULL) {
        facts = (TopicFacts){true, presumed->partition_count, presumed->replica_count,
                             presumed->retention_ms};
    }
    const char *answer =
        arena_printf(&inquiry->entry->arena, error, "%" PRId32 " %" PRId32 " %" PRId64,
                     facts.partition_count, facts.replica_count, facts.retention_ms);
    return answer != NULL && entry_learn(inquiry->entry, "topic", bytes_of(topic),
                                         bytes_of(facts.exists ? answer : ""), error);
}

static int64_t answer_take_number(Bytes *answer) {
    Bytes word;
    int64_t number;
    bytes_cut(answer, ' ', &word);
    return number_parse_int64(word, &number) ? number : 0;
}

static bool inquiry_describe_topic(void *context, const char *topic, TopicFacts *facts,
                                   Error *error) {
    Inquiry *inquiry = context;
    if (entry_recall(inquiry->entry, "topic", bytes_of(topic)) == NULL &&
        !inquiry_ask_of_topic(inquiry, topic, error)) {
        return false;
    }
    Bytes answer = *entry_recall(inquiry->entry, "topic", bytes_of(topic));
    facts->exists = answer.size > 0;
    facts->partition_count = (int32_t)answer_take_number(&answer);
    facts->replica_count = (int32_t)answer_take_number(&answer);
    facts->retention_ms = answer_take_number(&answer);
    return true;
}

// The answer is the schema's type, declared as a column's; or empty if there is no such schema.
static bool inquiry_ask_of_schema(Inquiry *inquiry, const char *subject, const Encoding *encoding,
                                  Error *error) {
    Entry *entry = inquiry->entry;
    CodecOptions options = {
        .encoding = *encoding, .registry = inquiry->informants.registry, .subject = subject};
    const Type *type;
    if (!codec_find_type(&options, &type, &entry->arena, error)) return false;
    Buffer answer = {0};
    if (type != NULL) {
        buffer_append_text(&answer, "ROOT ");
        ksql_type_format(&answer, type);
    }
    bool learned = buffer_check(&answer, error) &&
                   entry_learn(entry, "schema", bytes_of(subject), buffer_bytes(&answer), error);
    buffer_release(&answer);
    return learned;
}

static bool inquiry_read_schema(void *context, const char *topic, bool is_key,
                                const Encoding *encoding, const Type **type, Arena *arena,
                                Error *error) {
    Inquiry *inquiry = context;
    *type = NULL;
    const char *subject = arena_printf(arena, error, "%s-%s", topic, is_key ? "key" : "value");
    if (subject == NULL) return false;
    if (entry_recall(inquiry->entry, "schema", bytes_of(subject)) == NULL) {
        if (inquiry->informants.registry == NULL) {
            error_set(error, ERROR_USAGE, "there is no registry to hold the subject \"%.200s\"",
                      subject);
            return error_hint(error, "add --schema-registry URL");
        }
        if (inquiry_presume(inquiry, topic) != NULL) *inquiry->informants.is_inconclusive = true;
        if (!inquiry_ask_of_schema(inquiry, subject, encoding, error)) return false;
    }
    Bytes answer = *entry_recall(inquiry->entry, "schema", bytes_of(subject));
    if (answer.size == 0) return true;
    const DefinedColumn *columns;
    uint32_t count;
    if (!statement_parse_columns(answer, &columns, &count, arena, error)) {
        error->sql_size = 0;
        return error_wrap(error, "the schema of \"%.200s\" has no SQL type", subject);
    }
    *type = columns[0].type;
    return true;
}

static bool inquiry_place_path(void *context, Definition *definition, Error *error) {
    Inquiry *inquiry = context;
    Entry *entry = inquiry->entry;
    Bytes given = bytes_of(definition->path);
    if (inquiry->informants.fence != NULL) {
        const char *path =
            fence_place(inquiry->informants.fence, definition->path, &entry->arena, error);
        if (path == NULL || !entry_learn(entry, "path", given, bytes_of(path), error)) return false;
    }
    const Bytes *placed = entry_recall(entry, "path", given);
    definition->is_fenced = placed != NULL;
    if (placed != NULL) definition->path = (const char *)placed->data;
    return true;
}

bool entry_bind(Entry *entry, const Catalog *catalog, Informants informants, Error *error) {
    Catalog seen = *catalog;
    seen.variables = entry->variables;
    seen.properties = entry->properties;
    Inquiry inquiry = {entry, catalog, informants};
    Outside outside = {.describe_topic = inquiry_describe_topic,
                       .read_schema = inquiry_read_schema,
                       .place_path = inquiry_place_path,
                       .context = &inquiry,
                       .now_ms = entry->time_ms};
    return statement_bind(entry->text, &seen, &outside, &entry->arena, &entry->action, error);
}

void assignments_write(Buffer *line, const char *member, Assignments assignments) {
    if (assignments.count == 0) return;
    buffer_printf(line, ",\"%s\":", member);
    for (uint32_t at = 0; at < assignments.count; at++) {
        buffer_append_byte(line, at == 0 ? '{' : ',');
        json_write_string(line, assignments.items[at].name);
        buffer_append_byte(line, ':');
        json_write_string(line, assignments.items[at].value);
    }
    buffer_append_byte(line, '}');
}

void entry_write(const Entry *entry, Buffer *line) {
    buffer_append_text(line, "{\"statement\":");
    json_write_string(line, entry->text);
    buffer_printf(line, ",\"time\":%" PRId64 ",\"script\":%s", entry->time_ms,
                  entry->is_from_script ? "true" : "false");
    assignments_write(line, "variables", entry->variables);
    assignments_write(line, "properties", entry->properties);
    assignments_write(line, "facts", entry->facts);
    buffer_append_byte(line, '}');
}

static bool assignments_read(Assignments *assignments, const JsonNode *object, Arena *arena,
                             Error *error) {
    for (const JsonNode *member = object == NULL ? NULL : object->first; member != NULL;
         member = member->next) {
        if (!assignments_add_copy(assignments, member->name, member->text, arena, error)) {
            return false;
        }
    }
    return true;
}

bool entry_read(Entry *entry, const JsonNode *record, Error *error) {
    if (!json_get_text(json_member(record, "statement"), &entry->text) ||
        !json_get_int64(json_member(record, "time"), &entry->time_ms)) {
        return error_set(error, ERROR_CHECKPOINT, "a record is of no known kind");
    }
    entry->is_from_script = json_is(json_member(record, "script"), JSON_TRUE);
    Arena *arena = &entry->arena;
    return arena_keep(arena, &entry->text, error) &&
           assignments_read(&entry->variables, json_member(record, "variables"), arena, error) &&
           assignments_read(&entry->properties, json_member(record, "properties"), arena, error) &&
           assignments_read(&entry->facts, json_member(record, "facts"), arena, error);
}
