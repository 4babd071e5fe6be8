// json.h: the JSON format. Each record is one object, bare or behind a 5-byte Confluent frame,
// which is stripped with no registry asked. Once it has observed a framed record, the format's name
// is "confluent-json".
#ifndef ENGINE_FORMAT_JSON_H
#define ENGINE_FORMAT_JSON_H

#include "engine/format/format.h"

MUST_CHECK Format *json_format_create(Error *error);

// A record that is not empty, without its frame or its byte order mark.
Bytes json_record_body(Bytes record);

#endif
