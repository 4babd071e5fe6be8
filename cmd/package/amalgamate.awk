# amalgamate.awk: joins C files, and the project's headers that they include, into one file.
#
#     LC_ALL=C awk -f cmd/package/amalgamate.awk FILE.c... >whole.c
#
# A name that is private to one file (a static, a type, an enumerator or a macro), and that another
# file has too, gets a number after it in every file that sees that declaration. Names that a macro
# pastes together are not seen; if two of those meet, the compiler refuses the result.

function fail(message) {
    print "amalgamate: " message >"/dev/stderr"
    exit 1
}

function included_by(line,    parts) {
    if (line !~ /^#include "/) return ""
    split(line, parts, "\"")
    return parts[2]
}

# Reads a file after its headers, so that `files` is in an order that compiles.
# `sees[path]` lists the file and every header that it includes, however indirectly.
function load(path,    line, status, header, count, others, at) {
    if (path in sees) return
    sees[path] = path
    while ((status = (getline line <path)) > 0) {
        lines[path, ++line_count[path]] = line
        if ((header = included_by(line)) == "") continue
        load(header)
        count = split(sees[header], others, " ")
        for (at = 1; at <= count; at++) {
            if ((path, others[at]) in is_seen) continue
            is_seen[path, others[at]] = 1
            sees[path] = sees[path] " " others[at]
        }
    }
    if (status < 0) fail("could not read " path)
    close(path)
    files[++file_count] = path
}

# Takes the next token from `rest`, and leaves the space and comments before it in `skipped`.
# Gives "" at the end of the line.
function take(    token) {
    skipped = ""
    while (in_comment || match(rest, /^([ \t]+|\/\/.*|\/\*)/)) {
        if (in_comment) {
            in_comment = !match(rest, /\*\//)
            RLENGTH = in_comment ? length(rest) : RSTART + 1
        } else if (substr(rest, 1, 2) == "/*") {
            in_comment = 1
        }
        skipped = skipped substr(rest, 1, RLENGTH)
        rest = substr(rest, RLENGTH + 1)
        if (rest == "") return ""
    }
    if (!match(rest, /^([A-Za-z0-9_]+|"([^"\\]|\\.)*"|'([^'\\]|\\.)*'|->|.)/)) return ""
    token = substr(rest, 1, RLENGTH)
    rest = substr(rest, RLENGTH + 1)
    return token
}

function is_name(token) {
    return token ~ /^[A-Za-z_]/
}

function declare(path, name, kind) {
    if (!is_name(name)) return
    is_taken[name] = 1
    if (kind == "public") {
        publishers[name] = publishers[name] " " path
    } else if (!((path, name) in kinds)) {
        kinds[path, name] = kind
        privates[path] = privates[path] " " name
    }
}

# Notes what the tokens at file scope declare. `word` holds one declaration, less what its braces
# enclose. `typedef struct Name Name;` in a header is public, since several headers may repeat it.
function declare_all(path, word, count,    kind, at, depth, is_named) {
    kind = "public"
    for (at = 1; at <= count; at++) {
        if (word[at] == "static") kind = "object"
        if (word[at] == "typedef") kind = "type"
        if (word[at] == "{" && word[at - 2] ~ /^(struct|union|enum)$/) {
            declare(path, word[at - 1], "type")
        }
    }
    if (word[1] == "TEST") declare(path, word[3], "object")
    if (kind == "type" && count == 5 && word[3] == word[4] && path ~ /\.h$/) kind = "public"
    for (at = 2; at <= count; at++) {
        if (depth == 0 && !is_named && word[at] ~ /^[[(=,;]$/ && word[at - 1] !~ /^(_|[A-Z_]+$)/) {
            is_named = 1
            declare(path, word[at] word[at + 1] == "(*" ? word[at + 2] : word[at - 1], kind)
        }
        if (depth == 0 && word[at] == ",") is_named = 0
        depth += (word[at] ~ /^[[(]$/) - (word[at] ~ /^[])]$/)
    }
}

function survey(path,    number, token, previous, word, count, depth, is_enum, is_body, continues) {
    for (number = 1; number <= line_count[path]; number++) {
        rest = lines[path, number]
        if (continues || rest ~ /^#/) {
            continues = rest ~ /\\$/
            if (sub(/^#define /, "", rest)) declare(path, take(), "macro")
            continue
        }
        for (; (token = take()) != ""; previous = token) {
            if (depth == 0) word[++count] = token
            if (token == "{" && depth++ == 0) is_body = previous == ")"
            if (token == "}") depth--
            if (token == "enum" && !(is_body && depth > 0)) is_enum = 1
            if (token ~ /^[;}]$/ || (token == "(" && depth == 0)) is_enum = 0
            if (is_enum && previous ~ /^[{,]$/) declare(path, token, "type")
            if (depth > 0 || !(token == ";" || (token == "}" && is_body))) continue
            declare_all(path, word, count)
            split("", word)
            count = is_body = 0
        }
    }
}

# Whether the file only completes what one of its headers has declared, such as an opaque type.
function completes(path, name,    headers, at) {
    for (at = split(publishers[name], headers, " "); at > 0; at--) {
        if (headers[at] == path || (path, headers[at]) in is_seen) return 1
    }
    return 0
}

function choose_aliases(path,    names, count, at, name, number) {
    count = split(privates[path], names, " ")
    for (at = 1; at <= count; at++) {
        name = names[at]
        if (completes(path, name)) continue
        if (publishers[name] == "" && !(name in has_owner)) {
            has_owner[name] = 1
            continue
        }
        for (number = 2; (name "_" number) in is_taken; number++) continue
        is_taken[aliases[path, name] = name "_" number] = 1
        aliased[path] = aliased[path] " " name
    }
}

# Members keep their names: after `.` and `->`, and where a struct declares them.
function rename(line,    result, token, is_member) {
    for (rest = line; (token = take()) != ""; last = token) {
        if (token == "{") in_record[++nesting] = (before_last " " last) ~ /(^| )(struct|union)( |$)/
        if (token == "[") in_record[++nesting] = 0
        if (token ~ /^[]}]$/) nesting--
        is_member = last == "." || last == "->" || (in_record[nesting] && token in is_object)
        result = result skipped (token in alias && !is_member ? alias[token] : token)
        before_last = last
    }
    return result skipped
}

# The text of a file as a C string, in place of cmd/ui/ui.c's use of the assembler.
function embed(path, line,    parts, status, text) {
    split(line, parts, /[(,"]/)
    sub(/[^\/]*$/, parts[4], path)
    print "static const char " parts[2] "[] ="
    while ((status = (getline text <path)) > 0) {
        gsub(/[\\"?]/, "\\\\&", text)
        print "    \"" text "\\n\""
    }
    if (status < 0) fail("could not read " path)
    print "    \"\";"
}

function emit(path,    owners, names, at, each, has_aliases, number, line, count) {
    split("", alias)
    split("", is_object)
    for (at = split(sees[path], owners, " "); at > 0; at--) {
        for (each = split(aliased[owners[at]], names, " "); each > 0; each--) {
            alias[names[each]] = aliases[owners[at], names[each]]
            if (kinds[owners[at], names[each]] == "object") is_object[names[each]] = 1
            has_aliases = 1
        }
    }
    print "#line 1 \"" path "\""
    for (number = 1; number <= line_count[path]; number++) {
        line = lines[path, number]
        if (line ~ /^EMBED\(/) {
            embed(path, line)
            print "#line " number + 1
        } else if (line ~ /^#include/) {
            print (included_by(line) == "" ? line : "// " line)
        } else {
            print (has_aliases ? rename(line) : line)
        }
    }
    count = path ~ /\.c$/ ? split(privates[path], names, " ") : 0
    for (at = 1; at <= count; at++) {
        if (kinds[path, names[at]] == "macro") print "#undef " rename(names[at])
    }
}

BEGIN {
    for (at = 1; at < ARGC; at++) load(ARGV[at])
    for (at = 1; at <= file_count; at++) survey(files[at])
    for (at = 1; at <= file_count; at++) choose_aliases(files[at])
    load("cmd/package/prelude.h")
    emit(files[file_count--])
    for (at = 1; at <= file_count; at++) emit(files[at])
}
