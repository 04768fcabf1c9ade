/* The Slurm that this program was built for. */
#ifndef CONDUCT_CLIENT_INSTALLATION_H
#define CONDUCT_CLIENT_INSTALLATION_H

struct installation {
    const char *prefix; /* holds bin and sbin */
};

extern const struct installation installation;

#endif
