conduct.conf(5)

# NAME

conduct.conf - settings of slurm-conduct's plugin and command

# DESCRIPTION

_conduct.conf_ is an INI file in the folder of the _slurm.conf_ in use. Every key
has a default, so the file may be missing. An edit takes effect within a few
seconds. A mistake is reported with its line, in slurmctld's log and by
*conduct doctor*. After an edit that brings a new mistake, the earlier settings
stay in force. A controller that starts with one uses the lines that are sound.

Relative paths start at the file's folder. Sizes and times are written as for
Slurm, or as 20G, 90m and 8h. A comment starts with ; or #.

# [conduct]

*mode* = enforce
	enforce, warn or audit: no rule is stricter than this. Under audit no user
	notices the plugin, and *conduct report* shows who would have been refused.
	Under warn users are told, and their jobs still run as they were sent.

*policy_dir* = conduct.d
	The policies: one _RULE.lua_ for each rule.

*state_dir* = /var/lib/slurm/conduct
	Holds _decisions.jsonl_ and unsent notifications. SlurmUser must be able to
	write here.

*publish_dir*
	A folder on a shared filesystem, which SlurmUser can write. The controller
	keeps there the rules in force, without the webhook's URL, and recent runs and
	refusals, minding PrivateData. On a login node this key is all that
	_conduct.conf_ needs.

*metrics_file* = _conduct.prom_ in state_dir
	Metrics in Prometheus's text format.

*language* = en
	The language of what users read, from _messages/LANGUAGE.po_ in policy_dir.

*seats* = 100
	How many people can have GPU jobs at once, from 1 to 5000. After a change,
	put what *conduct slurm-conf* prints into _slurm.conf_.

*count_shared_gpus* = yes
	Whether a shard or mps request counts as one GPU on each of its nodes.

*judge_admins* = no
	Whether operators' edits of jobs are judged. Their submissions always are.

*time_budget* = 50ms
	Processor time for each call of a policy, at most 5s.

*memory_budget* = 64M
	Memory for each policy, from 1M to 4G.

# [gpu-memory]

_TYPE_ = _SIZE_, or _TYPE_@_NODES_ = _SIZE_
	The memory of a GPU type in _gres.conf_, instead of the built-in figure.

# [notify]

*url*, *url_file*
	A webhook that hears of exceptions and of trouble, or a file that holds its
	URL. Prefer the file: users can read _conduct.conf_.

*ca_file*
	The certificates to trust, for a server with a private one.

*format* = slack
	slack or json.

# [RULE]

Each rule has a section named after its policy. Every rule takes the keys below.
*conduct rules* shows each rule's own settings, and the manual in
_/usr/share/doc/slurm-conduct_ describes them.

*mode* = enforce
	enforce, warn, audit (log only) or off.

*on_error* = skip
	skip or reject: what becomes of a job on which the policy fails.

*waivable*
	Whether *--comment="exception=*_reason_*"* waives the rule. The policy gives the
	default, and may forbid it.

*link*
	A page about the rule, shown with its messages.

*only_partitions*, *except_partitions*
	Lists: where the rule holds, and where it does not. A job is judged if any of
	its partitions is in scope, also when an edit moves it there.

# [grant NAME]

A grant gives some people other settings, or an exemption, for a while.

*user*, *group*, *account*
	Lists of names, at least one of the three. A job must match each list that is
	given. An account alone needs AccountingStorageEnforce in _slurm.conf_.

*until*
	The last day, as YYYY-MM-DD. Required.

*exempt*
	A list of rules that do not apply.

_RULE_._KEY_
	Another value for one of a rule's own settings.

# [data]

The register of datasets. See *conduct-data*(1).

# [program NAME]

A program that the job page offers. See *conduct-web*(1).

# EXAMPLE

```
[gpu-limit]
max = 3

[grant thesis]
user = alice
until = 2030-06-30
gpu-limit.max = 4
```

# SEE ALSO

*conduct*(1), *conduct-data*(1), *conduct-web*(1), *nodecheck.conf*(5),
*slurm.conf*(5)
