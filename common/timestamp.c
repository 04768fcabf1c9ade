#include "common/timestamp.h"

#include "common/ascii.h"

struct timestamp timestamp_of(time_t moment)
{
    struct timestamp stamp = {""};
    struct tm parts;

    if (gmtime_r(&moment, &parts))
        strftime(stamp.text, sizeof(stamp.text), "%Y-%m-%dT%H:%M:%SZ", &parts);
    return stamp;
}

bool timestamp_parse(const char *text, time_t *moment)
{
    int numbers[6] = {0};
    int *number = numbers;

    if (!text)
        return false;
    for (const char *shape = "0000-00-00T00:00:00Z"; *shape; shape++, text++) {
        if (*shape == '0' && ascii_is_digit(*text))
            *number = 10 * *number + (*text - '0');
        else if (*shape == *text)
            number++;
        else
            return false;
    }
    *moment = timegm(&(struct tm){.tm_year = numbers[0] - 1900,
                                  .tm_mon = numbers[1] - 1,
                                  .tm_mday = numbers[2],
                                  .tm_hour = numbers[3],
                                  .tm_min = numbers[4],
                                  .tm_sec = numbers[5]});
    return true;
}
