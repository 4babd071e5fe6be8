#include "net/tls/config.h"

#include <dirent.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/memory.h"
#include "net/crypto/secret.h"
#include "net/x509/pem.h"

#define PEM_SIZE_MAX (16 * MIB)
#define KEY_SIZE_MAX (256 * KIB)

// Debian and Alpine; Red Hat, old and new; SUSE; OpenSSL's own.
static const char *const system_bundles[] = {
    "/etc/ssl/certs/ca-certificates.crt",
    "/etc/pki/tls/certs/ca-bundle.crt",
    "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem",
    "/etc/ssl/ca-bundle.pem",
    "/etc/ssl/cert.pem",
};

static bool pem_is_given(TlsPem pem) {
    return pem.path != NULL || pem.text != NULL;
}

static bool pem_blame(TlsPem pem, const char *what, Error *error) {
    error_recast(error, ERROR_USAGE);
    if (pem.path == NULL) return error_wrap(error, "could not use the %s given as text", what);
    return error_wrap(error, "could not use the %s in %s", what, pem.path);
}

// Names what people hold in place of PEM, and how to convert it.
static bool pem_check_form(Bytes contents, Error *error) {
    if (bytes_start_with(contents, BYTES("\xfe\xed\xfe\xed")) ||
        bytes_start_with(contents, BYTES("\xce\xce\xce\xce"))) {
        error_set(error, ERROR_USAGE, "it is a Java key store, not PEM");
        return error_hint(
            error, "convert it: keytool -importkeystore -srckeystore FILE -destkeystore store.p12 "
                   "-deststoretype PKCS12 && openssl pkcs12 -in store.p12 -nodes -out store.pem");
    }
    if (!bytes_start_with(contents, BYTES("\x30")) || contents.size < 2 ||
        contents.data[1] < 0x80) {
        return true;
    }
    Bytes first = bytes_drop(contents, 2 + (contents.data[1] & 0x7fU));
    if (bytes_start_with(first, BYTES("\x02\x01\x03"))) {
        error_set(error, ERROR_USAGE, "it is a PKCS#12 key store, not PEM");
        return error_hint(error, "convert it: openssl pkcs12 -in FILE -nodes -out store.pem");
    }
    error_set(error, ERROR_USAGE, "it is DER, not PEM");
    return error_hint(error, "convert it: openssl %s -inform DER -in FILE -out converted.pem",
                      bytes_start_with(first, BYTES("\x30")) ? "x509" : "pkey");
}

// The file may hold a key, so the buffer is given room at once: growing would leave copies behind.
static bool pem_load(TlsPem pem, Buffer *contents, Error *error) {
    if (buffer_reserve(contents, KEY_SIZE_MAX) == NULL) return buffer_check(contents, error);
    if (pem.path == NULL) {
        buffer_append_text(contents, pem.text);
    } else if (!file_read_all(pem.path, PEM_SIZE_MAX, contents, error)) {
        return false;
    }
    return buffer_check(contents, error) && pem_check_form(buffer_bytes(contents), error);
}

// `is_lenient` passes over damaged certificates, so that one cannot spoil a system's whole bundle.
static bool certificates_add(Certificates *list, Bytes text, bool is_lenient, Arena *arena,
                             Error *error) {
    for (PemBlock block; pem_next(&text, &block);) {
        if (!bytes_equal(block.label, BYTES("CERTIFICATE"))) continue;
        uint8_t *room = arena_reserve(arena, block.body.size, error);
        if (room == NULL) return false;
        Bytes der;
        Certificate certificate;
        if (!pem_decode(&block, room, &der) || !certificate_read(&certificate, der)) {
            if (is_lenient) continue;
            return error_set(error, ERROR_USAGE, "certificate %zu is damaged", list->count + 1);
        }
        Certificate *items =
            arena_grow_array(arena, (void *)list->items, list->count, sizeof *items, error);
        if (items == NULL) return false;
        items[list->count++] = certificate;
        list->items = items;
    }
    return true;
}

static bool certificates_load(Certificates *list, TlsPem pem, bool is_lenient, Arena *arena,
                              Error *error) {
    Buffer contents = {0};
    bool is_loaded = pem_load(pem, &contents, error) &&
                     certificates_add(list, buffer_bytes(&contents), is_lenient, arena, error);
    secret_release(&contents);
    return is_loaded;
}

// Files that are not PEM are passed over.
static bool certificates_load_folder(Certificates *list, const char *path, DIR *folder,
                                     Arena *arena, Error *error) {
    for (const struct dirent *entry; file_next_entry(folder, path, &entry, error);) {
        if (entry == NULL) return true;
        TlsPem pem = {.path = arena_printf(arena, error, "%s/%s", path, entry->d_name)};
        if (pem.path == NULL) return false;
        struct stat status;
        if (stat(pem.path, &status) != 0 || !S_ISREG(status.st_mode)) continue;
        if (!certificates_load(list, pem, true, arena, error) && error->code == ERROR_MEMORY) {
            return false;
        }
    }
    return false;
}

static bool certificates_require(Certificates list, Error *error) {
    return list.count > 0 ||
           error_set(error, ERROR_USAGE, "it holds no \"BEGIN CERTIFICATE\" block");
}

static bool config_load_trusted(TlsConfig *config, TlsPem pem, Error *error) {
    bool is_system = !pem_is_given(pem);
    for (size_t row = 0; row < COUNT_OF(system_bundles) && !pem_is_given(pem); row++) {
        if (access(system_bundles[row], R_OK) == 0) pem.path = system_bundles[row];
    }
    if (!pem_is_given(pem)) {
        error_set(error, ERROR_USAGE, "no CA file was given, and this system has no bundle of CAs");
        return error_hint(
            error,
            "install ca-certificates, or name a CA file (for Kafka, -X ssl.ca.location=FILE)");
    }
    DIR *folder = pem.path != NULL ? opendir(pem.path) : NULL;
    bool is_loaded =
        folder != NULL
            ? certificates_load_folder(&config->trusted, pem.path, folder, &config->arena, error)
            : certificates_load(&config->trusted, pem, is_system, &config->arena, error);
    if (folder != NULL) closedir(folder);
    return (is_loaded && certificates_require(config->trusted, error)) ||
           pem_blame(pem, "CA certificates", error);
}

static bool key_hint_conversion(Error *error) {
    return error_hint(error,
                      "convert it: openssl pkcs8 -topk8 -v2 aes-256-cbc -in FILE -out key.pem");
}

static bool config_read_key(TlsConfig *config, Bytes text, const char *password, Error *error) {
    PemBlock block;
    do {
        if (!pem_next(&text, &block)) {
            return error_set(error, ERROR_USAGE, "it holds no \"BEGIN PRIVATE KEY\" block");
        }
    } while (!bytes_end_with(block.label, BYTES("PRIVATE KEY")));
    if (bytes_find(block.body, BYTES("Proc-Type:")) != NULL) {
        error_set(error, ERROR_USAGE, "the key is encrypted in OpenSSL's old way");
        return key_hint_conversion(error);
    }
    uint8_t *room = buffer_reserve(&config->key_bytes, block.body.size);
    if (room == NULL) return buffer_check(&config->key_bytes, error);
    Bytes der;
    if (!pem_decode(&block, room, &der)) return error_set(error, ERROR_USAGE, "the key is damaged");
    if (bytes_start_with(block.label, BYTES("ENCRYPTED"))) {
        if (password == NULL) {
            return error_set(error, ERROR_USAGE, "the key is encrypted, and no password was given");
        }
        if (!private_key_decrypt(room, &der, bytes_of(password), error)) {
            return error->code == ERROR_NOT_SUPPORTED && key_hint_conversion(error);
        }
    }
    if (!private_key_read(&config->key, der, error)) return false;
    const Certificate *leaf = config->chain.items;
    if (private_key_fits(&config->key, &leaf->key)) return true;
    error_set(error, ERROR_USAGE, "it is not the key of the certificate %s",
              certificate_name_text(leaf->subject).text);
    return config->chain.count > 1 &&
           error_hint(error, "the key's own certificate must come before its CAs");
}

static bool config_load_identity(TlsConfig *config, const TlsSettings *settings, Error *error) {
    if (!pem_is_given(settings->certificate)) {
        if (!settings->is_server && !pem_is_given(settings->key)) return true;
        return error_set(error, ERROR_USAGE, "a TLS %s needs a certificate",
                         settings->is_server ? "server" : "key");
    }
    if (!certificates_load(&config->chain, settings->certificate, false, &config->arena, error) ||
        !certificates_require(config->chain, error)) {
        return pem_blame(settings->certificate, "certificate", error);
    }
    TlsPem pem = pem_is_given(settings->key) ? settings->key : settings->certificate;
    Buffer contents = {0};
    bool is_loaded =
        pem_load(pem, &contents, error) &&
        config_read_key(config, buffer_bytes(&contents), settings->key_password, error);
    secret_release(&contents);
    return is_loaded || pem_blame(pem, "key", error);
}

static bool config_fill(TlsConfig *config, const TlsSettings *settings, Error *error) {
    config->is_server = settings->is_server;
    config->trusts_anyone = settings->trusts_anyone;
    config->ignores_host = settings->ignores_host;
    config->version_min = settings->is_server ? TLS_1_3 : MAX(settings->version_min, TLS_1_2);
    config->version_max = settings->version_max != 0 ? settings->version_max : TLS_1_3;
    if (config->version_min > config->version_max) {
        return error_set(error, ERROR_USAGE, "the settings leave no version of TLS to use");
    }
    Bytes rest = bytes_of(settings->protocols != NULL ? settings->protocols : "");
    for (Bytes name; rest.size > 0;) {
        bytes_cut(&rest, ',', &name);
        CHECK(name.size > 0 && name.size <= UINT8_MAX);
        buffer_append_byte(&config->protocols, (uint8_t)name.size);
        buffer_append(&config->protocols, name);
    }
    return buffer_check(&config->protocols, error) &&
           config_load_identity(config, settings, error) &&
           (settings->is_server || settings->trusts_anyone ||
            config_load_trusted(config, settings->authorities, error));
}

TlsConfig *tls_config_create(const TlsSettings *settings, Error *error) {
    TlsConfig *config = memory_allocate(1, sizeof *config, error);
    if (config == NULL || config_fill(config, settings, error)) return config;
    tls_config_release(config);
    return NULL;
}

void tls_config_release(TlsConfig *config) {
    if (config == NULL) return;
    secret_release(&config->key_bytes);
    buffer_release(&config->protocols);
    arena_release(&config->arena);
    memory_free(config);
}
