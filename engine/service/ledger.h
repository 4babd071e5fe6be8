// ledger.h: a cluster's journal, in a topic of one partition to which any node may append. A
// message's value is a record, and its key is the number that the record is to have, a space and a
// random token. The first message for a number has it, and later ones count for nothing. So a
// record stands only if its writer had seen all before it, and nobody holds a lock.
//
// A thread reads the topic. One thread at a time may make these calls.
#ifndef ENGINE_SERVICE_LEDGER_H
#define ENGINE_SERVICE_LEDGER_H

#include "base/bell.h"
#include "kproto/admin.h"

typedef struct Ledger Ledger;

// Creates the topic if it is missing, and returns once all that it holds is at hand. `news` rings
// when more has come. The arguments must outlive the ledger.
MUST_CHECK Ledger *ledger_open(const KafkaAccess *access, const char *topic, Bell *news,
                               Error *error);
void ledger_close(Ledger *ledger); // Accepts NULL.

// Moves the next record that is at hand into `record`, in place of its contents. False if none is.
bool ledger_take(Ledger *ledger, Buffer *record);
uint64_t ledger_count(const Ledger *ledger); // Of the records taken.

// Fails once the topic cannot be read any more. Any thread may ask.
MUST_CHECK bool ledger_check(Ledger *ledger, Error *error);

// Waits until a record is at hand, or the time has passed.
MUST_CHECK bool ledger_await(Ledger *ledger, int64_t timeout_ms, Error *error);

// Waits until all that has been written so far is at hand, but only briefly in an outage.
void ledger_catch_up(Ledger *ledger);

// Offers the record to follow those taken, and waits until that place is filled. If it fails, the
// record may yet appear.
MUST_CHECK bool ledger_propose(Ledger *ledger, Bytes record, bool *is_accepted, Error *error);

#endif
