#include "kproto/wire/sasl.h"

#include <stdio.h>

#include "kproto/wire/api.h"

enum { SASL_NAME_SIZE_MAX = 20 }; // RFC 4422's.

static bool handshake_is_name(Bytes name) {
    bool is_name = name.size > 0 && name.size <= SASL_NAME_SIZE_MAX;
    for (size_t at = 0; at < name.size; at++) {
        is_name &= name.data[at] > ' ' && name.data[at] <= '~';
    }
    return is_name;
}

// reply := error [mechanism]
bool kafka_handshake_read(WireReader *wire, const char *mechanism, Error *error) {
    int16_t code = wire_int16(wire);
    char offered[160] = "";
    for (uint32_t count = wire_count(wire, sizeof(int16_t)); count > 0; count--) {
        Bytes name = wire_string(wire);
        size_t size = strlen(offered);
        if (!handshake_is_name(name)) continue;
        snprintf(offered + size, sizeof offered - size, "%s%.*s", size > 0 ? ", " : "",
                 BYTES_SHOWN(name));
    }
    if (!wire_check(wire, kafka_api_name(KAFKA_API_SASL_HANDSHAKE), error)) return false;
    if (code != KAFKA_UNSUPPORTED_MECHANISM) {
        return code == KAFKA_OK || kafka_code_explain(code, error);
    }
    error_set(error, ERROR_DENIED, "it does not offer the SASL mechanism %s", mechanism);
    return error_hint(error, "set sasl.mechanism to one that it offers: %s", offered);
}

void kafka_authenticate_write(WireWriter *wire, Bytes message) {
    wire_put_bytes(wire, message);
}

// reply := error message challenge session
bool kafka_authenticate_read(WireReader *wire, KafkaSaslReply *reply, Error *error) {
    *reply = (KafkaSaslReply){.verdict.code = wire_int16(wire)};
    reply->verdict.message = wire_string(wire);
    reply->challenge = wire_array(wire, 1);
    int64_t session_ms = wire->version >= 1 ? wire_int64(wire) : 0;
    reply->session_ms = MAX(session_ms, 0);
    return wire_check(wire, kafka_api_name(KAFKA_API_SASL_AUTHENTICATE), error);
}
