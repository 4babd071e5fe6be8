//   marker := "weir " id " " number " " nonce
#include "engine/commit/marker.h"

#include <stdio.h>

#include "base/value/number.h"

#define MARKER_CHOICE "--on-gap continue goes on from this folder, and may repeat results"

MarkerText marker_text(const char *id, Marker marker) {
    MarkerText made;
    snprintf(made.text, sizeof made.text, "weir %s %" PRIu64 " %016" PRIx64, id, marker.number,
             marker.nonce);
    return made;
}

static MarkerVerdict marker_judge_stranger(const MarkerCase *facts, Error *why) {
    if (facts->last.number == 0 && facts->pending.number == 0) {
        error_set(why, ERROR_CHECKPOINT,
                  "job \"%s\" has run with another checkpoint; this copy takes the job over, and "
                  "starts afresh",
                  facts->job);
        error_hint(why, "to go on where that one was, use its folder");
        return MARKER_OF_STRANGER;
    }
    error_set(why, ERROR_FENCED, "job \"%s\" has been taken over by a copy with another checkpoint",
              facts->job);
    error_hint(why, "leave this copy stopped; " MARKER_CHOICE);
    return MARKER_OVERTAKEN;
}

MarkerVerdict marker_judge(const MarkerCase *facts, Bytes marker, Error *why) {
    if (marker.size == 0) {
        if (facts->pending.number == 0) return MARKER_UNNEEDED;
        error_set(why, ERROR_CHECKPOINT,
                  "job \"%s\" was stopped during a commit, and Kafka no longer says whether it was "
                  "made: the job's offsets have expired or been deleted",
                  facts->job);
        error_hint(why, "--on-gap continue does that one commit again, and may repeat its results");
        return MARKER_LOST;
    }
    if (bytes_equal(marker, bytes_of(marker_text(facts->id, facts->last).text))) {
        return MARKER_OF_LAST;
    }
    if (bytes_equal(marker, bytes_of(marker_text(facts->id, facts->pending).text)) &&
        facts->pending.number > 0) {
        return MARKER_OF_PENDING;
    }
    Bytes word, id, number;
    int64_t found;
    if (!bytes_cut(&marker, ' ', &word) || !bytes_cut(&marker, ' ', &id) ||
        !bytes_cut(&marker, ' ', &number) || !bytes_equal(id, bytes_of(facts->id)) ||
        !number_parse_int64(number, &found)) {
        return marker_judge_stranger(facts, why);
    }
    bool is_ahead = (uint64_t)found >= facts->last.number;
    error_set(why, ERROR_CHECKPOINT,
              "Kafka has snapshot %" PRId64 " of job \"%s\", but \"%s\" has snapshot %" PRIu64
              ": %s",
              found, facts->job, facts->path, facts->last.number,
              is_ahead ? "the folder is an old copy, or its file \"pending\" is damaged"
                       : "the cluster has lost commits");
    error_hint(why, "%s" MARKER_CHOICE, is_ahead ? "put back the current folder; " : "");
    return is_ahead ? MARKER_OVERTAKEN : MARKER_LOST;
}
