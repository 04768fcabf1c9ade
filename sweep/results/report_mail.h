/* A report by mail, through the system's sendmail. */
#ifndef SWEEP_RESULTS_REPORT_MAIL_H
#define SWEEP_RESULTS_REPORT_MAIL_H

#include "sweep/results/report_files.h"

/* Accepts one address or user name, or several with commas between them. */
int report_mail_check_address(const char *address, struct problem *problem);

/* Fails if this machine has no sendmail. */
int report_mail_check_sendmail(struct problem *problem);

/* The tables are its text, and the page and summary.csv are attached. */
int report_mail_send(const char *address, const struct summary *summary,
                     const struct report_files *files, struct problem *problem);

#endif
