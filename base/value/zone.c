#include "base/value/zone.h"

#include "base/reader.h"
#include "base/value/scan.h"

enum { ZONE_DAY_SECONDS = 86400, ZONE_TYPE_SIZE = 6 };

// name := letters | < anything >
static bool zone_skip_name(Bytes *text) {
    Bytes name;
    if (scan_byte(text, '<')) return bytes_cut(text, '>', &name);
    return scan_while(text, ascii_is_letter).size > 0;
}

// clock := [+ | -] hours [: minutes [: seconds]]
static bool zone_scan_clock(Bytes *text, int64_t *seconds) {
    bool negative = !scan_byte(text, '+') && scan_byte(text, '-');
    int64_t hour, minute = 0, second = 0;
    if (scan_digits(text, 3, &hour) == 0 || hour > 167) return false;
    if (scan_byte(text, ':') && scan_digits(text, 2, &minute) == 0) return false;
    if (scan_byte(text, ':') && scan_digits(text, 2, &second) == 0) return false;
    *seconds = (negative ? -1 : 1) * (hour * 3600 + minute * 60 + second);
    return true;
}

static bool zone_offset_is_sound(int64_t offset) {
    return offset >= -ZONE_OFFSET_SECONDS_MAX && offset <= ZONE_OFFSET_SECONDS_MAX;
}

// POSIX counts offsets westward.
static bool zone_scan_offset(Bytes *text, int32_t *offset) {
    int64_t west;
    if (!zone_scan_clock(text, &west)) return false;
    *offset = (int32_t)-west;
    return zone_offset_is_sound(*offset);
}

static bool zone_scan_field(Bytes *text, int64_t least, int64_t most, int64_t *value) {
    return scan_digits(text, 3, value) > 0 && *value >= least && *value <= most;
}

// change := , (M month . week . day | J day | day) [/ clock]
static bool zone_scan_change(Bytes *text, ZoneYearlyChange *change) {
    *change = (ZoneYearlyChange){.form = ZONE_DAY_OF_YEAR, .seconds = 2 * 3600};
    bool sound = scan_byte(text, ',');
    if (scan_byte(text, 'M')) {
        change->form = ZONE_WEEKDAY_OF_MONTH;
        sound &= zone_scan_field(text, 1, 12, &change->month) && scan_byte(text, '.') &&
                 zone_scan_field(text, 1, 5, &change->week) && scan_byte(text, '.') &&
                 zone_scan_field(text, 0, 6, &change->day);
    } else {
        if (scan_byte(text, 'J')) change->form = ZONE_DAY_OF_COMMON_YEAR;
        sound &= zone_scan_field(text, change->form != ZONE_DAY_OF_YEAR, 365, &change->day);
    }
    return sound && (!scan_byte(text, '/') || zone_scan_clock(text, &change->seconds));
}

// footer := newline [name offset [name [offset] change change]] newline
static bool zone_parse_footer(Zone *zone, Bytes footer) {
    Bytes text;
    if (!scan_byte(&footer, '\n') || !bytes_cut(&footer, '\n', &text)) return false;
    if (text.size == 0) return true;
    if (!zone_skip_name(&text) || !zone_scan_offset(&text, &zone->standard_offset)) return false;
    if (zone->change_count == 0) zone->first_offset = zone->standard_offset;
    if (text.size == 0) return true;
    zone->has_summer = true;
    zone->summer_offset = zone->standard_offset + 3600;
    return zone_skip_name(&text) &&
           (bytes_start_with(text, BYTES(",")) || zone_scan_offset(&text, &zone->summer_offset)) &&
           zone_offset_is_sound(zone->summer_offset) &&
           zone_scan_change(&text, &zone->summer_start) &&
           zone_scan_change(&text, &zone->summer_end) && text.size == 0;
}

typedef struct {
    uint8_t version;
    size_t time_size;
    Bytes times, type_indexes, types;
} ZoneBlock;

// "TZif", a version, 15 unused bytes, six counts, and then the arrays that they count.
static bool zone_read_block(Reader *reader, size_t time_size, ZoneBlock *block) {
    bool marked = bytes_equal(reader_bytes(reader, 4), BYTES("TZif"));
    *block = (ZoneBlock){.version = reader_uint8(reader), .time_size = time_size};
    reader_bytes(reader, 15);
    uint64_t indicators = reader_uint32(reader);
    indicators += reader_uint32(reader);
    uint64_t leaps = reader_uint32(reader), changes = reader_uint32(reader);
    uint64_t types = reader_uint32(reader), letters = reader_uint32(reader);
    block->times = reader_bytes(reader, changes * time_size);
    block->type_indexes = reader_bytes(reader, changes);
    block->types = reader_bytes(reader, types * ZONE_TYPE_SIZE);
    reader_bytes(reader, letters + leaps * (time_size + 4) + indicators);
    return marked && !reader->failed;
}

static bool zone_read_offset(const ZoneBlock *block, size_t type, int32_t *offset) {
    if (type >= block->types.size / ZONE_TYPE_SIZE) return false;
    *offset = (int32_t)load_be32(block->types.data + type * ZONE_TYPE_SIZE);
    return zone_offset_is_sound(*offset);
}

bool zone_parse(Zone *zone, Bytes file, Arena *arena, Error *error) {
    // From version 2, a block with 64-bit times and a footer follow the first block.
    Reader reader = {.input = file};
    ZoneBlock block;
    if (!zone_read_block(&reader, 4, &block) ||
        (block.version != 0 && !zone_read_block(&reader, 8, &block))) {
        return error_set(error, ERROR_DECODE, "it is not a whole TZif file");
    }
    size_t count = block.type_indexes.size;
    int64_t *changes = arena_reserve_array(arena, count, sizeof *changes, error);
    int32_t *offsets = arena_reserve_array(arena, count, sizeof *offsets, error);
    if (changes == NULL || offsets == NULL) return false;
    *zone = (Zone){.change_count = count, .changes = changes, .offsets = offsets};
    bool sound = zone_read_offset(&block, 0, &zone->first_offset);
    for (size_t index = 0; sound && index < count; index++) {
        const uint8_t *time = block.times.data + index * block.time_size;
        changes[index] = block.time_size == 8 ? (int64_t)load_be64(time) : (int32_t)load_be32(time);
        sound = zone_read_offset(&block, block.type_indexes.data[index], &offsets[index]) &&
                (index == 0 || changes[index - 1] < changes[index]);
    }
    if (!sound) return error_set(error, ERROR_DECODE, "its table of offsets is damaged");
    return block.time_size == 4 || zone_parse_footer(zone, reader_rest(&reader)) ||
           error_set(error, ERROR_DECODE, "its rule for later years is damaged");
}

// In local seconds since 1970.
static int64_t zone_change_in(const ZoneYearlyChange *change, int32_t year) {
    int64_t date = date_from_civil((CivilDate){year, (int32_t)MAX(change->month, 1), 1});
    if (change->form == ZONE_WEEKDAY_OF_MONTH) {
        int64_t day = floor_modulo(change->day - date_weekday(date), 7) + 7 * (change->week - 1);
        date += day < calendar_month_days(year, (int32_t)change->month) ? day : day - 7;
    } else if (change->form == ZONE_DAY_OF_COMMON_YEAR) {
        date += change->day - 1 + (change->day >= 60 && calendar_is_leap(year));
    } else {
        date += change->day;
    }
    return date * ZONE_DAY_SECONDS + change->seconds;
}

// A year's change can fall in a neighbouring year, so this goes back from the next.
static int32_t zone_yearly_offset(const Zone *zone, int64_t seconds) {
    for (int32_t year = date_to_civil(floor_divide(seconds, ZONE_DAY_SECONDS)).year + 1;; year--) {
        int64_t start = zone_change_in(&zone->summer_start, year) - zone->standard_offset;
        int64_t end = zone_change_in(&zone->summer_end, year) - zone->summer_offset;
        if (seconds < MIN(start, end)) continue;
        bool summer = start <= end ? seconds < end : seconds >= start;
        return summer ? zone->summer_offset : zone->standard_offset;
    }
}

static int32_t zone_offset(const Zone *zone, int64_t seconds) {
    size_t passed = 0;
    for (size_t limit = zone->change_count; passed < limit;) {
        size_t middle = passed + (limit - passed) / 2;
        if (zone->changes[middle] <= seconds) {
            passed = middle + 1;
        } else {
            limit = middle;
        }
    }
    if (passed == zone->change_count && zone->has_summer) return zone_yearly_offset(zone, seconds);
    return passed == 0 ? zone->first_offset : zone->offsets[passed - 1];
}

bool zone_to_local(const Zone *zone, int64_t instant, int64_t *local) {
    int32_t offset = zone_offset(zone, floor_divide(instant, SECOND_US));
    return timestamp_add(instant, (Interval){.microseconds = offset * SECOND_US}, local);
}

// Tries the offset that holds a day later. If that leads back across a change, the local time is
// before the change or was skipped by it, and the earlier offset is the one to use.
bool zone_to_instant(const Zone *zone, int64_t local, int64_t *instant) {
    int64_t seconds = floor_divide(local, SECOND_US);
    int32_t offset = zone_offset(zone, seconds - zone_offset(zone, seconds + ZONE_DAY_SECONDS));
    return timestamp_add(local, (Interval){.microseconds = -offset * SECOND_US}, instant);
}
