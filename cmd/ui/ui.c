#include "cmd/ui/ui.h"

// The page loads only its own files, talks only to its own server, and cannot turn text into
// markup.
#define PAGE_HEADERS                                                                       \
    "content-security-policy: default-src 'none'; script-src 'self'; style-src 'self'; "   \
    "img-src 'self'; connect-src 'self'; base-uri 'none'; form-action 'none'; "            \
    "frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'\r\n" \
    "x-content-type-options: nosniff\r\nreferrer-policy: same-origin\r\ncache-control: "   \
    "no-cache\r\n"

// Defines `name` as a file's text. The assembler finds the file from the folder that make runs in.
#define EMBED(name, file)                                            \
    extern const char(name)[] __attribute__((visibility("hidden"))); \
    __asm__(".pushsection .rodata\n"                                 \
            ".global " #name "\n"                                    \
            ".hidden " #name "\n" #name ":\n"                        \
            ".incbin \"cmd/ui/" file "\"\n"                          \
            ".byte 0\n"                                              \
            ".popsection\n")

EMBED(ui_page, "page.html");
EMBED(ui_style, "style.css");
EMBED(ui_icon, "icon.svg");
EMBED(ui_api, "api.js");
EMBED(ui_chart, "chart.js");
EMBED(ui_dom, "dom.js");
EMBED(ui_graph, "graph.js");
EMBED(ui_main, "main.js");
EMBED(ui_queries, "queries.js");
EMBED(ui_results, "results.js");
EMBED(ui_sql, "sql.js");

#define MEDIA_SCRIPT "text/javascript; charset=utf-8"

static const struct {
    const char *path, *content_type, *text;
} files[] = {
    {"", "text/html; charset=utf-8", ui_page}, {"/style.css", "text/css; charset=utf-8", ui_style},
    {"/icon.svg", "image/svg+xml", ui_icon},   {"/api.js", MEDIA_SCRIPT, ui_api},
    {"/chart.js", MEDIA_SCRIPT, ui_chart},     {"/dom.js", MEDIA_SCRIPT, ui_dom},
    {"/graph.js", MEDIA_SCRIPT, ui_graph},     {"/main.js", MEDIA_SCRIPT, ui_main},
    {"/queries.js", MEDIA_SCRIPT, ui_queries}, {"/results.js", MEDIA_SCRIPT, ui_results},
    {"/sql.js", MEDIA_SCRIPT, ui_sql},
};

void ui_respond(Bytes rest, Response *response) {
    if (bytes_equal(rest, BYTES("/"))) { // The page's links are relative, for a proxy's sake.
        *response = (Response){307, .headers = "location: ../ui\r\n", .body = response->body};
        return;
    }
    for (size_t at = 0; at < COUNT_OF(files); at++) {
        if (!bytes_equal(rest, bytes_of(files[at].path))) continue;
        *response = (Response){200, files[at].content_type, PAGE_HEADERS, .body = response->body};
        buffer_append_text(&response->body, files[at].text);
        return;
    }
    *response = (Response){404, "text/plain", .body = response->body};
    buffer_append_text(&response->body, "Not Found");
}
