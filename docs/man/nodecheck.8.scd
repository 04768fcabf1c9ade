nodecheck(8)

# NAME

nodecheck - drain a Slurm node for GPU faults, bad disks and more, and undrain it

# SYNOPSIS

*nodecheck* [*--config* _FILE_] [*--dry-run*] [*--json*]

*nodecheck* *--scan-log* _FILE_ [*--config* _FILE_] [*--json*]

*nodecheck* *--history* [*--config* _FILE_] [*--json*]

*nodecheck* *--test-notice* [*--config* _FILE_]

*nodecheck usage* _PATH_ [*--older-than* _DAYS_] [*--json*]

# DESCRIPTION

*nodecheck* is Slurm's *HealthCheckProgram*, and can also be its
*UnkillableStepProgram*. It looks for tasks hung in the NVIDIA driver, GPU
faults in the kernel log, missing or faulty GPUs, full or broken filesystems, and
users' work outside Slurm, and runs the site's own checks. A run ends within 15
seconds whatever hangs, plus what the longest script's timeout has over 5.

It drains the node with a reason that starts with "nodecheck:", and lifts that
drain, or Slurm's "Kill task failed", after three clean runs. It never
overwrites or lifts an admin's drain. A fatal GPU event holds until a reboot or
an admin's undrain.

# OPTIONS

*--config* _FILE_
	Read these settings, instead of nodecheck.conf in Slurm's folder.

*--dry-run*
	Say what would be done, and change nothing. Scripts are run; the webhook is
	not tried. A user who cannot write to *state_dir* always gets a dry run, and
	sees neither kernel stacks nor what earlier runs found.

*--json*
	Print one JSON object instead of a table.

*--scan-log* _FILE_
	Judge a saved log from dmesg, journalctl or syslog, in any of their time
	formats; - is standard input. Host prefixes from pdsh or clush, and colours,
	may be left in. Input that holds no kernel log is unknown. The site's *xid*
	and *log* sections count only with *--config*, and then for any node.

*--history*
	List this node's drains, undrains and reboot requests, with those of admins
	and of Slurm that a run saw. An admin's undrain has the time of that run.

*--test-notice*
	Post one notice to the webhook now. The exit status is 3 if that fails.

*usage* _PATH_
	List the space that each owner uses, and the 20 largest folders or files that
	were neither read nor changed lately. It walks the whole tree, so it is never
	part of a health run. It stays on one filesystem, follows no link, and counts
	blocks on disk. On a noatime mount, reading leaves no trace. The exit status
	is 3 if something could not be read.

*--older-than* _DAYS_
	What counts as untouched. The default is 90.

# DRAINS

The worst finding is the run's verdict: drain, then unknown, warn and ok. A run
that is ok or warns is clean, and drain starts the count again. The reason is
"nodecheck: CAUSE; CAUSE", and changes only when the causes do.

What Slurm appends to the reason, such as " : Not responding", leaves the drain
nodecheck's. If Slurm replaces the reason, the drain is the admin's: 24.11 does
that when slurmd registers with too few GPUs. Only the drain is lifted, so a node
that Slurm set down after an unexpected reboot still follows *ReturnToService*.

An undrain acknowledges only the held causes that stood in the reason: a GPU that
fails during an admin's drain drains the node once more. Where a check only
warns there is no drain to lift, so a held warning lasts until a reboot.

With *reboot* = yes, nodecheck runs *scontrol reboot* for a held cause, a task
that stays hung in the driver, a silent driver, or a GPU that a reset may mend.
Slurm needs a *RebootProgram*, and waits for the jobs to end. The node comes back
drained, and is not rebooted again until it has been in service.

Slurm drops the failure of a prolog or an epilog on a drained node. So each run
during nodecheck's drain reads on in *SlurmdLogFile*, and on finding one changes
the reason to "Epilog error ..." or "Prolog error ...", which it never lifts. If
either script is configured, jobs ran during the drain, and the log does not
cover that time, the reason becomes "Prolog or epilog not verified ..." instead
of the undrain. A log that a reboot erases hides a failure since the last run.

# CHECKS

## hung-task

A thread is hung when it has stayed in state D without running once, or has been
killed without dying, for *after*. That takes at least two runs to see. The
finding has the process, its user, its job and its kernel stack.

The innermost frame that belongs to the driver or to a filesystem decides. So a
task that has a GPU open and waits for NFS only warns, and so does one that waits
for a lock while a sibling thread is on a dead filesystem. A lock held by another
process cannot be traced: whoever waits for it inside the driver drains the node.
A killed task with a GPU open drains it unless its stack shows a filesystem or
some other system call.

## kernel-log

The first run of a boot reads all that the kernel still has, and later runs what
is new. A warning is reported by the one run that reads it. A hang or a lockup in
the driver drains the node even if it is over, and the clean runs start once no
such task is stuck.

These drain and hold: a GPU that fell off the bus or failed to start, a fatal
SXid, failed NVLink detection, a fatal UVM error, and an oops in the driver.
These warn: other SXids, a lost GSP heartbeat, hangs, lockups and oopses
elsewhere, and a filesystem that shut down or was forced read-only, for which
the disk check drains.

An Xid drains and holds where NVIDIA's catalogue calls for a reset or a restart:

|[ *Xid*
:[ *Verdict*
|  46, 48, 62, 64, 74, 79, 95, 109, 110, 119, 120
:  drain
|  136, 140, 143, 151, 155, 156, 158
:  drain
|  144 to 150
:  drain if Fatal, else warn
|  154
:  drain for a reset, reboot or drain, else ok
|  13, 31, 43, 106, 107
:  ok
|  45
:  ok; warn if a GPU's fault caused it
|  any other
:  warn

Messages that user space wrote are ignored, and no process name can pass for a
built-in event. Keep *kernel_log* = /dev/kmsg on nodes with users all the same:
in a syslog file, nothing tells the kernel from *logger -t kernel*.

## gpu

The GPUs that answer are compared with the node's Gres; one that MIG has split
counts as its compute instances. NVML shows a card that is lost or hung, has had
uncorrected ECC errors since the driver was loaded, or has a row remapping that
is pending or has failed. Each drains. What a card does not support is no fault.

Without NVML only /proc/driver/nvidia is read, which from driver 590 no longer
shows a hung or lost card. Run nvidia-persistenced: NVML may otherwise take too
long to start idle GPUs, which warns. A node that Slurm gives GPUs, but that has
no NVIDIA card or driver, only warns: set *mode* = off for another vendor's.

While a card is allocated, the cards' use is put into the node's Extra field,
unless that holds something else. gres.conf and cgroup.conf, beside slurm.conf,
tell which card is which. nodecheck.md has the format and its resolution.

## kill-task-failed

When Slurm drains a node with "Kill task failed", nodecheck reports where the
task hangs, and keeps the node drained while it lives. Another job's task that
waits in the driver delays the undrain, but is not blamed. As
*UnkillableStepProgram* it records the task and its stack, in case it ends before
the next run. Slurm writes its reason over an admin's; if nodecheck saw the
admin's drain first, the node stays drained.

## disk

Nothing is written to a disk to try it. A path that does not answer may be a link
to a shared filesystem, so it is unknown unless it is a mount point, lies under a
shared one, or has a *mode*.

## stray

Warns of a user's process outside every job that is older than *gpu_time* and has
a GPU open, or has used *cpu_time* and is still busy. It never drains.

# OUTPUT

Syslog (facility daemon) and the webhook hear of changes only: a new finding,
another verdict, a finding that has cleared, a drain, an undrain or a reboot
request. With *format* = json, a body has *version*, *time*, *message*, *node*,
*verdict*, *reason* and *event*: drain, undrain, reboot, health or test. A notice
that cannot be sent waits for later runs, and syslog hears of each failed post.

## JSON

Each object has *version*, which is 1. Members that do not apply are left out.

*verdict*
	ok, warn, drain or unknown.

*node*, *dry_run*, *action*, *reason*
	Of a health run. *action* is none, drain, undrain or reboot: what was done,
	or would be. *reason* is the one that the findings call for.

*findings*
	Each has *check* (a check, slurm, or nodecheck for its own troubles),
	*verdict*, *message* (which may be reworded) and *cause* (which stays the same
	while the fault lasts). For a process: *pid*, *tid*, *process*, *user*, *job*
	and *stack*, innermost first.

*events*
	Of *--history*: *time* (seconds since 1970), *action*, *by_nodecheck* and
	*reason*, which for an undrain is the one that it ended.

*path*, *older_than_days*, *unreadable*, *owners*, *untouched*
	Of *usage*. An owner has *user*, *uid*, *bytes*, *files* and
	*untouched_bytes*. What is untouched has *user*, *uid*, *bytes*,
	*last_touched* and *path*.

## Metrics

Point *metrics_file* into node_exporter's textfile folder to collect these.

*nodecheck_verdict*{check,verdict}
	1 for each check's verdict, 0 for its other three.

*nodecheck_drained*
	1 while the drain is nodecheck's to lift; absent if the controller is silent.

*nodecheck_silent_workers*
	Probes that timed out or are still stuck.

*nodecheck_run_duration_seconds*, *nodecheck_last_run_timestamp_seconds*
	Alert when the latter grows old: bad settings stop every check.

# EXIT STATUS

0 for ok or warn, 1 for drain, 2 for bad usage or settings, 3 for unknown.

# ENVIRONMENT

*SLURMD_NODENAME*
	The node's name. Otherwise the one that slurmd last gave, or the host's.

*SLURM_CONF*
	Slurm's settings, beside which nodecheck.conf is looked for. slurmd does not
	pass it on, so its runs use the folder that Slurm was built with.

# FILES

_/etc/slurm/nodecheck.conf_
	The settings, which may be left out. *make SYSCONFDIR=DIR* names another
	folder.

_/run/nodecheck/_
	_state.json_ (version 1), the unsent notices in _outbox_, an empty _lock_, and
	the metrics. The state is saved even on a full disk. If it is lost, damaged
	or of another version, nodecheck takes from the node's reason what it is
	drained for. It tells of current findings again and rereads the kernel log,
	so an acknowledged event that is still there drains the node once more.

_/var/lib/nodecheck/history.jsonl_
	The last 512 KiB of events, one on each line, as in *--history* and with
	*version* 1. While its disk is full, the last 16 wait in the state.

# NOTES

All that can block runs in a child process with a deadline. A probe that misses
it is killed, reported by name, and not started again while it is still stuck.
The exceptions are the settings file and *state_dir* themselves: on a dead mount,
each run leaves one more process behind. Overlapping runs take turns; one that
has waited 3 seconds reports unknown and does nothing.

# SEE ALSO

*nodecheck.conf*(5), *slurm.conf*(5), and nodecheck.md in the documentation,
which says what to do about each finding.
