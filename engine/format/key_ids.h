// key_ids.h: the ids of keys' schemas, where a producer puts them in a header and not in a prefix.
#ifndef ENGINE_FORMAT_KEY_IDS_H
#define ENGINE_FORMAT_KEY_IDS_H

#include "engine/source/source.h"

// `keys` is the LANE_KEY of the chunk's records from `first` on. Gives each one's header, or no
// bytes; or NULL for `ids` where nothing suggests that any has one.
MUST_CHECK bool key_ids_find(Source *source, const Chunk *chunk, uint32_t first, const Vector *keys,
                             const Bytes **ids, Arena *arena, Error *error);

#endif
