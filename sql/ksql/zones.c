#include "sql/ksql/zones.h"

int32_t zone_offset_at(const Zone *zone, int64_t instant) {
    int64_t local;
    return zone_to_local(zone, instant, &local) ? (int32_t)((local - instant) / SECOND_US) : 0;
}

bool java_zone_to_instant(const Zone *zone, int64_t local, int64_t *instant) {
    if (zone->change_count == 0 && !zone->has_summer && zone->first_offset == 0) {
        *instant = local;
        return true;
    }
    if (!zone_to_instant(zone, local, instant)) return false;
    if (*instant < TIMESTAMP_MIN + 3 * DAY_US) return true;
    int32_t before = zone_offset_at(zone, *instant - DAY_US);
    int64_t earlier;
    if (!__builtin_sub_overflow(local, before * SECOND_US, &earlier) && earlier < *instant &&
        zone_offset_at(zone, earlier) == before) {
        *instant = earlier;
    }
    return true;
}

#define SEASONS(place) place " Standard Time", place " Daylight Time"

// clang-format off
static const ZoneName zone_names[] = {
    {"UTC", NULL, "Coordinated Universal Time", NULL, 0, "UTC"},
    {"GMT", NULL, "Greenwich Mean Time", NULL, 0, "GMT"},
    {"GMT", "BST", "Greenwich Mean Time", "British Summer Time", 0, "Europe/London"},
    {"WET", "WEST", "Western European Standard Time", "Western European Summer Time", 0,
     "Europe/Lisbon"},
    {"CET", "CEST", "Central European Standard Time", "Central European Summer Time", 60,
     "Europe/Paris"},
    {"EET", "EEST", "Eastern European Standard Time", "Eastern European Summer Time", 120,
     "Europe/Bucharest"},
    {"MSK", NULL, "Moscow Standard Time", NULL, 180, "Europe/Moscow"},
    {"NST", "NDT", SEASONS("Newfoundland"), -210, "America/St_Johns"},
    {"AST", "ADT", SEASONS("Atlantic"), -240, "America/Halifax"},
    {"EST", "EDT", SEASONS("Eastern"), -300, "America/New_York"},
    {"CST", "CDT", SEASONS("Central"), -360, "America/Chicago"},
    {"MST", "MDT", SEASONS("Mountain"), -420, "America/Denver"},
    {"PST", "PDT", SEASONS("Pacific"), -480, "America/Los_Angeles"},
    {"AKST", "AKDT", SEASONS("Alaska"), -540, "America/Anchorage"},
    {"HST", NULL, "Hawaii-Aleutian Standard Time", NULL, -600, "Pacific/Honolulu"},
    {"BRT", "BRST", "Brasilia Standard Time", "Brasilia Summer Time", -180, "America/Sao_Paulo"},
    {"SAST", NULL, "South Africa Standard Time", NULL, 120, "Africa/Johannesburg"},
    {"IST", NULL, "India Standard Time", NULL, 330, "Asia/Kolkata"},
    {"CST", NULL, "China Standard Time", NULL, 480, "Asia/Shanghai"},
    {"HKT", NULL, "Hong Kong Standard Time", NULL, 480, "Asia/Hong_Kong"},
    {"SGT", NULL, "Singapore Standard Time", NULL, 480, "Asia/Singapore"},
    {"JST", NULL, "Japan Standard Time", NULL, 540, "Asia/Tokyo"},
    {"KST", NULL, "Korean Standard Time", NULL, 540, "Asia/Seoul"},
    {"AWST", "AWDT", SEASONS("Australian Western"), 480, "Australia/Perth"},
    {"ACST", "ACDT", SEASONS("Australian Central"), 570, "Australia/Adelaide"},
    {"AEST", "AEDT", SEASONS("Australian Eastern"), 600, "Australia/Sydney"},
    {"NZST", "NZDT", SEASONS("New Zealand"), 720, "Pacific/Auckland"},
};
// clang-format on

const ZoneName *zone_name_at(size_t position) {
    return position < COUNT_OF(zone_names) ? &zone_names[position] : NULL;
}

// Zones of one region share a name when they share their standard offset, but in Asia and Africa
// each country has its own.
static bool zone_has_name(const ZoneName *name, Bytes identifier, int32_t standard_offset) {
    Bytes own = bytes_of(name->zone), own_region, region;
    if (bytes_equal_any_case(own, identifier)) return true;
    if (!bytes_cut(&own, '/', &own_region)) return false;
    bytes_cut(&identifier, '/', &region);
    if (bytes_equal(region, BYTES("US")) || bytes_equal(region, BYTES("Canada"))) {
        region = BYTES("America");
    }
    return name->summer != NULL && name->offset_minutes * 60 == standard_offset &&
           bytes_equal(region, own_region);
}

const char *zone_name_for(Bytes identifier, const Zone *zone, int64_t instant, bool in_full) {
    if (instant < TIMESTAMP_MIN + 366 * DAY_US || instant > TIMESTAMP_INFINITY - 366 * DAY_US) {
        return NULL;
    }
    int32_t offset = zone_offset_at(zone, instant), standard = offset;
    for (int64_t days = -240; days <= 240; days += 120) {
        standard = MIN(standard, zone_offset_at(zone, instant + days * DAY_US));
    }
    const ZoneName *found = NULL;
    for (const ZoneName *name = zone_names; name < zone_names + COUNT_OF(zone_names); name++) {
        bool exact = bytes_equal_any_case(bytes_of(name->zone), identifier);
        if (exact || (found == NULL && zone_has_name(name, identifier, standard))) found = name;
    }
    if (found == NULL) return NULL;
    if (offset == found->offset_minutes * 60) {
        return in_full ? found->standard_in_full : found->standard;
    }
    return in_full ? found->summer_in_full : found->summer;
}
