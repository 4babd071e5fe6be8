// pattern.h: the patterns of Java's DateTimeFormatter, such as yyyy-MM-dd'T'HH:mm:ssX, with English
// names and weeks that start on Sunday. docs/ksql-expressions.md lists the letters.
#ifndef SQL_KSQL_PATTERN_H
#define SQL_KSQL_PATTERN_H

#include "base/value/time_model.h"
#include "sql/ksql/zones.h"

enum { JAVA_PATTERN_PARTS_MAX = 100 };
enum { MODIFIED_JULIAN_1970 = 40587 }; // The letter g counts days from 1858.

// What a pattern's letters speak of.
enum { PATTERN_OF_DATE = 1, PATTERN_OF_TIME = 2, PATTERN_OF_OFFSET = 4, PATTERN_OF_ZONE = 8 };

typedef struct {
    uint8_t letter; // 0 for a literal; [ and ] enclose what is optional.
    uint8_t count;  // How often the letter is repeated.
    uint8_t width;  // To which spaces pad it, after a run of p.
    Bytes literal;  // Borrowed from the pattern's text.
} PatternPart;

// Where a pattern of fixed widths has its fields, from the year to the fraction, and its literals.
enum { PLAIN_FIELD_COUNT = 7, PLAIN_BYTES_MAX = 40 };
typedef struct {
    uint8_t size, literal_count; // The size is 0 for any other pattern.
    Span fields[PLAIN_FIELD_COUNT];
    uint8_t literals[PLAIN_BYTES_MAX], literal_places[PLAIN_BYTES_MAX];
} PlainLayout;

typedef struct {
    PlainLayout plain;
    PatternPart parts[JAVA_PATTERN_PARTS_MAX];
    uint32_t count;
    unsigned subjects;
    // Set it after compiling to read as SimpleDateFormat does: numbers of any size, names of either
    // length, days and months that run on past their last, and any text after the end.
    bool is_lenient;
} JavaPattern;

// Fails with ERROR_RANGE.
MUST_CHECK bool java_pattern_compile(JavaPattern *pattern, Bytes text, Error *error);

// A time as some zone shows it.
typedef struct {
    int64_t date, time;
    unsigned subjects; // Which of them it has: a DATE has no time or zone.
    const Zone *zone;
    Bytes zone_identifier;
    int64_t instant;
} ShownTime;

// False if the pattern needs what the time does not have.
MUST_CHECK bool java_pattern_format(Buffer *buffer, const JavaPattern *pattern,
                                    const ShownTime *time);

// What a text did not give is as at the start of 1970.
typedef struct {
    int64_t date, time; // The time is cut to milliseconds.
    unsigned subjects;  // That the text gave. With an offset or a zone, `zone` is set.
    Zone zone;
} ParsedTime;

// Letters match in any case. The whole text must fit the pattern.
MUST_CHECK bool java_pattern_parse(const JavaPattern *pattern, Bytes text, const ZoneCatalog *zones,
                                   ParsedTime *parsed);

// A quick way for the usual texts of a pattern that has a layout. False decides nothing.
void pattern_lay_out(JavaPattern *pattern);
bool pattern_parse_plain(const JavaPattern *pattern, Bytes text, ParsedTime *parsed);

// Makes a text that was read as `timestamp` a model for others, if `pattern_parse_plain` takes it.
void pattern_make_model(const JavaPattern *pattern, Bytes text, int64_t timestamp,
                        TimeModel *model);

// For the two of them. PATTERN_OF_DATE or the like; 0 for a literal or a bracket.
unsigned pattern_subject(uint8_t letter);

// Whether the part is written as digits, and if so in how many.
typedef struct {
    size_t least, most;
} DigitCount;
bool pattern_is_number(PatternPart part, DigitCount *digits);

// The name of a month, a weekday (from 1, Sunday), a quarter, an era or a half of the day (both
// from 0) in the part's style. Empty if there is no such value.
Bytes pattern_name(PatternPart part, int64_t value);

// The Sunday on which a year's first week starts: the week that has January 1.
int64_t pattern_week_year_start(int64_t year);

#endif
