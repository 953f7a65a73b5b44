#include "report/viewer/page.h"

#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"
#include "base/platform.h"
#include "base/settings.h"

static const unsigned char VIEWER[] = {
#embed VIEWER_PAGE
};
static const char OPENING[] = "<script type=\"application/json\" id=\"report\">";
static const char CLOSING[] = "</script></body></html>\n";

typedef struct {
    FILE *json, *html;
} Pair;

// output_commit() reports any error.
static ssize_t write_both(void *cookie, const char *data, size_t bytes) {
    const Pair *pair = cookie;
    fwrite(data, 1, bytes, pair->json);
    fwrite(data, 1, bytes, pair->html);
    return (ssize_t)bytes;
}

void page_save(void (*write_json)(FILE *file, bool complete), bool complete) {
    Pair pair = {output_begin(settings.out, "json")};
    if (!pair.json)
        return;
    FILE *both = fopencookie(&pair, "w", (cookie_io_functions_t){.write = write_both});
    pair.html = both ? output_begin(settings.out, "html") : nullptr;
    if (pair.html) {
        fwrite(VIEWER, 1, sizeof VIEWER, pair.html);
        fputs(OPENING, pair.html);
    }
    write_json(pair.html ? both : pair.json, complete);
    if (both)
        fclose(both);
    if (pair.html)
        fputs(CLOSING, pair.html);
    output_commit(pair.json, "json");
    output_commit(pair.html, "html");
}

void page_replace_tail(size_t drop_bytes, const char *text) {
    output_replace_tail("json", drop_bytes, text, strlen(text));
    char *closed = mem_format("%s%s", text, CLOSING);
    if (closed)
        output_replace_tail("html", drop_bytes + strlen(CLOSING), closed, strlen(closed));
    free(closed);
}
