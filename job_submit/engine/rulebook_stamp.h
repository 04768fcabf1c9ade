/* Notices edits without reading the files. */
#ifndef JOB_SUBMIT_ENGINE_RULEBOOK_STAMP_H
#define JOB_SUBMIT_ENGINE_RULEBOOK_STAMP_H

#include <stdint.h>

/* A number that changes when conduct.conf, a policy, a module or a message file does. */
uint64_t rulebook_stamp(const char *config_path, const char *policy_dir);

#endif
