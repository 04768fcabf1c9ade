nodecheck(8)

# NAME

nodecheck - drain a Slurm node for hung GPU tasks and full disks, and undrain it

# SYNOPSIS

*nodecheck* [*--config* _FILE_] [*--dry-run*] [*--json*]

*nodecheck* *--scan-log* _FILE_ [*--config* _FILE_] [*--json*]

*nodecheck usage* _PATH_ [*--older-than* _DAYS_] [*--json*]

# DESCRIPTION

*nodecheck* is Slurm's *HealthCheckProgram*, and can also be its
*UnkillableStepProgram*. It looks for tasks hung in the NVIDIA driver, GPU
faults in the kernel log, missing GPUs, full or broken filesystems, and users'
work outside Slurm. A run ends within 15 seconds, whatever hangs.

It drains the node with a reason that starts with "nodecheck:", and lifts that
drain, or Slurm's "Kill task failed", after three clean runs. It never
overwrites or lifts an admin's drain. A fatal GPU event holds until a reboot or
an admin's undrain.

# OPTIONS

*--config* _FILE_
	Read these settings, instead of nodecheck.conf in Slurm's folder.

*--dry-run*
	Say what would be done, and change nothing.

*--json*
	Print one JSON object instead of a table.

*--scan-log* _FILE_
	Judge a saved log from dmesg, journalctl or syslog; - is standard input.

*usage* _PATH_
	List the space that each owner uses, and the largest untouched data.

*--older-than* _DAYS_
	What counts as untouched. The default is 90.

# EXIT STATUS

0 for ok or warn, 1 for drain, 2 for bad usage or settings, 3 for unknown.

# ENVIRONMENT

*SLURMD_NODENAME*
	The node's name. Otherwise the one that slurmd last gave, or the host's.

*SLURM_CONF*
	Slurm's settings, beside which nodecheck.conf is looked for.

# FILES

_/etc/slurm/nodecheck.conf_
	The settings, which may be left out.

_/run/nodecheck/_
	What a run leaves for the next, unsent notices, and the metrics.

# SEE ALSO

*nodecheck.conf*(5), *slurm.conf*(5), and nodecheck.md in the documentation,
which says what to do about each finding.
