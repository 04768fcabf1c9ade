nodecheck.conf(5)

# NAME

nodecheck.conf - settings of nodecheck

# DESCRIPTION

An INI file in Slurm's configuration folder. Every key has a default, shown
here, so the file may be left out. A mistake is reported with its line, and
stops every check: try a change with *nodecheck --dry-run*.

Times need a unit (90s, 2m), or are minutes as in Slurm. Relative paths start at
the file's folder. Put a value in quotes if it has a space followed by ; or #.

Every section but *nodecheck*, *xid* and *notify* is a check, and takes:

*mode* = enforce
	Or warn, which neither drains the node nor keeps it drained; or off.

*nodes*
	Limits the section to a list of nodes, such as gpu[01-04].

*kernel-log* and *disk* without a name have only these, which cover every *log*
and *disk* section. There may be 64 *script*, *log*, *daemon*, *link* and
*hardware* sections in all.

# SECTIONS

## [nodecheck]

*slurm_conf*
	Slurm's settings, if not $SLURM_CONF, the usual file or the configless copy.

*state_dir* = /run/nodecheck
	On a local filesystem, and writable only by root.

*metrics_file*
	For Prometheus. The default is nodecheck.prom in *state_dir*.

*history_file* = /var/lib/nodecheck/history.jsonl
	With another *state_dir*, the default is history.jsonl in that.

*proc_root* = /proc, *sys_root* = /sys, *kernel_log* = /dev/kmsg
	Other trees, and a text file that may be rotated, for containers and tests.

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

*nvml_library* = libnvidia-ml.so.1
	A name for the loader to find, a path, or none.

*publish_use* = yes
	Whether to put the cards' use into the node's Extra field, where that is free.

## [stray]

*gpu_time* = 1m, *cpu_time* = 30m
	The age at which a process with a GPU is reported, and the CPU time at
	which a busy one is.

*min_uid* = 1000, *ignore* = nvidia-smi, nvtop, nvitop, gpustat
	The first uid of a person, and process names that are never reported.
	Switch the check off on login nodes.

## [disk NAME]

Any such section replaces the defaults, which are *system*, *local* with *drain*
= never, and *shared*. At most 64 filesystems are checked.

*path*
	A folder, or a group. *system* is what holds /, /tmp and /var. *local* is
	ext4, XFS, Btrfs, ZFS, F2FS and bcachefs, but no loop devices or removable
	media. *shared* is network filesystems, and root's FUSE mounts.

	Groups leave out users' own mounts, mount points that another section names,
	and mounts that were read-only whenever a run saw them. A filesystem in two
	groups belongs to the first.

*warn* = 85%, *drain* = 95%
	In use (90%), left (20G free, 5% free), or never. A drain lasts until the
	warning clears. A lone *drain* gets a *warn* at least five points earlier, or
	at twice the free space. A lone *warn* that is a size, or 95% and more, never
	drains.

*inodes_warn*, *inodes_drain*
	The same for inodes (90%, 5000 free). By default they follow *warn* and
	*drain*, where those are percentages.

*mounted* = no, *type*
	Whether the path must be a mount point, and of which type; nfs includes nfs4.

*writable* = yes
	Whether read-only is a fault.

*mode*
	A shared filesystem only warns, unless this is enforce. To hear of it once,
	limit its section to one node.

## [hardware], [hardware NAME]

*cpus*, *memory*
	The least that must be online. By default, the node's CPUs and RealMemory.

## [daemon NAME]

*process* = _NAME_
	As *ps -e* shows it. The first 15 bytes count.

*user*
	Who must run it. Without this, any user's process of that name will do.

## [link NAME]

*device* = _NAME_
	An interface (eth0), an InfiniBand adapter or port (mlx5_0, mlx5_0:1), or
	infiniband for any such port. It must be up or active.

*rate*
	The least that it may run at, in Gb/s.

## [log NAME]

*match*
	An extended regular expression, for a kernel message without its time. Start
	it with ^, since the kernel quotes names that users choose.

*verdict* = warn
	drain holds until a reboot or an admin's undrain. ok hides the message from
	every other pattern, the built-in ones too.

## [script NAME]

*command*
	A line for /bin/sh, run in the folder of this file with only PATH,
	SLURMD_NODENAME and SLURM_CONF set. It exits with 0 for ok, 1 for warn and 2
	for drain; any other end is unknown. The message is the first line of its
	output, or else of its errors.

	This file, the programs and scripts that the line names, and the folders
	above them must belong to root or to this file's owner, and be writable by
	no group or others; sticky folders may be. Otherwise the line is not run, and
	is unknown. What the line computes, or a script goes on to run, is not seen.

*timeout* = 5s
	At most 30s. It is then killed, as it is after 16 MiB of output. Children
	that outlive it are killed, with a warning.

*drain_on_failure* = no
	With yes, every end other than exit code 0 drains, as in NHC.

## [notify]

*url* or *url_file*, *format* = slack or json, *ca_file*
	A webhook that hears of changes. *url_file* keeps the URL where only root
	reads it. Posts that fail are logged to syslog, and retried by later runs.

# SEE ALSO

*nodecheck*(8)
