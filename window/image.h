// image.h: a store as it was at one moment. An image never changes, any number of threads may read
// it at once, and it outlasts its store and its disk: it keeps their runs open, and shares nothing
// else with them. So a reader never holds up the store's owner.
#ifndef WINDOW_IMAGE_H
#define WINDOW_IMAGE_H

#include "base/arena.h"
#include "window/disk/merge.h"
#include "window/store.h"

typedef struct Image Image;

// Spills the store. The caller has the image's one share.
MUST_CHECK Image *image_take(Store *store, Error *error);
Image *image_share(Image *image);
void image_let_go(Image *image); // Accepts NULL.

// Copies the value to the arena. It reads one block, unless a filter errs.
MUST_CHECK bool image_get(const Image *image, Bytes key, Bytes *value, Arena *arena, Error *error);

// Start with `{.image = image}`, seek, and release it before the image.
typedef struct {
    const Image *image;
    RunMerge merge;
    Buffer last; // The key whose entries have had their say.
    bool has_last;
} ImageScan;

MUST_CHECK bool image_seek(ImageScan *scan, Bytes from, Error *error);

// The next item below `until`, which lasts until the scan moves. An absent value ends them.
MUST_CHECK bool image_next(ImageScan *scan, Bytes until, StoreItem *item, Error *error);
void image_scan_release(ImageScan *scan);

#endif
