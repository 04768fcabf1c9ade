/* A form, as JSON. Whatever its fields hold, sbatch finds only the form's own options, in order. */
#include <assert.h>
#include <stdint.h>
#include <string.h>

#include "web/base/json_fields.h"
#include "web/job/job_script.h"

static void check_directives(const char *script)
{
    static const char *const options[] = {
        "job-name=", "chdir=", "partition=",     "constraint=", "array=",   "time=",
        "mem=",      "nodes=", "cpus-per-task=", "gpus=",       "comment=",
    };
    static const char mark[] = "\n#SBATCH --";
    size_t next = 0;

    for (const char *line = script; (line = strstr(line, "\n#SBATCH")); line++, next++) {
        assert(line < strstr(script, "\n\n") && strncmp(line, mark, strlen(mark)) == 0);
        while (next < COUNT_OF(options) &&
               strncmp(line + strlen(mark), options[next], strlen(options[next])) != 0)
            next++;
        assert(next < COUNT_OF(options));
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    json_object *form = fields_parse((const char *)data, size);
    struct text script = {0};

    json_object_put(job_script_write(form, NULL, "/jobs/one", "/nonexistent", &script));
    assert(!script.failed);
    if (strcmp(fields_string(form, "source"), "script") != 0)
        check_directives(text_string(&script));
    text_free(&script);
    json_object_put(form);
    return 0;
}
