// simdjson's On-Demand, which asks for the members in the order in which they come: its fastest
// way.
extern "C" {
#include "test/bench/parts/contest.h"
}

#include <simdjson.h>

namespace ondemand = simdjson::ondemand;

namespace {

template <typename Value> void tally_string(Tally *tally, size_t record, Value &&value) {
    std::string_view text = value.get_string();
    tally_text(tally, record, text.data(), text.size());
}

void read_three(ondemand::object payment, size_t record, Tally *tally) {
    tally_string(tally, record, payment.find_field("merchant"));
    tally_double(tally, record, payment.find_field("amount").get_double());
    tally_string(tally, record, payment.find_field("event_time"));
}

void read_all(ondemand::object payment, size_t record, Tally *tally) {
    tally_integer(tally, record, payment.find_field("id").get_uint64());
    tally_string(tally, record, payment.find_field("merchant"));
    tally_integer(tally, record, payment.find_field("customer").get_uint64());
    tally_double(tally, record, payment.find_field("amount").get_double());
    tally_string(tally, record, payment.find_field("country"));
    tally_string(tally, record, payment.find_field("status"));
    ondemand::object card = payment.find_field("card");
    tally_string(tally, record, card.find_field("brand"));
    tally_string(tally, record, card.find_field("last4"));
    for (auto tag : payment.find_field("tags").get_array()) {
        tally_string(tally, record, tag);
    }
    ondemand::value note = payment.find_field("note");
    if (!note.is_null()) tally_string(tally, record, note);
    tally_string(tally, record, payment.find_field("event_time"));
}

void read_payment(const Records *records, ondemand::object payment, size_t record, Tally *tally) {
    if (records->reads_all) {
        read_all(payment, record, tally);
    } else {
        read_three(payment, record, tally);
    }
}

} // namespace

void simdjson_read_each(const void *input, Tally *tally) {
    const auto *records = static_cast<const Records *>(input);
    ondemand::parser parser;
    for (size_t at = 0; at < records->count; at++) {
        Record record = records->items[at];
        ondemand::document document =
            parser.iterate(record.data, record.size, record.size + simdjson::SIMDJSON_PADDING);
        read_payment(records, document.get_object(), at, tally);
    }
}

void simdjson_read_stream(const void *input, Tally *tally) {
    const size_t window_bytes = 128 * 1024; // Its index then stays in the cache.
    const auto *records = static_cast<const Records *>(input);
    Record first = records->items[0], last = records->items[records->count - 1];
    ondemand::parser parser;
    ondemand::document_stream stream = parser.iterate_many(
        first.data, static_cast<size_t>(last.data + last.size - first.data), window_bytes);
    size_t at = 0;
    for (auto document : stream) {
        read_payment(records, document.get_object(), at++, tally);
    }
}
