// composer.h: the packer of messages, in two parts. composer.c sorts a batch's rows by their
// moulds, writes their keys, decides what each change gives, and writes the values. framing.c adds
// the headers, the partition and the time.
#ifndef ENGINE_SINK_COMPOSER_H
#define ENGINE_SINK_COMPOSER_H

#include "engine/sink/mould.h"

typedef struct {
    Packer base;
    const MessagePlan *plan;
    Moulds *moulds;
    const Mould *only; // NULL if rows differ in theirs.
} Composer;

void composer_append(const Packer *packer, const Batch *batch, const Packing *packing, Buffer *out);

#endif
