#include "sweep/base/interrupt.h"

#include <errno.h>
#include <signal.h>
#include <stddef.h>

#include "common/problem.h"

static volatile sig_atomic_t received;
static volatile sig_atomic_t continued;
static volatile sig_atomic_t forward_to;

static void note(int number)
{
    const int error = errno;

    if (number == SIGCONT)
        continued = true;
    if (number == SIGINT || number == SIGTERM) {
        if (forward_to)
            kill(forward_to, received ? SIGKILL : SIGTERM);
        received = number;
    }
    errno = error;
}

void interrupt_catch(void)
{
    /* SIGHUP and SIGPIPE are caught, because the measured program would inherit SIG_IGN. */
    static const int numbers[] = {SIGINT, SIGTERM, SIGCONT, SIGHUP, SIGPIPE};
    const struct sigaction action = {.sa_handler = note, .sa_flags = SA_RESTART};

    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        sigaction(numbers[i], &action, NULL);
}

int interrupt_signal(void)
{
    return received;
}

bool interrupt_take_continue(void)
{
    const bool was = continued;

    continued = false;
    return was;
}

void interrupt_forward_to(pid_t target)
{
    forward_to = target;
}

void interrupt_reraise(void)
{
    if (received) {
        signal(received, SIG_DFL);
        raise(received);
    }
}
