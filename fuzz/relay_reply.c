// The rows that another node sends. The first byte is the size of the pieces in which they come.
#include "engine/pull/relay.h"
#include "fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size == 0) return 0;
    Leg leg = {.address = "http://node"};
    HttpResponse *response = &leg.call.response;
    Buffer lines = {0};
    Error error = {0};
    bool is_sound = true;
    for (Bytes rest = {data + 1, size - 1}; is_sound && response->phase != HTTP_COMPLETE;) {
        Bytes piece = bytes_take(rest, (size_t)data[0] + 1);
        rest = bytes_drop(rest, piece.size);
        buffer_append(&response->body, piece);
        if (rest.size == 0) response->phase = HTTP_COMPLETE;
        is_sound = leg_take(&leg, &lines, &error);
    }
    CHECK(is_sound == leg.has_ended && is_sound == (error.code == ERROR_NONE));
    Bytes whole = buffer_bytes(&lines);
    CHECK(bytes_start_with((Bytes){data + 1, size - 1}, whole));
    CHECK(whole.size == 0 || (whole.data[0] == '[' && bytes_end_with(whole, BYTES("\n"))));
    buffer_release(&lines);
    buffer_release(&response->body);
    return 0;
}
