/* What the page can ask. http_server.c has the paths; only this program's own page may rely on
 * them. */
#ifndef WEB_API_API_HANDLERS_H
#define WEB_API_API_HANDLERS_H

#include "web/api/api_call.h"
#include "web/job/job_upload.h"

/* api_site.c: the cluster, and what conduct says of it. */
enum api_status api_site(struct api_call *call);
enum api_status api_nodes(struct api_call *call);
enum api_status api_status(struct api_call *call);
enum api_status api_rules(struct api_call *call);
enum api_status api_exceptions(struct api_call *call);
enum api_status api_datasets(struct api_call *call); /* name */

/* api_write.c: each takes the `key` of a job's folder, and the first three a `form`. */
enum api_status api_script(struct api_call *call); /* keep: make the folder, too */
enum api_status api_check(struct api_call *call);
enum api_status api_submit(struct api_call *call);
enum api_status api_copy_upload(struct api_call *call);   /* name, from */
enum api_status api_remove_upload(struct api_call *call); /* name */

/* The start and the end of one request, whose query has `key`, `name` and `program`. */
enum api_status api_upload_begin(struct api_call *call, struct job_upload **upload);
enum api_status api_upload_finish(struct api_call *call, struct job_upload *upload);

/* api_follow.c: all but the first take the `id` of one of the user's jobs. */
enum api_status api_jobs(struct api_call *call);
enum api_status api_job(struct api_call *call);
enum api_status api_results(struct api_call *call);
enum api_status api_file(struct api_call *call); /* path, from, length */
enum api_status api_archive(struct api_call *call);
enum api_status api_form(struct api_call *call);
enum api_status api_cancel(struct api_call *call);

#endif
