/* The report as one page that needs no other file and runs no script. Users' text stays text. */
#ifndef CONDUCT_REPORT_REPORT_HTML_H
#define CONDUCT_REPORT_REPORT_HTML_H

#include "conduct/report/report_sums.h"

/* Adds a row for the page's table of exceptions. */
void report_html_add_exception(struct text *rows, const struct exception *exception);

/* Adds the page. `skipped` lines of the log could not be read. Test `page->failed` afterwards. */
void report_html_add(struct text *page, struct report_sums *sums, const struct text *exceptions,
                     int64_t skipped);

#endif
