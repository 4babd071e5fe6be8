// schedule.h: where every secret of a session comes from (RFC 8446, section 7; RFC 5246, sections
// 5, 6.3 and 8.1; RFC 7627).
#ifndef NET_TLS_SCHEDULE_H
#define NET_TLS_SCHEDULE_H

#include "net/tls/state.h"

void tls_draw(TlsSession *session, uint8_t *to, size_t size); // Random bytes that will be seen.

// Makes our share on the session's curve, and then the secret that it shares with the peer's.
void tls_share_make(TlsSession *session);
MUST_CHECK bool tls_share_agree(TlsSession *session, Bytes peer);

// Of all but the last `omitted` bytes.
Bytes tls_transcript_digest(const TlsSession *session, size_t omitted,
                            uint8_t room[DIGEST_SIZE_MAX]);

// What a Finished message holds: ours, to follow the transcript, or the peer's that ends it.
Bytes tls_finished_proof(const TlsSession *session, bool is_ours, uint8_t room[DIGEST_SIZE_MAX]);

// TLS 1.3. A restart puts the first hello's digest in its place.
void tls13_transcript_restart(TlsSession *session, size_t kept);
void tls13_begin_handshake_keys(TlsSession *session); // After the ServerHello.
void tls13_derive_traffic(TlsSession *session);       // After the server's Finished.
void tls13_use_traffic(TlsSession *session, TlsKeys *keys);
void tls13_update_keys(const TlsSession *session, TlsKeys *keys);

// TLS 1.2, as a client.
void tls12_derive_master(TlsSession *session); // After the ClientKeyExchange.
void tls12_use_keys(TlsSession *session, TlsKeys *keys);

#endif
