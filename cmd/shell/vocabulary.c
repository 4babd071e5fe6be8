#include "cmd/shell/vocabulary.h"

#include <stdlib.h>

#include "base/utf8.h"
#include "sql/parse/keyword.h"

typedef enum {
    TERM_OPENER = 1, // The first word of a statement.
    TERM_KEYWORD = 2,
    TERM_SOURCE = 4,
    TERM_COLUMN = 8,
    TERM_FUNCTION = 16,
    TERM_QUERY = 32,
} TermKind;

struct Term {
    TermKind kind;
    Bytes name;
    Bytes source; // A column's.
};

static const char openers[] = "ALTER CREATE DEFINE DESCRIBE DROP EXIT EXPLAIN HELP INSERT LIST "
                              "PAUSE PRINT RESUME SELECT SET SHOW TERMINATE UNDEFINE UNSET";

static const char keywords[] =
    "ADD ADVANCE ALL AND ARRAY AS AVRO BEGINNING BETWEEN BIGINT BOOLEAN BY BYTES CASE CAST CHANGES "
    "COLUMN CREATE DATE DAYS DECIMAL DELETE DELIMITED DISTINCT DOUBLE ELSE EMIT END EXISTS "
    "EXTENDED FALSE FINAL FORMAT FROM FULL FUNCTION FUNCTIONS GRACE GROUP HAVING HEADER HEADERS "
    "HOPPING HOURS IF IN INNER INSERT INTEGER INTERVAL INTO IS JOIN JSON KAFKA_TOPIC KEY "
    "KEY_FORMAT LEFT LIKE LIMIT MAP MILLISECONDS MINUTES NOT NULL ON OR OUTER PARTITION PARTITIONS "
    "PATH PERIOD PRIMARY PROPERTIES PROTOBUF QUERIES REPLACE REPLICAS RETENTION RIGHT ROWOFFSET "
    "ROWPARTITION ROWTIME SECONDS SELECT SESSION SIZE SOURCE STREAM STREAMS STRING STRUCT TABLE "
    "TABLES THEN TIME TIMESTAMP TIMESTAMP_FORMAT TOPIC TOPICS TRUE TUMBLING TYPE TYPES VALUES "
    "VALUE_FORMAT VARCHAR VARIABLES WHEN WHERE WINDOW WINDOWEND WINDOWSTART WITH WITHIN";

// Adds the name that each element of a list has as this member.
static bool vocabulary_add(Vocabulary *vocabulary, const JsonNode *list, const char *member,
                           Term term, Error *error) {
    if (!json_is(list, JSON_ARRAY)) return true;
    for (const JsonNode *item = list->first; item != NULL; item = item->next) {
        if (!json_get_text(json_member(item, member), &term.name)) continue;
        Arena *arena = &vocabulary->arena;
        Term *terms =
            arena_grow_array(arena, vocabulary->terms, vocabulary->count, sizeof term, error);
        if (terms == NULL || !arena_keep(arena, &term.name, error)) return false;
        vocabulary->terms = terms;
        terms[vocabulary->count++] = term;
    }
    return true;
}

static bool vocabulary_add_sources(Vocabulary *vocabulary, const JsonNode *list, Error *error) {
    if (!json_is(list, JSON_ARRAY)) return true;
    for (const JsonNode *source = list->first; source != NULL; source = source->next) {
        Term column = {.kind = TERM_COLUMN};
        if (!json_get_text(json_member(source, "name"), &column.source)) continue;
        if (!arena_keep(&vocabulary->arena, &column.source, error) ||
            !vocabulary_add(vocabulary, json_member(source, "fields"), "name", column, error)) {
            return false;
        }
    }
    return vocabulary_add(vocabulary, list, "name", (Term){.kind = TERM_SOURCE}, error);
}

bool vocabulary_learn(Vocabulary *vocabulary, const JsonNode *entities, Error *error) {
    arena_release(&vocabulary->arena);
    *vocabulary = (Vocabulary){0};
    for (const JsonNode *entity = entities->first; entity != NULL; entity = entity->next) {
        if (!vocabulary_add_sources(vocabulary, json_member(entity, "sourceDescriptions"), error) ||
            !vocabulary_add(vocabulary, json_member(entity, "functions"), "name",
                            (Term){.kind = TERM_FUNCTION}, error) ||
            !vocabulary_add(vocabulary, json_member(entity, "queries"), "id",
                            (Term){.kind = TERM_QUERY}, error)) {
            return false;
        }
    }
    return true;
}

static bool is_in_name(uint8_t byte) {
    return ascii_is_letter(byte) || ascii_is_digit(byte) || byte == '_' || byte >= 0x80;
}

static size_t name_start(Bytes text, size_t end) {
    while (end > 0 && is_in_name(text.data[end - 1])) {
        end--;
    }
    return end;
}

static bool text_mentions(Bytes text, Bytes name) {
    for (size_t at = 0; at + name.size <= text.size; at++) {
        size_t end = at + name.size;
        if ((at == 0 || !is_in_name(text.data[at - 1])) &&
            (end == text.size || !is_in_name(text.data[end])) &&
            bytes_equal_any_case((Bytes){text.data + at, name.size}, name)) {
            return true;
        }
    }
    return false;
}

static unsigned kinds_after(Bytes before) {
    before = bytes_trim(before);
    if (before.size == 0 || bytes_end_with(before, BYTES(";"))) return TERM_OPENER;
    if (bytes_end_with(before, BYTES("."))) return TERM_COLUMN;
    Bytes word = bytes_drop(before, name_start(before, before.size));
    if (word.size > 0 && words_include("from join into stream table describe exists", word)) {
        return TERM_SOURCE;
    }
    if (word.size > 0 && words_include("terminate pause resume explain", word)) return TERM_QUERY;
    if (word.size > 0 && words_include("show list emit create drop window", word)) {
        return TERM_KEYWORD;
    }
    return TERM_COLUMN | TERM_SOURCE | TERM_FUNCTION | TERM_KEYWORD;
}

typedef struct {
    Bytes text, typed;
    bool is_quoted, is_lower; // What was typed.
    bool has_source;          // The text names one, and so others' columns are left out.
    Completion *completion;
    Arena *arena;
} Search;

static bool term_needs_quotes(const Term *term) {
    if (term->kind != TERM_SOURCE && term->kind != TERM_COLUMN) return false;
    for (size_t at = 0; at < term->name.size; at++) {
        uint8_t byte = term->name.data[at];
        bool is_capital = byte >= 'A' && byte <= 'Z';
        if (!is_capital && byte != '_' && (at == 0 || !ascii_is_digit(byte))) return true;
    }
    return keyword_is_reserved_by_ksql(term->name);
}

static bool search_offer(Search *search, const Term *term, Error *error) {
    if (!bytes_equal_any_case(bytes_take(term->name, search->typed.size), search->typed) ||
        (term->kind == TERM_COLUMN && search->has_source &&
         !text_mentions(search->text, term->source))) {
        return true;
    }
    Completion *completion = search->completion;
    Bytes *choices = arena_grow_array(search->arena, completion->choices, completion->count,
                                      sizeof *choices, error);
    uint8_t *start = arena_reserve(search->arena, 2 * term->name.size + 2, error), *end = start;
    if (choices == NULL || start == NULL) return false;
    bool quotes = search->is_quoted || term_needs_quotes(term);
    if (quotes) *end++ = '`';
    for (size_t at = 0; at < term->name.size; at++) {
        uint8_t byte = term->name.data[at];
        if (byte == '`') *end++ = '`';
        *end++ = search->is_lower && !quotes ? ascii_lower(byte) : byte;
    }
    if (quotes) *end++ = '`';
    if (term->kind == TERM_FUNCTION) *end++ = '(';
    completion->choices = choices;
    choices[completion->count++] = bytes_between(start, end);
    return true;
}

static bool search_offer_words(Search *search, const char *words, Error *error) {
    Term term = {.kind = TERM_KEYWORD};
    for (Bytes rest = bytes_of(words); rest.size > 0;) {
        bytes_cut(&rest, ' ', &term.name);
        if (!search_offer(search, &term, error)) return false;
    }
    return true;
}

static bool search_run(Search *search, const Vocabulary *vocabulary, unsigned kinds, Error *error) {
    for (size_t at = 0; at < vocabulary->count; at++) {
        const Term *term = &vocabulary->terms[at];
        if ((kinds & term->kind) != 0 && !search_offer(search, term, error)) return false;
    }
    return ((kinds & TERM_OPENER) == 0 || search_offer_words(search, openers, error)) &&
           ((kinds & TERM_KEYWORD) == 0 || search_offer_words(search, keywords, error));
}

static int choices_compare(const void *left, const void *right) {
    return bytes_compare(*(const Bytes *)left, *(const Bytes *)right);
}

static void completion_settle(Completion *completion) {
    if (completion->count == 0) return;
    Bytes *choices = completion->choices;
    qsort(choices, completion->count, sizeof *choices, choices_compare);
    size_t last = 0, size = 0;
    for (size_t at = 1; at < completion->count; at++) {
        if (!bytes_equal(choices[at], choices[last])) choices[++last] = choices[at];
    }
    completion->count = last + 1;
    while (size < MIN(choices[0].size, choices[last].size) &&
           choices[0].data[size] == choices[last].data[size]) {
        size++;
    }
    completion->shared = bytes_take(choices[0], utf8_valid_size(bytes_take(choices[0], size)));
}

bool vocabulary_complete(const Vocabulary *vocabulary, Bytes text, size_t cursor,
                         Completion *completion, Arena *arena, Error *error) {
    size_t start = name_start(text, cursor), quote_at = 0;
    uint8_t quote = 0;
    for (size_t at = 0; at < cursor; at++) {
        if (quote == 0 && (text.data[at] == '`' || text.data[at] == '\'')) {
            quote = text.data[quote_at = at];
        } else if (text.data[at] == quote) {
            quote = 0;
        }
    }
    *completion = (Completion){.start = quote == 0 ? start : quote_at, .shared = BYTES("")};
    if (quote == '\'') return true;
    Bytes typed = bytes_drop(bytes_take(text, cursor), quote == 0 ? start : quote_at + 1);
    Search search = {.text = text,
                     .typed = typed,
                     .is_quoted = quote != 0,
                     .is_lower = typed.size > 0 && typed.data[0] >= 'a',
                     .completion = completion,
                     .arena = arena};
    for (size_t at = 0; at < vocabulary->count; at++) {
        const Term *term = &vocabulary->terms[at];
        search.has_source |= term->kind == TERM_SOURCE && text_mentions(text, term->name);
    }
    unsigned kinds = kinds_after(bytes_take(text, completion->start));
    if (search.is_quoted) kinds &= TERM_SOURCE | TERM_COLUMN;
    if (typed.size == 0 && (kinds & TERM_COLUMN) != 0) kinds = TERM_COLUMN;
    if (!search_run(&search, vocabulary, kinds, error)) return false;
    bool may_be_keyword = completion->count == 0 && typed.size > 0 && !search.is_quoted;
    if (may_be_keyword && !search_run(&search, vocabulary, TERM_KEYWORD, error)) return false;
    completion_settle(completion);
    return true;
}
