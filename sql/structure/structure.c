#include "sql/structure/structure.h"

#include "sql/encoding.h"

#define STRUCTURE_ROW(name, options, values, help) {#name, values},
static const struct {
    const char *name, *values;
} structure_rows[] = {STRUCTURE_SETTINGS(STRUCTURE_ROW)};

// What other products call the same choices.
static const struct {
    StructureSetting setting;
    const char *values;
} structure_synonyms[] = {
    {STRUCTURE_KEEP_HEADERS, "On|Off"},
    {STRUCTURE_PARTITIONER, "murmur2_random|consistent_random"},
    {STRUCTURE_PARTITIONER, "java|librdkafka"},
    {STRUCTURE_SERIALIZER, "ConfluentSerializer|StriimSerializer"},
    {STRUCTURE_SUBJECT_NAME_STRATEGY,
     "TopicNameStrategy|RecordNameStrategy|TopicRecordNameStrategy"},
    {STRUCTURE_SUBJECT_NAME_STRATEGY, "TopicName|RecordName|TopicRecordName"},
    {STRUCTURE_SUBJECT_NAME_STRATEGY, "Topic|Record|TopicAndRecord"},
    {STRUCTURE_PERSIST_SCHEMA, "true|false"},
};

const char *structure_name(StructureSetting setting) {
    return structure_rows[setting].name;
}

static uint8_t spelling_take(Bytes *word) {
    while (word->size > 0) {
        uint8_t byte = word->data[0];
        *word = bytes_drop(*word, 1);
        if (byte != '_' && byte != '-' && byte != ' ') return byte == 0 ? ' ' : ascii_lower(byte);
    }
    return 0;
}

// MESSAGE_KEY, MessageKey and message-key are one word.
static bool spellings_match(Bytes left, Bytes right) {
    for (uint8_t byte; (byte = spelling_take(&left)) == spelling_take(&right);) {
        if (byte == 0) return true;
    }
    return false;
}

StructureSetting structure_find(Bytes name) {
    if (spellings_match(name, BYTES("FormatAs"))) return STRUCTURE_LAYOUT;
    StructureSetting setting = 0;
    while (setting < STRUCTURE_COUNT && !spellings_match(name, bytes_of(structure_name(setting)))) {
        setting++;
    }
    return setting;
}

static int choices_find(const char *choices, Bytes text) {
    Bytes rest = bytes_of(choices), choice;
    for (int place = 0; rest.size > 0; place++) {
        bytes_cut(&rest, '|', &choice);
        if (spellings_match(choice, text)) return place;
    }
    return -1;
}

// Striim's older writers have the list itself where the newer have the word Custom.
static bool structure_choose(Structure *structure, StructureSetting setting, Arena *arena,
                             Error *error) {
    StructureValue *value = &structure->of[setting];
    Bytes text = value->text;
    value->choice = choices_find(structure_rows[setting].values, text);
    for (size_t at = 0; value->choice < 0 && at < COUNT_OF(structure_synonyms); at++) {
        if (structure_synonyms[at].setting != setting) continue;
        value->choice = choices_find(structure_synonyms[at].values, text);
    }
    if (value->choice >= 0) return true;
    bool is_list = bytes_find(text, BYTES("=")) != NULL || bytes_find(text, BYTES("@")) != NULL;
    if (is_list && (setting == STRUCTURE_MESSAGE_KEY || setting == STRUCTURE_PARTITION_KEY)) {
        value->is_given = false;
        return structure_set(structure, setting + 1, text, arena, error);
    }
    return error_set(error, ERROR_USAGE, "expected %s, not \"%.*s\"",
                     structure_rows[setting].values, BYTES_SHOWN(text));
}

static bool format_choose(StructureValue *value, Error *error) {
    EncodingKind kind = ENCODING_DELIMITED;
    bool is_known =
        bytes_equal_any_case(value->text, BYTES("csv")) || encoding_find(value->text, &kind, error);
    value->choice = (int)kind;
    if (!is_known) error->code = ERROR_USAGE;
    return is_known;
}

// route := pattern "," topic | topic. A lone topic takes every value.
static bool routes_take(Bytes *rest, Bytes *pattern, Bytes *topic) {
    do {
        if (rest->size == 0) return false;
        bytes_cut(rest, ';', topic);
    } while (bytes_trim(*topic).size == 0);
    if (!bytes_cut(topic, ',', pattern)) {
        *topic = *pattern;
        *pattern = BYTES("%");
    }
    *pattern = bytes_trim(*pattern);
    *topic = bytes_trim(*topic);
    return true;
}

static bool topic_may_hold(uint8_t byte) {
    return ascii_is_letter(byte) || ascii_is_digit(byte) || byte == '.' || byte == '_' ||
           byte == '-';
}

static bool routes_check(Bytes text, Error *error) {
    for (Bytes pattern, topic; routes_take(&text, &pattern, &topic);) {
        Bytes after = pattern, before;
        bool is_wild = bytes_cut(&after, '%', &before);
        bool is_valid = pattern.size > 0 && topic.size > 0 && !bytes_cut(&after, '%', &before);
        for (size_t at = 0; at < topic.size; at++) {
            is_valid &= topic_may_hold(topic.data[at]) || (is_wild && topic.data[at] == '%');
        }
        if (is_valid) continue;
        error_set(error, ERROR_USAGE, "\"%.*s\" cannot lead to a topic \"%.*s\"",
                  BYTES_SHOWN(pattern), BYTES_SHOWN(topic));
        return error_hint(error, "write value,topic;value,topic. One %% in a value stands for any "
                                 "text, which a %% in its topic repeats");
    }
    return true;
}

void structure_route(const Structure *structure, Bytes value, Buffer *topic) {
    const StructureValue *topics = &structure->of[STRUCTURE_TOPICS];
    Bytes rest = topics->is_given ? topics->text : BYTES("%");
    for (Bytes after, before, name; routes_take(&rest, &after, &name);) {
        bool is_wild = bytes_cut(&after, '%', &before);
        if (!bytes_start_with(value, before)) continue;
        Bytes matched = bytes_drop(value, before.size);
        if (is_wild ? !bytes_end_with(matched, after) : matched.size > 0) continue;
        for (size_t at = 0; at < name.size; at++) {
            Bytes part = name.data[at] == '%' ? bytes_take(matched, matched.size - after.size)
                                              : (Bytes){name.data + at, 1};
            for (; part.size > 0; part = bytes_drop(part, 1)) {
                buffer_append_byte(topic, topic_may_hold(part.data[0]) ? part.data[0] : '_');
            }
        }
        return;
    }
}

// Headers may share a name, but the fields of a record may not.
static bool list_check(StructureSetting setting, References list, Error *error) {
    if (setting == STRUCTURE_TOPIC_KEY && list.count > 1) {
        return error_set(error, ERROR_USAGE, "expected one reference, but there are %" PRIu32,
                         list.count);
    }
    bool is_record = setting == STRUCTURE_CUSTOM_MESSAGE_KEY || setting == STRUCTURE_MEMBERS ||
                     setting == STRUCTURE_USERDATA;
    for (uint32_t at = 0; is_record && at < list.count; at++) {
        Bytes name = list.items[at].name;
        if (name.size > 0 && references_find((References){list.items, at}, name) == NULL) continue;
        error_set(error, ERROR_USAGE, "\"%.*s\" cannot name item %" PRIu32 "%s", BYTES_SHOWN(name),
                  at + 1, name.size > 0 ? " as well as an earlier one" : "");
        return error_hint(error, "write name= before it");
    }
    return true;
}

// As in Striim, a blank setting is one that is not given.
bool structure_set(Structure *structure, StructureSetting setting, Bytes text, Arena *arena,
                   Error *error) {
    StructureValue *value = &structure->of[setting];
    const char *values = structure_rows[setting].values;
    text = bytes_trim(text);
    *value = (StructureValue){.is_given = text.size > 0, .text = text};
    if (!value->is_given) return true;
    if (strcmp(values, "FORMAT") == 0) return format_choose(value, error);
    if (strcmp(values, "MAP") == 0) return routes_check(text, error);
    if (strcmp(values, "LIST") != 0) return structure_choose(structure, setting, arena, error);
    bool is_parsed = (setting == STRUCTURE_USERDATA ? formulas_parse : references_parse)(
        text, &value->list, arena, error);
    value->is_given = value->list.count > 0;
    return is_parsed && list_check(setting, value->list, error);
}

static void structure_imply(Structure *structure, StructureSetting setting, int choice) {
    StructureValue *value = &structure->of[setting];
    if (!value->is_given) *value = (StructureValue){true, choice, .text = BYTES("")};
}

// The setting's list follows it in the table.
static bool structure_settle_custom(Structure *structure, StructureSetting setting, int custom,
                                    Error *error) {
    bool has_list = structure->of[setting + 1].is_given;
    if (has_list) structure_imply(structure, setting, custom);
    return has_list == structure_is(structure, setting, custom) ||
           error_set(error, ERROR_USAGE,
                     has_list ? "%s must be Custom to have a use for %s"
                              : "%s is Custom, so it needs %s",
                     structure_name(setting), structure_name(setting + 1));
}

bool structure_settle(Structure *structure, Arena *arena, Error *error) {
    if (!structure_settle_custom(structure, STRUCTURE_MESSAGE_KEY, MESSAGE_KEY_CUSTOM, error) ||
        !structure_settle_custom(structure, STRUCTURE_PARTITION_KEY, PARTITION_KEY_CUSTOM, error)) {
        return false;
    }
    if (structure_is(structure, STRUCTURE_LIKE, LIKE_STRIIM)) {
        structure_imply(structure, STRUCTURE_SERIALIZER, SERIALIZER_STRIIM);
        structure_imply(structure, STRUCTURE_PARTITION_KEY, PARTITION_KEY_NONE);
    }
    if (structure->of[STRUCTURE_TOPICS].is_given && !structure->of[STRUCTURE_TOPIC_KEY].is_given) {
        error_set(error, ERROR_USAGE, "TOPICS needs TOPIC_KEY, whose values it gives topics to");
        return error_hint(error, "for a topic per table, that is @metadata(TableName)");
    }
    return structure->of[STRUCTURE_LAYOUT].choice == PAYLOAD_TABLE ||
           structure->of[STRUCTURE_MEMBERS].is_given ||
           structure_set(structure, STRUCTURE_MEMBERS, BYTES("metadata,data,before,userdata"),
                         arena, error);
}

StructureSetting structure_needs_topic(const Structure *structure) {
    StructureSetting setting = STRUCTURE_LAYOUT; // Before the MEMBERS that it implies.
    if (structure->of[setting].is_given) return setting;
    for (setting = 0; setting < STRUCTURE_COUNT; setting++) {
        bool serves_others = setting == STRUCTURE_VALUE_FORMAT || setting == STRUCTURE_USERDATA ||
                             setting == STRUCTURE_SERIALIZER || setting == STRUCTURE_LIKE;
        if (structure->of[setting].text.size > 0 && !serves_others) break;
    }
    return setting;
}
