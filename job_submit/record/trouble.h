/* What can go wrong in the plugin that the lab should hear of. */
#ifndef RECORD_TROUBLE_H
#define RECORD_TROUBLE_H

enum trouble {
    TROUBLE_RULEBOOK,  /* a policy or a setting did not load */
    TROUBLE_UNCOUNTED, /* a GPU job was let in without counting toward its owner's limit */
    TROUBLE_COUNT,
};
extern const char *const trouble_names[];

#endif
