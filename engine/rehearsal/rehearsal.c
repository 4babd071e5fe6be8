// Test files, read into cases.
#include "base/file.h"
#include "engine/rehearsal/stage.h"

// Overwrites // and /* */ comments with spaces, so that a mistake's place is unchanged.
static void comments_blank(uint8_t *text, size_t size) {
    bool in_string = false;
    for (size_t at = 0; at < size; at++) {
        Bytes rest = {text + at, size - at};
        bool is_block = bytes_start_with(rest, BYTES("/*"));
        if (in_string && text[at] == '\\') {
            at++;
        } else if (text[at] == '"') {
            in_string = !in_string;
        } else if (!in_string && (is_block || bytes_start_with(rest, BYTES("//")))) {
            Bytes ending = is_block ? BYTES("*/") : BYTES("\n");
            const uint8_t *end = bytes_find(bytes_drop(rest, 2), ending);
            if (end == NULL && is_block) return;
            size_t after = end == NULL ? size : (size_t)(end - text) + ending.size;
            for (size_t blank = at; blank < after; blank++) {
                if (text[blank] != '\n') text[blank] = ' ';
            }
            at = after - 1;
        }
    }
}

// The file's one object has this member, which is an array with something in it.
static const JsonNode *file_read_list(const char *path, const char *member, Arena *arena,
                                      Error *error) {
    Bytes text;
    if (!file_keep(path, REHEARSAL_FILE_BYTES_MAX, &text, arena, error)) return NULL;
    comments_blank((uint8_t *)text.data, text.size);
    const JsonNode *root = json_parse(text, arena, error), *list = json_member(root, member);
    if (json_is(list, JSON_ARRAY) && list->count > 0) return list;
    if (root != NULL) error_set(error, ERROR_DECODE, "it lists no \"%s\"", member);
    error_wrap(error, "could not read \"%.200s\"", path);
    return NULL;
}

bool rehearse_files(const RehearsalFiles *files, const Latch *stop, VerdictListener listener,
                    Error *error) {
    Arena arena = {0};
    Case test = {.name = bytes_of(files->statements)};
    bool is_run =
        file_keep(files->statements, REHEARSAL_FILE_BYTES_MAX, &test.script, &arena, error) &&
        (test.outputs = file_read_list(files->outputs, "outputs", &arena, error)) != NULL &&
        (files->inputs == NULL ||
         (test.inputs = file_read_list(files->inputs, "inputs", &arena, error)) != NULL) &&
        stage_run(&test, stop, listener, error);
    arena_release(&arena);
    return is_run;
}

// A case runs once for each of its formats with each of its configs. Either may be NULL.
typedef struct {
    const JsonNode *written, *format, *config;
    HandlerMaker *make_handler;
} Variant;

static bool case_find_list(const JsonNode *object, const char *member, const JsonNode **list,
                           Error *error) {
    *list = json_member(object, member);
    if (json_is(*list, JSON_NULL)) *list = NULL;
    return *list == NULL || json_is(*list, JSON_ARRAY) ||
           error_set(error, ERROR_DECODE, "its \"%s\" is not an array", member);
}

static bool case_demands(const JsonNode *written, const char *group, const char *condition) {
    return json_is(json_member(json_member(written, group), condition), JSON_TRUE);
}

static bool variant_write_script(Variant variant, Buffer *script, Error *error) {
    const JsonNode *statements;
    if (!case_find_list(variant.written, "statements", &statements, error)) return false;
    for (const JsonNode *statement = json_element(statements, 0); statement != NULL;
         statement = statement->next) {
        Bytes rest = statement->text;
        const uint8_t *gap;
        while (variant.format != NULL && (gap = bytes_find(rest, BYTES("{FORMAT}"))) != NULL) {
            buffer_append(script, bytes_between(rest.data, gap));
            buffer_append(script, variant.format->text);
            rest = bytes_drop(rest, (size_t)(gap - rest.data) + strlen("{FORMAT}"));
        }
        buffer_append(script, rest);
        buffer_append_text(script, bytes_end_with(bytes_trim(rest), BYTES(";")) ? "\n" : "\n;\n");
    }
    return buffer_check(script, error) &&
           (script->size > 0 || error_set(error, ERROR_DECODE, "it has no \"statements\""));
}

static bool variant_read(Variant variant, Case *test, Arena *arena, Error *error) {
    const JsonNode *written = variant.written, *properties = json_member(written, "properties");
    for (const JsonNode *property = json_is(properties, JSON_OBJECT) ? properties->first : NULL;
         property != NULL; property = property->next) {
        bool is_gap = variant.config != NULL && bytes_equal(property->text, BYTES("{CONFIG}"));
        const Bytes *value = is_gap ? &variant.config->text : &property->text;
        if (!assignments_set(&test->properties, property->name, value, arena, error)) return false;
    }
    test->expects_error = json_member(written, "expectedException") != NULL;
    test->refusal = json_member(written, "expectedError");
    if (test->refusal != NULL || json_member(written, "responses") != NULL) {
        test->make_handler = variant.make_handler;
    }
    test->awaits_query = case_demands(written, "inputConditions", "waitForActivePushQuery");
    test->verifies_order = case_demands(written, "outputConditions", "verifyOrder");
    return case_find_list(written, "responses", &test->responses, error) &&
           case_find_list(written, "topics", &test->topics, error) &&
           case_find_list(written, "inputs", &test->inputs, error) &&
           case_find_list(written, "outputs", &test->outputs, error) &&
           case_find_list(json_member(written, "post"), "sources", &test->sources, error);
}

static bool variant_run(Variant variant, const Latch *stop, VerdictListener listener,
                        Error *error) {
    Buffer name = {0}, script = {0};
    Arena arena = {0};
    const JsonNode *parts[] = {json_member(variant.written, "name"), variant.format,
                               variant.config};
    for (size_t at = 0; at < COUNT_OF(parts); at++) {
        if (parts[at] != NULL && name.size > 0) buffer_append_text(&name, " - ");
        if (parts[at] != NULL) buffer_append(&name, parts[at]->text);
    }
    Case test = {.name = name.size > 0 ? buffer_bytes(&name) : BYTES("a case with no name")};
    Verdict verdict = {VERDICT_SKIPPED, test.name, BYTES(""), BYTES("")};
    char reason[ERROR_TEXT_SIZE];
    bool is_run = true;
    if (json_is(json_member(variant.written, "enabled"), JSON_FALSE)) {
        listener.take(listener.context, &verdict);
    } else if (buffer_check(&name, error) && variant_read(variant, &test, &arena, error) &&
               variant_write_script(variant, &script, error)) {
        test.script = buffer_bytes(&script);
        is_run = stage_run(&test, stop, listener, error);
    } else {
        error_text(error, reason);
        verdict.kind = VERDICT_FAILED;
        verdict.reason = bytes_of(reason);
        listener.take(listener.context, &verdict);
    }
    arena_release(&arena);
    buffer_release(&script);
    buffer_release(&name);
    return is_run;
}

static bool case_run(const JsonNode *written, HandlerMaker *make_handler, const Latch *stop,
                     VerdictListener listener, Error *error) {
    Variant variant = {written, json_element(json_member(written, "format"), 0), NULL,
                       make_handler};
    do {
        variant.config = json_element(json_member(written, "config"), 0);
        do {
            if (!variant_run(variant, stop, listener, error)) return false;
        } while (variant.config != NULL && (variant.config = variant.config->next) != NULL);
    } while (variant.format != NULL && (variant.format = variant.format->next) != NULL);
    return true;
}

bool rehearse_cases(const char *path, HandlerMaker *make_handler, const Latch *stop,
                    VerdictListener listener, Error *error) {
    Arena arena = {0};
    const JsonNode *cases = file_read_list(path, "tests", &arena, error);
    bool is_run = cases != NULL;
    for (const JsonNode *written = json_element(cases, 0); written != NULL;
         written = written->next) {
        is_run = is_run && case_run(written, make_handler, stop, listener, error);
    }
    arena_release(&arena);
    return is_run;
}
