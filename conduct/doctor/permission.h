/* What another user may do with a file. */
#ifndef CONDUCT_DOCTOR_PERMISSION_H
#define CONDUCT_DOCTOR_PERMISSION_H

#include <pwd.h>

enum permission {
    PERMISSION_YES,
    PERMISSION_NO,
    PERMISSION_UNKNOWN
};

/* As access() would answer that user. Only root and the user can know. */
enum permission permission_of(const struct passwd *user, const char *path, int mode);

#endif
