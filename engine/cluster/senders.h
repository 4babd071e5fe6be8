// senders.h: what the tasks of another stage have said of their progress, made into one input of a
// pace. This code reads no clock.
//
// On one node, a partition with no backlog holds nothing back. But a sender that said so may have
// died since, while rows wait for its successor. So it *vouches* only for the stamps that the
// others had reached by the time of its news, and time moves on no further until it speaks again.
#ifndef ENGINE_CLUSTER_SENDERS_H
#define ENGINE_CLUSTER_SENDERS_H

#include "engine/cluster/shipment.h"

typedef struct Sender Sender;

typedef struct {
    PaceInput *input;
    Sender *items;
    uint32_t count;
} Senders;

MUST_CHECK bool senders_open(Senders *senders, PaceInput *input, uint32_t count, Arena *arena,
                             Error *error);

void senders_hear(Senders *senders, const News *news); // Its sender must be below the count.

void senders_save(const Senders *senders, Buffer *note);
MUST_CHECK bool senders_restore(Senders *senders, Reader *note, Error *error);

#endif
