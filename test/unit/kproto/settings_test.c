#include "kproto/settings.h"

#include "kproto/bound.h"
#include "test/unit/test.h"

static void note_warning(void *context, const char *message, const char *hint) {
    Error *warning = context;
    error_set(warning, ERROR_USAGE, "%s", message);
    error_hint(warning, "%s", hint);
}

static bool assign(KafkaSettings *settings, const char *text, Error *error) {
    *error = (Error){0};
    return kafka_settings_assign(settings, bytes_of(text), (Warnings){note_warning, error}, error);
}

TEST(kafka_settings_answer_to_both_clients_names) {
    KafkaSettings settings = kafka_settings_default();
    Error error;
    EXPECT(settings.read_committed && settings.check_crcs);
    EXPECT(assign(&settings, "fetch.wait.max.ms=7", &error) && settings.fetch_wait_ms == 7);
    EXPECT(assign(&settings, "fetch.max.wait.ms = 8", &error) && settings.fetch_wait_ms == 8);
    EXPECT(assign(&settings, "isolation.level=READ_UNCOMMITTED", &error) &&
           !settings.read_committed);
    EXPECT(assign(&settings, "client.id=", &error) && settings.client_id[0] == '\0');
}

TEST(kafka_settings_refuse_bad_values) {
    static const char *const cases[][2] = {
        {"fetch.max.bytes=0", "from 1 to 2147483647"},
        {"fetch.max.bytes=2147483648", "from 1 to"},
        {"fetch.max.bytes=1m", "fetch.max.bytes"},
        {"check.crcs=1", "true or false"},
        {"broker.address.map=a:1", "host:port=host"},
        {"broker.address.map=a=b:0", "a port must"},
        {"client.id", "name=value"},
        {"=1", "name=value"},
    };
    for (size_t row = 0; row < COUNT_OF(cases); row++) {
        KafkaSettings settings = kafka_settings_default();
        Error error;
        EXPECT(!assign(&settings, cases[row][0], &error));
        EXPECT_ERROR(&error, ERROR_USAGE, cases[row][1]);
    }
}

TEST(kafka_settings_name_an_unknown_one) {
    KafkaSettings settings = kafka_settings_default();
    Error warning;
    EXPECT(assign(&settings, "isolation.levle=x", &warning));
    EXPECT_ERROR(&warning, ERROR_USAGE, "\"isolation.levle\"");
    EXPECT_ERROR(&warning, ERROR_USAGE, "did you mean isolation.level?");
    EXPECT(assign(&settings, "auto.offset.reset=latest", &warning));
    EXPECT_ERROR(&warning, ERROR_USAGE, "--start");
}

TEST(kafka_settings_read_a_properties_file) {
    KafkaSettings settings = kafka_settings_default();
    Error error;
    Bytes file = BYTES("\xef\xbb\xbf# note \\\r\n\r\n! note\nclient.id : my app\r\n"
                       "broker.address.map=Kafka:29092=[::1]:1, \\\n   b=c\ncheck.crcs=maybe");
    EXPECT(!kafka_settings_read(&settings, file, "f", (Warnings){0}, &error));
    EXPECT_ERROR(&error, ERROR_USAGE, "could not use f, line 7");
    EXPECT_TEXT(bytes_of(settings.client_id), "my app");
    Address addresses[] = {{"kafka", 29092}, {"b", 9092}, {"b", 9093}};
    const char *const mapped[] = {"[::1]:1", "c:9092", "b:9093"};
    for (size_t row = 0; row < COUNT_OF(addresses); row++) {
        kafka_settings_map_address(&settings, &addresses[row]);
        EXPECT_TEXT(bytes_of(address_name(&addresses[row]).text), mapped[row]);
    }
}

TEST(kafka_settings_are_all_in_the_manual) {
    Buffer description = {0}, manual = {0};
    kafka_settings_describe(&description);
    buffer_append(&manual, test_file("docs/kafka.md"));
    buffer_append(&manual, test_file("docs/security.md"));
    for (Bytes rest = buffer_bytes(&description), line, name, initial;
         bytes_cut(&rest, '\n', &line);) {
        if (line.data[0] == ' ') continue;
        bytes_cut(&line, '=', &name);
        bytes_cut(&line, ' ', &initial);
        Error error;
        char *row = arena_printf(test_arena(), &error, "| `%.*s` | %.*s", BYTES_SHOWN(name),
                                 BYTES_SHOWN(initial));
        CHECK_OK(row != NULL, &error);
        EXPECT_THAT(strstr(buffer_text(&manual), row) != NULL, "the manual lacks %s", row);
    }
    buffer_release(&description);
    buffer_release(&manual);
}

TEST(kafka_bounds_are_told_from_times) {
    static const char *const others[] = {
        "", "10:00:00", "2026-07-18 10:00", "0:-1", "0:1,,", "1 hour ago", "5"};
    KafkaBound bound;
    for (size_t row = 0; row < COUNT_OF(others); row++) {
        EXPECT_THAT(!kafka_bound_parse(&bound, bytes_of(others[row])), "%s", others[row]);
    }
    EXPECT(kafka_bound_parse(&bound, BYTES("Latest")) && bound.kind == KAFKA_BOUND_LATEST);
    CHECK(kafka_bound_parse(&bound, BYTES("3:5000000000, 0:0")));
    int32_t partition;
    int64_t offset;
    EXPECT(kafka_bound_next(&bound.offsets, &partition, &offset) && partition == 3 &&
           offset == 5000000000);
    EXPECT(kafka_bound_next(&bound.offsets, &partition, &offset) && partition == 0 && offset == 0);
    EXPECT(!kafka_bound_next(&bound.offsets, &partition, &offset));
}
