// The limits that a run meets only with a registry or a cluster, each on both sides of its edge.
#include "engine/cluster/staging.h"
#include "engine/registry/client.h"
#include "sql/statement.h"
#include "test/unit/test.h"
#include "json/schema.h"

static Error error;

// Its text, and the subject, is the number. It refers to those from `first` up to itself.
static int32_t register_schema(Registry *registry, uint32_t number, uint32_t first) {
    RegistryReference *references =
        arena_allocate(test_arena(), (number - first + 1) * sizeof *references, &error);
    const char *name = NULL;
    for (uint32_t at = first; at <= number; at++) {
        name = arena_printf(test_arena(), &error, "%" PRIu32, at);
        references[at - first] = (RegistryReference){bytes_of(name), bytes_of(name), 1};
    }
    RegistryDraft draft = {BYTES("AVRO"), bytes_of(name), references, number - first, 0};
    int32_t id;
    CHECK_OK(registry_register(registry, name, &draft, &id, &error), &error);
    return id;
}

TEST(a_schema_has_only_so_many_references) {
    Registry *registry = registry_create_in_memory(&error);
    for (uint32_t at = 0; at < 1000; at++) {
        register_schema(registry, at, at);
    }
    EXPECT(registry_find_id(registry, register_schema(registry, 1000, 0), &error) != NULL);
    EXPECT(registry_find_id(registry, register_schema(registry, 1001, 0), &error) == NULL);
    EXPECT_ERROR(&error, ERROR_LIMIT, "1000 references");
    registry_destroy(registry);
}

TEST(a_chain_of_references_is_only_so_long) {
    Registry *registry = registry_create_in_memory(&error);
    int32_t id = register_schema(registry, 0, 0);
    for (uint32_t at = 1; at <= 64; at++) {
        id = register_schema(registry, at, at - 1);
    }
    EXPECT(registry_find_id(registry, id, &error) != NULL);
    EXPECT(registry_find_id(registry, register_schema(registry, 65, 64), &error) == NULL);
    EXPECT_ERROR(&error, ERROR_LIMIT, "64 in a chain");
    registry_destroy(registry);
}

TEST(a_run_meets_only_so_many_schema_ids) {
    Registry *registry = registry_create_in_memory(&error);
    for (int32_t id = 2; id <= 100000; id++) {
        CHECK_OK(registry_learn_of(registry, id, &error), &error);
    }
    EXPECT(registry_find_id(registry, register_schema(registry, 0, 0), &error) != NULL);
    EXPECT(registry_find_id(registry, 100001, &error) == NULL);
    EXPECT_ERROR(&error, ERROR_LIMIT, "100000 schemas");
    registry_destroy(registry);
}

#define STRING "\"type\":\"string\""

static bool parse_and_release(Buffer *text) {
    Bytes schema = buffer_bytes(text), name = BYTES("");
    bool is_sound = json_schema_parse(&schema, &name, 1, test_arena(), &error) != NULL;
    buffer_release(text);
    return is_sound;
}

// An object whose members are a few uses of a wide definition, and then plain ones.
static bool parse_json_schema_of(uint32_t part_count) {
    enum { WIDTH = 997, USE_PARTS = WIDTH + 3 }; // With the reference, the object and its members.
    Buffer text = {0};
    buffer_append_text(&text,
                       "{\"type\":\"object\",\"wide\":{\"type\":\"object\",\"properties\":{");
    for (uint32_t at = 0; at < WIDTH; at++) {
        buffer_printf(&text, "%s\"%" PRIu32 "\":{" STRING "}", at > 0 ? "," : "", at);
    }
    buffer_append_text(&text, "}},\"properties\":{\"first\":{" STRING "}");
    for (uint32_t left = part_count - 3; left > 0; left -= left >= USE_PARTS ? USE_PARTS : 1) {
        buffer_printf(&text, ",\"%" PRIu32 "\":{%s}", left,
                      left >= USE_PARTS ? "\"$ref\":\"#/wide\"" : STRING);
    }
    buffer_append_text(&text, "}}");
    return parse_and_release(&text);
}

// A string at the end of a chain of references.
static bool parse_json_schema_nested(uint32_t depth) {
    Buffer text = {0};
    buffer_append_text(&text, "{\"$ref\":\"#/2\"");
    for (uint32_t at = 2; at < depth; at++) {
        buffer_printf(&text, ",\"%" PRIu32 "\":{\"$ref\":\"#/%" PRIu32 "\"}", at, at + 1);
    }
    buffer_printf(&text, ",\"%" PRIu32 "\":{" STRING "}}", depth);
    return parse_and_release(&text);
}

TEST(a_json_schema_has_only_so_many_parts_and_levels) {
    CHECK_OK(parse_json_schema_of(100000), &error);
    EXPECT(!parse_json_schema_of(100001));
    EXPECT_ERROR(&error, ERROR_LIMIT, "more than 100000 parts");
    CHECK_OK(parse_json_schema_nested(256), &error);
    EXPECT(!parse_json_schema_nested(257));
    EXPECT_ERROR(&error, ERROR_LIMIT, "nested too deep");
}

static bool describe_topic(void *context, const char *topic, TopicFacts *facts, Error *fault) {
    (void)topic, (void)fault;
    *facts = (TopicFacts){true, .partition_count = *(int32_t *)context, .replica_count = 1};
    return true;
}

// Stages a grouping of so many joins, none of whose rows are in the right partition.
static bool stage_joins(Staging *staging, uint32_t joins, int32_t partitions) {
    Buffer text = {0};
    for (uint32_t at = 0; at <= joins; at++) {
        buffer_printf(&text,
                      "CREATE STREAM s%" PRIu32 " (a INT, b INT) "
                      "WITH (KAFKA_TOPIC='s', VALUE_FORMAT='JSON');",
                      at);
    }
    buffer_append_text(&text, "CREATE TABLE t AS SELECT s0.b, COUNT(*) AS n FROM s0");
    for (uint32_t at = 1; at <= joins; at++) {
        buffer_printf(&text, " JOIN s%" PRIu32 " WITHIN 1 HOUR ON s0.a = s%" PRIu32 ".a", at, at);
    }
    buffer_append_text(&text, " GROUP BY s0.b;");
    Bytes script, statement;
    CHECK_OK(arena_keep_buffer(test_arena(), &text, &script, &error), &error);
    Catalog catalog = {0};
    Action action = {0};
    const Outside outside = {describe_topic, .context = &partitions};
    for (size_t offset = 0; script_next(script, &offset, &statement);) {
        CHECK_OK(statement_bind(statement, &catalog, &outside, test_arena(), &action, &error) &&
                     catalog_apply(&catalog, &action, test_arena(), &error),
                 &error);
    }
    StagingOrder order = {action.query, "q", STAGING_HASHED, &(QuerySettings){0}};
    return staging_make(staging, &order, test_arena(), &error);
}

TEST(a_shared_query_has_only_so_many_stages) {
    Staging staging;
    CHECK_OK(stage_joins(&staging, 15, 2), &error);
    EXPECT_INT(staging.stage_count, 32);
    EXPECT(!stage_joins(&staging, 16, 2));
    EXPECT_ERROR(&error, ERROR_LIMIT, "32 stages");
}

TEST(a_stage_has_only_so_many_tasks) {
    Staging staging;
    CHECK_OK(stage_joins(&staging, 0, 16384), &error);
    EXPECT_INT(staging.stages[0]->task_count, 16384);
    EXPECT(!stage_joins(&staging, 0, 16385));
    EXPECT_ERROR(&error, ERROR_LIMIT, "16384 tasks");
}
