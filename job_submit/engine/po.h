/* gettext's PO format, without plurals and contexts. */
#ifndef JOB_SUBMIT_ENGINE_PO_H
#define JOB_SUBMIT_ENGINE_PO_H

#include "common/problem.h"
#include "common/text.h"

typedef void po_visitor(void *data, const struct text *id, const struct text *translation);

/* Visits each usable entry and reports the faulty ones. Cuts up `content`. -1 if memory ran out. */
int po_read(const char *path, char *content, po_visitor *visit, void *data,
            struct problem_list *problems);

#endif
