#include "engine/service/wording.h"

static void variables_write_in(Buffer *plain, Bytes text, Assignments variables) {
    for (Bytes before; text.size > 0;) {
        bool has_dollar = bytes_cut(&text, '$', &before);
        buffer_append(plain, before);
        Bytes rest = bytes_drop(text, 1), name;
        const Bytes *value = bytes_start_with(text, BYTES("{")) && bytes_cut(&rest, '}', &name)
                                 ? assignments_find(variables, name)
                                 : NULL;
        if (value != NULL) {
            buffer_append(plain, *value);
            text = rest;
        } else if (has_dollar) {
            buffer_append_byte(plain, '$');
        }
    }
}

static bool byte_is_of_word(uint8_t byte) {
    return ascii_is_letter(byte) || ascii_is_digit(byte) || byte == '_' || byte >= 0x80;
}

static bool byte_is_quote(uint8_t byte) {
    return byte == '\'' || byte == '"' || byte == '`';
}

// The size of the text up to and including `end`, which is sought from `start` on.
static size_t size_through(Bytes text, size_t start, Bytes end) {
    const uint8_t *found = bytes_find(bytes_drop(text, start), end);
    return found == NULL ? text.size : (size_t)(found - text.data) + end.size;
}

// Moves past a token, which it gives, or else past a comment or a space.
static Bytes token_take(Bytes *text) {
    uint8_t first = text->data[0];
    size_t size = 1;
    bool counts = !ascii_is_space(first) && first != ';';
    if (bytes_start_with(*text, BYTES("--")) || bytes_start_with(*text, BYTES("/*"))) {
        size = size_through(*text, 2, first == '-' ? BYTES("\n") : BYTES("*/"));
        counts = false;
    } else if (byte_is_quote(first)) {
        for (size = 0; size < text->size && text->data[size] == first;) {
            size = size_through(*text, size + 1, (Bytes){&first, 1});
        }
    } else if (byte_is_of_word(first)) {
        while (size < text->size && byte_is_of_word(text->data[size])) {
            size++;
        }
    }
    Bytes token = bytes_take(*text, counts ? size : 0);
    *text = bytes_drop(*text, size);
    return token;
}

static void wording_drop_ending(Buffer *wording, Bytes ending) {
    Bytes whole = buffer_bytes(wording);
    if (bytes_start_with(whole, BYTES("create ")) && bytes_end_with(whole, ending)) {
        wording->size -= ending.size - 1;
    }
}

bool wording_of(Bytes text, Assignments variables, Bytes *wording, Arena *arena, Error *error) {
    Buffer plain = {0}, words = {0};
    variables_write_in(&plain, text, variables);
    for (Bytes rest = buffer_bytes(&plain); rest.size > 0;) {
        Bytes token = token_take(&rest);
        if (token.size == 0) continue;
        bool is_quoted = byte_is_quote(token.data[0]);
        for (size_t at = 0; at < token.size; at++) {
            buffer_append_byte(&words, is_quoted ? token.data[at] : ascii_lower(token.data[at]));
        }
        buffer_append_byte(&words, ' ');
        wording_drop_ending(&words, BYTES(" or replace "));
        wording_drop_ending(&words, BYTES(" if not exists "));
    }
    *wording = buffer_bytes(&words);
    bool is_made = buffer_check(&plain, error) && buffer_check(&words, error) &&
                   arena_keep(arena, wording, error);
    buffer_release(&plain);
    buffer_release(&words);
    return is_made;
}
