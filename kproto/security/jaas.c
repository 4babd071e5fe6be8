#include "kproto/security/jaas.h"

#include "net/crypto/secret.h"

static const char *const jaas_modules[] = {".PlainLoginModule", ".ScramLoginModule",
                                           ".OAuthBearerLoginModule"};
static const char *const jaas_flags[] = {"required", "requisite", "sufficient", "optional"};

static bool jaas_expected(const char *thing, Error *error) {
    error_set(error, ERROR_USAGE, "expected %s", thing);
    return error_hint(error, "write MODULE required username=\"NAME\" password=\"PASSWORD\";");
}

static bool jaas_take(Jaas *jaas, uint8_t mark) {
    jaas->rest = bytes_trim(jaas->rest);
    if (jaas->rest.size == 0 || jaas->rest.data[0] != mark) return false;
    jaas->rest = bytes_drop(jaas->rest, 1);
    return true;
}

static Bytes jaas_word(Jaas *jaas) {
    jaas->rest = bytes_trim(jaas->rest);
    Bytes word = {jaas->rest.data, 0};
    for (; word.size < jaas->rest.size; word.size++) {
        uint8_t byte = word.data[word.size];
        if (ascii_is_space(byte) || strchr("=;\"'", byte) != NULL) break;
    }
    jaas->rest = bytes_drop(jaas->rest, word.size);
    return word;
}

static bool jaas_quoted(Jaas *jaas, uint8_t quote) {
    static const char letters[] = "abfnrtv", controls[] = "\a\b\f\n\r\t\v";
    for (size_t at = 0; at < jaas->rest.size; at++) {
        uint8_t byte = jaas->rest.data[at];
        if (byte == quote) {
            jaas->rest = bytes_drop(jaas->rest, at + 1);
            return true;
        }
        if (byte == '\\' && at + 1 < jaas->rest.size) {
            byte = jaas->rest.data[++at];
            const char *letter = memchr(letters, byte, sizeof letters - 1);
            if (letter != NULL) byte = (uint8_t)controls[letter - letters];
        }
        buffer_append_byte(&jaas->value, byte);
    }
    return false;
}

bool jaas_open(Jaas *jaas, Bytes text, Error *error) {
    *jaas = (Jaas){.rest = text};
    if (buffer_reserve(&jaas->value, text.size + 1) == NULL) {
        return buffer_check(&jaas->value, error);
    }
    Bytes module = jaas_word(jaas), flag = jaas_word(jaas);
    bool has_flag = false;
    for (size_t row = 0; row < COUNT_OF(jaas_flags); row++) {
        has_flag |= bytes_equal_any_case(flag, bytes_of(jaas_flags[row]));
    }
    if (!has_flag) return jaas_expected("a login module's name, and then `required`", error);
    for (size_t row = 0; row < COUNT_OF(jaas_modules); row++) {
        if (bytes_end_with(module, bytes_of(jaas_modules[row]))) return true;
    }
    error_set(error, ERROR_NOT_SUPPORTED, "weir does not have the login module %.*s",
              BYTES_SHOWN(module));
    return error_hint(error,
                      "it has PlainLoginModule, ScramLoginModule and OAuthBearerLoginModule");
}

void jaas_close(Jaas *jaas) {
    secret_release(&jaas->value);
}

bool jaas_next(Jaas *jaas, Bytes *name, Bytes *value, Error *error) {
    *name = jaas_word(jaas);
    if (name->size == 0) {
        return (jaas_take(jaas, ';') && bytes_trim(jaas->rest).size == 0) ||
               jaas_expected("one module's options, and a semicolon at the end", error);
    }
    if (!jaas_take(jaas, '=')) return jaas_expected("= after an option's name", error);
    uint8_t quote = jaas_take(jaas, '"') ? '"' : jaas_take(jaas, '\'') ? '\'' : 0;
    jaas->value.size = 0;
    if (quote == 0) buffer_append(&jaas->value, jaas_word(jaas));
    if (quote == 0 ? jaas->value.size == 0 : !jaas_quoted(jaas, quote)) {
        return jaas_expected("a value in quotes", error);
    }
    // What follows a quote that was not escaped is the rest of a secret, and no name to show.
    Bytes next = bytes_take(jaas->rest, 1);
    if (next.size > 0 && next.data[0] != ';' && !ascii_is_space(next.data[0])) {
        return jaas_expected("a space or a semicolon after a value", error);
    }
    *value = buffer_bytes(&jaas->value);
    return true;
}
