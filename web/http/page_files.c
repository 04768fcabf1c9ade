#include "web/http/page_files.h"

#include <string.h>

#include "common/problem.h"

#define SCRIPT "text/javascript; charset=utf-8"

#define EACH_FILE(X)                                                                               \
    X(index, "index.html", "text/html; charset=utf-8")                                             \
    X(style, "style.css", "text/css; charset=utf-8")                                               \
    X(icon, "icon.svg", "image/svg+xml")                                                           \
    X(app, "app.js", SCRIPT)                                                                       \
    X(server, "server.js", SCRIPT)                                                                 \
    X(dom, "dom.js", SCRIPT)                                                                       \
    X(words, "words.js", SCRIPT)                                                                   \
    X(draft, "draft.js", SCRIPT)                                                                   \
    X(choices, "choices.js", SCRIPT)                                                               \
    X(uploads, "uploads.js", SCRIPT)                                                               \
    X(fixes, "fixes.js", SCRIPT)                                                                   \
    X(verdict, "verdict.js", SCRIPT)                                                               \
    X(form_view, "form_view.js", SCRIPT)                                                           \
    X(job_state, "job_state.js", SCRIPT)                                                           \
    X(jobs_view, "jobs_view.js", SCRIPT)                                                           \
    X(job_view, "job_view.js", SCRIPT)                                                             \
    X(cluster_view, "cluster_view.js", SCRIPT)                                                     \
    X(rules_view, "rules_view.js", SCRIPT)                                                         \
    X(data_view, "data_view.js", SCRIPT)                                                           \
    X(en, "words/en.json", "application/json")                                                     \
    X(es, "words/es.json", "application/json")                                                     \
    X(pt, "words/pt.json", "application/json")

#define EMBED(name, path, type)                                                                    \
    __asm__(".pushsection .rodata\n"                                                               \
            "page_" #name "_start: .incbin \"web/page/" path "\"\n"                                \
            "page_" #name "_end:\n"                                                                \
            ".popsection");                                                                        \
    extern const char page_##name##_start[] __attribute__((visibility("hidden")));                 \
    extern const char page_##name##_end[] __attribute__((visibility("hidden")));

#define LIST(name, path, type) {"/" path, type, page_##name##_start, page_##name##_end},

EACH_FILE(EMBED)

static const struct page_file files[] = {EACH_FILE(LIST)};

const struct page_file *page_file_find(const char *path)
{
    for (size_t i = 0; i < COUNT_OF(files); i++)
        if (strcmp(files[i].path, strcmp(path, "/") == 0 ? "/index.html" : path) == 0)
            return &files[i];
    return NULL;
}
