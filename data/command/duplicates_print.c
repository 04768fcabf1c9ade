#include "data/command/duplicates_print.h"

#include <inttypes.h>
#include <stdio.h>

#include "common/cli/terminal.h"
#include "common/units.h"
#include "data/command/data_print.h"

#define ITEMS_SHOWN 20
#define COPIES_SHOWN 8
#define FAULTS_SHOWN 5

static const char *const fault_names[NODE_FAULT_COUNT] = {
    [NODE_UNREADABLE] = "unreadable",
    [NODE_VANISHED] = "vanished",
    [NODE_CHANGED] = "changed",
    [NODE_MOUNT] = "mounts",
};

struct totals {
    int64_t files, bytes, reclaimable, atimes_touched;
    int64_t faults[NODE_FAULT_COUNT];
};

static struct totals add_up(const struct duplicates *found)
{
    const struct tree *tree = found->tree;
    struct totals totals = {0};

    for (size_t i = 0; i < tree->root_count; i++) {
        totals.files += tree->roots[i].files;
        totals.bytes += tree->roots[i].bytes;
    }
    for (size_t i = 0; i < tree->nodes.count; i++) {
        totals.faults[tree->nodes.items[i]->fault]++;
        totals.atimes_touched += tree->nodes.items[i]->atime_touched;
    }
    for (size_t i = 0; i < found->groups.count; i++)
        totals.reclaimable += found->groups.items[i].reclaimable;
    return totals;
}

/* One part of the report, which prints its title before its first item. */
struct section {
    const char *title;
    size_t most;
    int64_t least_saving;
    size_t shown;
    int64_t hidden, hidden_bytes;
};

static bool admit(struct section *section, int64_t saving)
{
    if (section->shown == section->most || saving < section->least_saving) {
        section->hidden++;
        section->hidden_bytes += saving;
        return false;
    }
    if (section->shown++ == 0)
        terminal_print(STYLE_BOLD, "%s\n", section->title);
    return true;
}

static void print_place(const char *role, const struct node *node)
{
    printf("    %-6s%-10s ", role, user_label(node->owner).text);
    print_node_path(node);
}

static const char *relation(const struct node *node, const struct registered *dataset)
{
    if (!dataset->is_whole || node->files < dataset->node->files)
        return "part of the registered";
    return node->files > dataset->node->files ? "holds the registered" : "registered as";
}

static void print_copy(const struct group *group, const struct copy *copy)
{
    const struct registered *registered = copy->registered;

    print_place(copy == group->copies ? "keep" : "copy", copy->node);
    if (registered)
        terminal_print(STYLE_GOOD, "  (%s %s)", relation(copy->node, registered), registered->name);
    if (copy != group->copies && copy->reclaimable == 0)
        terminal_print(STYLE_DIM, "  (shares its blocks with another file; frees nothing)");
    putchar('\n');
}

static void print_group(const struct group *group, size_t most)
{
    const struct node *kept = group->copies[0].node;

    printf("  %s can be freed: %zu copies of %s", units_size_label(group->reclaimable).text,
           group->count, units_size_label(kept->bytes).text);
    if (group_is_of_folders(group))
        printf(" in %s%s", count_label(kept->files, "file").text,
               group->same_names ? "" : ", named or arranged differently inside");
    putchar('\n');
    for (size_t i = 0; i < group->count && i < most; i++)
        print_copy(group, &group->copies[i]);
    if (group->count > most)
        printf("    and %zu more\n", group->count - most);
}

static void end_section(const struct section *section, const char *noun)
{
    if (section->hidden > 0)
        printf("%s%s would free %s. --all lists them.\n", section->shown > 0 ? "  " : "",
               count_label(section->hidden, noun).text,
               units_size_label(section->hidden_bytes).text);
    if (section->hidden > 0 || section->shown > 0)
        putchar('\n');
}

static void print_groups(const struct duplicates *found, struct section section, bool of_folders,
                         bool all)
{
    section.title = of_folders ? "Equal folders" : "Equal files";
    for (size_t i = 0; i < found->groups.count; i++) {
        const struct group *group = &found->groups.items[i];

        if (group_is_of_folders(group) == of_folders && (all || !found->similar.sums_up[i]) &&
            admit(&section, group->reclaimable))
            print_group(group, all ? SIZE_MAX : COPIES_SHOWN);
    }
    end_section(&section, of_folders ? "smaller folder group" : "smaller file group");
}

static void print_similar(const struct similar_list *similar, struct section section)
{
    section.title = "Folders that are mostly the same";
    for (size_t i = 0; i < similar->count; i++) {
        const struct similar_pair *pair = &similar->items[i];
        const struct node *const both[] = {pair->kept, pair->other};

        if (!admit(&section, pair->reclaimable))
            continue;
        printf("  %d%% the same: the copies inside the second take %s\n", similar_percent(pair),
               units_size_label(pair->reclaimable).text);
        for (size_t j = 0; j < COUNT_OF(both); j++) {
            print_place("", both[j]);
            printf("  (%s in %s)\n", units_size_label(both[j]->bytes).text,
                   count_label(both[j]->files, "file").text);
        }
    }
    end_section(&section, "smaller pair");
}

static void print_faults(const struct tree *tree, const struct totals *totals, size_t most)
{
    const char *lead = "Not compared:";
    size_t shown = 0;

    if (totals->faults[NODE_SOUND] == (int64_t)tree->nodes.count)
        return;
    for (size_t fault = NODE_UNREADABLE; fault < NODE_FAULT_COUNT; fault++) {
        if (totals->faults[fault] == 0)
            continue;
        terminal_print(STYLE_WARNING, "%s %" PRId64 " %s", lead, totals->faults[fault],
                       fault == NODE_MOUNT ? "on other mounts" : fault_names[fault]);
        lead = ",";
    }
    putchar('\n');
    for (size_t i = 0; i < tree->nodes.count && shown < most; i++) {
        if (tree->nodes.items[i]->fault) {
            fputs("  ", stdout);
            print_node_path(tree->nodes.items[i]);
            printf(": %s\n", node_fault_words(tree->nodes.items[i]));
            shown++;
        }
    }
    putchar('\n');
}

void duplicates_print(const struct duplicates *found, bool all)
{
    const struct totals totals = add_up(found);
    const int64_t hundredth = totals.reclaimable / 100;
    const struct section section = {.most = all ? SIZE_MAX : ITEMS_SHOWN,
                                    .least_saving = all               ? 0
                                                    : hundredth < MIB ? hundredth
                                                                      : MIB};

    print_groups(found, section, true, all);
    print_groups(found, section, false, all);
    print_similar(&found->similar, section);
    print_faults(found->tree, &totals, all ? SIZE_MAX : FAULTS_SHOWN);
    if (totals.reclaimable > 0)
        terminal_print(STYLE_BOLD, "%s can be freed.", units_size_label(totals.reclaimable).text);
    else
        fputs("No duplicates take up space.", stdout);
    printf(" Compared %s in %s by reading %s, and deleted nothing.\n",
           units_size_label(totals.bytes).text, count_label(totals.files, "file").text,
           units_size_label(found->bytes_read).text);
    if (totals.atimes_touched > 0)
        printf("This may have renewed the access time of %s of other users. Only root can avoid "
               "that.\n",
               count_label(totals.atimes_touched, "path").text);
}

static void print_group_json(const struct group *group)
{
    printf("{\"kind\": \"%s\", \"bytes\": %" PRId64 ", \"files\": %" PRIu32
           ", \"reclaimable\": %" PRId64 ", \"same_names\": %s, \"paths\": [",
           group_is_of_folders(group) ? "folder" : "file", group->copies[0].node->bytes,
           group->copies[0].node->files, group->reclaimable, group->same_names ? "true" : "false");
    for (size_t i = 0; i < group->count; i++)
        print_node_json(i > 0 ? ", " : "", group->copies[i].node);
    fputs("], \"owners\": [", stdout);
    for (size_t i = 0; i < group->count; i++)
        terminal_json(i > 0 ? ", " : "", user_label(group->copies[i].node->owner).text);
    fputs("], \"registered\": [", stdout);
    for (size_t i = 0; i < group->count; i++)
        terminal_json(i > 0 ? ", " : "",
                      group->copies[i].registered ? group->copies[i].registered->name : NULL);
    fputs("]}", stdout);
}

static void print_pair_json(const struct similar_pair *pair)
{
    printf("{\"percent\": %d, \"shared\": %" PRId64 ", \"reclaimable\": %" PRId64,
           similar_percent(pair), pair->shared, pair->reclaimable);
    print_node_json(", \"paths\": [", pair->kept);
    print_node_json(", ", pair->other);
    terminal_json("], \"owners\": [", user_label(pair->kept->owner).text);
    terminal_json(", ", user_label(pair->other->owner).text);
    fputs("]}", stdout);
}

static void print_faults_json(const struct tree *tree, enum node_fault fault)
{
    const char *lead = "";

    printf(",\n \"%s\": [", fault_names[fault]);
    for (size_t i = 0; i < tree->nodes.count; i++) {
        if (tree->nodes.items[i]->fault == fault) {
            print_node_json(lead, tree->nodes.items[i]);
            lead = ", ";
        }
    }
    putchar(']');
}

void duplicates_print_json(const struct duplicates *found)
{
    const struct totals totals = add_up(found);

    printf("{\"version\": 1, \"files\": %" PRId64 ", \"bytes\": %" PRId64
           ", \"bytes_read\": %" PRId64 ", \"reclaimable\": %" PRId64 ",\n \"groups\": [",
           totals.files, totals.bytes, found->bytes_read, totals.reclaimable);
    for (size_t i = 0; i < found->groups.count; i++) {
        fputs(i > 0 ? ",\n  " : "\n  ", stdout);
        print_group_json(&found->groups.items[i]);
    }
    fputs("],\n \"similar\": [", stdout);
    for (size_t i = 0; i < found->similar.count; i++) {
        fputs(i > 0 ? ",\n  " : "\n  ", stdout);
        print_pair_json(&found->similar.items[i]);
    }
    putchar(']');
    for (enum node_fault fault = NODE_UNREADABLE; fault < NODE_FAULT_COUNT; fault++)
        print_faults_json(found->tree, fault);
    puts("}");
}
