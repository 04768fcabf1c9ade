nodecheck.conf(5)

# NAME

nodecheck.conf - settings of nodecheck

# DESCRIPTION

An INI file in Slurm's configuration folder. Every key has a default, shown
here, so the file may be left out. A mistake is reported with its line, and
stops every check: try a change with *nodecheck --dry-run*.

The sections *hung-task*, *kill-task-failed*, *kernel-log*, *gpu*, *disk* and
*stray* each take *mode* = enforce, warn or off.

# SECTIONS

## [nodecheck]

*slurm_conf*
	Slurm's settings, if they are not in the usual place.

*state_dir* = /run/nodecheck
	On a local filesystem, and writable only by root.

*metrics_file*
	For Prometheus. The default is nodecheck.prom in *state_dir*.

*proc_root* = /proc, *kernel_log* = /dev/kmsg
	Another tree, and a text file, for containers and tests.

*timeout* = 5s
	For the probes and the controller; 1 to 5 seconds.

*clean_runs* = 3
	How many it takes to lift a drain.

*reboot* = no, *scontrol* = /usr/bin/scontrol
	Whether to ask Slurm for a reboot where nothing else helps, and with what.

## [hung-task]

*after* = 2m
	How long a task may make no progress in the kernel, or take to die.

## [kill-task-failed]

*repeats* = 3, *within* = 7d
	So many drains in this time leave the node drained.

## [xid]

_CODE_ = ok, warn or drain
	Overrides the verdict on an Xid.

## [gpu]

*expect*
	How many GPUs there must be, instead of the node's Gres.

## [stray]

*gpu_time* = 1m, *cpu_time* = 30m
	The age at which a process with a GPU is reported, and the CPU time at
	which a busy one is.

*min_uid* = 1000, *ignore* = nvidia-smi, nvtop, nvitop, gpustat
	The first uid of a person, and process names that are never reported.

## [disk NAME]

Any such section replaces the defaults, which are *system*, *local* in warn
mode, and *shared*.

*path*
	A folder, or a group: *system* (what holds /, /tmp and /var), *local* or
	*shared*.

*warn* = 85%, *drain* = 95%
	In use (90%), left (20G free), or never. A drain lasts until the warning
	clears.

*inodes_warn*, *inodes_drain*
	The same for inodes (90%, 5000 free). By default they follow *warn* and
	*drain*, where those are percentages.

*mounted* = no, *writable* = yes
	Whether the path must be a mount point, and must not be read-only.

*nodes*
	Limits the section to a list of nodes, such as gpu[01-04].

*mode*
	A shared filesystem only warns, unless this is enforce.

## [notify]

*url* or *url_file*, *format* = slack or json, *ca_file*
	A webhook that hears of changes. *url_file* keeps the URL where only root
	reads it. Posts that fail are logged to syslog, and retried by later runs.

# SEE ALSO

*nodecheck*(8)
