// The entities that answer SHOW.
#include "cmd/api/visit.h"
#include "cmd/reply.h"
#include "sql/ksql/ksql.h"

const char *query_state_word(QueryState state) {
    return state == QUERY_PAUSED ? "PAUSED" : state == QUERY_FAILED ? "ERROR" : "RUNNING";
}

static void put_definitions(Buffer *json, const Catalog *catalog, bool are_tables) {
    const char *kind = are_tables ? "tables" : "streams";
    put(json, "'@type':%s,%s:[", kind, kind);
    for (uint32_t at = 0; at < catalog->definition_count; at++) {
        const Definition *one = catalog->definitions[at];
        if (one->is_table != are_tables) continue;
        put(json,
            ",{'type':%s,'name':%b,'topic':%s,'keyFormat':%s,'valueFormat':%s,'isWindowed':%t}",
            definition_word(one), one->name, topic_name_of(one),
            encoding_name(one->key_encoding.kind), encoding_name(one->value_encoding.kind),
            one->window != WINDOW_NONE);
    }
    put(json, "]");
}

void put_query_summary(Buffer *json, const QueryStatus *status) {
    const Definition *sink = status->query->sink;
    const char *state = query_state_word(status->state);
    put(json,
        ",{'queryString':%b,'id':%b,'statusCount':{%s:%u},'queryType':'PERSISTENT','state':%s",
        status->statement, status->query->id, state, (uint64_t)MAX(status->sharing.member_count, 1),
        state);
    if (sink == NULL) put(json, ",'sinks':[],'sinkKafkaTopics':[]}");
    if (sink != NULL) {
        put(json, ",'sinks':[%b],'sinkKafkaTopics':[%s]}", sink->name, topic_name_of(sink));
    }
}

static void put_push_summary(Buffer *json, const Push *push) {
    put(json,
        ",{'queryString':%b,'id':%b,'statusCount':{'RUNNING':1},'queryType':'PUSH',"
        "'state':'RUNNING','sinks':[],'sinkKafkaTopics':[]}",
        push->statement, push->id);
}

static void put_queries(Visit *visit, const Reply *reply) {
    put(visit->body, "'@type':'queries','queries':[");
    for (uint32_t at = 0; at < reply->query_count; at++) {
        put_query_summary(visit->body, &reply->queries[at]);
    }
    pushes_put(visit->api, visit->body, put_push_summary);
    put(visit->body, "]");
    if (service_settings(visit->api->settings.service)->cluster.name == NULL) return;
    put(visit->body, ",'shares':[");
    for (uint32_t at = 0; at < reply->query_count; at++) {
        put_shares(visit->body, &reply->queries[at]);
    }
    put(visit->body, "]");
}

static void put_topics(Buffer *json, const Reply *reply) {
    put(json, "'@type':'kafka_topics','topics':[");
    for (const ListedTopic *topic = reply->topics;
         topic != NULL && topic < reply->topics + reply->topic_count; topic++) {
        if (topic->name[0] == '_' && reply->action.listing != LISTING_ALL_TOPICS) continue;
        put(json, ",{'name':%s,'replicaInfo':[", topic->name);
        for (int32_t partition = 0; partition < topic->facts.partition_count; partition++) {
            put(json, ",%i", (int64_t)topic->facts.replica_count);
        }
        put(json, "]}");
    }
    put(json, "]");
}

static void put_property(Buffer *json, Assignment property, const char *level) {
    put(json, ",{'name':%b,'scope':'KSQL','value':%b,'editable':false,'level':%s}", property.name,
        property_shown(property), level);
}

// The server's own settings are not here, since they may hold secrets.
static void put_properties(Buffer *json, Assignments properties) {
    put(json, "'@type':'properties','properties':[");
    put_property(json, (Assignment){BYTES("ksql.service.id"), BYTES("default_")}, "SERVER");
    for (uint32_t at = 0; at < properties.count; at++) {
        put_property(json, properties.items[at], "QUERY");
    }
    put(json, "],'defaultProperties':['ksql.service.id'],'overwrittenProperties':[");
    for (uint32_t at = 0; at < properties.count; at++) {
        put(json, ",%b", properties.items[at].name);
    }
    put(json, "]");
}

static void put_variables(Buffer *json, Assignments variables) {
    put(json, "'@type':'variables','variables':[");
    for (uint32_t at = 0; at < variables.count; at++) {
        put(json, ",{'name':%b,'value':%b}", variables.items[at].name, variables.items[at].value);
    }
    put(json, "]");
}

static void put_types(Buffer *json, const Catalog *catalog) {
    put(json, "'@type':'type_list','types':{");
    for (uint32_t at = 0; at < catalog->type_count; at++) {
        put(json, ",%b:", catalog->types[at].name);
        put_schema(json, catalog->types[at].type);
    }
    put(json, "}");
}

typedef struct {
    Buffer *json;
    const char *kind; // Of the last overload.
} Overloads;

static void put_upper(Buffer *json, Bytes name) {
    size_t start = json->size;
    for (size_t at = 0; at < name.size; at++) {
        buffer_append_byte(json,
                           ascii_is_letter(name.data[at]) ? name.data[at] & 0xdf : name.data[at]);
    }
    put_in_quotes(json, start);
}

static void put_overload(void *context, ListedFunction function) {
    Overloads *overloads = context;
    Buffer *json = overloads->json;
    overloads->kind = function.kind;
    put(json, ",{'returnType':'','description':%s,'arguments':[", function.summary);
    for (Bytes parameters = bytes_of(function.parameters), name; parameters.size > 0;) {
        bytes_cut(&parameters, ',', &name);
        while (bytes_end_with(name, BYTES("[")) || bytes_end_with(name, BYTES("]"))) {
            name.size--; // The manual's brackets, around what is optional.
        }
        put(json, ",{'name':%b,'type':'','description':'','isVariadic':%t}", bytes_trim(name),
            bytes_find(name, BYTES("...")) != NULL);
    }
    put(json, "]}");
}

static void put_kind_and_name(Buffer *json, const char *kind, Bytes name) {
    put(json, ",'type':");
    put_upper(json, bytes_of(kind));
    put(json, ",'name':");
    put_upper(json, name);
}

static void put_function_name(void *json, ListedFunction function) {
    put(json, ",{'category':'OTHER'");
    put_kind_and_name(json, function.kind, function.name);
    put(json, "}");
}

static bool put_functions(Buffer *json, Bytes wanted, Error *error) {
    put(json, "'@type':%s,'functions':[", wanted.size > 0 ? "describe_function" : "function_names");
    Overloads overloads = {json, ""};
    bool is_found = wanted.size > 0 ? functions_visit(wanted, put_overload, &overloads, error)
                                    : functions_visit(wanted, put_function_name, json, error);
    put(json, "]");
    if (wanted.size == 0) return is_found;
    put(json, ",'description':'','author':'','version':'','path':'internal'");
    put_kind_and_name(json, overloads.kind, wanted);
    return is_found;
}

bool put_listing(Visit *visit, const Reply *reply, Error *error) {
    const Action *action = &reply->action;
    Buffer *json = visit->body;
    bool is_show = action->kind == ACTION_SHOW;
    if (action->listing == LISTING_FUNCTIONS) {
        return put_functions(json, is_show ? BYTES("") : action->name, error);
    }
    if (!is_show || (action->extended && action->listing <= LISTING_QUERIES)) {
        return put_description(visit, reply, error);
    }
    switch (action->listing) {
    case LISTING_QUERIES: put_queries(visit, reply); break;
    case LISTING_TOPICS:
    case LISTING_ALL_TOPICS: put_topics(json, reply); break;
    case LISTING_PROPERTIES: put_properties(json, reply->catalog.properties); break;
    case LISTING_VARIABLES: put_variables(json, reply->catalog.variables); break;
    case LISTING_TYPES: put_types(json, &reply->catalog); break;
    default: put_definitions(json, &reply->catalog, action->listing == LISTING_TABLES);
    }
    return true;
}
