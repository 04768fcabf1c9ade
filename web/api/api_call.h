/*
 * One request that has passed the guards, and its answer. Handlers know nothing of the HTTP
 * library. Every JSON answer has "version": 1. A failure has `error`, a word that the page
 * translates, and `detail`, a tool's or the system's own words.
 */
#ifndef WEB_API_API_CALL_H
#define WEB_API_API_CALL_H

#include <json.h>

#include "web/base/tool_run.h"
#include "web/base/web_account.h"

enum api_status {
    API_OK = 200,
    API_BAD_REQUEST = 400,
    API_NOT_FOUND = 404,
    API_CONFLICT = 409,
    API_TOO_LARGE = 413,
    API_FAILED = 500,
    API_UNAVAILABLE = 503,
};

struct api_call {
    const struct web_account *account;
    json_object *input; /* a GET's query, as strings, or a POST's body */
    json_object *reply; /* starts with the version */

    /* An answer of bytes, in place of `reply`, if `file` is not -1. The server closes it. */
    int file;
    int64_t offset, length;
};

/* Fills in the reply, and gives `status` back. `detail` may be NULL. */
enum api_status api_fail(struct api_call *call, enum api_status status, const char *error,
                         const char *detail);

/* The same for a tool that failed. */
enum api_status api_fail_tool(struct api_call *call, const struct tool_run *run);

/*
 * Answers with the object that conduct prints, whatever its exit status, and with `complaint` if it
 * also wrote to stderr. Frees the run.
 */
enum api_status api_relay(struct api_call *call, struct tool_run *run);

/* A member of the input that is a number, or a string of digits. -1 if it is neither. */
int64_t api_number(const struct api_call *call, const char *key);

#endif
