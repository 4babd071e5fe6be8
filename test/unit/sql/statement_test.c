// What statements define, and what they refuse. Each case follows the same few declarations.
#include "sql/ksql/ksql.h"
#include "sql/sql.h"
#include "sql/statement.h"
#include "sql/statement/properties.h"
#include "test/unit/test.h"

static const char declarations[] =
    "CREATE STREAM rides (id INT KEY, city STRING, km DOUBLE, at BIGINT, car STRUCT<make STRING, "
    "seats INT>, stops ARRAY<STRING>) WITH (KAFKA_TOPIC='rides', VALUE_FORMAT='JSON');"
    "CREATE TABLE fleet (plate STRING PRIMARY KEY, city STRING, age INT) "
    "WITH (KAFKA_TOPIC='fleet', FORMAT='DELIMITED', VALUE_DELIMITER='|');"
    "CREATE SOURCE STREAM peaks (city STRING KEY, n BIGINT) WITH (KAFKA_TOPIC='peaks', "
    "VALUE_FORMAT='AVRO', WINDOW_TYPE='tumbling', WINDOW_SIZE='2 minutes');";

// A topic in lower case exists, with three partitions.
static bool describe_topic(void *context, const char *topic, TopicFacts *facts, Error *error) {
    (void)context, (void)error;
    if (topic[0] >= 'a') *facts = (TopicFacts){true, .partition_count = 3, .replica_count = 1};
    return true;
}

static bool read_schema(void *context, const char *topic, bool is_key, const Encoding *encoding,
                        const Type **type, Arena *arena, Error *error) {
    (void)context;
    if (strcmp(topic, "known") != 0 && encoding->schema_id == 0) return true;
    *type = sql_parse_type(
        is_key ? BYTES("BIGINT") : BYTES("STRUCT(toll INT, gate STRUCT(lane INT))"), arena, error);
    return *type != NULL;
}

typedef struct {
    Catalog catalog;
    Action action; // The last.
    Error error;
} Session;

static bool session_run(Session *session, const char *script) {
    const Outside outside = {describe_topic, read_schema, .now_ms = 42};
    Bytes text;
    for (size_t offset = 0; script_next(bytes_of(script), &offset, &text);) {
        if (!statement_bind(text, &session->catalog, &outside, test_arena(), &session->action,
                            &session->error) ||
            !catalog_apply(&session->catalog, &session->action, test_arena(), &session->error)) {
            return false;
        }
    }
    return true;
}

static Session session_after(const char *script) {
    Session session = {0};
    CHECK_OK(session_run(&session, declarations) && session_run(&session, script), &session.error);
    return session;
}

// `!` marks a format whose one column stands alone.
static void describe(Buffer *text, const Definition *definition) {
    for (uint32_t at = 0; at < definition->message->field_count; at++) {
        const Field *field = &definition->message->fields[at];
        buffer_printf(text, "%s%.*s %s%s", at > 0 ? ", " : "", BYTES_SHOWN(field->name),
                      ksql_type_name(field->type).text,
                      at < definition->keys->field_count ? " KEY" : "");
    }
    const Encoding *key = &definition->key_encoding, *value = &definition->value_encoding;
    buffer_printf(text, "; %s%s %s%s", encoding_name(key->kind), key->is_bare ? "!" : "",
                  encoding_name(value->kind), value->is_bare ? "!" : "");
}

static void expect_definitions(const char *const (*cases)[2], size_t count) {
    for (size_t at = 0; at < count; at++) {
        Buffer text = {0};
        describe(&text, session_after(cases[at][0]).action.definition);
        EXPECT_TEXT(buffer_bytes(&text), cases[at][1]);
        buffer_release(&text);
    }
}

TEST(a_script_is_cut_only_at_bare_semicolons) {
    Bytes script = BYTES(" ;-- a;\nSET 'a;''' = `;`/*;*/;; \"x;\" y -- z"), text;
    size_t offset = 0;
    CHECK(script_next(script, &offset, &text));
    EXPECT_TEXT(text, "SET 'a;''' = `;`/*;*/;");
    CHECK(script_next(script, &offset, &text));
    EXPECT_TEXT(text, "\"x;\" y");
    EXPECT(!script_next(script, &offset, &text));
}

TEST(columns_are_declared_or_come_from_the_registry) {
    static const char *const cases[][2] = {
        {"CREATE STREAM s (b BYTES, `k` INT KEY, h BYTES HEADER('h')) WITH (kafka_topic='s', "
         "value_format='json')",
         "k INTEGER KEY, B BYTES; KAFKA! JSON"},
        {"CREATE TYPE money AS DECIMAL(6,2); CREATE STREAM s (m ARRAY<ARRAY<money>>) WITH "
         "(PATH='s.json')",
         "M ARRAY<ARRAY<DECIMAL(6, 2)>>; JSON JSON"},
        {"CREATE TABLE s WITH (KAFKA_TOPIC='known', FORMAT='AVRO')",
         "ROWKEY BIGINT KEY, TOLL INTEGER, GATE STRUCT<`LANE` INTEGER>; AVRO! AVRO"},
        {"CREATE STREAM s WITH (KAFKA_TOPIC='s', VALUE_FORMAT='AVRO', VALUE_SCHEMA_ID=7)",
         "toll INTEGER, gate STRUCT<`lane` INTEGER>; KAFKA AVRO"},
        {"SET 'ksql.persistence.wrap.single.values'='false'; SET "
         "'ksql.persistence.default.format.value'='JSON';"
         "CREATE STREAM s (a INT) WITH (KAFKA_TOPIC='s')",
         "A INTEGER; KAFKA JSON!"},
        {"ALTER TABLE fleet ADD COLUMN sold BOOLEAN",
         "PLATE STRING KEY, CITY STRING, AGE INTEGER, SOLD BOOLEAN; DELIMITED! DELIMITED"},
    };
    expect_definitions(cases, COUNT_OF(cases));
}

TEST(a_query_gives_its_sink_names_keys_and_formats) {
    static const char *const cases[][2] = {
        {"CREATE STREAM s AS SELECT km * 2, id AS ride, car->make, car->make, AS_VALUE(id), "
         "CAST(id AS INT) FROM rides",
         "RIDE INTEGER KEY, KSQL_COL_0 DOUBLE, MAKE STRING, MAKE_1 STRING, KSQL_COL_1 INTEGER, "
         "KSQL_COL_2 INTEGER; KAFKA! JSON"},
        {"CREATE STREAM s AS SELECT id, car->*, EXPLODE(stops) stop, ROWOFFSET o FROM rides",
         "ID INTEGER KEY, MAKE STRING, SEATS INTEGER, STOP STRING, O BIGINT; KAFKA! JSON"},
        {"CREATE STREAM a AS SELECT id, city FROM rides; CREATE STREAM s AS SELECT * FROM a "
         "PARTITION BY id + 1",
         "KSQL_COL_0 INTEGER KEY, CITY STRING, ID INTEGER; KAFKA! JSON"},
        {"CREATE STREAM s AS SELECT id FROM rides PARTITION BY NULL", "ID INTEGER; NONE JSON"},
        {"CREATE STREAM a AS SELECT id, city FROM rides PARTITION BY NULL; CREATE STREAM s AS "
         "SELECT * FROM a PARTITION BY city",
         "CITY STRING KEY, ID INTEGER; KAFKA! JSON"},
        {"CREATE TABLE s AS SELECT COUNT(*), age, city FROM fleet GROUP BY city, age",
         "CITY STRING KEY, AGE INTEGER KEY, KSQL_COL_0 BIGINT; DELIMITED DELIMITED!"},
        {"CREATE TABLE s WITH (FORMAT='PROTOBUF') AS SELECT city, WINDOWEND AS e, MAX(km) AS m "
         "FROM rides WINDOW SESSION (5 MINUTES) GROUP BY city",
         "CITY STRING KEY, WINDOWSTART BIGINT, WINDOWEND BIGINT, E BIGINT, M DOUBLE; PROTOBUF "
         "PROTOBUF"},
        {"CREATE STREAM s AS SELECT * FROM peaks",
         "CITY STRING KEY, WINDOWSTART BIGINT, WINDOWEND BIGINT, N BIGINT; KAFKA! AVRO"},
    };
    expect_definitions(cases, COUNT_OF(cases));
}

TEST(a_sink_takes_after_its_source) {
    Action action = session_after("SET 'ksql.output.topic.name.prefix'='X-';"
                                  "CREATE TABLE old AS SELECT * FROM fleet WHERE age > 9")
                        .action;
    EXPECT(action.creates_topic && action.query->gives_table);
    EXPECT_TEXT(bytes_of(action.definition->topic), "X-OLD");
    EXPECT_TEXT(action.query->id, "CTAS_OLD_0");
    EXPECT_INT(action.definition->partition_count, 3);
    EXPECT_INT(action.definition->value_encoding.delimiter, '|');
}

static PlanWindow window_of(const char *window, const char *emit) {
    Error error;
    const char *script = arena_printf(
        test_arena(), &error,
        "CREATE TABLE s AS SELECT city, COUNT(*) FROM rides WINDOW %s GROUP BY city %s", window,
        emit);
    CHECK_OK(script != NULL, &error);
    return session_after(script).action.query->plan->input->tally.window;
}

TEST(grace_is_a_day_less_the_size_unless_results_are_final) {
    EXPECT_INT(window_of("TUMBLING (SIZE 1 HOUR)", "").grace_ms, 23 * 3600000);
    EXPECT_INT(window_of("TUMBLING (SIZE 2 DAYS)", "").grace_ms, 0);
    EXPECT_INT(window_of("TUMBLING (SIZE 1 HOUR)", "EMIT FINAL").grace_ms, 0);
    PlanWindow hop = window_of("HOPPING (SIZE 3 SECONDS, ADVANCE BY 1 SECOND, RETENTION 1 MINUTE, "
                               "GRACE PERIOD 5 MILLISECONDS)",
                               "");
    EXPECT(hop.size_ms == 3000 && hop.advance_ms == 1000 && hop.retention_ms == 60000 &&
           hop.grace_ms == 5);
}

TEST(values_become_a_row_for_the_sink) {
    Batch row = session_after("INSERT INTO rides (km, id) VALUES (1 + 2, -7)").action.row;
    EXPECT(row.columns[0].integers[0] == -7 && row.columns[1].nulls[0] &&
           row.columns[2].doubles[0] == 3);
    EXPECT_INT(row.columns[6].integers[0], 42);
    row = session_after("INSERT INTO fleet (ROWTIME, plate) VALUES (9, 'AB 1')").action.row;
    EXPECT_TEXT(row.columns[0].texts[0], "AB 1");
    EXPECT_INT(row.columns[3].integers[0], 9);
}

TEST(a_variable_stays_one_token) {
    Session session = session_after("DEFINE t = 'fleet'; DEFINE n = '-3'; DEFINE q = 'x''); DROP';"
                                    "INSERT INTO ${t} VALUES ('${Q}', '$${t} ${unset}', ${n})");
    for (int round = 0; round < 2; round++) {
        const Vector *columns = session.action.row.columns;
        EXPECT_TEXT(columns[0].texts[0], "x'); DROP");
        EXPECT_TEXT(columns[1].texts[0], "${t} ${unset}");
        EXPECT_INT(columns[2].integers[0], -3);
        session = session_after((const char *)session.action.text.data);
    }
}

TEST(a_replaced_query_keeps_its_id_and_a_copy_of_the_catalog_is_unchanged) {
    Session session = session_after("CREATE STREAM s AS SELECT id, km FROM rides");
    Catalog before = session.catalog;
    CHECK_OK(
        session_run(&session,
                    "CREATE OR REPLACE STREAM s AS SELECT id, km, city FROM rides WHERE km > 1"),
        &session.error);
    EXPECT(session.action.replaces && session.catalog.query_count == 1);
    EXPECT_TEXT(session.action.query->id, "CSAS_S_0");
    CHECK_OK(session_run(&session, "DROP STREAM s; DROP STREAM rides; DROP STREAM IF EXISTS s"),
             &session.error);
    EXPECT(session.action.kind == ACTION_NOTHING && session.catalog.query_count == 0);
    EXPECT_INT(catalog_find(&before, BYTES("S"))->values->field_count, 1);
    EXPECT(catalog_find(&before, BYTES("RIDES")) != NULL && before.query_count == 1);
}

TEST(other_statements_say_what_they_name) {
    EXPECT(session_after("list all topics extended").action.listing == LISTING_ALL_TOPICS);
    EXPECT(session_after("SELECT * FROM rides").action.is_pull);
    EXPECT_TEXT(session_after("PRINT Mixed_Case LIMIT 2").action.name, "Mixed_Case");
    Session session = session_after("EXPLAIN CREATE STREAM s AS SELECT * FROM rides");
    EXPECT(session.action.kind == ACTION_EXPLAIN && session.catalog.query_count == 0);
    session = session_after(
        "INSERT INTO rides WITH (QUERY_ID='loop') SELECT * FROM rides; TERMINATE loop");
    EXPECT_TEXT(session.action.query->id, "LOOP");
    EXPECT_INT(session.catalog.query_count, 0);
}

#define DECLARE(columns, properties) \
    "CREATE STREAM s (" columns ") WITH (KAFKA_TOPIC='s', " properties ")"
#define STREAM_AS "CREATE STREAM s AS SELECT "
#define TABLE_AS "CREATE TABLE s AS SELECT "

TEST(mistakes_are_refused_with_their_reason) {
    static const char *const cases[][2] = {
        {"SET 'auto.offset.rest'='earliest'", "did you mean \"auto.offset.reset\"?"},
        {"SET 'ksql.streams.commit.interval.ms'='soon'", "commit.interval.ms is a whole number"},
        {"CREATE STREAM s WITH (FORMAT='JSON') AS SELECT * FROM rides PARTITION BY NULL",
         "can only be NONE"},
        {"CREAT STREAM s", "did you mean CREATE?"},
        {"CREATE SINK CONNECTOR c WITH ('a'='b')", "a connector is not supported"},
        {"DEFINE v = 'a b'; DROP STREAM ${v}", "must be one name"},
        {"CREATE STREAM rides (a INT) WITH (PATH='a')", "there is a stream named RIDES already"},
        {"CREATE STREAM s (a INT) WITH (KAFKA_TOPIC='S', FORMAT='JSON')", "add PARTITIONS=1"},
        {DECLARE("a INT", "FORMAT='JSON', PARTITIONS=2"), "its PARTITIONS is 3, not 2"},
        {DECLARE("a INT", "VALUE_FORMT='JSON'"), "did you mean \"VALUE_FORMAT\"?"},
        {DECLARE("a INT", "KEY_FORMAT='JSON'"), "no format for the values"},
        {DECLARE("a INT", "FORMAT='JSON', KEY_FORMAT='JSON'"), "but not both"},
        {DECLARE("a INT", "FORMAT='JSON', VALUE_DELIMITER=';'"), "takes no VALUE_DELIMITER"},
        {DECLARE("a INT, b INT", "FORMAT='JSON', WRAP_SINGLE_VALUE=false"), "exactly one column"},
        {DECLARE("a INT", "FORMAT='JSON', TIMESTAMP='a'"), "is INTEGER"},
        {DECLARE("a INT PRIMARY KEY", "FORMAT='JSON'"), "only a table has a PRIMARY KEY"},
        {DECLARE("a ARRAY<MAP<STRING, INT>> KEY", "FORMAT='JSON'"), "cannot hold a MAP"},
        {DECLARE("rowtime BIGINT", "FORMAT='JSON'"), "pseudo-column"},
        {DECLARE("a STRING HEADER('a')", "FORMAT='JSON'"), "a HEADER column is BYTES"},
        {DECLARE("a INT KEY", "FORMAT='AVRO'"), "no schema under \"s-value\""},
        {STREAM_AS "km FROM rides", "the key of the result is ID"},
        {STREAM_AS "id FROM rides", "would have no value"},
        {STREAM_AS "id, id AS i, km FROM rides", "AS_VALUE"},
        {STREAM_AS "id, ROWTIME FROM rides", "cannot have a column named ROWTIME"},
        {STREAM_AS "id, `km` FROM rides", "did you mean `KM`?"},
        {STREAM_AS "id, car.make FROM rides", "with ->"},
        {STREAM_AS "id, NULL FROM rides", "has no type"},
        {STREAM_AS "* FROM rides LIMIT 1", "takes no LIMIT"},
        {STREAM_AS "* FROM rides ORDER BY km", "ORDER BY is not supported"},
        {STREAM_AS "* FROM rides WHERE id IN (SELECT 1)", "subquery"},
        {STREAM_AS "* FROM fleet", "write CREATE TABLE"},
        {STREAM_AS "* FROM rides PARTITION BY city, id", "KEY_FORMAT='JSON'"},
        {STREAM_AS "* FROM peaks PARTITION BY n", "windowed stream"},
        {TABLE_AS "* FROM fleet PARTITION BY city", "with GROUP BY"},
        {TABLE_AS "COUNT(*) FROM rides", "needs GROUP BY"},
        {TABLE_AS "city, km, COUNT(*) FROM rides GROUP BY city", "LATEST_BY_OFFSET(KM)"},
        {TABLE_AS "city, 1 FROM rides GROUP BY city", "needs an aggregate"},
        {TABLE_AS "city, MAX(age) FROM fleet GROUP BY city", "cannot aggregate a table"},
        {TABLE_AS "city, COUNT(*) FROM rides GROUP BY city EMIT FINAL", "needs a WINDOW"},
        {TABLE_AS "city, MIN(WINDOWSTART) FROM rides WINDOW SESSION (1 HOUR) GROUP BY city",
         "only after grouping"},
        {TABLE_AS
         "city, COUNT(*) FROM rides WINDOW TUMBLING (SIZE 2 DAYS, RETENTION 1 DAY) GROUP BY city",
         "RETENTION must be at least"},
        {STREAM_AS
         "id, km FROM rides; CREATE OR REPLACE STREAM s AS SELECT id, city, km FROM rides",
         "except by adding more at the end"},
        {TABLE_AS "city, SUM(km) n FROM rides GROUP BY city; CREATE OR REPLACE TABLE s AS SELECT "
                  "city, MAX(km) n FROM rides GROUP BY city",
         "groups or aggregates"},
        {STREAM_AS "* FROM rides; DROP STREAM rides", "first DROP S"},
        {STREAM_AS "id, km FROM rides; INSERT INTO s SELECT id, at FROM rides",
         "`AT` BIGINT where S has `KM` DOUBLE"},
        {"INSERT INTO peaks VALUES ('a', 1)", "can only be read"},
        {"INSERT INTO fleet (age) VALUES (1)", "needs a value for its key"},
        {"INSERT INTO fleet VALUES ('a', 'b', 1 / 0)", "cannot be the value of \"AGE\""},
        {"INSERT INTO fleet VALUES ('a')", "1 values for 3 columns"},
        {"SELECT city, COUNT(*) FROM rides GROUP BY city", "add EMIT CHANGES"},
    };
    for (size_t at = 0; at < COUNT_OF(cases); at++) {
        Session session = session_after("");
        if (!EXPECT_THAT(!session_run(&session, cases[at][0]), "accepted: %s", cases[at][0])) {
            continue;
        }
        EXPECT_ERROR(&session.error, session.error.code, cases[at][1]);
        EXPECT(error_is_mistake(session.error.code) && session.error.sql_size > 0);
    }
}

TEST(types_that_double_reach_a_limit) {
    for (int way = 0; way < 2; way++) {
        Session session =
            session_after("CREATE TYPE t0 AS INT; CREATE STREAM t0 (v INT) WITH (PATH='t')");
        Buffer script = {0};
        for (int level = 0; level < 40; level++) {
            buffer_printf(
                &script,
                way == 0 ? "CREATE TYPE t%d AS STRUCT<a t%d, b t%d>;"
                         : "CREATE STREAM t%d AS SELECT STRUCT(a := t%d.v, b := v) AS v FROM t%d;",
                level + 1, level, level);
        }
        EXPECT(!session_run(&session, buffer_text(&script)));
        EXPECT_ERROR(&session.error, ERROR_LIMIT, "more than 100000 parts");
        buffer_release(&script);
    }
}

TEST(a_topics_name_has_a_limit) {
    for (int size = 249; size <= 250; size++) {
        Session session = session_after("");
        const char *script = arena_printf(
            test_arena(), &session.error,
            "CREATE STREAM s (a INT) WITH (KAFKA_TOPIC='t%0*d', FORMAT='JSON')", size - 1, 0);
        EXPECT_INT(session_run(&session, script), size == 249);
        if (size == 250) EXPECT_ERROR(&session.error, ERROR_BIND, "up to 249");
    }
}

TEST(a_variable_with_too_long_a_name_stays_in_its_quotes) {
    for (int size = 254; size <= 255; size++) {
        Error error;
        Session session = session_after(
            arena_printf(test_arena(), &error,
                         "DEFINE v%0*d = 'x'; INSERT INTO fleet VALUES ('${v%0*d}', '', 1)",
                         size - 1, 0, size - 1, 0));
        EXPECT_INT(session.action.row.columns[0].texts[0].size, size == 254 ? 1 : size + 3);
    }
}

TEST(the_manual_has_every_property) {
    Bytes manual = test_file("docs/statements.md"), line;
    while (bytes_cut(&manual, '\n', &line) && !bytes_equal(line, BYTES("| Property | Meaning |"))) {
    }
    bytes_cut(&manual, '\n', &line);
    Session session = session_after("");
    int count = 0;
    for (; bytes_cut(&manual, '\n', &line) && line.size > 0; count++) {
        Bytes rest = bytes_drop(line, strlen("| `")), name;
        CHECK(bytes_cut(&rest, '`', &name));
        EXPECT(bytes_find(manual, bytes_take(line, name.size + strlen("| ``"))) == NULL);
        const char *insert = arena_printf(test_arena(), &session.error,
                                          "INSERT INTO rides WITH (%.*s='a') SELECT * FROM rides;",
                                          BYTES_SHOWN(name));
        EXPECT_THAT(session_run(&session, insert) ||
                        strstr(session.error.message, "INSERT INTO takes no") != NULL,
                    "%s", session.error.message);
    }
    EXPECT_INT(count, PROPERTY_COUNT);
}
