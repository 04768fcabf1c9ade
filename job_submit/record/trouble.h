/* What can go wrong in the plugin that the lab should hear of. */
#ifndef RECORD_TROUBLE_H
#define RECORD_TROUBLE_H

enum trouble {
    TROUBLE_RULEBOOK,  /* a policy or a setting did not load */
    TROUBLE_UNCOUNTED, /* a GPU job's owner has no seat, so Slurm does not count it */
    TROUBLE_COUNT,
};
extern const char *const trouble_names[];

#endif
