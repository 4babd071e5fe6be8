// Casts text, and the JSON that it may be, to nested and plain types. A cast fails its row or gives
// what TRY_CAST gives, and the text of a nested value casts back to that value.
#include "sql/cast/cast.h"
#include "base/utf8.h"
#include "fuzz/fuzz.h"

static Vector cast_one(Vector from, const Type *type, Failures *failures, Arena *arena) {
    Error error;
    Vector to;
    CHECK(cast_run((Cast){&from, &to, {(const uint32_t[]){0}, 1}, arena, failures}, type, &error));
    return to;
}

static void check_cast(Vector from, const Type *type, Arena *arena) {
    Failures failures = {.arena = arena, .row_count = 1};
    Vector strict = cast_one(from, type, &failures, arena);
    Vector forgiven = cast_one(from, type, NULL, arena);
    if (failures.count > 0) {
        CHECK(strict.nulls[0] && failures_find(&failures, 0)->reason[0] != '\0');
        return;
    }
    CHECK(vector_compare(&strict, 0, &forgiven, 0) == 0);
    Vector text = cast_one(strict, type_of(TYPE_TEXT), &failures, arena);
    Vector again = cast_one(text, type, &failures, arena);
    CHECK(failures.count == 0 && vector_compare(&strict, 0, &again, 0) == 0);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Bytes input = {data, size};
    if (size == 0 || !utf8_is_valid(input)) return 0;
    Arena arena = {0};
    Error error;
    const Type *text = type_of(TYPE_TEXT), *integer = type_of(TYPE_INTEGER);
    const Type *texts = type_list(&arena, text, &error);
    CHECK(texts != NULL);
    Field fields[] = {{.name = BYTES("a"), .type = integer}, {.name = BYTES("b"), .type = texts}};
    const Type *record = type_struct(&arena, fields, COUNT_OF(fields), &error);
    CHECK(record != NULL);
    const Type *types[] = {integer,
                           type_decimal(&arena, 20, 2, &error),
                           texts,
                           record,
                           type_list(&arena, record, &error),
                           type_map(&arena, text, text, &error),
                           type_map(&arena, integer, texts, &error)};
    Vector source = {.type = text, .count = 1, .nulls = (uint8_t[]){0}, .texts = &input};
    Vector json = cast_one(source, type_of(TYPE_JSON), NULL, &arena);
    for (size_t at = 0; at < COUNT_OF(types); at++) {
        CHECK(types[at] != NULL);
        check_cast(source, types[at], &arena);
        check_cast(json, types[at], &arena);
    }
    arena_release(&arena);
    return 0;
}
