#include "conduct/slurm_conf/slurm_file.h"

#include <glob.h>
#include <string.h>
#include <strings.h>

#include "common/ascii.h"
#include "common/file.h"
#include "common/units.h"

#define FILE_MOST (64 * MIB)
#define INCLUDE_DEPTH_MOST 16
#define BLANKS " \t\r\n\v\f"
#define RECORD_KINDS "NodeName,PartitionName,NodeSet,DownNodes,FrontendName"

struct reader {
    struct slurm_file *file;
    const char *path;
    int line, depth;
    struct problem *problem;
};

static int read_file(struct reader reader);

const struct slurm_pair *slurm_pair(const struct slurm_pair *pairs, const char *key)
{
    while (pairs && strcasecmp(pairs->key, key) != 0)
        pairs = pairs->earlier;
    return pairs;
}

const char *slurm_value(const struct slurm_pair *pairs, const char *key)
{
    const struct slurm_pair *pair = slurm_pair(pairs, key);

    return pair ? pair->value : NULL;
}

int64_t slurm_number(const struct slurm_pair *pairs, const char *key, int64_t otherwise)
{
    const char *value = slurm_value(pairs, key);
    int64_t number;

    return value && units_parse_integer(value, &number, NULL) == 0 ? number : otherwise;
}

bool slurm_has_word(const char *list, const char *word)
{
    const size_t length = strlen(word);
    struct slice rest = slice_of(list);
    struct slice item;

    while (slice_next(&rest, ",", &item))
        if (item.length >= length && strncasecmp(item.start, word, length) == 0 &&
            (item.length == length || item.start[length] == '='))
            return true;
    return false;
}

const struct slurm_record *slurm_record(const struct slurm_record *from, const char *kind)
{
    while (from && strcasecmp(from->kind, kind) != 0)
        from = from->next;
    return from;
}

/* Gives the list to which the rest of the line adds, or NULL if memory ran out. */
static const struct slurm_pair **start_record(struct slurm_file *file, const char *kind,
                                              const char *name)
{
    const struct slurm_pair **defaults = strcasecmp(kind, "NodeName") == 0 ? &file->node_defaults
                                         : strcasecmp(kind, "PartitionName") == 0
                                             ? &file->partition_defaults
                                             : NULL;

    if (defaults && strcasecmp(name, "DEFAULT") == 0)
        return defaults;

    struct slurm_record *record = arena_array(&file->arena, 1, sizeof(*record));
    if (!record)
        return NULL;
    *record = (struct slurm_record){kind, name, defaults ? *defaults : NULL, NULL};
    *(file->last_record ? &file->last_record->next : &file->records) = record;
    file->last_record = record;
    return &record->pairs;
}

/* Takes `key = value` or `key="a value"` off the line. */
static bool take_pair(const char **line, struct slice *key, struct slice *value)
{
    *key = (struct slice){*line, strcspn(*line, "=" BLANKS)};

    const char *at = ascii_skip_space(key->start + key->length);
    if (key->length == 0 || *at != '=')
        return false;
    at = ascii_skip_space(at + 1);

    const char *quote = *at == '"' ? strchr(at + 1, '"') : NULL;
    *value = quote ? (struct slice){at + 1, (size_t)(quote - at - 1)}
                   : (struct slice){at, strcspn(at, BLANKS)};
    *line = ascii_skip_space(value->start + value->length + (quote != NULL));
    return true;
}

static int parse_pairs(const struct reader *reader, const char *line)
{
    struct arena *arena = &reader->file->arena;
    const struct slurm_pair **list = &reader->file->settings;
    struct slice key, value;

    while (*line && !arena->failed) {
        if (!take_pair(&line, &key, &value))
            return problem_set(reader->problem, "%s:%d: expected Key=Value, not \"%s\"",
                               reader->path, reader->line, text_excerpt(line).text);

        const struct slurm_pair read = {arena_slice(arena, key), arena_slice(arena, value), *list,
                                        reader->path, reader->line};
        struct slurm_pair *pair = arena_array(arena, 1, sizeof(*pair));
        if (arena->failed)
            break;
        if (list == &reader->file->settings && slurm_has_word(RECORD_KINDS, read.key)) {
            list = start_record(reader->file, read.key, read.value);
        } else {
            *pair = read;
            *list = pair;
        }
    }
    return arena->failed ? problem_set(reader->problem, "out of memory") : 0;
}

/* %c stands for the cluster's name, and a relative path starts at the including file's folder. */
static const char *include_path(const struct reader *reader, struct slice name)
{
    const char *cluster = slurm_value(reader->file->settings, "ClusterName");
    const char *slash = strrchr(reader->path, '/');
    struct text path = {0};

    if (name.start[0] != '/' && slash)
        text_add_bytes(&path, reader->path, (size_t)(slash + 1 - reader->path));
    while (name.length > 0) {
        if (cluster && slice_skip(&name, "%c")) {
            for (const char *letter = cluster; *letter; letter++)
                text_printf(&path, "%c", ascii_lower(*letter));
        } else {
            text_add_bytes(&path, name.start++, 1);
            name.length--;
        }
    }
    return arena_adopt(&reader->file->arena, &path);
}

static int include(const struct reader *reader, const char *name)
{
    const char *pattern = include_path(reader, (struct slice){name, strcspn(name, BLANKS)});
    struct reader inner = {reader->file, NULL, 0, reader->depth + 1, reader->problem};
    glob_t found;
    int result = 0;

    if (inner.depth > INCLUDE_DEPTH_MOST)
        return problem_set(reader->problem, "%s:%d: the Include files include each other",
                           reader->path, reader->line);
    if (!pattern || glob(pattern, GLOB_NOMAGIC, NULL, &found) == GLOB_NOSPACE)
        return problem_set(reader->problem, "out of memory");
    for (size_t i = 0; i < found.gl_pathc && result == 0; i++) {
        inner.path = arena_string(&reader->file->arena, found.gl_pathv[i]);
        result = inner.path ? read_file(inner) : problem_set(reader->problem, "out of memory");
    }
    globfree(&found);
    return result;
}

/* Adds one line without its comment and escapes. True if a backslash continues it. */
static bool add_line(struct text *line, const char *at)
{
    for (; *at && *at != '\n' && *at != '#'; at++) {
        if (*at == '\\') {
            const char after = at[1 + strspn(at + 1, " \t\r")];

            if (!after || after == '\n' || (after == '#' && at[1] != '#'))
                return true;
            at++;
        }
        text_add_bytes(line, at, 1);
    }
    return false;
}

static int parse(struct reader reader, const char *content)
{
    struct text line = {0};
    int result = 0;

    while (*content && result == 0) {
        const bool continues = add_line(&line, content);

        reader.line++;
        content += strcspn(content, "\n");
        content += *content == '\n';
        if (continues && *content)
            continue;
        const char *start = ascii_skip_space(text_string(&line));
        if (line.failed)
            result = problem_set(reader.problem, "out of memory");
        else if (ascii_starts_with(start, "include") && ascii_is_space(start[strlen("include")]))
            result = include(&reader, ascii_skip_space(start + strlen("include")));
        else
            result = parse_pairs(&reader, start);
        text_reset(&line);
    }
    text_free(&line);
    return result;
}

static int read_file(struct reader reader)
{
    struct text content = {0};
    int result = file_read(reader.path, FILE_MOST, &content, reader.problem);

    if (result == 0)
        result = parse(reader, text_string(&content));
    text_free(&content);
    return result;
}

int slurm_file_read(struct slurm_file *file, const char *path, struct problem *problem)
{
    return read_file((struct reader){file, path, 0, 0, problem});
}

int slurm_file_parse(struct slurm_file *file, const char *path, const char *content,
                     struct problem *problem)
{
    return parse((struct reader){file, path, 0, 0, problem}, content);
}

void slurm_file_free(struct slurm_file *file)
{
    arena_free(&file->arena);
    *file = (struct slurm_file){0};
}
