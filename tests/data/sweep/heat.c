/* heat SIZE STEPS: Jacobi's method on a square plate with one hot edge, in OpenMP. */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static double now(void)
{
    struct timespec time;

    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static void relax(const double *from, double *to, long size)
{
#pragma omp parallel for
    for (long row = 1; row < size - 1; row++)
        for (long at = row * size + 1; at < (row + 1) * size - 1; at++)
            to[at] = (from[at - 1] + from[at + 1] + from[at - size] + from[at + size]) / 4;
}

int main(int argc, char **argv)
{
    const long size = argc > 1 ? strtol(argv[1], NULL, 10) : 400;
    const long steps = argc > 2 ? strtol(argv[2], NULL, 10) : 10000;
    double *plates = size > 2 ? calloc((size_t)(2 * size * size), sizeof(double)) : NULL;
    int threads = 0;

    if (!plates)
        return 1;
#pragma omp parallel reduction(+ : threads)
    threads++;
    for (long i = 0; i < 2 * size * size; i++)
        plates[i] = i % (size * size) < size ? 100 : 1;

    const double start = now();
    for (long step = 0; step < steps; step++)
        relax(plates + step % 2 * size * size, plates + (step + 1) % 2 * size * size, size);

    const double seconds = now() - start;
    printf("Team: %d\nMLUP/s: %.1f\n", threads, (double)(size * size * steps) / seconds / 1e6);
    printf("%d,%.9f\n", threads, seconds);
    free(plates);
    return 0;
}
