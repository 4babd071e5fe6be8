// A container's header is whole at its last byte and no sooner, and more bytes never mend a bad
// one.
#include "avro/container.h"
#include "fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    AvroHeader header, other;
    Error error = {0};
    AvroStatus status = avro_header_parse((Bytes){data, size}, &header, &error);
    CHECK((status == AVRO_BAD) == (error.code != ERROR_NONE));
    if (status != AVRO_BAD) {
        CHECK(avro_header_parse((Bytes){data, size / 2}, &other, &error) != AVRO_BAD);
    }
    if (status == AVRO_COMPLETE) {
        CHECK(header.size <= size && header.schema.size > 0);
        CHECK(avro_header_parse((Bytes){data, header.size}, &other, &error) == AVRO_COMPLETE);
        CHECK(avro_header_parse((Bytes){data, header.size - 1}, &other, &error) == AVRO_INCOMPLETE);
    }
    return 0;
}
