// check.h: tries each step of reaching a cluster once, with no retry, and tells how each went.
#ifndef KPROTO_CHECK_H
#define KPROTO_CHECK_H

#include "kproto/admin.h"

// `subject` is an address or the topic. `fault` is NULL if the step passed, and `detail` then says
// what was found.
typedef struct {
    void (*tell)(void *context, const char *step, const char *subject, const char *detail,
                 const Error *fault);
    void *context;
} KafkaCheckListener;

// It goes on to other addresses after one fails, and gives the first fault. The topic may be NULL.
// The timeout is for each step.
MUST_CHECK bool kafka_check(const KafkaAccess *access, const char *topic,
                            KafkaCheckListener listener, Error *error);

#endif
