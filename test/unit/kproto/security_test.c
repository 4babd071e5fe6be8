#include "kproto/security/state.h"
#include "kproto/settings.h"
#include "test/unit/test.h"

#define SCRAM_LOGIN "security.protocol=sasl_plaintext\nsasl.mechanism=SCRAM-SHA-256\n"
#define BEARER_SOURCE "bearer.auth.credentials.source="

static void note_warning(void *context, const char *message, const char *hint) {
    (void)hint;
    error_set(context, ERROR_USAGE, "%s", message);
}

static bool settle(KafkaSettings *settings, const char *file, Error *error) {
    *error = (Error){0};
    Warnings warnings = {note_warning, error};
    return kafka_settings_read(settings, bytes_of(file), "f", warnings, error) &&
           kafka_settings_settle(settings, warnings, error);
}

TEST(kafka_security_reads_escapes_only_in_javas_files) {
    static const char *const cases[][2] = {
        {SCRAM_LOGIN "sasl.username=me\nsasl.password=a\\tb\\u0041 #c", "a\\tb\\u0041 #c"},
        {SCRAM_LOGIN "sasl.jaas.config=a.ScramLoginModule required \\\n username=me "
                     "password\\=\"a\\\\\"b;\\u00e9\\ud83d\\ude00\\\\\\\\\" ;",
         "a\"b;\xc3\xa9\xf0\x9f\x98\x80\\"},
    };
    for (size_t row = 0; row < COUNT_OF(cases); row++) {
        KafkaSettings settings = kafka_settings_default();
        Error error;
        CHECK_OK(settle(&settings, cases[row][0], &error), &error);
        EXPECT_TEXT(settings.security->identity.user, "me");
        EXPECT_TEXT(settings.security->identity.password, cases[row][1]);
        kafka_security_release(settings.security);
    }
}

TEST(kafka_security_names_what_it_cannot_do_and_quotes_no_secret) {
    static const char *const cases[][2] = {
        {"security.protocol=hunter2", "only PLAINTEXT|SSL|"},
        {"securty.protocol=SASL_SSL", "did you mean security.protocol?"},
        {"sl.ca.location=hunter2", "did you mean ssl.ca.location?"},
        {"ssl.crl.location=hunter2", "\"ssl.crl.location\" concerns security"},
        {"schema.registry.sasl.password=hunter2", "concerns security"},
        {"ssl.key.location=-----BEGIN hunter2", "expected a path"},
        {"ssl.enabled.protocols=TLSv1.1", "TLSv1.2 and TLSv1.3"},
        {"sasl.password=hunter2", "sasl.password is set, but security.protocol is not"},
        {"ssl.ca.pem=hunter2", "ssl.ca.pem is set, but security.protocol is not"},
        {"security.protocol=SSL\nssl.key.pem=hunter2", "the key has no certificate"},
        {"security.protocol=SASL_SSL\nsasl.password=hunter2", "no mechanism"},
        {"sasl.mechanism=GSSAPI", "only PLAIN|"},
        {SCRAM_LOGIN "sasl.password=hunter2", "needs a user and a password"},
        {SCRAM_LOGIN "sasl.mechanism=OAUTHBEARER", "token.endpoint.url"},
        {"sasl.oauthbearer.extensions=auth=hunter2", "not auth"},
        {"basic.auth.user.info=hunter2", "user:password"},
        {"bearer.auth.client.secret=hunter2", "source is not OAUTHBEARER"},
        {BEARER_SOURCE "OAUTHBEARER\nbearer.auth.token=hunter2", "source is not STATIC_TOKEN"},
        {BEARER_SOURCE "OAUTHBEARER", "needs bearer.auth.issuer.endpoint.url"},
        {BEARER_SOURCE "SASL_OAUTHBEARER_INHERIT", "needs SASL with the mechanism OAUTHBEARER"},
        {"sasl.jaas.config=hunter2", "a login module's name"},
        {"sasl.jaas.config=a.Krb5LoginModule required;", "login module a.Krb5LoginModule"},
        {"sasl.jaas.config=a.PlainLoginModule required password='hunter2'", "a semicolon"},
        {"sasl.jaas.config=a.PlainLoginModule required password='hunter2;", "in quotes"},
        {"sasl.jaas.config=a.PlainLoginModule required password='a'hunter2='b';", "after a value"},
        {"sasl.jaas.config=a.PlainLoginModule required keyTab=hunter2;", "option \"keyTab\""},
    };
    for (size_t row = 0; row < COUNT_OF(cases); row++) {
        KafkaSettings settings = kafka_settings_default();
        Error error;
        EXPECT_THAT(!settle(&settings, cases[row][0], &error), "%s", cases[row][0]);
        EXPECT(error_is_mistake(error.code));
        EXPECT_ERROR(&error, error.code, cases[row][1]);
        EXPECT(bytes_find((Bytes){(const uint8_t *)&error, sizeof error}, BYTES("hunter2")) ==
               NULL);
        kafka_security_release(settings.security);
    }
}

TEST(kafka_security_warns_of_a_setting_that_the_protocol_leaves_idle) {
    KafkaSettings settings = kafka_settings_default();
    Error warning;
    EXPECT(settle(&settings, "group.protocol=classic", &warning) && settings.security == NULL);
    EXPECT(settle(&settings, "security.protocol=PLAINTEXT\nsasl.username=me", &warning));
    EXPECT_ERROR(&warning, ERROR_USAGE, "sasl.username has no effect");
    kafka_security_release(settings.security);
}

TEST(kafka_security_of_a_sink_leaves_the_sources_alone) {
    KafkaSettings source = kafka_settings_default();
    Error error;
    CHECK_OK(settle(&source, SCRAM_LOGIN "sasl.username=a\nsasl.password=p\nbearer.auth.token=t",
                    &error),
             &error);
    KafkaSettings other = source, plain = source;
    CHECK_OK(settle(&other, "sasl.username=b", &error), &error);
    EXPECT(settle(&plain, "security.protocol=PLAINTEXT", &error) && error.code == ERROR_NONE);
    EXPECT_TEXT(bytes_of(kafka_security_user(source.security)), "a");
    EXPECT_TEXT(bytes_of(kafka_security_user(other.security)), "b");
    EXPECT(kafka_security_mechanism(plain.security) == NULL);
    RegistryAccess access;
    EXPECT(kafka_security_registry(other.security, &access) == NULL && access.token == NULL);
    kafka_security_release(plain.security);
    kafka_security_release(other.security);
    kafka_security_release(source.security);
}

// RFC 7677, section 3.
#define NONCE "rOprNGfwEbeRWgbNEkqO"
#define JOINT_NONCE "r=" NONCE "%hvYDpWUa2RaTCAfuxFIlj)hNlF$k0"
#define SALT ",s=W22ZaJ0SNY7soEsUEjb6gQ=="
#define SIGNATURE "rriTRBi23WpRR/wtup+mMhUZUn/dB5nLTJRsjl95G4="

static bool scram_converse(const char *challenge, const char *verdict, Error *error) {
    SaslIdentity identity = {
        .mechanism = SASL_SCRAM_SHA_256, .user = BYTES("user"), .password = BYTES("pencil")};
    Sasl sasl = {.identity = &identity, .nonce = NONCE};
    Buffer message = {0};
    sasl_begin(&sasl, BYTES(""), &message);
    EXPECT_TEXT(buffer_bytes(&message), "n,,n=user,r=" NONCE);
    message.size = 0;
    bool is_sound = sasl_answer(&sasl, bytes_of(challenge), &message, error);
    if (is_sound) {
        EXPECT_TEXT(buffer_bytes(&message),
                    "c=biws," JOINT_NONCE ",p=dHzbZapWIk4jUhN+Ute9ytag9zjfMHgsqmmiz7AndVQ=");
        message.size = 0;
        is_sound = sasl_answer(&sasl, bytes_of(verdict), &message, error);
    }
    buffer_release(&message);
    EXPECT(is_sound == (sasl.stage == SASL_DONE));
    return is_sound;
}

TEST(scram_follows_its_rfc_and_believes_no_impostor) {
    static const struct {
        const char *challenge, *verdict;
        ErrorCode code;
        const char *words;
    } cases[] = {
        {JOINT_NONCE SALT ",i=4096", "v=7" SIGNATURE, ERROR_DENIED, "signature is wrong"},
        {JOINT_NONCE SALT ",i=4096", "", ERROR_DENIED, "signature is wrong"},
        {JOINT_NONCE SALT ",i=4096", "e=invalid-proof", ERROR_DENIED, "did not accept"},
        {JOINT_NONCE SALT ",i=4095", "", ERROR_PROTOCOL, "4095 SCRAM iterations"},
        {JOINT_NONCE SALT ",i=4294971392", "", ERROR_PROTOCOL, "SCRAM iterations"},
        {"r=" NONCE SALT ",i=4096", "", ERROR_PROTOCOL, "does not extend ours"},
        {"r=x" NONCE SALT ",i=4096", "", ERROR_PROTOCOL, "does not extend ours"},
        {"m=x," JOINT_NONCE SALT ",i=4096", "", ERROR_PROTOCOL, "malformed"},
    };
    Error error;
    CHECK_OK(scram_converse(JOINT_NONCE SALT ",i=4096", "v=6" SIGNATURE, &error), &error);
    for (size_t row = 0; row < COUNT_OF(cases); row++) {
        EXPECT(!scram_converse(cases[row].challenge, cases[row].verdict, &error));
        EXPECT_ERROR(&error, cases[row].code, cases[row].words);
    }
}

static bool scram_accepts(int iterations, size_t size, Error *error) {
    SaslIdentity identity = {
        .mechanism = SASL_SCRAM_SHA_256, .user = BYTES("user"), .password = BYTES("pencil")};
    Sasl sasl = {.identity = &identity, .nonce = NONCE};
    Buffer message = {0}, challenge = {0};
    sasl_begin(&sasl, BYTES(""), &message);
    message.size = 0;
    buffer_printf(&challenge, "%s,i=%d,x=", JOINT_NONCE SALT, iterations);
    buffer_printf(&challenge, "%0*d", (int)(size - challenge.size), 0);
    bool is_sound = sasl_answer(&sasl, buffer_bytes(&challenge), &message, error);
    buffer_release(&message);
    buffer_release(&challenge);
    return is_sound;
}

TEST(scram_bounds_a_challenge_and_its_iterations) {
    Error error;
    CHECK_OK(scram_accepts(65536, 4096, &error), &error);
    EXPECT(!scram_accepts(65537, 4096, &error));
    EXPECT_ERROR(&error, ERROR_PROTOCOL, "65537 SCRAM iterations");
    EXPECT(!scram_accepts(4096, 4097, &error));
    EXPECT_ERROR(&error, ERROR_PROTOCOL, "longer than 4096 bytes");
}

TEST(oauthbearer_sends_extensions_and_acknowledges_an_objection) {
    SaslIdentity identity = {.mechanism = SASL_OAUTHBEARER, .extensions = BYTES("x=1, y=2")};
    Sasl sasl = {.identity = &identity};
    Buffer message = {0};
    Error error;
    sasl_begin(&sasl, BYTES("T"), &message);
    EXPECT_TEXT(buffer_bytes(&message), "n,,\001auth=Bearer T\001x=1\001y=2\001\001");
    message.size = 0;
    CHECK_OK(sasl_answer(&sasl, BYTES("{}"), &message, &error), &error);
    EXPECT_TEXT(buffer_bytes(&message), "\001");
    message.size = 0;
    EXPECT(!sasl_answer(&sasl, BYTES(""), &message, &error) && error.code == ERROR_DENIED);
    buffer_release(&message);
}
