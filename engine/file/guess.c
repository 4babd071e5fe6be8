#include "engine/file/guess.h"

#include "base/utf8.h"
#include "engine/file/listing.h"

enum { GUESS_LINES = 20, GUESS_TEXT_BYTES = 4096 };

static FormatKind guess_by_extension(const char *path) {
    static const struct {
        const char *extension;
        FormatKind format;
    } extensions[] = {
        {"json", FORMAT_JSON}, {"jsonl", FORMAT_JSON}, {"ndjson", FORMAT_JSON},
        {"csv", FORMAT_CSV},   {"tsv", FORMAT_CSV},    {"psv", FORMAT_CSV},
    };
    for (size_t row = 0; row < COUNT_OF(extensions); row++) {
        if (bytes_equal_any_case(file_extension(path), bytes_of(extensions[row].extension))) {
            return extensions[row].format;
        }
    }
    return FORMAT_UNKNOWN;
}

// Whether the text opens an object with a name, or an array with an object.
static bool guess_opens_records(Bytes text) {
    text = bytes_trim(text);
    Bytes rest = bytes_trim(bytes_drop(text, 1));
    return (bytes_start_with(text, BYTES("{")) && bytes_start_with(rest, BYTES("\""))) ||
           (bytes_start_with(text, BYTES("[")) && bytes_start_with(rest, BYTES("{")));
}

FormatKind file_guess_format(Bytes head, const char *path) {
    if (guess_opens_records(head)) return FORMAT_JSON;
    FormatKind format = guess_by_extension(path);
    if (format != FORMAT_UNKNOWN) return format;
    Bytes rest = bytes_trim(head), line;
    if (bytes_start_with(rest, BYTES("{")) || bytes_start_with(rest, BYTES("\x1e"))) {
        return FORMAT_JSON;
    }
    bool bracketed_name = rest.size > 1 && ascii_is_letter(rest.data[1]);
    if (bytes_start_with(rest, BYTES("[")) && !bracketed_name) return FORMAT_JSON;
    for (unsigned count = 0; count < GUESS_LINES && bytes_cut(&rest, '\n', &line); count++) {
        if (guess_opens_records(rest)) return FORMAT_JSON; // Below a comment or a cut-off line.
    }
    return FORMAT_CSV;
}

static bool guess_is_binary(Bytes head) {
    // White space, terminal colours, the DOS end of file, and the separators that ASCII and Hive
    // have.
    const uint32_t usual = 1U << 1 | 0x1fU << '\t' | 1U << 0x1a | 1U << 0x1b | 3U << 0x1e;
    head = bytes_take(head, GUESS_TEXT_BYTES);
    size_t odd = 0;
    for (size_t at = 0; at < head.size; at++) {
        odd += head.data[at] < ' ' && (usual >> head.data[at] & 1) == 0;
    }
    // Fixed-width exports pad cells with NULs, but they are otherwise valid, and in lines.
    bool has_lines = memchr(head.data, '\n', head.size) != NULL;
    bool valid = utf8_valid_size(head) + UTF8_SIZE_MAX > head.size;
    return odd * (has_lines && valid ? 16 : 64) > head.size && (odd > 1 || !has_lines);
}

bool file_check_is_text(Bytes head, FormatKind named, Error *error) {
    static const struct {
        const char *magic, *name, *hint;
        bool is_text;
    } kinds[] = {
        {"PAR1", "a Parquet file", "export it as JSON lines, CSV or Avro", false},
        {"ORC", "an ORC file", "export it as JSON lines, CSV or Avro", false},
        {"ARROW1", "an Arrow file", "export it as JSON lines, CSV or Avro", false},
        {"SQLite format 3", "an SQLite database", "export a table with sqlite3 -csv -header",
         false},
        {"PK\3\4", "a zip archive or a workbook", "unzip it, or save the sheet as CSV", false},
        {"\xd0\xcf\x11\xe0", "an Excel workbook", "save the sheet as CSV", false},
        {"BZh", "compressed with bzip2", "pipe it in: bzcat FILE | weir --from - ...", false},
        {"\3757zXZ", "compressed with xz", "pipe it in: xzcat FILE | weir --from - ...", false},
        {"\4\"M\x18", "compressed with LZ4", "pipe it in: lz4cat FILE | weir --from - ...", false},
        {"%PDF-", "a PDF document", "", true},
        {"<?xml", "XML", "", true},
        {"<!doctype", "HTML", "if it was downloaded, it may be the server's error page", true},
        {"<html", "HTML", "if it was downloaded, it may be the server's error page", true},
    };
    if (guess_opens_records(head)) return true;
    bool binary = guess_is_binary(head);
    for (size_t row = 0; row < COUNT_OF(kinds); row++) {
        Bytes magic = bytes_of(kinds[row].magic);
        if (!binary && (!kinds[row].is_text || named != FORMAT_UNKNOWN)) continue;
        if (!bytes_equal_any_case(bytes_take(bytes_trim(head), magic.size), magic)) continue;
        error_set(error, ERROR_SOURCE, "it is %s, and weir reads JSON, CSV and Avro",
                  kinds[row].name);
        return error_hint(error, "%s", kinds[row].hint);
    }
    if (!binary || named != FORMAT_UNKNOWN) return true;
    error_set(error, ERROR_SOURCE, "it holds binary data, not JSON, CSV or an Avro container");
    return error_hint(
        error, "if it is Avro or Protobuf, give its schema with --schema FILE.avsc or FILE.proto");
}
