conduct-data(1)

# NAME

conduct-data - ask whether the lab has a dataset, and find those stored twice

# SYNOPSIS

*conduct data find* [*--path*|*--json*] [*--no-check*] _NAME_|_URL_|_PATH_

*conduct data add* _PATH_ *--name* _NAME_ [_OPTION_...]

*conduct data update* _NAME_[@_VERSION_] [_PATH_] [_OPTION_...]

*conduct data remove* _NAME_[@_VERSION_]

*conduct data list* [*--markdown*|*--json*] [*--no-check*]

*conduct data duplicates* [*--all*|*--json*] [*--no-cache*] [*--threads* _N_] _DIR_...

# DESCRIPTION

Before you download a dataset, ask whether the lab has it. Once you have one,
say so:

```
conduct data find imagenet
./download-imagenet.sh /data/imagenet
conduct data add /data/imagenet --name ImageNet-1k
```

No command deletes, links or changes any data.

# COMMANDS

*find*
	Look in the register for a name, however it is spelt; for a source URL; or
	for the content of a folder or file, under any name. Print where the data is
	and how to link to it.

*add*
	Read a folder or a file for its fingerprint, and register it. Warn if the
	same content is already registered.

*update*
	Change your entry; root can change any. With a _PATH_, or with no option,
	also record the data as it is now.

*remove*
	Take your entry out of the register. Root and the owner of the register's
	folder can remove any.

*list*
	Print the register, and mark the datasets that have moved or changed.

*duplicates*
	Show the topmost equal folders, then equal files, then folders that are
	mostly the same, with their owners and the space that would be freed. It
	needs no settings and no Slurm. It follows no symbolic link beneath a _DIR_,
	stays on its filesystem, and counts neither hard links nor shared blocks. It
	keeps the access times of your own files, and as root those of all.

# OPTIONS

*--name* _NAME_, *--version* _VERSION_
	What people call the dataset. Several versions can share a name.

*--source* _URL_, *--description* _TEXT_
	Where it came from, and what it holds. Everyone can read both.

*--path*
	Print only the dataset's path. It is an error if two different datasets
	match.

*--no-check*
	Do not look at the datasets, which takes a *stat*(2) of each file.

*--markdown*
	Print a table for a wiki.

*--json*
	Print one JSON object.

*--all*
	List every copy, not only the largest savings.

*--no-cache*
	Neither use nor keep the hashes of earlier scans.

*--threads* _N_
	Read _N_ files at once. The default is 8; try 1 on a single spinning disk.

*--config* _FILE_
	Read these settings, instead of conduct.conf beside slurm.conf.

# EXIT STATUS

*0*
	Success. For *find*, the lab has the dataset.

*1*
	*find* knows of no copy, or only of one that is missing or has lost more than
	a tenth of its bytes.

*2*
	Bad usage, a refusal, or the command could not tell.

# FILES

_conduct.conf_
	*register* under *[data]* names a shared folder of mode 1777, which holds one
	JSON file for each entry.

_~/.cache/conduct_
	The hashes of earlier scans, which can be deleted at any time.
	*XDG_CACHE_HOME* replaces _~/.cache_.

# SEE ALSO

*conduct*(1), *conduct.conf*(5), *nodecheck*(8), and docs/data.md in the source
