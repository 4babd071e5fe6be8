// The input is a path, a line feed and a document. A path parses or is refused with a reason;
// walking the text finds what a tree finds; and restyling keeps it valid, and is done at once.
#include "fuzz/fuzz.h"
#include "json/path.h"
#include "json/restyle.h"

static const JsonNode *find_in_tree(const JsonNode *node, JsonPath path) {
    for (uint32_t at = 0; at < path.count && node != NULL; at++) {
        const JsonStep *step = &path.steps[at];
        int64_t index = step->index < 0 ? step->index + node->count : step->index;
        if (node->kind == JSON_OBJECT) {
            node = step->kind == JSON_STEP_ELEMENT ? NULL : json_find(node, step->name);
        } else {
            node = index < 0 || index >= node->count ? NULL : json_element(node, (size_t)index);
        }
    }
    return node;
}

static void check_following(const JsonNode *root, JsonPath path) {
    Buffer matches = {0};
    Error error;
    bool few = json_path_match(path, root->source, &matches);
    for (size_t at = 0; few && at < MIN(matches.size, 4 * KIB); at += sizeof(Bytes)) {
        Bytes match;
        memcpy(&match, matches.data + at, sizeof match);
        CHECK(json_validate(match, &error));
    }
    if (!path.has_wildcard) {
        const JsonNode *node = find_in_tree(root, path);
        Bytes found = json_path_find(path, root->source);
        CHECK(few && matches.size == (node == NULL ? 0 : sizeof found));
        CHECK(found.data == (node == NULL ? NULL : node->source.data));
        CHECK(node == NULL ||
              (found.size == node->source.size && json_item_count(found) == node->count));
    }
    buffer_release(&matches);
}

static void check_restyling(const JsonNode *root, Arena *arena) {
    Buffer compact = {0}, indented = {0}, again = {0};
    Error error;
    CHECK(json_restyle(&compact, root->source, JSON_COMPACT, SIZE_MAX));
    CHECK(json_restyle(&indented, root->source, JSON_INDENTED, SIZE_MAX));
    CHECK(json_validate(buffer_bytes(&indented), &error));
    CHECK(json_restyle(&again, buffer_bytes(&indented), JSON_COMPACT, SIZE_MAX));
    CHECK(bytes_equal(buffer_bytes(&again), buffer_bytes(&compact)));
    const JsonNode *styled = json_parse(buffer_bytes(&compact), arena, &error);
    CHECK(json_is(styled, root->kind) && styled->count == root->count);
    CHECK(root->kind != JSON_STRING || bytes_equal(styled->text, root->text));
    double before, after;
    CHECK(!json_get_double(root, &before) || (json_get_double(styled, &after) && before == after));
    buffer_release(&compact);
    buffer_release(&indented);
    buffer_release(&again);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Bytes document = {data, size}, text;
    bytes_cut(&document, '\n', &text);
    Arena arena = {0};
    Error error = {0};
    JsonPath path;
    bool parsed = json_path_parse(&path, text, &arena, &error);
    CHECK(parsed ? path.count <= JSON_PATH_STEPS_MAX : error.code == ERROR_RANGE);
    const JsonNode *root = json_parse(document, &arena, &error);
    if (root != NULL && parsed) check_following(root, path);
    if (root != NULL) check_restyling(root, &arena);
    arena_release(&arena);
    return 0;
}
