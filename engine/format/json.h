// json.h: the JSON format. Each record is one object, bare or behind a 5-byte Confluent frame,
// which is stripped with no registry asked. Once it has observed a framed record, the format's name
// is "confluent-json".
#ifndef ENGINE_FORMAT_JSON_H
#define ENGINE_FORMAT_JSON_H

#include "engine/format/format.h"

MUST_CHECK Format *json_format_create(Error *error);

enum { JSON_FRAME_SIZE = 5 }; // A zero byte, with which no JSON starts, and a schema's id.

static inline bool json_is_framed(Bytes record) {
    return record.size >= JSON_FRAME_SIZE && record.data[0] == 0;
}

// A record that is not empty, without its frame or its byte order mark.
static inline Bytes json_record_body(Bytes record) {
    if (record.data[0] == '{') return record;
    if (json_is_framed(record)) return bytes_drop(record, JSON_FRAME_SIZE);
    Bytes mark = BYTES("\xef\xbb\xbf");
    return bytes_start_with(record, mark) ? bytes_drop(record, mark.size) : record;
}

#endif
