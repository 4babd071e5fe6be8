// writer.c: runs the producer, the admin and a group alone. Each line of standard input is a
// command, whose words are separated by single spaces, and each is answered with a line of JSON:
// {"answer":...} or {"code":...,"text":...}. Bytes are written in hexadecimal, and `-` is null.
//
//   writer BROKERS TIMEOUT_MS [SETTING=VALUE]...
#include <stdio.h>
#include <stdlib.h>

#include "kproto/producer.h"
#include "json/write.h"

enum { WRITER_WORDS_MAX = 16, WRITER_PARTITIONS_MAX = 64 };

typedef struct {
    KafkaAccess access;
    KafkaAdmin *admin;
    KafkaProducer *producer;
    KafkaTenure tenure;
    KafkaGroup *group;
    KafkaStage stage;
    const char *topic;       // That stage's.
    uint64_t version, grant; // As the group was last seen.
    Arena arena;
    Buffer messages, answer;
    char *words[WRITER_WORDS_MAX];
    size_t word_count;
} Writer;

static int64_t writer_number(const Writer *writer, size_t word) {
    CHECK(word < writer->word_count);
    return strtoll(writer->words[word], NULL, 10);
}

// Decodes a word where it lies.
static Bytes writer_bytes(Writer *writer, size_t word, uint32_t *size) {
    CHECK(word < writer->word_count && writer->words[word] != NULL);
    uint8_t *text = (uint8_t *)writer->words[word];
    size_t count = strlen(writer->words[word]) / 2;
    *size = text[0] == '-' ? MESSAGE_NULL : (uint32_t)count;
    for (size_t at = 0; at < count; at++) {
        text[at] =
            (uint8_t)(ascii_hex_value(text[2 * at]) * 16 + ascii_hex_value(text[2 * at + 1]));
    }
    return (Bytes){text, count};
}

// open [JOB MARKER_TOPIC], answered with the marker
static bool writer_open(Writer *writer, Error *error) {
    kafka_producer_close(writer->producer);
    KafkaProducerOptions options = {.access = writer->access};
    if (writer->word_count > 1) {
        options.transactional_id = options.marker_group =
            arena_printf(&writer->arena, error, "%s", writer->words[1]);
        options.marker_topic = arena_printf(&writer->arena, error, "%s", writer->words[2]);
        options.tenure = &writer->tenure;
    }
    writer->producer = kafka_producer_open(&options, error);
    if (writer->producer == NULL) return false;
    json_write_string(&writer->answer, kafka_producer_marker(writer->producer));
    return true;
}

// send TOPIC, for the messages added since the last
static bool writer_send(Writer *writer, Error *error) {
    KafkaParcel parcel = {0};
    KafkaTopic *topic = kafka_producer_topic(writer->producer, writer->words[1], error);
    bool is_sent = topic != NULL &&
                   kafka_producer_prepare(topic, buffer_bytes(&writer->messages), &parcel, error) &&
                   kafka_producer_send(writer->producer, &parcel, error);
    writer->messages.size = 0;
    kafka_parcel_release(&parcel);
    return is_sent;
}

// add TIME PARTITION KEY VALUE HEADERS, which is not answered
static void writer_add(Writer *writer) {
    Message message = {.head = {.timestamp_ms = writer_number(writer, 1),
                                .partition = (int32_t)writer_number(writer, 2)}};
    message.key = writer_bytes(writer, 3, &message.head.key_size);
    message.value = writer_bytes(writer, 4, &message.head.value_size);
    message.headers = writer_bytes(writer, 5, &message.head.headers_size);
    if (message.head.partition == MESSAGE_ANY_PARTITION && message.head.key_size != MESSAGE_NULL) {
        message.head.partition = MESSAGE_HASHED_PARTITION;
        message.head.hash = message_hash(message.key);
    }
    message_append(&writer->messages, &message);
}

static bool writer_flush(Writer *writer, Error *error) {
    return kafka_producer_flush(writer->producer, error);
}

// commit MARKER
static bool writer_commit(Writer *writer, Error *error) {
    return kafka_producer_commit(writer->producer, bytes_of(writer->words[1]), error);
}

// create TOPIC PARTITIONS REPLICAS [NAME VALUE]...
static bool writer_create(Writer *writer, Error *error) {
    KafkaConfig configs[WRITER_WORDS_MAX];
    KafkaNewTopic topic = {writer->words[1], (uint32_t)writer_number(writer, 2),
                           (uint32_t)writer_number(writer, 3), configs, 0};
    for (size_t word = 4; word + 1 < writer->word_count; word += 2) {
        configs[topic.config_count++] = (KafkaConfig){writer->words[word], writer->words[word + 1]};
    }
    KafkaTopicFacts facts;
    if (!kafka_admin_create(writer->admin, &topic, &facts, error)) return false;
    buffer_printf(&writer->answer, "[%" PRIu32 ",%" PRIu32 "]", facts.partitions, facts.replicas);
    return true;
}

// delete TOPIC
static bool writer_delete(Writer *writer, Error *error) {
    return kafka_admin_delete(writer->admin, writer->words[1], error);
}

static bool writer_list(Writer *writer, Error *error) {
    KafkaListedTopic *topics;
    size_t count;
    if (!kafka_admin_list(writer->admin, &writer->arena, &topics, &count, error)) return false;
    buffer_append_byte(&writer->answer, '{');
    for (size_t index = 0; index < count; index++) {
        buffer_printf(&writer->answer, "%s\"%s\":%" PRIu32, index == 0 ? "" : ",",
                      topics[index].name, topics[index].partitions);
    }
    buffer_append_byte(&writer->answer, '}');
    return true;
}

// store GROUP TOPIC OFFSET...
static bool writer_store(Writer *writer, Error *error) {
    int64_t offsets[WRITER_WORDS_MAX];
    for (size_t word = 3; word < writer->word_count; word++) {
        offsets[word - 3] = writer_number(writer, word);
    }
    return kafka_admin_commit_offsets(writer->admin, writer->words[1], writer->words[2], offsets,
                                      (uint32_t)writer->word_count - 3, error);
}

// offsets earliest|latest|GROUP TOPIC PARTITIONS
static bool writer_offsets(Writer *writer, Error *error) {
    int64_t offsets[WRITER_PARTITIONS_MAX];
    const char *which = writer->words[1], *topic = writer->words[2];
    uint32_t count = (uint32_t)writer_number(writer, 3);
    bool latest = strcmp(which, "latest") == 0;
    if (latest || strcmp(which, "earliest") == 0
            ? !kafka_admin_find_edges(writer->admin, topic, latest, offsets, count, error)
            : !kafka_admin_fetch_offsets(writer->admin, which, topic, offsets, count, error)) {
        return false;
    }
    for (uint32_t index = 0; index < count; index++) {
        buffer_printf(&writer->answer, "%c%" PRId64, index == 0 ? '[' : ',', offsets[index]);
    }
    buffer_append_byte(&writer->answer, ']');
    return true;
}

// join GROUP TOPIC PARTITIONS ADDRESS
static bool writer_join(Writer *writer, Error *error) {
    writer->topic = arena_printf(&writer->arena, error, "%s", writer->words[2]);
    writer->stage = (KafkaStage){&writer->topic, 1, (uint32_t)writer_number(writer, 3), NULL};
    KafkaGroupOptions options = {writer->access,
                                 arena_printf(&writer->arena, error, "%s", writer->words[1]),
                                 arena_printf(&writer->arena, error, "%s", writer->words[4]),
                                 &writer->stage, .stage_count = 1};
    writer->group = kafka_group_join(&options, error);
    return writer->group != NULL;
}

// Answered with each task's owner and grant.
static bool writer_view(Writer *writer, Error *error) {
    KafkaGroupView view;
    if (!kafka_group_view(writer->group, &view, &writer->arena, error)) return false;
    writer->version = view.version;
    for (uint32_t at = 0; at < view.stages[0].task_count; at++) {
        KafkaTask task = view.stages[0].tasks[at];
        writer->grant = MAX(writer->grant, task.grant);
        buffer_printf(&writer->answer, "%c[\"%s\",%" PRIu64 "]", at == 0 ? '[' : ',',
                      task.owner == KAFKA_NO_MEMBER ? "" : view.addresses[task.owner], task.grant);
    }
    buffer_append_byte(&writer->answer, ']');
    return true;
}

static bool writer_release(Writer *writer, Error *error) {
    kafka_group_release(writer->group, writer->version);
    return writer_view(writer, error);
}

// enlist TRANSACTIONAL_ID
static bool writer_enlist(Writer *writer, Error *error) {
    kafka_producer_close(writer->producer);
    KafkaProducerOptions options = {writer->access,
                                    arena_printf(&writer->arena, error, "%s", writer->words[1]),
                                    .group = writer->group, writer->grant};
    writer->producer = kafka_producer_open(&options, error);
    return writer->producer != NULL;
}

// mark PARTITION OFFSET, which commits
static bool writer_mark(Writer *writer, Error *error) {
    KafkaBookmark bookmark = {writer->topic, (uint32_t)writer_number(writer, 1),
                              writer_number(writer, 2), BYTES("")};
    return kafka_producer_commit_bookmarks(writer->producer, &bookmark, 1, error);
}

// leave [GROUP], which is then deleted
static bool writer_leave(Writer *writer, Error *error) {
    kafka_producer_close(writer->producer);
    kafka_group_leave(writer->group);
    writer->producer = NULL;
    writer->group = NULL;
    return writer->word_count == 1 ||
           kafka_admin_delete_group(writer->admin, writer->words[1], error);
}

static const struct {
    const char *name;
    bool (*run)(Writer *writer, Error *error);
} writer_commands[] = {
    {"open", writer_open},     {"send", writer_send},     {"flush", writer_flush},
    {"commit", writer_commit}, {"create", writer_create}, {"delete", writer_delete},
    {"list", writer_list},     {"store", writer_store},   {"offsets", writer_offsets},
    {"join", writer_join},     {"view", writer_view},     {"release", writer_release},
    {"enlist", writer_enlist}, {"mark", writer_mark},     {"leave", writer_leave},
};

static void writer_run(Writer *writer) {
    size_t row = 0;
    while (strcmp(writer_commands[row].name, writer->words[0]) != 0) {
        CHECK(++row < COUNT_OF(writer_commands));
    }
    Error error = {0};
    Buffer *answer = &writer->answer;
    answer->size = 0;
    if (writer_commands[row].run(writer, &error)) {
        printf("{\"answer\":%s}\n", answer->size == 0 ? "null" : buffer_text(answer));
    } else {
        char text[sizeof error + 8];
        snprintf(text, sizeof text, "%s: %s; %s", error.message, error.cause, error.hint);
        json_write_string(answer, bytes_of(text));
        printf("{\"code\":\"%s\",\"text\":%s}\n", error_code_name(error.code), buffer_text(answer));
    }
    fflush(stdout);
}

int main(int count, char **arguments) {
    KafkaSettings settings = kafka_settings_default();
    Error error;
    for (int index = 3; index < count; index++) {
        CHECK(kafka_settings_assign(&settings, bytes_of(arguments[index]), (Warnings){0}, &error));
    }
    Writer writer = {.access = {.brokers = bytes_of(arguments[1]),
                                .settings = &settings,
                                .timeout_ms = strtoll(arguments[2], NULL, 10)}};
    writer.admin = kafka_admin_open(&writer.access, &error);
    CHECK(writer.admin != NULL);
    char *line = NULL;
    for (size_t capacity = 0; getline(&line, &capacity, stdin) > 0;) {
        char *rest = line;
        rest[strcspn(rest, "\n")] = '\0';
        for (writer.word_count = 0; rest != NULL && writer.word_count < WRITER_WORDS_MAX;) {
            writer.words[writer.word_count++] = strsep(&rest, " ");
        }
        if (strcmp(line, "add") == 0) {
            writer_add(&writer);
        } else {
            writer_run(&writer);
        }
    }
    free(line);
    kafka_producer_close(writer.producer);
    kafka_group_leave(writer.group);
    kafka_admin_close(writer.admin);
    arena_release(&writer.arena);
    buffer_release(&writer.messages);
    buffer_release(&writer.answer);
    return 0;
}
