// The entities that answer DESCRIBE, EXPLAIN and SHOW ... EXTENDED. Clients fail on a member that
// is missing, so those that mean nothing here are empty.
#include "base/clock.h"
#include "cmd/api/visit.h"
#include "cmd/reply.h"

static void put_fields(Buffer *json, const Type *row) {
    put(json, "[");
    for (uint32_t at = 0; at < row->field_count; at++) {
        put(json, ",{'name':%b,'schema':", row->fields[at].name);
        put_schema(json, row->fields[at].type);
        put(json, "}");
    }
    put(json, "]");
}

void put_schema(Buffer *json, const Type *type) {
    switch (type->kind) {
    case TYPE_STRUCT:
        put(json, "{'type':'STRUCT','memberSchema':null,'fields':");
        put_fields(json, type);
        break;
    case TYPE_LIST:
    case TYPE_MAP:
        put(json,
            "{'type':%s,'fields':null,'memberSchema':", type->kind == TYPE_MAP ? "MAP" : "ARRAY");
        put_schema(json, type->kind == TYPE_MAP ? type->element->fields[1].type : type->element);
        break;
    case TYPE_DECIMAL:
        put(json,
            "{'type':'DECIMAL','fields':null,'memberSchema':null,'parameters':{'precision':%u,'"
            "scale':%u}",
            (uint64_t)type->precision, (uint64_t)type->scale);
        break;
    default: put(json, "{'type':%y,'fields':null,'memberSchema':null", type);
    }
    put(json, "}");
}

static void put_columns(Buffer *json, const Definition *definition) {
    put(json, "[");
    for (uint32_t at = 0; at < definition->column_count; at++) {
        const DefinedColumn *column = &definition->columns[at];
        put(json, ",{'name':%b,'schema':", column->name);
        put_schema(json, column->type);
        if (column->role != COLUMN_VALUE) {
            put(json, ",'type':%s", column->role == COLUMN_KEY ? "KEY" : "HEADER");
        }
        if (column->role == COLUMN_HEADER) put(json, ",'headerKey':%b", column->header);
        put(json, "}");
    }
    put(json, "]");
}

static void put_users(Buffer *json, const Reply *reply, const Definition *definition,
                      bool (*uses)(const BoundQuery *query, const Definition *definition)) {
    for (uint32_t at = 0; at < reply->query_count; at++) {
        if (uses(reply->queries[at].query, definition)) {
            put_query_summary(json, &reply->queries[at]);
        }
    }
}

static void put_source(Visit *visit, const Reply *reply, const Definition *source) {
    Buffer *json = visit->body;
    put(json,
        "{'name':%b,'type':%s,'windowType':%s,'timestamp':%b,'extended':%t,'fields':", source->name,
        definition_word(source), window_word(source->window),
        source->timestamp_column.size > 0 ? source->timestamp_column : BYTES(""),
        reply->action.extended);
    put_columns(json, source);
    put(json,
        ",'keyFormat':%s,'valueFormat':%s,'topic':%s,'partitions':%i,'replication':%i,'statement':%"
        "b",
        encoding_name(source->key_encoding.kind), encoding_name(source->value_encoding.kind),
        topic_name_of(source), (int64_t)source->partition_count, (int64_t)source->replica_count,
        service_find_statement(visit->api->settings.service, source->name));
    put(json, ",'readQueries':[");
    put_users(json, reply, source, query_reads);
    put(json, "],'writeQueries':[");
    put_users(json, reply, source, query_writes);
    put(json, "],'sourceConstraints':[");
    for (uint32_t at = 0; at < reply->query_count; at++) {
        const BoundQuery *query = reply->queries[at].query;
        if (query->sink != NULL && !query->is_insert && query_reads(query, source)) {
            put(json, ",%b", query->sink->name);
        }
    }
    put(json, "],'statistics':'','errorStats':'','queryOffsetSummaries':[],'clusterStatistics':[],"
              "'clusterErrorStats':[]}");
}

// `status` is NULL for a query that is only explained.
static bool put_query(Buffer *json, const Reply *reply, const BoundQuery *query,
                      const QueryStatus *status, Error *error) {
    const Definition *sink = query->sink;
    put(json, "{'id':%b,'statementText':%b,'windowType':%s,'queryType':%s,'state':%s,'fields':",
        status != NULL ? query->id : BYTES(""),
        status != NULL ? status->statement : reply->action.text,
        sink != NULL ? window_word(sink->window) : NULL, query->id.size > 0 ? "PERSISTENT" : "PUSH",
        status != NULL ? query_state_word(status->state) : NULL);
    if (sink != NULL) put_columns(json, sink);
    if (sink == NULL) put_fields(json, query->plan->row);
    put(json, ",'sources':[");
    for (uint32_t at = 0; at < query->source_count; at++) {
        put(json, ",%b", query->sources[at]->name);
    }
    put(json, sink != NULL ? "],'sinks':[%b]" : "],'sinks':[]",
        sink != NULL ? sink->name : BYTES(""));
    put(json, ",'topology':'','tasksMetadata':[],'consumerGroupId':'','ksqlHostQueryStatus':{");
    if (status != NULL) put_hosts(json, &status->sharing, query_state_word(status->state));
    put(json, "},'overriddenProperties':{");
    for (uint32_t at = 0; status != NULL && at < status->properties.count; at++) {
        put(json, ",%b:%b", status->properties.items[at].name,
            property_shown(status->properties.items[at]));
    }
    put(json, "},'queryErrors':[");
    if (status != NULL && status->error.code != ERROR_NONE) {
        char text[ERROR_TEXT_SIZE];
        error_text(&status->error, text);
        put(json, "{'timestamp':%i,'errorMessage':%s,'type':%s}",
            clock_wall_us() / 1000 - (clock_steady_ms() - status->vitals.turn_ms), text,
            status->error.code <= ERROR_RANGE ? "USER" : "SYSTEM");
    }
    put(json, "],'executionPlan':");
    size_t start = json->size;
    Reply explanation = {.action = {ACTION_EXPLAIN, .query = query}};
    if (!reply_write_rows(&explanation, OUTPUT_TABLE, json, error)) return false;
    put_in_quotes(json, start);
    put(json, "}");
    return true;
}

bool put_description(Visit *visit, const Reply *reply, Error *error) {
    const Action *action = &reply->action;
    Buffer *json = visit->body;
    if (action->kind == ACTION_EXPLAIN) {
        const QueryStatus *status = NULL;
        for (uint32_t at = 0; at < reply->query_count; at++) {
            if (reply->queries[at].query == action->query) status = &reply->queries[at];
        }
        put(json, "'@type':'queryDescription','queryDescription':");
        return put_query(json, reply, action->query, status, error);
    }
    if (action->listing == LISTING_NONE) {
        put(json, "'@type':'sourceDescription','sourceDescription':");
        put_source(visit, reply, action->definition);
        return true;
    }
    if (action->listing == LISTING_QUERIES) {
        put(json, "'@type':'query_descriptions','queryDescriptions':[");
        for (uint32_t at = 0; at < reply->query_count; at++) {
            put(json, ",");
            if (!put_query(json, reply, reply->queries[at].query, &reply->queries[at], error)) {
                return false;
            }
        }
    } else {
        put(json, "'@type':'source_descriptions','sourceDescriptions':[");
        for (uint32_t at = 0; at < reply->catalog.definition_count; at++) {
            const Definition *source = reply->catalog.definitions[at];
            if (source->is_table != (action->listing == LISTING_TABLES)) continue;
            put(json, ",");
            put_source(visit, reply, source);
        }
    }
    put(json, "]");
    return true;
}
