#include "base/value/zone_catalog.h"

#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/suggest.h"
#include "base/value/scan.h"

static const char *const zone_folders[] = {"/usr/share/zoneinfo", "/usr/lib/zoneinfo",
                                           "/usr/share/lib/zoneinfo", "/etc/zoneinfo"};

// Copies of the whole tree, and links to the host's own zone, on which no result may depend.
static const char *const zone_ignored_entries[] = {"posix", "right", "localtime", "posixrules"};

// Abbreviations that DuckDB takes, and for which a host often has no file.
static const char *const zone_aliases[][2] = {
    {"CET", "Europe/Brussels"}, {"CST", "America/Chicago"},  {"EET", "Europe/Athens"},
    {"EST", "America/Panama"},  {"HST", "Pacific/Honolulu"}, {"IST", "Asia/Kolkata"},
    {"JST", "Asia/Tokyo"},      {"MST", "America/Phoenix"},  {"PST", "America/Los_Angeles"},
};

static Bytes zone_resolve_alias(Bytes name) {
    for (size_t row = 0; name.size == 3 && row < COUNT_OF(zone_aliases); row++) {
        if (bytes_equal_any_case(name, bytes_of(zone_aliases[row][0]))) {
            return bytes_of(zone_aliases[row][1]);
        }
    }
    return name;
}

// fixed := Etc/UTC | Z | (UTC | GMT) [offset] | offset
// offset := (+ | -) 1*2digits [[:] 2digits]
static bool zone_find_fixed(Bytes name, Zone *zone) {
    *zone = (Zone){0};
    if (bytes_equal_any_case(name, BYTES("Etc/UTC")) || bytes_equal(name, BYTES("Z"))) return true;
    bool named = scan_word(&name, BYTES("UTC")) || scan_word(&name, BYTES("GMT"));
    bool west = scan_byte(&name, '-');
    if (!west && !scan_byte(&name, '+')) return named && name.size == 0;
    int64_t hours, minutes = 0;
    if (scan_digits(&name, 2, &hours) == 0) return false;
    if ((scan_byte(&name, ':') || name.size > 0) && scan_digits(&name, 2, &minutes) != 2) {
        return false;
    }
    zone->first_offset = (int32_t)((west ? -60 : 60) * (hours * 60 + minutes));
    return name.size == 0 && hours < 24 && minutes < 60;
}

static int zone_compare_names(const void *left, const void *right) {
    Bytes ours = ((const NamedZone *)left)->name, theirs = ((const NamedZone *)right)->name;
    for (size_t index = 0; index < MIN(ours.size, theirs.size); index++) {
        int order = ascii_lower(ours.data[index]) - ascii_lower(theirs.data[index]);
        if (order != 0) return order;
    }
    return (ours.size > theirs.size) - (ours.size < theirs.size);
}

typedef struct {
    ZoneCatalog *catalog;
    const Bytes *wanted;
    Arena *arena;
    char path[1024];
    size_t name_start; // Where the part of `path` below the zones' folder starts.
} ZoneWalk;

static bool zone_walk_file(ZoneWalk *walk, Error *error) {
    Buffer file = {0};
    NamedZone named = {.name = bytes_of(walk->path + walk->name_start)};
    bool parsed = file_read_all(walk->path, ZONE_FILE_BYTES_MAX, &file, error) &&
                  zone_parse(&named.zone, buffer_bytes(&file), walk->arena, error);
    buffer_release(&file);
    if (!parsed) return error->code != ERROR_MEMORY && error->code != ERROR_SYSTEM;
    ZoneCatalog *catalog = walk->catalog;
    NamedZone *zones =
        arena_grow_array(walk->arena, catalog->zones, catalog->count, sizeof *zones, error);
    if (zones == NULL || !arena_keep(walk->arena, &named.name, error)) return false;
    zones[catalog->count++] = named;
    catalog->zones = zones;
    return true;
}

static bool zone_walk_wants(const ZoneWalk *walk, const char *entry) {
    for (size_t row = 0; row < COUNT_OF(zone_ignored_entries); row++) {
        if (strcmp(entry, zone_ignored_entries[row]) == 0) return false;
    }
    Bytes name = bytes_of(walk->path + walk->name_start);
    return entry[0] != '.' && (walk->wanted == NULL ||
                               bytes_equal_any_case(bytes_take(*walk->wanted, name.size), name));
}

// After a call that failed. A folder that is missing, or a link to nothing, is no fault.
static bool zone_walk_bear(const ZoneWalk *walk, Error *error) {
    return file_is_absent() ||
           error_set_errno(error, ERROR_SYSTEM, "could not open \"%s\"", walk->path);
}

static bool zone_walk_folder(ZoneWalk *walk, int depth, Error *error) {
    if (depth >= ZONE_FOLDER_DEPTH_MAX) return true;
    DIR *folder = opendir(walk->path);
    if (folder == NULL) return zone_walk_bear(walk, error);
    size_t size = strlen(walk->path), room = sizeof walk->path - size;
    bool done = true;
    const struct dirent *entry;
    while (done && (done = file_next_entry(folder, "the time zones", &entry, error)) &&
           entry != NULL) {
        struct stat status;
        if ((size_t)snprintf(walk->path + size, room, "/%s", entry->d_name) >= room) continue;
        if (!zone_walk_wants(walk, entry->d_name)) continue;
        if (stat(walk->path, &status) != 0) {
            done = zone_walk_bear(walk, error);
            continue;
        }
        if (S_ISDIR(status.st_mode)) done = zone_walk_folder(walk, depth + 1, error);
        if (S_ISREG(status.st_mode)) done = zone_walk_file(walk, error);
    }
    closedir(folder);
    return done;
}

static bool zone_catalog_read(ZoneCatalog *catalog, const Bytes *wanted, Arena *arena,
                              Error *error) {
    const char *chosen = getenv("TZDIR");
    bool is_chosen = chosen != NULL && chosen[0] != '\0';
    *catalog = (ZoneCatalog){0};
    for (size_t row = 0; row < (is_chosen ? 1 : COUNT_OF(zone_folders)); row++) {
        ZoneWalk walk = {.catalog = catalog, .wanted = wanted, .arena = arena};
        snprintf(walk.path, sizeof walk.path, "%s", is_chosen ? chosen : zone_folders[row]);
        walk.name_start = strlen(walk.path) + 1;
        if (!zone_walk_folder(&walk, 0, error)) return false;
        if (catalog->count == 0) continue;
        qsort(catalog->zones, catalog->count, sizeof *catalog->zones, zone_compare_names);
        break;
    }
    return true;
}

static const NamedZone *zone_catalog_search(const ZoneCatalog *catalog, Bytes name) {
    if (catalog->count == 0) return NULL;
    NamedZone key = {.name = name};
    return bsearch(&key, catalog->zones, catalog->count, sizeof key, zone_compare_names);
}

bool zone_catalog_load(ZoneCatalog *catalog, const Bytes *wanted, Arena *arena, Error *error) {
    *catalog = (ZoneCatalog){0};
    if (wanted != NULL) {
        Zone fixed;
        if (zone_find_fixed(*wanted, &fixed)) return true;
        Bytes name = zone_resolve_alias(*wanted);
        if (!zone_catalog_read(catalog, &name, arena, error)) return false;
        if (zone_catalog_search(catalog, name) != NULL) return true;
    }
    return zone_catalog_read(catalog, NULL, arena, error);
}

bool zone_catalog_find(const ZoneCatalog *catalog, Bytes name, Zone *zone, Error *error) {
    if (zone_find_fixed(name, zone)) return true;
    const NamedZone *found = zone_catalog_search(catalog, zone_resolve_alias(name));
    if (found != NULL) {
        *zone = found->zone;
        return true;
    }
    if (catalog->count == 0) {
        error_set(error, ERROR_RANGE, "time zone \"%.*s\" needs zone files, and none were found",
                  BYTES_SHOWN(name));
        return error_hint(error, "install tzdata, or set TZDIR to a folder of TZif files");
    }
    return error_set(error, ERROR_RANGE, "there is no time zone named \"%.*s\"", BYTES_SHOWN(name));
}

void zone_catalog_hint(const ZoneCatalog *catalog, Bytes name, Error *error) {
    if (catalog->count == 0) return;
    Suggestion suggestion = {.wanted = name};
    for (size_t index = 0; index < catalog->count; index++) {
        suggest(&suggestion, catalog->zones[index].name);
    }
    if (suggestion.found) {
        error_hint(error, "did you mean %.*s?", BYTES_SHOWN(suggestion.best));
    } else {
        error_hint(error, "write a name such as America/New_York, or an offset such as UTC+2");
    }
}
