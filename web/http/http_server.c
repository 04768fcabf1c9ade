#include "web/http/http_server.h"

#include <microhttpd.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "common/units.h"
#include "web/api/api_handlers.h"
#include "web/base/json_fields.h"
#include "web/http/page_files.h"

#define BODY_MOST MIB
#define CONNECTIONS_MOST 64U
#define IDLE_SECONDS 60U

/* The one without a handler takes a file as its body. Only a POST changes anything. */
static const struct route {
    const char *method, *path;
    enum api_status (*handler)(struct api_call *call);
} routes[] = {
    {"GET", "/api/site", api_site},
    {"GET", "/api/nodes", api_nodes},
    {"GET", "/api/status", api_status},
    {"GET", "/api/rules", api_rules},
    {"GET", "/api/exceptions", api_exceptions},
    {"GET", "/api/datasets", api_datasets},
    {"GET", "/api/jobs", api_jobs},
    {"GET", "/api/job", api_job},
    {"GET", "/api/results", api_results},
    {"GET", "/api/file", api_file},
    {"GET", "/api/archive", api_archive},
    {"GET", "/api/form", api_form},
    {"POST", "/api/script", api_script},
    {"POST", "/api/check", api_check},
    {"POST", "/api/submit", api_submit},
    {"POST", "/api/cancel", api_cancel},
    {"POST", "/api/upload", NULL},
    {"POST", "/api/copy-upload", api_copy_upload},
    {"POST", "/api/remove-upload", api_remove_upload},
};

static const char *const constant_headers[][2] = {
    {"Content-Security-Policy",
     "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
     "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
     "require-trusted-types-for 'script'"},
    {"X-Content-Type-Options", "nosniff"},
    {"Referrer-Policy", "same-origin"},
    {"Cross-Origin-Opener-Policy", "same-origin"},
    {"Cross-Origin-Resource-Policy", "same-origin"},
    {"Cache-Control", "no-store"},
};

/* One request, from its headers to its answer. */
struct exchange {
    struct MHD_Connection *connection;
    const struct page_file *page_file;
    const struct route *route;
    struct api_call call;
    struct text body;
    struct job_upload *upload;
    int64_t bytes_left;
};

static const char *header(const struct exchange *exchange, const char *name)
{
    return MHD_lookup_connection_value(exchange->connection, MHD_HEADER_KIND, name);
}

static enum MHD_Result send_response(const struct exchange *exchange, unsigned status,
                                     const char *type, struct MHD_Response *response)
{
    bool is_whole = response && MHD_add_response_header(response, "Content-Type", type);

    for (size_t i = 0; i < COUNT_OF(constant_headers) && is_whole; i++)
        is_whole =
            MHD_add_response_header(response, constant_headers[i][0], constant_headers[i][1]);

    const enum MHD_Result result =
        is_whole ? MHD_queue_response(exchange->connection, status, response) : MHD_NO;
    if (response)
        MHD_destroy_response(response);
    return result;
}

static enum MHD_Result send_bytes(const struct exchange *exchange, unsigned status,
                                  const char *type, struct slice bytes)
{
    return send_response(
        exchange, status, type,
        MHD_create_response_from_buffer(bytes.length, (void *)bytes.start, MHD_RESPMEM_MUST_COPY));
}

static enum MHD_Result send_reply(const struct exchange *exchange, unsigned status)
{
    const struct api_call *call = &exchange->call;

    if (call->file < 0)
        return send_bytes(exchange, status, "application/json",
                          slice_of(fields_print(call->reply)));

    struct MHD_Response *response = MHD_create_response_from_fd_at_offset64(
        (uint64_t)call->length, call->file, (uint64_t)call->offset);
    if (!response)
        close(call->file);
    return send_response(exchange, status, "application/octet-stream", response);
}

static enum MHD_Result refuse(struct exchange *exchange, unsigned status, const char *error,
                              const char *detail)
{
    api_fail(&exchange->call, API_BAD_REQUEST, error, detail);
    return send_reply(exchange, status);
}

static const char *guard_refusal(const struct exchange *exchange, const struct request_guard *guard)
{
    const union MHD_ConnectionInfo *info =
        MHD_get_connection_info(exchange->connection, MHD_CONNECTION_INFO_CONNECTION_FD);
    struct ucred peer = {.uid = GUARD_NOBODY};

    if (info)
        getsockopt(info->connect_fd, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof(peer)});

    const struct guarded_request request = {
        .host = header(exchange, "Host"),
        .origin = header(exchange, "Origin"),
        .token = header(exchange, "X-Conduct-Token"),
        .remote_user = header(exchange, "X-Remote-User"),
        .peer = peer.uid,
        .is_for_page_file = exchange->page_file != NULL,
    };
    return request_guard_refusal(guard, &request);
}

/* A value with %00 in it is left out, since it would be read as a shorter one. */
static enum MHD_Result add_query_value(void *query, enum MHD_ValueKind kind, const char *key,
                                       size_t key_length, const char *value, size_t length)
{
    (void)kind;
    if (value && strlen(key) == key_length && strlen(value) == length)
        fields_set_string(query, key, value);
    return MHD_YES;
}

/* A body that is too large is refused by its stated length, before any of it is read. */
static enum MHD_Result expect_body(struct exchange *exchange)
{
    const bool is_upload = !exchange->route->handler;
    const char *length = header(exchange, "Content-Length");

    if (!length || header(exchange, "Transfer-Encoding") ||
        units_parse_integer(length, &exchange->bytes_left, NULL) < 0)
        return refuse(exchange, MHD_HTTP_LENGTH_REQUIRED, "request", "Content-Length is needed");

    const int64_t most = is_upload ? exchange->call.account->upload_most : BODY_MOST;
    if (exchange->bytes_left > most)
        return refuse(exchange, API_TOO_LARGE, "too_large", units_size_label(most).text);

    const enum api_status status =
        is_upload ? api_upload_begin(&exchange->call, &exchange->upload) : API_OK;
    return status == API_OK ? MHD_YES : send_reply(exchange, status);
}

static enum MHD_Result read_headers(struct exchange *exchange, const struct http_server *server,
                                    const char *path, const char *method)
{
    exchange->page_file = page_file_find(path);
    for (size_t i = 0; i < COUNT_OF(routes); i++)
        if (strcmp(routes[i].path, path) == 0)
            exchange->route = &routes[i];

    const char *refusal = guard_refusal(exchange, &server->guard);
    if (refusal)
        return refuse(exchange, MHD_HTTP_FORBIDDEN, "forbidden", refusal);
    if (!exchange->page_file && !exchange->route)
        return refuse(exchange, MHD_HTTP_NOT_FOUND, "request", "there is no such path");
    if (strcmp(strcmp(method, "HEAD") == 0 ? "GET" : method,
               exchange->route ? exchange->route->method : "GET") != 0)
        return refuse(exchange, MHD_HTTP_METHOD_NOT_ALLOWED, "request", "it takes another method");
    MHD_get_connection_values_n(exchange->connection, MHD_GET_ARGUMENT_KIND, add_query_value,
                                exchange->call.input);
    return strcmp(method, "POST") == 0 ? expect_body(exchange) : MHD_YES;
}

static enum MHD_Result read_body(struct exchange *exchange, const char *bytes, size_t *length)
{
    exchange->bytes_left -= (int64_t)*length;
    if (exchange->bytes_left < 0)
        return MHD_NO;
    if (exchange->upload)
        job_upload_add(exchange->upload, bytes, *length);
    else
        text_add_bytes(&exchange->body, bytes, *length);
    *length = 0;
    return MHD_YES;
}

static enum MHD_Result answer(struct exchange *exchange)
{
    const struct page_file *file = exchange->page_file;
    struct api_call *call = &exchange->call;

    if (file)
        return send_bytes(exchange, MHD_HTTP_OK, file->type,
                          (struct slice){file->start, (size_t)(file->end - file->start)});
    if (exchange->upload)
        return send_reply(exchange, api_upload_finish(call, exchange->upload));
    if (strcmp(exchange->route->method, "POST") == 0) {
        json_object_put(call->input);
        call->input = fields_parse(text_string(&exchange->body), exchange->body.length);
        if (!call->input)
            return refuse(exchange, MHD_HTTP_BAD_REQUEST, "request",
                          "the body must be a JSON object, with no NUL in its text");
    }
    return send_reply(exchange, exchange->route->handler(call));
}

/* Called with the headers, then with each part of the body, and then once more. */
static enum MHD_Result on_request(void *data, struct MHD_Connection *connection, const char *path,
                                  const char *method, const char *version, const char *bytes,
                                  size_t *length, void **state)
{
    const struct http_server *server = data;
    struct exchange *exchange = *state;

    (void)version;
    if (exchange)
        return *length > 0 ? read_body(exchange, bytes, length) : answer(exchange);
    *state = exchange = calloc(1, sizeof(*exchange));
    if (!exchange)
        return MHD_NO;
    exchange->connection = connection;
    exchange->call = (struct api_call){.account = &server->account,
                                       .input = fields_new_object(),
                                       .reply = fields_new_object(),
                                       .file = -1};
    fields_set_integer(exchange->call.reply, "version", 1);
    return read_headers(exchange, server, path, method);
}

static void on_end(void *data, struct MHD_Connection *connection, void **state,
                   enum MHD_RequestTerminationCode why)
{
    struct exchange *exchange = *state;

    (void)data, (void)connection, (void)why;
    if (!exchange)
        return;
    job_upload_destroy(exchange->upload);
    json_object_put(exchange->call.input);
    json_object_put(exchange->call.reply);
    text_free(&exchange->body);
    free(exchange);
    *state = NULL;
}

int http_server_start(struct http_server *server, int listener, struct problem *problem)
{
    server->daemon = MHD_start_daemon(
        MHD_USE_THREAD_PER_CONNECTION | MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_ITC, 0, NULL, NULL,
        on_request, server, MHD_OPTION_LISTEN_SOCKET, listener, MHD_OPTION_NOTIFY_COMPLETED, on_end,
        NULL, MHD_OPTION_CONNECTION_LIMIT, CONNECTIONS_MOST, MHD_OPTION_CONNECTION_TIMEOUT,
        IDLE_SECONDS, MHD_OPTION_END);
    return server->daemon ? 0 : problem_set_errno(problem, "cannot start the HTTP server");
}

void http_server_stop(struct http_server *server)
{
    /* Otherwise the library shuts the socket down, and systemd's copy of it too. */
    const int listener = MHD_quiesce_daemon(server->daemon);

    MHD_stop_daemon(server->daemon);
    close(listener);
}
