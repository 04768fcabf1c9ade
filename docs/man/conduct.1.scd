conduct(1)

# NAME

conduct - try, test and explain the rules that Slurm applies to every job

# SYNOPSIS

*conduct status* [*--user* _name_] [_option_...] [_job_...]

*conduct usage* [*--user* _name_] [_option_...] [_job_]

*conduct check* [_option_...] [_sbatch option_...] [_script_ [_argument_...]]

*conduct test* [_option_...] [_rule_...]

*conduct rules* [_option_...] [_rule_]

*conduct grant* [*list*]

*conduct grant add* _name_ *--user* _users_ *--until* _when_ [_rule_._key_=_value_...]

*conduct grant end* _name_

*conduct sweep*|*data*|*web* [_argument_...]

*conduct replay*|*report* [_option_...] [_log_...]

*conduct doctor*|*slurm-conf*|*snapshot* [_option_...]

# DESCRIPTION

*conduct* runs the engine of the job_submit/conduct plugin outside the
controller. Any user can run it, but only root, SlurmUser and its group can read
the log. *conduct* _command_ *--help* gives a command's options, with examples.

# COMMANDS

*status*
	Shows the cards, who holds them and how much they use them, and for each
	waiting job what it waits for and by when it should start. A _job_ is an id
	as *squeue*(1) shows it.

*check*
	Shows the verdict and the rewrites for a job, rule by rule, and what its
	owner would read. *sbatch*(1) reads the options and the script, and nothing
	is submitted. conduct's own options come first. It also says when Slurm
	itself would refuse the job, and names the types, partitions or sizes that
	exist.

*test*
	Runs the examples in _RULE.examples_ beside each policy, with the default
	settings, on a sample cluster.

*rules*
	Prints the rules in force, with their reasons, settings and grants.

*grant*
	Lists, adds or ends the grants in _conduct.conf_, which give some people
	other settings or an exemption up to and including a day. It checks the names
	and the date, and keeps the file's comments, owner and mode.

*sweep*
	Times a program over thread or rank counts. See *conduct-sweep*(1).

*data*
	Finds a dataset in the lab's register, or those that are stored twice. See
	*conduct-data*(1).

*web*
	Serves a page on which to write, check, submit and follow jobs. See
	*conduct-web*(1).

*replay*
	Lists the logged requests that other policies or settings would decide
	differently.

*report*
	Sums up the log: exceptions, who was or would have been refused, GPU-hours
	held and used, and time waited.

*usage*
	Shows how your runs of the last 30 days, or those of one _job_, used their
	GPUs, and what to ask for next. Exits with 1 if the log has no run of _job_.

*doctor*
	Finds what would stop slurmctld from starting, or a rule from working, and
	gives each fix. Run it on the controller's machine before a restart.

*slurm-conf*
	Prints the lines to add at the end of _slurm.conf_, merged with the values
	that it has now.

*snapshot*
	Prints the running cluster's partitions and nodes as JSON.

Unless a _log_ is named, *replay*, *report* and *usage* read _decisions.jsonl_ in
*state_dir*, and the rotated logs beside it. *-* is standard input.

Apart from *sweep* and *web*, only *status*, *snapshot*, and *check* without
*--snapshot*, need a controller.

# OPTIONS

*sweep*, *data* and *web* have their own.

*--config* _file_
	Settings to use instead of _conduct.conf_. Not for *snapshot*.

*--policies* _dir_
	A folder of policies that replaces the one in force, so start from a copy of
	that. Not for *status*, *usage*, *grant*, *report* or *snapshot*.

*--snapshot* _file_
	For *check* and *test*: the cluster, as *conduct snapshot* saved it.

*--json*
	For *status*, *usage*, *check*, *rules*, *grant list*, *doctor*, *replay* and
	*report*: print one JSON object.

*--html*
	For *report*: print one page with charts, which needs no other file.

*--user* _name_
	For *status* and *usage*: only this person's jobs, and all of them.

*--user* _users_, *--group* _groups_, *--account* _accounts_
	For *grant add*: whom it is for. A job must match each that is given.

*--exempt* _rules_
	For *grant add*: the rules that do not apply to them.

*--markdown*
	For *rules*: print a page for a wiki.

*--since* _when_, *--until* _when_
	For *replay* and *report*: a date (2025-03-01), a moment
	(2025-03-01T09:30:00Z) or a time ago (7d). *usage* takes *--since*. For
	*grant add*, *--until* is the last day: a date, or a time from now (7d).

# EXIT STATUS

*0*
	The job is accepted, the examples pass, the set-up is healthy, or nothing
	differs.

*1*
	The job is refused or is not in the queue, an example fails, there is a
	problem, or a decision differs.

*2*
	Bad usage, or the command could not tell.

# ENVIRONMENT

*SLURM_CONF*
	The _slurm.conf_ in use. _conduct.conf_ is in its folder.

*CONDUCT_CONF*
	The _conduct.conf_ to use instead.

*NO_COLOR*
	If it is not empty, there is no colour even on a terminal.

# EXAMPLES

```
conduct status
conduct check --gpus=2 --time=1:00:00 --mem=16G train.sh
conduct grant add deadline --user ana --until 7d gpu-limit.max=4
conduct test --policies ./candidate
conduct replay --policies ./candidate --since 30d
conduct doctor && systemctl restart slurmctld
```

# SEE ALSO

*conduct-data*(1), *conduct-sweep*(1), *conduct-web*(1), *conduct.conf*(5),
*nodecheck*(8), *sbatch*(1), *slurm.conf*(5)
