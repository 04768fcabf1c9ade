/* Requests as bytes, on their way from the shim inside sbatch to conduct. Both are of one build. */
#ifndef CONDUCT_CLIENT_REQUEST_CODEC_H
#define CONDUCT_CLIENT_REQUEST_CODEC_H

#include "job_submit/model/request.h"

void request_encode(struct text *encoded, const struct request *request);

/*
 * Takes the next request off `rest`, passing over whatever else the program has printed. False if
 * there is no whole one. The request borrows the bytes.
 */
bool request_decode(struct slice *rest, struct request *request, struct arena *arena);

#endif
