#include "conduct/status/status_print.h"

#include <inttypes.h>
#include <locale.h>
#include <stdio.h>
#include <string.h>
#include <wchar.h>

#include "common/cli/terminal.h"
#include "common/utf8.h"
#include "conduct/status/hardware_need.h"

#define COLUMNS 80
#define GAP 2
#define USE_WIDTH 4     /* "100%" */
#define MEMORY_WIDTH 10 /* "141G/141G" */
#define TIME_WIDTH 6    /* "23h59m" */
#define LOW_USE 15      /* percent */
#define LONG_IDLE (10 * MINUTE)

/* In the view of the lab: how many of a person's running jobs, and of their waiting ones. */
#define OWN_JOBS_MOST 12
#define OTHERS_RUNNING_MOST 8
#define OTHERS_WAITING_MOST 3

struct page {
    struct lab_status *status;
    enum status_view view;
    int label_width, name_width, card_width, node_width;
    struct text cell;
    bool has_begun, has_unknown_use;
};

/* The bytes of the longest start of printable text that fits `most` columns, and its columns. */
static size_t fit_columns(struct slice text, int most, int *columns)
{
    size_t length = 0;

    for (*columns = 0; length < text.length;) {
        const struct utf8_character character =
            utf8_decode(text.start + length, text.length - length);
        const int width = character.length > 1 ? wcwidth((wchar_t)character.code) : 1;

        if (*columns + (width < 0 ? 1 : width) > most)
            break;
        *columns += width < 0 ? 1 : width;
        length += character.length;
    }
    return length;
}

/* Prints anyone's words in exactly `width` columns. A tilde marks a cut. */
static void print_cell(struct page *page, enum style style, const char *words, int width)
{
    const struct slice raw = slice_of(words);
    int columns;

    text_truncate(&page->cell, 0);
    text_add_printable(&page->cell, raw.start, raw.length, 8 * COLUMNS);

    const struct slice text = slice_of(text_string(&page->cell));
    const bool is_cut = fit_columns(text, width, &columns) < text.length;
    const size_t length = fit_columns(text, width - is_cut, &columns);
    terminal_print(style, "%.*s%s", (int)length, text.start, is_cut ? "~" : "");
    printf("%*s", width - columns - is_cut, "");
}

/* Folds printable text into lines after `indent` blanks. */
static void print_folded(enum style style, int indent, const char *words)
{
    for (struct slice rest = slice_of(words); rest.length > 0;) {
        int columns;
        size_t length = fit_columns(rest, COLUMNS - indent, &columns);
        const char *blank = length < rest.length ? memrchr(rest.start, ' ', length + 1) : NULL;

        length = blank && blank > rest.start ? (size_t)(blank - rest.start) : length;
        printf("%*s", indent, "");
        terminal_print(style, "%.*s", (int)length, rest.start);
        putchar('\n');
        rest = (struct slice){rest.start + length, rest.length - length};
        slice_skip(&rest, " ");
    }
}

/* "45m", "3h05m", "2d04h", "120d". */
static struct units_label span_label(int64_t seconds)
{
    const int minutes = (int)lesser(greater(seconds, 0) / MINUTE, INT32_MAX);
    const int hours = minutes / 60, days = hours / 24;
    struct units_label label;

    if (hours == 0)
        snprintf(label.text, sizeof(label.text), "%dm", minutes);
    else if (days == 0)
        snprintf(label.text, sizeof(label.text), "%dh%02dm", hours, minutes % 60);
    else if (days < 100)
        snprintf(label.text, sizeof(label.text), "%dd%02dh", days, hours % 24);
    else
        snprintf(label.text, sizeof(label.text), "%dd", days);
    return label;
}

/* In at most four columns: "0.4G", "9.8G", "41G", "141G". */
static struct units_label gib_label(int64_t mib)
{
    struct units_label label = {"?"};

    if (mib >= 0)
        snprintf(label.text, sizeof(label.text), "%.*fG", mib % KIB != 0 && mib < 10188,
                 (double)mib / KIB);
    return label;
}

static const char *type_name(const char *type)
{
    return *type ? type : "gpu";
}

static void print_count(enum style style, int width, int64_t count)
{
    terminal_print(count > 0 ? style : STYLE_DIM, "%*" PRId64, width, count);
}

static void print_cards(struct page *page)
{
    const struct cluster *cluster = page->status->queue->cluster;
    int width = (int)strlen("CARD");

    if (cluster->card_count == 0) {
        puts(page->status->queue->hides_nodes ? "This cluster keeps its nodes private."
                                              : "This cluster has no GPUs.");
        return;
    }
    for (size_t i = 0; i < cluster->card_count; i++)
        width = (int)lesser(greater(width, (int64_t)strlen(cluster->cards[i].type)), 24);
    terminal_print(STYLE_DIM, "%-*s  MEMORY  FREE  IN USE  DOWN", width, "CARD");
    putchar('\n');
    for (size_t i = 0; i < cluster->card_count; i++) {
        const struct card_count *count = &page->status->cards[i];

        print_cell(page, STYLE_BOLD, type_name(cluster->cards[i].type), width);
        printf("%8s", gib_label(given_or(cluster->cards[i].memory, UNSET)).text);
        print_count(STYLE_GOOD, 6, count->free);
        print_count(STYLE_PLAIN, 8, count->used);
        print_count(STYLE_BAD, 6, count->down);
        if (count->reserved > 0)
            printf("  %" PRId64 " reserved", count->reserved);
        if (count->yielding > 0)
            printf("%s%" PRId64 " would yield", count->reserved > 0 ? ", " : "  ", count->yielding);
        putchar('\n');
    }
}

/* "bin (you): 2 of 2 GPUs, 1 more outside the limit, 3 jobs waiting" */
static void print_person(struct page *page, const struct status_person *person)
{
    const bool has_exception = person->exception_limit != UNSET;
    const int64_t limit = has_exception ? person->exception_limit : person->limit;
    const int64_t held = limit == UNSET ? person->gpus : person->counted;
    struct text *line = &page->cell;

    text_truncate(line, 0);
    text_add_printable(line, person->user, strlen(person->user), 32);
    text_printf(line, "%s: %" PRId64, person->is_caller ? " (you)" : "", held);
    if (limit != UNSET)
        text_printf(line, " of %" PRId64, limit);
    text_add(line, (limit == UNSET ? held : limit) == 1 ? " GPU" : " GPUs");
    text_add(line, has_exception ? " by exception" : "");
    if (person->gpus > held)
        text_printf(line, ", %" PRId64 " outside the limit", person->gpus - held);
    if (person->waiting > 0)
        text_printf(line, ", %" PRId64 " job%s waiting", person->waiting,
                    person->waiting == 1 ? "" : "s");
    text_add(line, person->job_count == 0 ? ", no jobs" : "");
    fputs(page->has_begun ? "\n" : "", stdout);
    page->has_begun = true;
    print_folded(STYLE_BOLD, 0, text_string(line));
}

static void print_label_and_name(struct page *page, const char *label, const char *name)
{
    printf("%*s", GAP, "");
    print_cell(page, STYLE_PLAIN, label, page->label_width);
    printf("%*s", GAP, "");
    print_cell(page, STYLE_PLAIN, name, page->name_width);
    printf("%*s", GAP, "");
}

static void print_use(const struct gpu_card_use *use)
{
    char percent[24] = "?", memory[2 * sizeof(struct units_label)];
    enum style style = STYLE_DIM;

    if (use->use >= 0) {
        snprintf(percent, sizeof(percent), "%" PRId64 "%%", use->use);
        style = use->idle_since >= 0 ? STYLE_BAD : use->use < LOW_USE ? STYLE_WARNING : STYLE_GOOD;
    }
    snprintf(memory, sizeof(memory), "%s/%s", gib_label(use->memory).text,
             gib_label(use->size).text);
    terminal_print(style, "%*s", 1 + USE_WIDTH, percent);
    terminal_print(use->memory < 0 ? STYLE_DIM : STYLE_PLAIN, "%*s", 1 + MEMORY_WIDTH, memory);
}

static void print_idleness(struct page *page, const struct status_job *job)
{
    struct arena *arena = &page->status->arena;
    int64_t shortest = UNLIMITED;
    size_t idle = 0;

    for (size_t i = 0; i < job->card_count; i++)
        if (job->cards[i].idle_for >= LONG_IDLE) {
            shortest = lesser(shortest, job->cards[i].idle_for);
            idle++;
        }
    if (idle == job->card_count && idle > 0)
        print_folded(STYLE_BAD, 2 * GAP,
                     arena_printf(arena, "Its %s been idle for %s.",
                                  idle == 1 ? "card has" : "cards have",
                                  span_label(shortest).text));
    else if (idle > 0)
        print_folded(STYLE_BAD, 2 * GAP,
                     arena_printf(arena, "%zu of its %zu cards %s been idle for %s.", idle,
                                  job->card_count, idle == 1 ? "has" : "have",
                                  span_label(shortest).text));
}

/* A line for each card. */
static void print_started(struct page *page, const struct status_job *job)
{
    const struct queued_job *queued = job->queued;
    const time_t now = page->status->queue->now;
    const char *nodes = job->task_count > 1 ? "" : queued->node_list;

    for (size_t i = 0; i == 0 || i < job->card_count; i++) {
        const struct held_card *card = job->card_count > 0 ? &job->cards[i] : NULL;

        print_label_and_name(page, i == 0 ? job->label : "", i == 0 ? queued->name : "");
        print_cell(page, card ? STYLE_PLAIN : STYLE_DIM,
                   card              ? type_name(card->type)
                   : job->shares_gpu ? "shared"
                                     : "no GPU",
                   page->card_width);
        printf("%*s", GAP, "");
        print_cell(page, STYLE_PLAIN, card && card->node ? card->node : nodes, page->node_width);
        if (card)
            print_use(&card->use);
        else
            printf("%*s", 1 + USE_WIDTH + 1 + MEMORY_WIDTH, "");
        if (i == 0)
            printf("%*s", GAP + TIME_WIDTH,
                   queued->state == QUEUED_SUSPENDED ? "paused"
                   : queued->state == QUEUED_ENDING  ? "ending"
                   : queued->ends_by                 ? span_label(queued->ends_by - now).text
                                                     : "no end");
        putchar('\n');
        page->has_unknown_use |= card && card->use.use < 0;
    }
    print_idleness(page, job);
}

static void print_waiting(struct page *page, const struct status_job *job, bool with_reason)
{
    const int width = COLUMNS - 3 * GAP - page->label_width - page->name_width;
    const struct units_label waited = span_label(page->status->queue->now - job->queued->submitted);
    struct arena *arena = &page->status->arena;
    const char *asks =
        job->shares_gpu  ? "part of a GPU"
        : job->gpus == 0 ? "no GPU"
        : job->need->type
            ? arena_printf(arena, "%" PRId64 " x %s", job->gpus, job->need->type)
            : arena_printf(arena, "%" PRId64 " GPU%s", job->gpus, job->gpus == 1 ? "" : "s");

    if (job->task_count > 1 && asks)
        asks = arena_printf(arena, "%s, %" PRId64 " tasks", asks, job->task_count);
    print_label_and_name(page, job->label, job->queued->name);
    print_cell(page, STYLE_PLAIN, asks, width - (int)strlen(" waited ") - (int)strlen(waited.text));
    terminal_print(STYLE_DIM, " waited %s", waited.text);
    putchar('\n');
    if (!with_reason)
        return;
    print_folded(STYLE_WARNING, 2 * GAP, job->why);
    print_folded(STYLE_GOOD, 2 * GAP, job->sooner);
}

static void print_rest(struct page *page, const struct status_person *person, int64_t count,
                       const char *state)
{
    if (count > 0)
        print_folded(STYLE_DIM, GAP,
                     arena_printf(&page->status->arena,
                                  "and %" PRId64 " more %s: conduct status --user %s", count, state,
                                  text_excerpt(person->user).text));
}

static size_t most_jobs(const struct page *page, const struct status_person *person, bool waiting)
{
    if (page->view != VIEW_LAB)
        return SIZE_MAX;
    return person->is_caller ? OWN_JOBS_MOST : waiting ? OTHERS_WAITING_MOST : OTHERS_RUNNING_MOST;
}

static void print_jobs(struct page *page, const struct status_person *person, bool waiting)
{
    const struct status_job *const end = person->jobs + person->job_count;
    size_t room = most_jobs(page, person, waiting);
    int64_t rest = 0;

    for (const struct status_job *job = person->jobs; job < end; job++) {
        if (!job->is_shown || waiting != (job->need != NULL))
            continue;
        if (room == 0) {
            rest += job->task_count;
            continue;
        }
        room--;

        /* The components of a heterogeneous job have one reason, after the last of them. */
        const bool has_next = job->queued->het_id && job + 1 < end && job->next_part == job + 1 &&
                              job[1].is_shown && room > 0;
        if (waiting)
            print_waiting(page, job, !has_next);
        else
            print_started(page, job);
    }
    print_rest(page, person, rest, waiting ? "waiting" : "running");
}

static void widen(int *width, const char *words, int most)
{
    *width = (int)lesser(greater(*width, (int64_t)slice_of(words).length), most);
}

/* The name gets what the other columns leave. Gives whether any shown job has started. */
static bool lay_out(struct page *page)
{
    const struct lab_status *status = page->status;
    bool has_started = false;

    page->label_width = page->node_width = (int)strlen("NODE");
    page->card_width = (int)strlen("a100_80gb"); /* and so has room for what a waiting job asks */
    for (const struct status_job *job = status->jobs; job < status->jobs + status->job_count;
         job++) {
        if (!job->is_shown)
            continue;
        has_started |= !job->need;
        widen(&page->label_width, job->label, 14);
        if (job->card_count == 0 || !job->cards[0].node)
            widen(&page->node_width, job->queued->node_list, 9);
        for (size_t i = 0; i < job->card_count; i++) {
            widen(&page->card_width, job->cards[i].type, 11);
            widen(&page->node_width, job->cards[i].node, 9);
        }
    }
    page->name_width = COLUMNS - 5 * GAP - page->label_width - page->card_width - page->node_width -
                       (1 + USE_WIDTH) - (1 + MEMORY_WIDTH) - TIME_WIDTH;
    return has_started;
}

int status_print(struct lab_status *status, enum status_view view)
{
    struct page page = {.status = status, .view = view, .has_begun = view != VIEW_JOBS};

    setlocale(LC_CTYPE, "C.UTF-8"); /* for wcwidth(): the output is UTF-8 in any locale */
    if (view != VIEW_JOBS)
        print_cards(&page);
    if (lay_out(&page)) {
        fputs(page.has_begun ? "\n" : "", stdout);
        page.has_begun = true; /* the first heading ends this line */
        terminal_print(STYLE_DIM, "  %-*s  %-*s  %-*s  %-*s %*s %*s  %*s", page.label_width, "JOB",
                       page.name_width, "NAME", page.card_width, "CARD", page.node_width, "NODE",
                       USE_WIDTH, "USE", MEMORY_WIDTH, "MEMORY", TIME_WIDTH, "LEFT");
    }
    for (size_t i = 0; i < status->person_count; i++) {
        if (!status->people[i].is_shown)
            continue;
        print_person(&page, &status->people[i]);
        print_jobs(&page, &status->people[i], false);
        print_jobs(&page, &status->people[i], true);
    }
    if (page.has_unknown_use && !status->queue->hides_nodes)
        terminal_print(STYLE_DIM, "\n? means that the node has sent no fresh figure.\n");
    if (status->queue->hides_jobs && view != VIEW_JOBS)
        puts("\nThis cluster keeps other people's jobs private.");

    const bool failed = page.cell.failed || status->arena.failed;
    text_free(&page.cell);
    return failed ? -1 : 0;
}
