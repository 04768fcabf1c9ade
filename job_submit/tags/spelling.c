#include "job_submit/tags/spelling.h"

#include <string.h>
#include <strings.h>

#include "common/ascii.h"
#include "common/problem.h"

#define LONGEST_WORD 31

/* Spelt as squeeze() leaves them, each between blanks. The first entry that matches decides. */
static const struct entry {
    enum meaning meaning;
    const char *proper; /* may have one slip in it; or NULL */
    const char *others;
} DICTIONARY[] = {
    {MEANS_OTHER, NULL, " exceptions "},
    {MEANS_GPUMEM, "gpumem",
     " gpumemory gpuram gpuvram vram gmem memgpu videomem videomemory cudamem cudamemory mingpumem"
     " mingpumemory minvram gpumemmin gpuminmem vrammin gpumemgb gpumemorygb gpuramgb vramgb"
     " gpumemmb gpumemorymb vrammb memoriagpu mem\u00f3riagpu gpumemoria "},
    {MEANS_PURPOSE, "purpose",
     " porpouse jobpurpose proposito prop\u00f3sito finalidad finalidade "},
    {MEANS_EXCEPTION, "exception",
     " exemption exceptionreason excepci\u00f3n excecao exce\u00e7\u00e3o excep\u00e7\u00e3o "},
    {MEANS_DEBUG, "debug",
     " debugging debuging dbg debugrun depurar depuracion depuraci\u00f3n depuracao"
     " depura\u00e7\u00e3o "},
    {MEANS_BENCHMARK, "benchmark", " benchmarking bench benchmarkrun "},
    {MEANS_TIMING, NULL,
     " timing timings timingrun perf performance perftest speedtest bm rendimiento desempenho "},
    {MEANS_NONE, NULL, " none no off false na ninguno ninguna nenhum nenhuma nao n\u00e3o "},
    {MEANS_YES, NULL, " yes true on 1 si s\u00ed sim "},
    {MEANS_PLACEHOLDER, NULL,
     " reason yourreason reasonhere yourreasonhere motivo tumotivo seumotivo razon raz\u00f3n razao"
     " raz\u00e3o "},
};

/* Its letters and digits in lower case, between blanks. Gives their number, or 0 for too many. */
static size_t squeeze(struct slice word, char squeezed[LONGEST_WORD + 3])
{
    size_t length = 0;

    squeezed[0] = ' ';
    for (const char *at = word.start; at < word.start + word.length; at++) {
        if (!ascii_is_letter(*at) && !ascii_is_digit(*at) && (unsigned char)*at < 0x80)
            continue;
        if (length == LONGEST_WORD)
            return 0;
        squeezed[++length] = ascii_lower(*at);
    }
    memcpy(squeezed + length + 1, " ", 2);
    return length;
}

/* One letter added, lost, changed or swapped with the next. Not the first: cpumem is no slip. */
static bool is_within_one_slip(struct slice word, const char *proper)
{
    size_t same = 0;

    while (same < word.length && word.start[same] == proper[same])
        same++;

    const struct slice rest = {word.start + same, word.length - same};
    const char *wanted = proper + same;

    if (same == 0 || rest.length == 0 || !*wanted)
        return same > 0 && rest.length + strlen(wanted) <= 1;

    const struct slice after = {rest.start + 1, rest.length - 1};
    return slice_is(after, wanted) || slice_is(rest, wanted + 1) || slice_is(after, wanted + 1) ||
           (rest.length > 1 && rest.start[0] == wanted[1] && rest.start[1] == wanted[0] &&
            slice_is((struct slice){rest.start + 2, rest.length - 2}, wanted + 2));
}

enum meaning spelling_meaning(struct slice word)
{
    char squeezed[LONGEST_WORD + 3];
    const struct slice letters = {squeezed + 1, word.length > 0 ? squeeze(word, squeezed) : 0};

    for (size_t i = 0; letters.length > 0 && i < COUNT_OF(DICTIONARY); i++) {
        const struct entry *entry = &DICTIONARY[i];

        if ((entry->proper && is_within_one_slip(letters, entry->proper)) ||
            strstr(entry->others, squeezed))
            return entry->meaning;
    }
    return MEANS_OTHER;
}

static bool is_any_of(struct slice word, const char *list)
{
    struct slice rest = slice_of(list);

    for (struct slice item; slice_next(&rest, ",", &item);)
        if (item.length == word.length && strncasecmp(item.start, word.start, word.length) == 0)
            return true;
    return false;
}

/* In "aug=no_debug" the "no" belongs to what came before. */
static bool is_denied_before(const char *name, const char *at)
{
    if (at == name || !strchr("-_. ", at[-1]))
        return false;

    const char *start = at - 1;
    while (start > name && ascii_is_letter(start[-1]))
        start--;
    return (start == name || start[-1] != '=') &&
           is_any_of((struct slice){start, (size_t)(at - 1 - start)},
                     "no,non,not,without,wo,disable,skip,after,post,sin,sem,nao");
}

/* Without a '=', "debug_0" is the first of several, and "debug_no_aug" denies something else. */
static bool is_denied_after(const char *at)
{
    const size_t gap = strspn(at, "=:-_. ");
    const bool is_assigned = strcspn(at, "=:") < gap;
    struct slice value = {at + gap, 0};

    while (ascii_is_letter(value.start[value.length]) || ascii_is_digit(value.start[value.length]))
        value.length++;
    return is_any_of(value, "false,disabled") || (is_assigned && is_any_of(value, "0,n,f,null")) ||
           ((is_assigned || !value.start[value.length]) && is_any_of(value, "no,off,none"));
}

bool spelling_affirms(const char *name, const char *word)
{
    const size_t length = strlen(word);

    for (const char *at = name; length > 0 && (at = strcasestr(at, word)); at += length)
        if ((at == name || !ascii_is_letter(at[-1])) && !ascii_is_letter(at[length]) &&
            !is_denied_before(name, at) && !is_denied_after(at + length))
            return true;
    return false;
}
