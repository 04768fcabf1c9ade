/* The files of web/page, which travel inside the program. */
#ifndef WEB_HTTP_PAGE_FILES_H
#define WEB_HTTP_PAGE_FILES_H

struct page_file {
    const char *path;
    const char *type;
    const char *start, *end;
};

/* By the path of a URL, or NULL. No path reaches the disk. */
const struct page_file *page_file_find(const char *path);

#endif
