#include "engine/cluster/senders.h"

#include "base/pack.h"
#include "window/disk/disk.h"

struct Sender {
    int64_t sent_ms, whole_ms, floor, reach; // As of its last news.
    int64_t vouched;
    int64_t sample, sample_ms; // What it will vouch for, once it has news as of this time.
    bool has_caught_up;
};

// The furthest that any sender of a stream has come, and when the last of any input spoke. A
// table's stamps may be years from the stream's.
typedef struct {
    int64_t greatest, heard_ms;
} Front;

static Front pace_find_front(const Pace *pace) {
    Front front = {STAMP_NONE, 0};
    for (const PaceInput *input = pace->inputs; input != NULL; input = input->next) {
        if (!input->is_table) front.greatest = MAX(front.greatest, input->greatest);
        front.heard_ms = MAX(front.heard_ms, input->heard_ms);
    }
    return front;
}

static void senders_sum_up(Senders *senders) {
    PaceInput *input = senders->input;
    input->floor = input->reach = input->whole_ms = INT64_MAX;
    input->heard_ms = 0;
    bool has_caught_up = true;
    for (const Sender *sender = senders->items; sender < senders->items + senders->count;
         sender++) {
        int64_t vouched = sender->floor == INT64_MAX ? sender->vouched : STAMP_NONE;
        input->floor = MIN(input->floor, sender->floor);
        input->reach = MIN(input->reach, MAX(sender->reach, vouched));
        input->whole_ms = MIN(input->whole_ms, sender->whole_ms);
        input->heard_ms = MAX(input->heard_ms, sender->sent_ms);
        has_caught_up &= sender->has_caught_up;
    }
    input->goes_first &= !has_caught_up;
    pace_revise(input->pace);
}

bool senders_open(Senders *senders, PaceInput *input, uint32_t count, Arena *arena, Error *error) {
    *senders = (Senders){input, arena_reserve_array(arena, count, sizeof(Sender), error), count};
    if (senders->items == NULL) return false;
    for (uint32_t at = 0; at < count; at++) {
        senders->items[at] = (Sender){
            .floor = STAMP_NONE, .reach = STAMP_NONE, .vouched = STAMP_NONE, .sample = STAMP_NONE};
    }
    senders_sum_up(senders);
    return true;
}

void senders_hear(Senders *senders, const News *news) {
    PaceInput *input = senders->input;
    Sender *sender = &senders->items[news->sender];
    Front front = pace_find_front(input->pace);
    // A clock that was ahead and has been put right must not leave a sample out of reach.
    bool is_sampled = news->whole_ms >= MIN(sender->sample_ms, front.heard_ms);
    if (news->floor == INT64_MAX && is_sampled) {
        int64_t vouched = news->whole_ms >= front.heard_ms ? front.greatest : sender->sample;
        sender->vouched = MAX(sender->vouched, vouched);
    }
    sender->sent_ms = news->sent_ms;
    sender->whole_ms = news->whole_ms;
    sender->floor = news->floor;
    sender->reach = news->reach;
    sender->has_caught_up |= news->floor == INT64_MAX;
    for (uint32_t at = 0; at < news->time_count; at++) {
        input->greatest = MAX(input->greatest, news->times[at].time);
    }
    senders_sum_up(senders);
    if (!is_sampled) return;
    front = pace_find_front(input->pace);
    sender->sample = front.greatest;
    sender->sample_ms = front.heard_ms;
}

void senders_save(const Senders *senders, Buffer *note) {
    pack_signed(note, senders->input->greatest);
    for (const Sender *sender = senders->items; sender < senders->items + senders->count;
         sender++) {
        buffer_append_varint(note, (uint64_t)sender->sent_ms);
        buffer_append_varint(note, (uint64_t)sender->whole_ms);
        pack_signed(note, sender->floor);
        pack_signed(note, sender->reach);
        pack_signed(note, sender->vouched);
        buffer_append_byte(note, sender->has_caught_up);
    }
}

bool senders_restore(Senders *senders, Reader *note, Error *error) {
    senders->input->greatest = reader_zigzag(note);
    for (Sender *sender = senders->items; sender < senders->items + senders->count; sender++) {
        sender->sent_ms = (int64_t)(reader_varint(note) & INT64_MAX);
        sender->whole_ms = (int64_t)(reader_varint(note) & INT64_MAX);
        sender->floor = reader_zigzag(note);
        sender->reach = reader_zigzag(note);
        sender->vouched = reader_zigzag(note);
        sender->has_caught_up = reader_uint8(note) != 0;
    }
    senders_sum_up(senders);
    return note_check(note, error);
}
