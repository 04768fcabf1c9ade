#include "nodecheck/kernel/kernel_stack.h"

#include "common/ascii.h"
#include "nodecheck/base/fixed_string.h"

#define HEX_DIGITS "0123456789abcdef"

struct frame {
    char symbol[128];
    char module[64];
};

static const char *const DRIVER_MODULES[] = {"nvidia", "nvidia_uvm", "nvidia_modeset", "nvidia_drm",
                                             NULL};

/* Only for wchan, which names no module. */
static const char *const DRIVER_SYMBOLS[] = {"nvidia_", "uvm_",        "nv_kthread",
                                             "_nv0",    "os_acquire_", NULL};

/* clang-format off */
static const char *const FILESYSTEM_MODULES[] = {
    "nfs", "sunrpc", "lockd", "fuse", "cifs", "ceph", "libceph", "netfs", "autofs", "beegfs",
    "lustre", "ptlrpc", "obdclass", "libcfs", "osc", "mdc", "lov", "mmfs", "panfs", "wekafs",
    "ext4", "jbd2", "xfs", "btrfs", "zfs", NULL,
};

static const char *const ELSEWHERE_SYMBOLS[] = {
    /* Filesystems that are built into the kernel. */
    "nfs", "rpc_", "__rpc_", "fuse_", "__fuse_", "request_wait_answer", "autofs", "ext4_", "jbd2_",
    "xfs_", "btrfs_", "cifs_", "ceph_", "ptlrpc_", "ll_", "cl_sync_io",
    /* Waits for a page, a file or a folder, whichever filesystem has it. */
    "io_schedule", "folio_wait", "__folio_lock", "wait_on_page", "__lock_page", "filemap_",
    "balance_dirty_pages", "wb_wait", "sync_", "vfs_read", "vfs_write", "vfs_fsync", "vfs_stat",
    "lookup_slow", "__lookup_slow", "d_alloc_parallel", "walk_component", "path_openat",
    "filename_", "iterate_dir", "do_unlinkat", "do_renameat", "do_truncate", "__fdget_pos",
    "fdget_pos",
    /* Waits for the process's own memory, core dump or freezer. */
    "os_lock_user_pages", "handle_userfault", "do_coredump", "coredump_", "__refrigerator", NULL,
};
/* clang-format on */

static const char *const ENTRY_SYMBOLS[] = {"__x64_sys_",         "__ia32_sys_",   "__arm64_sys_",
                                            "__do_sys_",          "sys_",          "SyS_",
                                            "do_user_addr_fault", "do_page_fault", NULL};

static bool skip_hex(const char **cursor)
{
    size_t length = strspn(*cursor, HEX_DIGITS);

    *cursor += length;
    return length > 0;
}

static bool read_name(const char **cursor, char *name, size_t size)
{
    const char *start = *cursor;

    while (ascii_is_letter(**cursor) || ascii_is_digit(**cursor) || **cursor == '_' ||
           **cursor == '.')
        (*cursor)++;
    fixed_printf(name, size, "%.*s", (int)(*cursor - start), start);
    return *cursor > start;
}

/* Old kernels and /proc put "[<address>]" first, and "RIP: 0010:" or "pc : " where a CPU is. */
static const char *skip_addresses(const char *line)
{
    line = ascii_skip_space(line);
    string_skip(&line, "pc : ");
    if (string_skip(&line, "RIP: ") && !(skip_hex(&line) && string_skip(&line, ":")))
        return "";
    while (string_skip(&line, "[<")) {
        if (!skip_hex(&line) || !string_skip(&line, ">]"))
            return "";
        line = ascii_skip_space(line);
    }
    return line;
}

/*
 * No frame of a module is as short as a process name, so none can pass for one. Without offsets, a
 * frame must be all of its line.
 */
static bool parse_frame(const char *line, bool needs_offsets, struct frame *frame)
{
    const char *start = line;

    if (!read_name(&line, frame->symbol, sizeof frame->symbol))
        return false;

    const bool has_offsets = string_skip(&line, "+0x") && skip_hex(&line) &&
                             string_skip(&line, "/0x") && skip_hex(&line);
    const bool has_module = string_skip(&line, " [");

    if (has_module && !(read_name(&line, frame->module, sizeof frame->module) && strchr(line, ']')))
        return false;
    if (has_offsets)
        return has_module || *line == '\0' || ascii_is_space(*line);
    string_skip(&line, "]");
    return !needs_offsets && (*line == '\0' || *line == '\n') &&
           (!has_module || line - start > PROCESS_NAME_MOST);
}

static enum stack_place place_of(const struct frame *frame)
{
    if (string_starts_with_any(frame->symbol, ELSEWHERE_SYMBOLS) ||
        string_starts_with_any(frame->module, FILESYSTEM_MODULES))
        return PLACE_ELSEWHERE;
    return string_is_any(frame->module, DRIVER_MODULES) ? PLACE_DRIVER : PLACE_UNKNOWN;
}

static void add_frame(struct kernel_stack *stack, const struct frame *frame, enum stack_place place)
{
    char label[sizeof stack->where];

    if (*frame->module)
        FIXED_PRINTF(label, "%s [%s]", frame->symbol, frame->module);
    else
        FIXED_PRINTF(label, "%s", frame->symbol);
    fixed_append(stack->frames, sizeof stack->frames, "\n", label);
    if (string_starts_with_any(frame->symbol, ENTRY_SYMBOLS) && !strstr(frame->symbol, "_exit"))
        stack->in_call = true;
    if (stack->place == PLACE_UNKNOWN && place != PLACE_UNKNOWN) {
        stack->place = place;
        FIXED_PRINTF(stack->where, "%s", label);
    }
}

bool stack_add_line(struct kernel_stack *stack, const char *line)
{
    struct frame frame = {0};

    line = skip_addresses(line);

    bool guess = string_skip(&line, "? ");

    if (!parse_frame(line, !stack->is_listing, &frame))
        return false;
    if (!guess)
        add_frame(stack, &frame, place_of(&frame));
    return true;
}

void stack_add_wchan(struct kernel_stack *stack, const char *symbol)
{
    struct frame frame = {0};

    if (!read_name(&symbol, frame.symbol, sizeof frame.symbol) || strcmp(frame.symbol, "0") == 0)
        return;

    bool in_driver = string_starts_with_any(frame.symbol, DRIVER_SYMBOLS);

    add_frame(stack, &frame, in_driver ? PLACE_DRIVER : place_of(&frame));
}
