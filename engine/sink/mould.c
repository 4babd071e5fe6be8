#include "engine/sink/mould.h"

#include "base/hash.h"
#include "sql/encoding.h"

// One mould in the making.
typedef struct {
    const PackerOptions *options;
    const MessagePlan *plan;
    Mould *mould;
    const TableShape *shape; // NULL if it has none.
    Bytes table;             // Empty then, unless it is for DDL events.
    Arena *arena;
} Casting;

bool mould_names_equal(MouldName left, MouldName right) {
    return left.is_ddl == right.is_ddl && bytes_equal(left.topic, right.topic) &&
           ((left.shape.data == right.shape.data && left.shape.size == right.shape.size) ||
            bytes_equal(left.shape, right.shape));
}

uint64_t mould_name_hash(MouldName name) {
    return hash_bytes(name.shape, hash_of_input(name.topic) + name.is_ddl);
}

static const StructureValue *casting_setting(const Casting *casting, StructureSetting setting) {
    return &casting->plan->structure->of[setting];
}

static Encoding casting_encoding(const Casting *casting, bool is_key) {
    const Definition *definition = casting->plan->definition;
    const StructureValue *key_format = casting_setting(casting, STRUCTURE_KEY_FORMAT);
    bool has_own = is_key && (key_format->is_given || casting->plan->keying == KEYED_AS_DECLARED);
    if (definition != NULL) return has_own ? definition->key_encoding : definition->value_encoding;
    EncodingKind kind = has_own ? (EncodingKind)key_format->choice : casting->options->value_kind;
    if (is_key && casting->plan->keying == KEYED_AS_ARRAY) kind = ENCODING_JSON;
    return (Encoding){kind, .delimiter = ',', .full_name = BYTES(""),
                      .has_length_frame = casting_setting(casting, STRUCTURE_SERIALIZER)->choice ==
                                          SERIALIZER_STRIIM};
}

// The table's name, as one that Avro and Protobuf allow.
static const char *casting_name_record(const Casting *casting, Error *error) {
    Bytes table = casting->table;
    if (table.size == 0) return "weir.Row";
    char *name = arena_allocate(casting->arena, 2 * table.size + 2, error), *to = name;
    for (size_t at = 0; name != NULL && at < table.size; at++) {
        uint8_t byte = table.data[at];
        bool starts = to == name || to[-1] == '.';
        if (starts && ascii_is_digit(byte)) *to++ = '_';
        bool parts = byte == '.' && !starts && at + 1 < table.size;
        *to++ = (char)(ascii_is_letter(byte) || ascii_is_digit(byte) || parts ? byte : '_');
    }
    return name;
}

static const char *casting_name_subject(const Casting *casting, const char *record, bool is_key,
                                        Error *error) {
    const Mould *mould = casting->mould;
    int strategy = casting_setting(casting, STRUCTURE_SUBJECT_NAME_STRATEGY)->choice;
    const char *topic =
        mould->name.topic.size > 0 ? (const char *)mould->name.topic.data : casting->options->topic;
    const char *suffix = mould->name.is_ddl             ? (is_key ? "-DDLKey" : "-DDLRecord")
                         : is_key                       ? "-key"
                         : strategy == SUBJECT_OF_TOPIC ? "-value"
                                                        : "";
    return arena_printf(
        casting->arena, error, "%s%s%s%s", strategy == SUBJECT_OF_RECORD ? "" : topic,
        strategy == SUBJECT_OF_BOTH ? "-" : "", strategy == SUBJECT_OF_TOPIC ? "" : record, suffix);
}

// Whether this side is as the sink's definition has it, and so as ksqlDB would write it.
static bool casting_is_declared(const Casting *casting, bool is_key) {
    if (casting->plan->definition == NULL || casting->mould->name.is_ddl) return false;
    return is_key ? casting->plan->keying == KEYED_AS_DECLARED
                  : !casting_setting(casting, STRUCTURE_MEMBERS)->is_given;
}

// Four formats take any types. The others write as they do for a definition.
static void casting_restyle(const Casting *casting, bool is_key, const char *record,
                            CodecOptions *codec) {
    Encoding *encoding = &codec->encoding;
    EncodingKind kind = encoding->kind;
    bool takes_any = kind == ENCODING_JSON || kind == ENCODING_AVRO || kind == ENCODING_DELIMITED ||
                     kind == ENCODING_XML;
    bool is_of_table = !is_key || casting->plan->keying == KEYED_BY_SHAPE;
    bool is_array = is_key && casting->plan->keying == KEYED_AS_ARRAY;
    codec->style = is_array ? CODEC_AS_ARRAY : takes_any ? CODEC_AS_RESULTS : CODEC_AS_DECLARED;
    codec->guards_formulas = !is_key && casting->options->guards_formulas;
    encoding->is_bare = kind == ENCODING_KAFKA;
    encoding->schema_id = 0;
    if (!encoding_traits(kind)->has_names) return;
    encoding->full_name =
        bytes_of(casting->mould->name.is_ddl ? (is_key ? "weir.DDLKey" : "weir.DDLRecord")
                 : is_of_table               ? record
                                             : "weir.Key");
}

static const CodecWriter *casting_make_writer(const Casting *casting, bool is_key, Error *error) {
    const Definition *definition = casting->plan->definition;
    const MessageForm *form = &casting->mould->form;
    Bytes given = definition != NULL ? definition->value_encoding.full_name : BYTES("");
    // That layout's values have one schema, whatever their tables, so those can share a subject.
    if (given.size == 0 && !is_key && !casting->mould->name.is_ddl &&
        casting_setting(casting, STRUCTURE_LAYOUT)->choice == PAYLOAD_DEFAULT) {
        given = BYTES("WAEvent.avro.WAEvent");
    }
    const char *record = given.size > 0
                             ? arena_printf(casting->arena, error, "%.*s", BYTES_SHOWN(given))
                             : casting_name_record(casting, error);
    if (record == NULL) return NULL;
    CodecOptions codec = {casting_encoding(casting, is_key),
                          is_key ? form->key.row : form->value.row, casting->options->registry,
                          casting_name_subject(casting, record, is_key, error),
                          .key_of = !is_key              ? BYTES("")
                                    : definition != NULL ? definition->name
                                                         : BYTES("weir")};
    if (codec.subject == NULL) return NULL;
    if (!is_key && casting->mould->name.is_ddl && codec.encoding.kind == ENCODING_KAFKA) {
        codec.encoding.kind = ENCODING_JSON; // KAFKA holds one column, and the event has several.
    }
    if (!casting_is_declared(casting, is_key)) {
        casting_restyle(casting, is_key, record, &codec);
    } else if (!is_key && casting_setting(casting, STRUCTURE_SUBJECT_NAME_STRATEGY)->choice !=
                              SUBJECT_OF_TOPIC) {
        codec.encoding.full_name = bytes_of(record);
    }
    const CodecWriter *writer = codec_writer_create(&codec, casting->arena, error);
    if (writer == NULL && casting->table.size > 0 && error->code == ERROR_SCHEMA) {
        error_wrap(error, "could not write table \"%.*s\"", BYTES_SHOWN(casting->table));
        error_hint(error, "tables that share a topic need SUBJECT_NAME_STRATEGY Record or "
                          "TopicRecord; a column's new type may need the compatibility NONE");
    }
    return writer;
}

static bool casting_warn_of_key(const Casting *casting, Error *error) {
    const PackerOptions *options = casting->options;
    KnownTable *table = tables_meet(options->tables, casting->table, BYTES(""), error);
    if (table == NULL || table->has_warned) return table != NULL;
    table->has_warned = true;
    warnings_say(
        options->warnings, "give it a primary key, or choose a Custom key",
        "%s%.*s%s has no primary key, so its key is all of its columns: keys are large, and "
        "each update makes a new one, which compaction cannot fold",
        table->name.size > 0 ? "table \"" : "the source", BYTES_SHOWN(table->name),
        table->name.size > 0 ? "\"" : "");
    return true;
}

static bool casting_finish(const Casting *casting, Error *error) {
    Mould *mould = casting->mould;
    FormRequest request = {casting->plan, casting_encoding(casting, true).kind,
                           casting_encoding(casting, false).kind, casting->shape,
                           mould->name.is_ddl};
    if (!message_form(&request, &mould->form, casting->arena, error) ||
        (mould->form.lacks_primary_key && !casting_warn_of_key(casting, error))) {
        return false;
    }
    if (mould->form.key.row != NULL) {
        mould->key = casting_make_writer(casting, true, error);
        if (mould->key == NULL) return false;
    }
    mould->value = casting_make_writer(casting, false, error);
    if (mould->value == NULL || mould->name.topic.size == 0) return mould->value != NULL;
    mould->topic =
        sinks_route(casting->options->sinks, (const char *)mould->name.topic.data, error);
    return mould->topic != NULL;
}

const Mould *moulds_make_only(Moulds *moulds, Arena *arena, Error *error) {
    Mould *mould = arena_reserve(arena, sizeof *mould, error);
    if (mould == NULL) return NULL;
    *mould = (Mould){.name = {BYTES(""), BYTES(""), false}};
    Casting casting = {&moulds->options, moulds->options.plan, mould, NULL, BYTES(""), arena};
    return casting_finish(&casting, error) ? mould : NULL;
}

static bool halt(Bytes table, Error *error) {
    error_wrap(error, "table \"%.*s\" has changed, and SCHEMA_EVOLUTION is Halt",
               BYTES_SHOWN(table));
    return error_hint(error, "once the sink's readers are ready for it, run again with Auto");
}

// Under Ignore, the table's first shape takes the place of this one.
static bool casting_read_shape(Casting *casting, bool *halts, Error *error) {
    Bytes bytes = casting->mould->name.shape;
    TableShape *shape = arena_reserve(casting->arena, sizeof *shape, error), first;
    if (shape == NULL || !shape_read(bytes, shape, casting->arena, error)) return false;
    casting->shape = shape;
    casting->table = shape->table;
    int evolution = casting_setting(casting, STRUCTURE_SCHEMA_EVOLUTION)->choice;
    if (evolution == EVOLUTION_AUTO) return true;
    const KnownTable *table = tables_meet(casting->options->tables, shape->table, bytes, error);
    if (table == NULL || !shape_read(table->shape, &first, casting->arena, error)) return false;
    const char *change = evolution == EVOLUTION_HALT ? shapes_differ(&first, shape) : NULL;
    *shape = first;
    *halts = change != NULL;
    if (change == NULL) return true;
    error_set(error, ERROR_SCHEMA, "it has %s", change);
    return halt(shape->table, error);
}

static Mould *moulds_make(Moulds *moulds, MouldName name, bool *halts, Error *error) {
    Arena *arena = &moulds->arena;
    if (moulds->count == MOULDS_MAX) {
        error_set(error, ERROR_LIMIT,
                  "the rows have more than %d pairs of a topic and a table's shape", MOULDS_MAX);
        error_hint(error, "choose a TOPIC_KEY with fewer values, or gather them with TOPICS");
        return NULL;
    }
    Mould *mould = arena_reserve(arena, sizeof *mould, error);
    if (mould == NULL || !arena_keep(arena, &name.shape, error) ||
        !arena_keep(arena, &name.topic, error)) {
        return NULL;
    }
    *mould = (Mould){.name = name};
    Casting casting = {&moulds->options, moulds->options.plan, mould, NULL, name.shape, arena};
    bool is_made =
        (name.is_ddl || name.shape.size == 0 || casting_read_shape(&casting, halts, error)) &&
        casting_finish(&casting, error);
    moulds->count += is_made;
    return is_made ? mould : NULL;
}

const Mould *moulds_find(Moulds *moulds, MouldName name, bool *halts, Error *error) {
    Mould **link = &moulds->buckets[mould_name_hash(name) % COUNT_OF(moulds->buckets)];
    pthread_mutex_lock(&moulds->lock);
    while (*link != NULL && !mould_names_equal((*link)->name, name)) {
        link = &(*link)->next;
    }
    if (*link == NULL) *link = moulds_make(moulds, name, halts, error);
    const Mould *mould = *link;
    pthread_mutex_unlock(&moulds->lock);
    return mould;
}

bool moulds_check_ddl(Moulds *moulds, Bytes table, Bytes statement, Error *error) {
    pthread_mutex_lock(&moulds->lock);
    bool is_known = tables_find(moulds->options.tables, table) != NULL;
    pthread_mutex_unlock(&moulds->lock);
    if (!is_known) return true;
    error_set(error, ERROR_SCHEMA, "%.*s", BYTES_SHOWN(statement));
    return halt(table, error);
}

void moulds_release(Moulds *moulds) {
    pthread_mutex_destroy(&moulds->lock);
    arena_release(&moulds->arena);
}
