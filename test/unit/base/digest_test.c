#include "base/digest/digest.h"

#include "test/unit/test.h"

// 55 bytes leave just enough room for the length in their block.
TEST(digests_match_known_answers) {
    static const struct {
        DigestKind kind;
        size_t size; // Of a text of the letter a.
        const char *hex;
    } answers[] = {
        {DIGEST_MD5, 0, "d41d8cd98f00b204e9800998ecf8427e"},
        {DIGEST_MD5, 55, "ef1772b6dff9a122358552954ad0df65"},
        {DIGEST_MD5, 56, "3b0c8ac703f828b04c6c197006d17218"},
        {DIGEST_MD5, 1000, "cabe45dcc9ae5b66ba86600cca6b8ba8"},
        {DIGEST_SHA1, 0, "da39a3ee5e6b4b0d3255bfef95601890afd80709"},
        {DIGEST_SHA1, 55, "c1c8bbdc22796e28c0e15163d20899b65621d65a"},
        {DIGEST_SHA1, 56, "c2db330f6083854c99d4b5bfb6e8f29f201be699"},
        {DIGEST_SHA1, 1000, "291e9a6c66994949b57ba5e650361e98fc36b1ba"},
        {DIGEST_SHA256, 0, "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855"},
        {DIGEST_SHA256, 55, "9f4390f8d30c2dd92ec9f095b65e2b9ae9b0a925a5258e241c9f1e910f734318"},
        {DIGEST_SHA256, 56, "b35439a4ac6f0948b6d6f9e3c6af0f5f590ce20f1bde7090ef7970686ec6738a"},
        {DIGEST_SHA256, 1000, "41edece42d63e8d9bf515a9ba6932e1c20cbc9f5a5d134645adb5db1b9737ea3"},
    };
    uint8_t text[1000], room[DIGEST_SIZE_MAX];
    memset(text, 'a', sizeof text);
    for (size_t row = 0; row < COUNT_OF(answers); row++) {
        EXPECT_BYTES(digest_of(answers[row].kind, (Bytes){text, answers[row].size}, room),
                     test_hex(answers[row].hex));
    }
}

TEST(a_digest_does_not_depend_on_the_pieces) {
    uint8_t text[400], whole[DIGEST_SIZE_MAX], pieced[DIGEST_SIZE_MAX];
    for (size_t size = 0; size < sizeof text; size++) {
        text[size] = (uint8_t)test_random();
        DigestKind kind = (DigestKind)test_random_below(DIGEST_SHA256 + 1);
        Digest digest;
        digest_start(&digest, kind);
        for (Bytes rest = {text, size}; rest.size > 0;) {
            Bytes piece = bytes_take(rest, test_random_below(150));
            digest_add(&digest, piece);
            rest = bytes_drop(rest, piece.size);
        }
        EXPECT_BYTES(digest_finish(&digest, pieced), digest_of(kind, (Bytes){text, size}, whole));
    }
}
