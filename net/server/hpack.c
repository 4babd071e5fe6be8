#include "net/server/hpack.h"

#include "base/reader.h"

// RFC 7541, appendix A.
static const struct {
    const char *name, *value;
} fixed_fields[] = {
    {":authority", ""},
    {":method", "GET"},
    {":method", "POST"},
    {":path", "/"},
    {":path", "/index.html"},
    {":scheme", "http"},
    {":scheme", "https"},
    {":status", "200"},
    {":status", "204"},
    {":status", "206"},
    {":status", "304"},
    {":status", "400"},
    {":status", "404"},
    {":status", "500"},
    {"accept-charset", ""},
    {"accept-encoding", "gzip, deflate"},
    {"accept-language", ""},
    {"accept-ranges", ""},
    {"accept", ""},
    {"access-control-allow-origin", ""},
    {"age", ""},
    {"allow", ""},
    {"authorization", ""},
    {"cache-control", ""},
    {"content-disposition", ""},
    {"content-encoding", ""},
    {"content-language", ""},
    {"content-length", ""},
    {"content-location", ""},
    {"content-range", ""},
    {"content-type", ""},
    {"cookie", ""},
    {"date", ""},
    {"etag", ""},
    {"expect", ""},
    {"expires", ""},
    {"from", ""},
    {"host", ""},
    {"if-match", ""},
    {"if-modified-since", ""},
    {"if-none-match", ""},
    {"if-range", ""},
    {"if-unmodified-since", ""},
    {"last-modified", ""},
    {"link", ""},
    {"location", ""},
    {"max-forwards", ""},
    {"proxy-authenticate", ""},
    {"proxy-authorization", ""},
    {"range", ""},
    {"referer", ""},
    {"refresh", ""},
    {"retry-after", ""},
    {"server", ""},
    {"set-cookie", ""},
    {"strict-transport-security", ""},
    {"transfer-encoding", ""},
    {"user-agent", ""},
    {"vary", ""},
    {"via", ""},
    {"www-authenticate", ""},
};

// The code of appendix B is canonical, so it is given by how many codes have each length, and by
// the bytes in the order of their codes. One more code follows them, which no string may hold.
enum { CODE_BITS_MAX = 30 };
static const uint8_t code_counts[CODE_BITS_MAX + 1] = {0,  0,  0,  0, 0,  10, 26, 32, 6, 0, 5,
                                                       3,  2,  6,  2, 3,  0,  0,  0,  3, 8, 13,
                                                       26, 29, 12, 4, 15, 19, 29, 0,  4};
static const uint8_t coded_bytes[256] = {
    48,  49,  50,  97,  99,  101, 105, 111, 115, 116, 32,  37,  45,  46,  47,  51,  52,  53,  54,
    55,  56,  57,  61,  65,  95,  98,  100, 102, 103, 104, 108, 109, 110, 112, 114, 117, 58,  66,
    67,  68,  69,  70,  71,  72,  73,  74,  75,  76,  77,  78,  79,  80,  81,  82,  83,  84,  85,
    86,  87,  89,  106, 107, 113, 118, 119, 120, 121, 122, 38,  42,  44,  59,  88,  90,  33,  34,
    40,  41,  63,  39,  43,  124, 35,  62,  0,   36,  64,  91,  93,  126, 94,  125, 60,  96,  123,
    92,  195, 208, 128, 130, 131, 162, 184, 194, 224, 226, 153, 161, 167, 172, 176, 177, 179, 209,
    216, 217, 227, 229, 230, 129, 132, 133, 134, 136, 146, 154, 156, 160, 163, 164, 169, 170, 173,
    178, 181, 185, 186, 187, 189, 190, 196, 198, 228, 232, 233, 1,   135, 137, 138, 139, 140, 141,
    143, 147, 149, 150, 151, 152, 155, 157, 158, 165, 166, 168, 174, 175, 180, 182, 183, 188, 191,
    197, 231, 239, 9,   142, 144, 145, 148, 159, 171, 206, 215, 225, 236, 237, 199, 207, 234, 235,
    192, 193, 200, 201, 202, 205, 210, 213, 218, 219, 238, 240, 242, 243, 255, 203, 204, 211, 212,
    214, 221, 222, 223, 241, 244, 245, 246, 247, 248, 250, 251, 252, 253, 254, 2,   3,   4,   5,
    6,   7,   8,   11,  12,  14,  15,  16,  17,  18,  19,  20,  21,  23,  24,  25,  26,  27,  28,
    29,  30,  31,  127, 220, 249, 10,  13,  22};

static bool huffman_decode(Bytes coded, Arena *arena, Bytes *text) {
    uint8_t *room = arena_reserve(arena, coded.size * 8 / 5, &(Error){0}); // No code is shorter.
    if (room == NULL) return false;
    size_t size = 0;
    // `first` is the lowest code of this length, and `place` is its place among all the codes.
    uint32_t code = 0, length = 0, first = 0, place = 0;
    for (size_t bit = 0; bit < 8 * coded.size; bit++) {
        code = code << 1 | ((uint32_t)coded.data[bit / 8] >> (7 - bit % 8) & 1U);
        first = (first + code_counts[length]) << 1;
        place += code_counts[length++];
        if (code - first >= code_counts[length]) continue;
        if (place + code - first >= sizeof coded_bytes) return false;
        room[size++] = coded_bytes[place + code - first];
        code = length = first = place = 0;
    }
    *text = (Bytes){room, size};
    return length < 8 && code == (1U << length) - 1; // The padding is ones.
}

// The low `bits` of `first`, and if those are all ones, a varint to add.
static uint32_t integer_read(Reader *reader, uint8_t first, unsigned bits) {
    uint32_t most = (1U << bits) - 1;
    if ((first & most) < most) return first & most;
    uint64_t rest = reader_varint(reader);
    reader->failed |= rest > INT32_MAX;
    return reader->failed ? 0 : most + (uint32_t)rest;
}

static Bytes string_read(Reader *reader, Arena *arena) {
    uint8_t first = reader_uint8(reader);
    Bytes text = reader_bytes(reader, integer_read(reader, first, 7));
    if (first >= 0x80 && !huffman_decode(text, arena, &text)) reader->failed = true;
    return text;
}

static bool table_find(const HpackTable *table, uint32_t index, HpackField *field) {
    if (index == 0 || index > COUNT_OF(fixed_fields) + table->count) return false;
    if (index <= COUNT_OF(fixed_fields)) {
        *field = (HpackField){bytes_of(fixed_fields[index - 1].name),
                              bytes_of(fixed_fields[index - 1].value)};
        return true;
    }
    const uint8_t *text = table->text;
    for (size_t at = 0; at < index - COUNT_OF(fixed_fields); at++) {
        field->name = (Bytes){text, table->entries[at].name_size};
        field->value = (Bytes){text + field->name.size, table->entries[at].value_size};
        text += field->name.size + field->value.size;
    }
    return true;
}

// Drops the oldest entries until `size` more bytes fit. False if they never will.
static bool table_make_room(HpackTable *table, size_t size) {
    while (table->text_size + (size_t)table->count * HPACK_ENTRY_OVERHEAD + size + table->forgone >
           HPACK_TABLE_SIZE) {
        if (table->count == 0) return false;
        table->count--;
        table->text_size -= (uint16_t)(table->entries[table->count].name_size +
                                       table->entries[table->count].value_size);
    }
    return true;
}

// The field's name may be that of an entry, which this moves or drops.
static void table_add(HpackTable *table, HpackField *field) {
    size_t size = field->name.size + field->value.size;
    if (!table_make_room(table, size + HPACK_ENTRY_OVERHEAD)) return;
    uint8_t name[HPACK_TABLE_SIZE];
    memcpy(name, field->name.data, field->name.size);
    memmove(table->text + size, table->text, table->text_size);
    memmove(table->entries + 1, table->entries, table->count * sizeof table->entries[0]);
    field->name.data = memcpy(table->text, name, field->name.size);
    memcpy(table->text + field->name.size, field->value.data, field->value.size);
    table->entries[0].name_size = (uint16_t)field->name.size;
    table->entries[0].value_size = (uint16_t)field->value.size;
    table->text_size += (uint16_t)size;
    table->count++;
}

static bool is_change_of_capacity(uint8_t first) {
    return first >> 5 == 1;
}

bool hpack_read_start(HpackTable *table, Bytes *block) {
    while (block->size > 0 && is_change_of_capacity(block->data[0])) {
        Reader reader = {.input = *block};
        uint32_t capacity = integer_read(&reader, reader_uint8(&reader), 5);
        if (reader.failed || capacity > HPACK_TABLE_SIZE) return false;
        table->forgone = (uint16_t)(HPACK_TABLE_SIZE - capacity);
        table_make_room(table, 0);
        *block = reader_rest(&reader);
    }
    return true;
}

// field := 1 index | 01 (index | 0 name) value | 000x (index | 0 name) value
bool hpack_read_field(HpackTable *table, Bytes *block, Arena *arena, HpackField *field) {
    Reader reader = {.input = *block};
    uint8_t first = reader_uint8(&reader);
    bool is_whole = first >> 7 == 1, is_added = first >> 6 == 1;
    uint32_t index = integer_read(&reader, first, is_whole ? 7 : is_added ? 6 : 4);
    if (is_change_of_capacity(first)) return false;
    if (index == 0 && !is_whole) {
        field->name = string_read(&reader, arena);
    } else if (!table_find(table, index, field)) {
        return false;
    }
    if (!is_whole) field->value = string_read(&reader, arena);
    if (reader.failed) return false;
    if (is_added) table_add(table, field);
    *block = reader_rest(&reader);
    return true;
}

void hpack_write_no_table(Buffer *block) {
    buffer_append_byte(block, 0x20);
}

static void string_write(Buffer *block, Bytes text) {
    enum { SHORT_MAX = 127 };
    buffer_append_byte(block, (uint8_t)MIN(text.size, SHORT_MAX));
    if (text.size >= SHORT_MAX) buffer_append_varint(block, text.size - SHORT_MAX);
    buffer_append(block, text);
}

void hpack_write_field(Buffer *block, Bytes name, Bytes value) {
    buffer_append_byte(block, 0);
    string_write(block, name);
    string_write(block, value);
}
