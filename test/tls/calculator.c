// Runs the primitives for tests that know the answers. Each line of standard input is an operation
// and its arguments, and is answered by a line of hex or by "no". An argument is `=NUMBER`, `:HEX`,
// or `!HEX` for a secret, which valgrind is told is undefined.
#include <stdio.h>
#include <stdlib.h>

#include "net/crypto/aead.h"
#include "net/crypto/curve.h"
#include "net/crypto/hmac.h"
#include "net/crypto/rsa.h"
#include "net/crypto/secret.h"

enum { ARGUMENTS_MAX = 12, ANSWER_SIZE_MAX = 1 << 15 };

typedef struct {
    Bytes bytes[ARGUMENTS_MAX];
    uint32_t numbers[ARGUMENTS_MAX];
} Arguments;

// Each returns the answer's size, or -1.
typedef long Operation(const Bytes *in, const uint32_t *numbers, uint8_t *out);

static long answer_if(bool condition, size_t size) {
    return condition ? (long)size : -1;
}

static long run_digest(const Bytes *in, const uint32_t *numbers, uint8_t *out) {
    return (long)digest_of(numbers[0], in[0], out).size;
}

static long run_hmac(const Bytes *in, const uint32_t *numbers, uint8_t *out) {
    return (long)hmac_of(numbers[0], in[0], in[1], out).size;
}

static long run_pbkdf2(const Bytes *in, const uint32_t *numbers, uint8_t *out) {
    pbkdf2(numbers[0], in[0], in[1], numbers[1], out, numbers[2]);
    return (long)numbers[2];
}

static long run_hkdf(const Bytes *in, const uint32_t *numbers, uint8_t *out) {
    hkdf_expand(numbers[0], in[0], in[1], out, numbers[1]);
    return (long)numbers[1];
}

static long run_aes(const Bytes *in, const uint32_t *numbers, uint8_t *out) {
    Aes aes;
    aes_start(&aes, in[0]);
    memcpy(out, in[1].data, AES_BATCH_SIZE);
    (numbers[0] ? aes_encrypt : aes_decrypt)(&aes, out);
    return AES_BATCH_SIZE;
}

// The numbers are the cipher, whether to use the scalar twin, and whether to work in place.
static Bytes cipher_prepare(Aead *aead, const Bytes *in, const uint32_t *numbers, uint8_t *out) {
    aead_start(aead, numbers[0], in[0].data);
    if (numbers[1] && aead->kind != AEAD_CHACHA20_POLY1305) gcm_start(&aead->gcm, in[0], NULL);
    return numbers[2] ? (Bytes){memcpy(out, in[3].data, in[3].size), in[3].size} : in[3];
}

static long run_seal(const Bytes *in, const uint32_t *numbers, uint8_t *out) {
    Aead aead;
    aead_seal(&aead, in[1].data, in[2], cipher_prepare(&aead, in, numbers, out), out);
    return (long)in[3].size + AEAD_TAG_SIZE;
}

static long run_open(const Bytes *in, const uint32_t *numbers, uint8_t *out) {
    Aead aead;
    Bytes sealed = cipher_prepare(&aead, in, numbers, out);
    return answer_if(aead_open(&aead, in[1].data, in[2], sealed, out), sealed.size - AEAD_TAG_SIZE);
}

static long run_poly1305(const Bytes *in, const uint32_t *numbers, uint8_t *out) {
    (void)numbers;
    poly1305_tag(in[0].data, BYTES(""), in[1], out);
    return AEAD_TAG_SIZE;
}

static long run_public(const Bytes *in, const uint32_t *numbers, uint8_t *out) {
    if (!curve_accepts(numbers[0], in[0].data)) return -1;
    return (long)curve_public(numbers[0], in[0].data, out).size;
}

static long run_agree(const Bytes *in, const uint32_t *numbers, uint8_t *out) {
    return answer_if(curve_agree(numbers[0], in[0].data, in[1], out), curve_size(numbers[0]));
}

static long run_ecdsa_sign(const Bytes *in, const uint32_t *numbers, uint8_t *out) {
    ecdsa_sign(numbers[0], in[0].data, numbers[1], in[1], out);
    return 2 * (long)curve_size(numbers[0]);
}

static long run_ecdsa_verify(const Bytes *in, const uint32_t *numbers, uint8_t *out) {
    (void)out;
    return answer_if(ecdsa_verify(numbers[0], in[0], in[1], in[2], in[3]), 0);
}

static long run_rsa_sign(const Bytes *in, const uint32_t *numbers, uint8_t *out) {
    RsaPadding padding = {numbers[0], numbers[1], in[3].size};
    RsaSecret secret = {in[4], in[5], in[6], in[7], in[8]};
    return answer_if(rsa_sign(&(RsaPublic){in[0], in[1]}, &secret, padding, in[2], in[3].data, out),
                     in[0].size);
}

static long run_rsa_verify(const Bytes *in, const uint32_t *numbers, uint8_t *out) {
    (void)out;
    RsaPadding padding = {numbers[0], numbers[1], numbers[2]};
    return answer_if(rsa_verify(&(RsaPublic){in[0], in[1]}, padding, in[2], in[3]), 0);
}

// Shows that valgrind would tell.
static long run_leak(const Bytes *in, const uint32_t *numbers, uint8_t *out) {
    (void)numbers;
    out[0] = out[in[0].data[0]];
    return 1;
}

static long run_has_kernel(const Bytes *in, const uint32_t *numbers, uint8_t *out) {
    (void)in, (void)numbers, (void)out;
    return answer_if(gcm_kernel_of_processor() != NULL, 0);
}

static const struct {
    const char *name;
    Operation *run;
} operations[] = {
    {"digest", run_digest},
    {"hmac", run_hmac},
    {"pbkdf2", run_pbkdf2},
    {"hkdf", run_hkdf},
    {"aes", run_aes},
    {"seal", run_seal},
    {"open", run_open},
    {"poly1305", run_poly1305},
    {"public", run_public},
    {"agree", run_agree},
    {"ecdsa_sign", run_ecdsa_sign},
    {"ecdsa_verify", run_ecdsa_verify},
    {"rsa_sign", run_rsa_sign},
    {"rsa_verify", run_rsa_verify},
    {"leak", run_leak},
    {"has_kernel", run_has_kernel},
};

// Hex is decoded where it lies.
static Arguments arguments_read(void) {
    Arguments arguments = {0};
    size_t byte_count = 0, number_count = 0;
    for (char *word; (word = strtok(NULL, " \n")) != NULL;) {
        if (word[0] == '=') {
            arguments.numbers[number_count++] = (uint32_t)strtoul(word + 1, NULL, 10);
            continue;
        }
        uint8_t *data = (uint8_t *)word + 1;
        size_t size = strlen(word) / 2;
        for (size_t index = 0; index < size; index++) {
            data[index] = (uint8_t)(ascii_hex_value(data[2 * index]) * 16 +
                                    ascii_hex_value(data[2 * index + 1]));
        }
        arguments.bytes[byte_count++] = (Bytes){data, size};
#ifdef SECRETS_UNDER_VALGRIND
        if (word[0] == '!') VALGRIND_MAKE_MEM_UNDEFINED(data, size);
#endif
    }
    return arguments;
}

int main(void) {
    static char line[4 * ANSWER_SIZE_MAX];
    static uint8_t answer[ANSWER_SIZE_MAX];
    while (fgets(line, sizeof line, stdin) != NULL) {
        const char *name = strtok(line, " \n");
        size_t row = 0;
        while (strcmp(operations[row].name, name) != 0) {
            CHECK(++row < COUNT_OF(operations));
        }
        Arguments arguments = arguments_read();
        long size = operations[row].run(arguments.bytes, arguments.numbers, answer);
        secret_publish(answer, sizeof answer);
        for (long index = 0; index < size; index++) {
            printf("%02x", answer[index]);
        }
        puts(size < 0 ? "no" : "");
    }
    return 0;
}
