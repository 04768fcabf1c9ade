/* Requests as bytes, on their way from the shim inside sbatch to conduct. Both are of one build. */
#ifndef ADAPTER_CLIENT_PARCEL_H
#define ADAPTER_CLIENT_PARCEL_H

#include "job_submit/facts/request.h"

void parcel_add(struct text *parcel, const struct request *request);

/*
 * Takes the next request off `rest`, passing over whatever else the program has printed. False if
 * there is no whole one. The request borrows the bytes.
 */
bool parcel_next(struct slice *rest, struct request *request, struct arena *arena);

#endif
