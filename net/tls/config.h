// config.h: what a `TlsConfig` holds.
#ifndef NET_TLS_CONFIG_H
#define NET_TLS_CONFIG_H

#include "base/arena.h"
#include "base/buffer.h"
#include "net/tls/tls.h"
#include "net/x509/certificate.h"

struct TlsConfig {
    bool is_server, trusts_anyone, ignores_host;
    TlsVersion version_min, version_max;
    Buffer protocols; // As ALPN lists them: each after its size.
    Certificates trusted;
    Certificates chain; // Ours, if any; `key` is then its first one's.
    PrivateKey key;
    Buffer key_bytes;
    Arena arena;
};

#endif
