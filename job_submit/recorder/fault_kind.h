/* What can go wrong in the plugin that the lab should hear of. */
#ifndef JOB_SUBMIT_RECORDER_FAULT_KIND_H
#define JOB_SUBMIT_RECORDER_FAULT_KIND_H

enum fault_kind {
    FAULT_RULEBOOK,  /* a policy or a setting did not load */
    FAULT_UNCOUNTED, /* a GPU job's owner has no seat, so Slurm does not count it */
    FAULT_COUNT,
};
extern const char *const fault_names[];

#endif
