// Extended grapheme clusters, by the rules of Unicode's annex 29, whose numbers the comments give.
#include "sql/unicode/runs.h"
#include "sql/unicode/unicode.h"

typedef enum {
    GRAPHEME_BY_CATEGORY, // Only in the table, which lists what the general category does not tell.
    GRAPHEME_OTHER,
    GRAPHEME_CONTROL,
    GRAPHEME_EXTEND,
    GRAPHEME_SPACING,
    GRAPHEME_PREPEND,
    GRAPHEME_PICTURE,
    GRAPHEME_CONSONANT,
    GRAPHEME_LINKER,
    GRAPHEME_REGION,
    GRAPHEME_LEADING, // The three parts of a Hangul syllable,
    GRAPHEME_VOWEL,
    GRAPHEME_TRAILING,
    GRAPHEME_OPEN_SYLLABLE, // and syllables of the first two, and of all three.
    GRAPHEME_CLOSED_SYLLABLE,
} GraphemeClass;

// clang-format off
static const uint32_t grapheme_runs[] = {
    0x000000, 0x00a906, 0x00aa00, 0x00ae06, 0x00af00, 0x060005, 0x060600, 0x06dd05, 0x06de00,
    0x070f05, 0x071000, 0x089005, 0x089200, 0x08e205, 0x08e300, 0x091507, 0x093a00, 0x094d08,
    0x094e00, 0x095807, 0x096000, 0x097807, 0x098000, 0x099507, 0x09a900, 0x09aa07, 0x09b100,
    0x09b207, 0x09b300, 0x09b607, 0x09ba00, 0x09be03, 0x09bf00, 0x09cd08, 0x09ce00, 0x09d703,
    0x09d800, 0x09dc07, 0x09de00, 0x09df07, 0x09e000, 0x09f007, 0x09f200, 0x0a9507, 0x0aa900,
    0x0aaa07, 0x0ab100, 0x0ab207, 0x0ab400, 0x0ab507, 0x0aba00, 0x0acd08, 0x0ace00, 0x0af907,
    0x0afa00, 0x0b1507, 0x0b2900, 0x0b2a07, 0x0b3100, 0x0b3207, 0x0b3400, 0x0b3507, 0x0b3a00,
    0x0b3e03, 0x0b3f00, 0x0b4d08, 0x0b4e00, 0x0b5703, 0x0b5800, 0x0b5c07, 0x0b5e00, 0x0b5f07,
    0x0b6000, 0x0b7107, 0x0b7200, 0x0bbe03, 0x0bbf00, 0x0bd703, 0x0bd800, 0x0c1507, 0x0c2900,
    0x0c2a07, 0x0c3a00, 0x0c4d08, 0x0c4e00, 0x0c5807, 0x0c5b00, 0x0cc203, 0x0cc300, 0x0cd503,
    0x0cd700, 0x0d1507, 0x0d3b00, 0x0d3e03, 0x0d3f00, 0x0d4d08, 0x0d4e05, 0x0d4f00, 0x0d5703,
    0x0d5800, 0x0dcf03, 0x0dd000, 0x0ddf03, 0x0de000, 0x0e3304, 0x0e3400, 0x0eb304, 0x0eb400,
    0x102b01, 0x102d00, 0x103801, 0x103900, 0x106201, 0x106500, 0x106701, 0x106e00, 0x108301,
    0x108400, 0x108701, 0x108d00, 0x108f01, 0x109000, 0x109a01, 0x109d00, 0x11000a, 0x11600b,
    0x11a80c, 0x120000, 0x1a6101, 0x1a6200, 0x1a6301, 0x1a6500, 0x1b3503, 0x1b3600, 0x200c03,
    0x200e00, 0x203c06, 0x203d00, 0x204906, 0x204a00, 0x212206, 0x212300, 0x213906, 0x213a00,
    0x219406, 0x219a00, 0x21a906, 0x21ab00, 0x231a06, 0x231c00, 0x232806, 0x232900, 0x238806,
    0x238900, 0x23cf06, 0x23d000, 0x23e906, 0x23f400, 0x23f806, 0x23fb00, 0x24c206, 0x24c300,
    0x25aa06, 0x25ac00, 0x25b606, 0x25b700, 0x25c006, 0x25c100, 0x25fb06, 0x25ff00, 0x260006,
    0x260600, 0x260706, 0x261300, 0x261406, 0x268600, 0x269006, 0x270600, 0x270806, 0x271300,
    0x271406, 0x271500, 0x271606, 0x271700, 0x271d06, 0x271e00, 0x272106, 0x272200, 0x272806,
    0x272900, 0x273306, 0x273500, 0x274406, 0x274500, 0x274706, 0x274800, 0x274c06, 0x274d00,
    0x274e06, 0x274f00, 0x275306, 0x275600, 0x275706, 0x275800, 0x276306, 0x276800, 0x279506,
    0x279800, 0x27a106, 0x27a200, 0x27b006, 0x27b100, 0x27bf06, 0x27c000, 0x293406, 0x293600,
    0x2b0506, 0x2b0800, 0x2b1b06, 0x2b1d00, 0x2b5006, 0x2b5100, 0x2b5506, 0x2b5600, 0x302e03,
    0x303006, 0x303100, 0x303d06, 0x303e00, 0x329706, 0x329800, 0x329906, 0x329a00, 0xa9600a,
    0xa97d00, 0xaa7b01, 0xaa7c00, 0xaa7d01, 0xaa7e00, 0xd7b00b, 0xd7c700, 0xd7cb0c, 0xd7fc00,
    0xff9e03, 0xffa000, 0x110bd05, 0x110be00, 0x110cd05, 0x110ce00, 0x111c205, 0x111c400, 0x1133e03,
    0x1133f00, 0x1135703, 0x1135800, 0x114b003, 0x114b100, 0x114bd03, 0x114be00, 0x115af03,
    0x115b000, 0x1172001, 0x1172200, 0x1193003, 0x1193100, 0x1193f05, 0x1194000, 0x1194105,
    0x1194200, 0x11a3a05, 0x11a3b00, 0x11a8405, 0x11a8a00, 0x11d4605, 0x11d4700, 0x11f0205,
    0x11f0300, 0x1d16503, 0x1d16600, 0x1d16e03, 0x1d17300, 0x1f00006, 0x1f02c00, 0x1f03006,
    0x1f09400, 0x1f0a006, 0x1f0af00, 0x1f0b106, 0x1f0c000, 0x1f0c106, 0x1f0d000, 0x1f0d106,
    0x1f0f600, 0x1f10d06, 0x1f11000, 0x1f12f06, 0x1f13000, 0x1f16c06, 0x1f17200, 0x1f17e06,
    0x1f18000, 0x1f18e06, 0x1f18f00, 0x1f19106, 0x1f19b00, 0x1f1ad06, 0x1f1ae00, 0x1f1e609,
    0x1f20000, 0x1f20106, 0x1f20300, 0x1f21a06, 0x1f21b00, 0x1f22f06, 0x1f23000, 0x1f23206,
    0x1f23b00, 0x1f25006, 0x1f25200, 0x1f26006, 0x1f26600, 0x1f30006, 0x1f3fb03, 0x1f40006,
    0x1f53e00, 0x1f54606, 0x1f65000, 0x1f68006, 0x1f6d800, 0x1f6dc06, 0x1f6ed00, 0x1f6f006,
    0x1f6fd00, 0x1f77406, 0x1f77700, 0x1f77b06, 0x1f78000, 0x1f7d506, 0x1f7da00, 0x1f7e006,
    0x1f7ec00, 0x1f7f006, 0x1f7f100, 0x1f8b006, 0x1f8b200, 0x1f90c06, 0x1f93b00, 0x1f93c06,
    0x1f94600, 0x1f94706, 0x1fa5400, 0x1fa6006, 0x1fa6e00, 0x1fa7006, 0x1fa7d00, 0x1fa8006,
    0x1fa8900, 0x1fa9006, 0x1fabe00, 0x1fabf06, 0x1fac600, 0x1face06, 0x1fadc00, 0x1fae006,
    0x1fae900, 0x1faf006, 0x1faf900, 0xe002003, 0xe008000,
};
// clang-format on

enum { ZERO_WIDTH_JOINER = 0x200d };

static GraphemeClass grapheme_class(uint32_t code_point) {
    if (code_point >= 0xac00 && code_point <= 0xd7a3) {
        return (code_point - 0xac00) % 28 == 0 ? GRAPHEME_OPEN_SYLLABLE : GRAPHEME_CLOSED_SYLLABLE;
    }
    uint8_t listed = unicode_run_value(grapheme_runs, COUNT_OF(grapheme_runs), code_point);
    if (listed != GRAPHEME_BY_CATEGORY) return (GraphemeClass)listed;
    switch (unicode_category(code_point)) {
    case CATEGORY_ME:
    case CATEGORY_MN: return GRAPHEME_EXTEND;
    case CATEGORY_MC: return GRAPHEME_SPACING;
    case CATEGORY_CC:
    case CATEGORY_CF:
    case CATEGORY_ZL:
    case CATEGORY_ZP: return GRAPHEME_CONTROL;
    default: return GRAPHEME_OTHER;
    }
}

// What the rules need to know of the cluster so far.
typedef struct {
    GraphemeClass last;
    bool after_picture, picture_joins;     // A picture and what extends it; that and a joiner.
    bool after_consonant, consonant_joins; // A consonant and its marks; those with a linker.
    bool half_flag;
} Cluster;

static bool cluster_takes(const Cluster *cluster, GraphemeClass next) {
    GraphemeClass last = cluster->last;
    if (last == GRAPHEME_CONTROL || next == GRAPHEME_CONTROL) return false; // 4, 5
    if (last == GRAPHEME_PREPEND) return true;                              // 9b
    bool after_vowel = last == GRAPHEME_VOWEL || last == GRAPHEME_OPEN_SYLLABLE;
    switch (next) {
    case GRAPHEME_LEADING:
    case GRAPHEME_OPEN_SYLLABLE:
    case GRAPHEME_CLOSED_SYLLABLE: return last == GRAPHEME_LEADING;      // 6
    case GRAPHEME_VOWEL: return last == GRAPHEME_LEADING || after_vowel; // 6, 7
    case GRAPHEME_TRAILING:                                              // 7, 8
        return after_vowel || last == GRAPHEME_TRAILING || last == GRAPHEME_CLOSED_SYLLABLE;
    case GRAPHEME_CONSONANT: return cluster->consonant_joins;           // 9c
    case GRAPHEME_PICTURE: return cluster->picture_joins;               // 11
    case GRAPHEME_REGION: return cluster->half_flag;                    // 12, 13
    default: return next != GRAPHEME_OTHER && next != GRAPHEME_PREPEND; // 9, 9a
    }
}

static void cluster_add(Cluster *cluster, uint32_t code_point, GraphemeClass next) {
    bool joiner = code_point == ZERO_WIDTH_JOINER, linker = next == GRAPHEME_LINKER;
    bool extends = next == GRAPHEME_EXTEND || linker;
    bool on_consonant =
        cluster->after_consonant && extends && (joiner || unicode_combining_class(code_point) != 0);
    *cluster = (Cluster){
        .last = next,
        .after_picture = next == GRAPHEME_PICTURE || (cluster->after_picture && extends && !joiner),
        .picture_joins = cluster->after_picture && joiner,
        .after_consonant = next == GRAPHEME_CONSONANT || on_consonant,
        .consonant_joins = on_consonant && (cluster->consonant_joins || linker),
        .half_flag = next == GRAPHEME_REGION && !cluster->half_flag,
    };
}

size_t unicode_grapheme_size(Bytes text) {
    if (utf8_is_ascii(bytes_take(text, 2))) {
        return bytes_start_with(text, BYTES("\r\n")) ? 2 : 1; // 3
    }
    Cluster cluster = {0};
    for (Bytes rest = text; rest.size > 0;) {
        size_t size = text.size - rest.size;
        uint32_t code_point = utf8_next(&rest);
        GraphemeClass next = grapheme_class(code_point);
        if (size > 0 && !cluster_takes(&cluster, next)) return size;
        cluster_add(&cluster, code_point, next);
    }
    return text.size;
}
