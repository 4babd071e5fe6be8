// Finding one text in another, and replacing it or splitting there.
#include "sql/function/text_common.h"

typedef enum { SEARCH_ANYWHERE, SEARCH_START, SEARCH_END } SearchPlace;

// Most rows differ in the first or last byte, which spares them a call.
static ALWAYS_INLINE bool search_holds(Bytes text, Bytes part, SearchPlace place) {
    if (part.size > text.size || part.size == 0) return part.size == 0;
    if (place == SEARCH_ANYWHERE) return bytes_find(text, part) != NULL;
    const uint8_t *at = place == SEARCH_START ? text.data : text.data + text.size - part.size;
    size_t last = part.size - 1;
    return at[0] == part.data[0] && at[last] == part.data[last] && memcmp(at, part.data, last) == 0;
}

static size_t search_filter(const Call *call, uint32_t *rows) {
    Vector texts = call->arguments[0], parts = call->arguments[1];
    uint32_t text_mask = call_row_mask(call, 0), part_mask = call_row_mask(call, 1);
    SearchPlace place = (SearchPlace)call->function->variant;
    Selection selection = call->selection;
    size_t kept = 0;
    FOR_SELECTED (row, selection) {
        if (texts.nulls[row & text_mask] | parts.nulls[row & part_mask]) continue;
        rows[kept] = row;
        kept += search_holds(texts.texts[row & text_mask], parts.texts[row & part_mask], place);
    }
    return kept;
}

static void search_position(Call *call, uint32_t row) {
    Bytes text = text_argument(call, 0, row);
    const uint8_t *found = bytes_find(text, text_argument(call, 1, row));
    call->result->integers[row] =
        found == NULL ? 0 : 1 + (int64_t)utf8_count(bytes_between(text.data, found));
}

// The pieces between separators. An empty separator lies between every two characters.
typedef struct {
    Bytes rest, separator;
    bool done;
} Pieces;

static Pieces pieces_of(Bytes text, Bytes separator) {
    return (Pieces){text, separator, .done = text.size == 0 && separator.size == 0};
}

static Bytes pieces_next(Pieces *pieces) {
    Bytes rest = pieces->rest, piece;
    if (pieces->separator.size == 0) {
        piece = utf8_take(rest, 1);
    } else {
        const uint8_t *found = bytes_find(rest, pieces->separator);
        piece = found == NULL ? rest : bytes_between(rest.data, found);
    }
    pieces->done = piece.size == rest.size;
    pieces->rest = bytes_drop(rest, piece.size + pieces->separator.size);
    return piece;
}

static bool search_replace(Call *call, Error *error) {
    FOR_SELECTED (row, call->selection) {
        Bytes text = call->result->texts[row] = text_argument(call, 0, row);
        Pieces pieces = pieces_of(text, text_argument(call, 1, row));
        if (pieces.separator.size == 0) continue;
        Bytes first = pieces_next(&pieces);
        if (pieces.done) continue;
        buffer_append(&call->text, first);
        while (!pieces.done && !text_is_too_long(&call->text)) {
            buffer_append(&call->text, text_argument(call, 2, row));
            buffer_append(&call->text, pieces_next(&pieces));
        }
        if (!call_keep_text(call, row, error)) return false;
    }
    return true;
}

static void search_split_part(Call *call, uint32_t row) {
    Pieces pieces = pieces_of(text_argument(call, 0, row), text_argument(call, 1, row));
    int64_t wanted = call->arguments[2].integers[row];
    if (wanted < 0) {
        for (Pieces counted = pieces; !counted.done; wanted++) {
            pieces_next(&counted);
        }
        wanted++;
    }
    Bytes piece = BYTES("");
    for (; wanted > 0 && !pieces.done; wanted--) {
        piece = pieces_next(&pieces);
    }
    call->result->texts[row] = wanted == 0 ? piece : BYTES("");
}

// A NULL separator leaves the text whole.
static bool search_split(Call *call, Error *error) {
    FOR_SELECTED (row, call->selection) {
        if (call->arguments[0].nulls[row]) {
            vector_set_null(call->result, row);
        } else if (call->arguments[1].nulls[row]) {
            if (!text_list_append(call, row, text_argument(call, 0, row), error)) return false;
        } else {
            Pieces pieces = pieces_of(text_argument(call, 0, row), text_argument(call, 1, row));
            while (!pieces.done) {
                if (!text_list_append(call, row, pieces_next(&pieces), error)) return false;
            }
        }
    }
    return true;
}

// clang-format off
#define LOOKS(place) {TYPE_TEXT, TYPE_TEXT}, TYPE_BOOLEAN, .filter = search_filter, \
    .takes_constants = true, .variant = (place)

static const Function text_search_rows[] = {
    {"contains", LOOKS(SEARCH_ANYWHERE),
     .manual = {"text, part", "Whether the part occurs in it.", "contains('stream', 'tre')", "true"}},
    {"starts_with,prefix,^@", LOOKS(SEARCH_START),
     .manual = {"text, part", "Whether it starts so.", "starts_with('stream', 'str')", "true"}},
    {"ends_with,suffix", LOOKS(SEARCH_END),
     .manual = {"text, part", "Whether it ends so.", "ends_with('stream', 'str')", "false"}},
    {"strpos,instr,position", {TYPE_TEXT, TYPE_TEXT}, TYPE_BIGINT, COMPUTES(search_position),
     .manual = {"text, part",
                "Where the part first occurs, from 1; else 0. Also `position(part IN text)`.",
                "strpos('stream', 'ea')", "4"}},
    {"replace", {TYPE_TEXT, TYPE_TEXT, TYPE_TEXT}, TYPE_TEXT, .run = search_replace,
     .manual = {"text, old, new", "Replaces every occurrence.", "replace('a-b-c', '-', '/')",
                "a/b/c"}},
    {"split_part", {TYPE_TEXT, TYPE_TEXT, TYPE_BIGINT}, TYPE_TEXT, COMPUTES(search_split_part),
     .manual = {"text, separator, position",
                "One of the pieces between separators, from 1 or from -1; else empty.",
                "split_part('a/b/c', '/', -1)", "c"}},
    {"string_split,str_split,string_to_array,split", {TYPE_TEXT, TYPE_TEXT}, .run = search_split,
     .bind = text_list_bind, .sees_nulls = true,
     .manual = {"text, separator", "The list of those pieces.", "string_split('a/b', '/')",
                "[a, b]"}},
};
// clang-format on

const FunctionFamily text_search_functions = {"Text", text_search_rows, COUNT_OF(text_search_rows)};
