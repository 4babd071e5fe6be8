// Functions of single characters: their case, accents, order and numbers.
#include "sql/function/text_common.h"
#include "sql/unicode/unicode.h"

typedef enum { CASE_LOWER, CASE_UPPER } LetterCase;

// Changes the case of those of eight ASCII bytes that lie among the 26 from `first` on.
static inline uint64_t letters_flip_word(uint64_t word, uint8_t first) {
    const uint64_t ones = UINT64_MAX / 0xff;
    uint64_t from_first = word + ones * (0x80U - first), past_last = from_first - ones * 26;
    return word ^ ((from_first & ~past_last & ones * 0x80) >> 2);
}

static inline void letters_flip_ascii(uint8_t *to, Bytes text, uint8_t first) {
    if (text.size < 8) {
        for (size_t at = 0; at < text.size; at++) {
            to[at] = (uint8_t)(text.data[at] ^ ((uint8_t)(text.data[at] - first) < 26) << 5);
        }
        return;
    }
    size_t last = text.size - 8;
    for (size_t at = 0; at < last; at += 8) {
        store_le64(to + at, letters_flip_word(load_le64(text.data + at), first));
    }
    store_le64(to + last, letters_flip_word(load_le64(text.data + last), first));
}

static bool letters_change_case(Call *call, Error *error) {
    bool upper = call->function->variant == CASE_UPPER;
    uint8_t first = upper ? 'a' : 'A';
    FOR_SELECTED (row, call->selection) {
        Bytes text = text_argument(call, 0, row);
        if (LIKELY(utf8_is_ascii(text))) {
            uint8_t *to = call_reserve_text(call, row, text.size, error);
            if (to == NULL) return false;
            letters_flip_ascii(to, text, first);
            continue;
        }
        while (text.size > 0) {
            if (text.data[0] < 0x80) {
                buffer_append_byte(&call->text, (uint8_t)letters_flip_word(text.data[0], first));
                text = bytes_drop(text, 1);
            } else {
                utf8_append(&call->text, (upper ? unicode_upper : unicode_lower)(utf8_next(&text)));
            }
        }
        if (!call_keep_text(call, row, error)) return false;
    }
    return true;
}

static bool letters_normalize(Call *call, Error *error) {
    Buffer scratch = {0};
    bool done = true;
    FOR_SELECTED (row, call->selection) {
        Bytes text = call->result->texts[row] = text_argument(call, 0, row);
        if (utf8_is_ascii(text)) continue;
        unicode_normalize(&call->text, text, (UnicodeMarks)call->function->variant, &scratch);
        done = call_keep_text(call, row, error);
        if (!done) break;
    }
    buffer_release(&scratch);
    return done;
}

static bool letters_reverse(Call *call, Error *error) {
    FOR_SELECTED (row, call->selection) {
        Bytes text = text_argument(call, 0, row);
        uint8_t *to = call_reserve_text(call, row, text.size, error);
        if (to == NULL) return false;
        if (utf8_is_ascii(text)) { // As in DuckDB, this turns CR LF round too.
            for (size_t at = 0; at < text.size; at++) {
                to[text.size - 1 - at] = text.data[at];
            }
            continue;
        }
        while (text.size > 0) {
            size_t size = unicode_grapheme_size(text);
            memcpy(to + text.size - size, text.data, size);
            text = bytes_drop(text, size);
        }
    }
    return true;
}

// Of a character that `from` has twice, the first place counts.
static void letters_translate_one(Buffer *result, Bytes character, Bytes from, Bytes to) {
    const uint8_t *found = bytes_find(from, character);
    if (found != NULL) {
        size_t place = utf8_count(bytes_between(from.data, found));
        character = utf8_take(bytes_drop(to, utf8_take(to, place).size), 1);
    }
    buffer_append(result, character);
}

static void letters_translate_bytes(Buffer *result, Bytes text, Bytes from, Bytes to) {
    enum { DROPPED = 0xff };    // No text has this byte.
    uint8_t changes[256] = {0}; // What each byte is XORed with.
    for (size_t place = from.size; place-- > 0;) {
        changes[from.data[place]] = from.data[place] ^ (place < to.size ? to.data[place] : DROPPED);
    }
    uint8_t *room = buffer_reserve(result, text.size);
    if (room == NULL) return;
    size_t size = 0;
    for (size_t at = 0; at < text.size; at++) {
        room[size] = text.data[at] ^ changes[text.data[at]];
        size += room[size] != DROPPED;
    }
    result->size += size;
}

static void letters_translate(Call *call, uint32_t row) {
    Bytes from = text_argument(call, 1, row), to = text_argument(call, 2, row);
    if (utf8_is_ascii(from) && utf8_is_ascii(to)) {
        letters_translate_bytes(&call->text, text_argument(call, 0, row), from, to);
        return;
    }
    for (Bytes text = text_argument(call, 0, row); text.size > 0;) {
        size_t size = utf8_size_from_lead(text.data[0]);
        letters_translate_one(&call->text, bytes_take(text, size), from, to);
        text = bytes_drop(text, size);
    }
}

// The variant is the answer for an empty text.
static void letters_code_point(Call *call, uint32_t row) {
    Bytes text = text_argument(call, 0, row);
    call->result->integers[row] =
        text.size == 0 ? call->function->variant : (int64_t)utf8_next(&text);
}

static void letters_character(Call *call, uint32_t row) {
    uint64_t number = call->arguments[0].words[row];
    if (number <= UTF8_CODE_POINT_MAX && utf8_is_encodable((uint32_t)number)) {
        utf8_append(&call->text, (uint32_t)number);
    } else {
        call_fail(call, row, ERROR_RANGE, "no character has this number");
    }
}

// clang-format off
static const Function text_letter_rows[] = {
    {"lower,lcase", {TYPE_TEXT}, TYPE_TEXT, .run = letters_change_case, .variant = CASE_LOWER,
     .manual = {"text", "In lower case.", "lower('ÉCOLE')", "école"}},
    {"upper,ucase", {TYPE_TEXT}, TYPE_TEXT, .run = letters_change_case, .variant = CASE_UPPER,
     .manual = {"text", "In upper case.", "upper('école')", "ÉCOLE"}},
    {"strip_accents", {TYPE_TEXT}, TYPE_TEXT, .run = letters_normalize,
     .variant = UNICODE_STRIP_MARKS,
     .manual = {"text", "Without accents and other combining marks.",
                "strip_accents('São Tomé')", "Sao Tome"}},
    {"nfc_normalize", {TYPE_TEXT}, TYPE_TEXT, .run = letters_normalize,
     .variant = UNICODE_KEEP_MARKS,
     .manual = {"text", "In Unicode's normal form C, where accents join their letters.",
                "length(nfc_normalize('e' || chr(769)))", "1"}},
    {"reverse", {TYPE_TEXT}, TYPE_TEXT, .run = letters_reverse,
     .manual = {"text", "Backwards, grapheme by grapheme.", "reverse('flow')", "wolf"}},
    {"translate", {TYPE_TEXT, TYPE_TEXT, TYPE_TEXT}, TYPE_TEXT, WRITES(letters_translate),
     .manual = {"text, from, to",
                "Changes each character of `from` to its partner in `to`, or drops it if it has none.",
                "translate('1.234,5', ',.', '.')", "1234.5"}},
    {"ascii", {TYPE_TEXT}, TYPE_INTEGER, COMPUTES(letters_code_point), .variant = 0,
     .manual = {"text", "The code point of the first character, or 0.", "ascii('A')", "65"}},
    {"unicode,ord", {TYPE_TEXT}, TYPE_INTEGER, COMPUTES(letters_code_point), .variant = -1,
     .manual = {"text", "The code point of the first character, or -1.", "unicode('é')", "233"}},
    {"chr", {TYPE_BIGINT}, TYPE_TEXT, WRITES(letters_character),
     .manual = {"code point", "The character with this number.", "chr(8364)", "€"}},
};
// clang-format on

const FunctionFamily text_letter_functions = {"Text", text_letter_rows, COUNT_OF(text_letter_rows)};
