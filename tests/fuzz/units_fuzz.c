/* No input overflows a parser, and a time's label reads back as that time. */
#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "common/units.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *string = strndup((const char *)data, size);
    struct problem problem;
    int64_t value;
    time_t start;
    time_t end;
    units_parse_integer(string, &value, &problem);
    if (units_parse_date(string, &start, &end, &problem) == 0)
        assert(start <= end);
    if (units_parse_size(string, &value, &problem) == 0)
        assert(units_size_label(value).text[0] != '-');
    if (units_parse_duration(string, &value, &problem) == 0) {
        int64_t again = -1;
        units_parse_duration(units_duration_label(value / 1000).text, &again, &problem);
        assert(again / 1000 == value / 1000);
    }
    free(string);
    return 0;
}
