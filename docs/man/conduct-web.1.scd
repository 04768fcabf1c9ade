conduct-web(1)

# NAME

conduct-web - serve a page on which to write, check, submit and follow jobs

# SYNOPSIS

*conduct web* [*--port* _n_] [_option_...]

*conduct web* *--socket* _path_ [*--proxy-user* _name_] [_option_...]

# DESCRIPTION

The page has a form that writes a batch script, which this site's rules judge as
it is typed. It submits the job, and shows its state, output and results. It
also shows the cluster's GPUs, the rules and the register of datasets.

The server acts as the user who runs it, who may not be root. It runs until it
gets SIGINT, SIGTERM or SIGHUP. Jobs go on without it.

On a port it listens on 127.0.0.1, and prints a link with a token. Whoever has
the link and can reach the port acts as that user.

On a socket it answers only that user and the site's authenticating proxy, which
must set *X-Remote-User* to the user's name. Units for *systemd*(1) and an
example for *nginx*(8) are in _share/slurm-conduct/web_.

# OPTIONS

*--port* _n_
	The port, instead of any free one.

*--socket* _path_
	Listen on a Unix socket, of mode 0600, or 0660 with *--proxy-user*. A socket
	that systemd passes is used in its place.

*--proxy-user* _name_
	The user that the proxy runs as.

*--jobs-dir* _dir_
	Where each job gets its folder. The nodes must see it under the same path.
	The default is _~/conduct-jobs_.

*--max-upload* _size_
	The largest file that can be uploaded. The default is 1G.

# SETTINGS

Each *[program* _NAME_*]* in _conduct.conf_ is a choice in the form.

*command*
	Required. Shell code, which the user's arguments follow.

*setup*
	A line of shell code before it.

*description*
	Shown under the choice.

*arguments*, *time*, *memory*, *cpus*, *gpus*, *gpu_memory*, *partition*, *features*
	What choosing it fills in.

# EXIT STATUS

*0*
	It was stopped by a signal.

*2*
	Bad usage, or it could not start.

# ENVIRONMENT

*SLURM_CONF*
	The _slurm.conf_ in use. _conduct.conf_ is in its folder.

*HOME*
	Holds _conduct-jobs_.

*PATH*
	Where *sbatch*(1) is found.

Jobs get the first two, and no other variable of the server.

# EXAMPLES

From your own computer, then open the link that it prints:

```
ssh -t -L 8642:127.0.0.1:8642 CLUSTER conduct web --port 8642
```

# SEE ALSO

*conduct*(1), *conduct.conf*(5), *sbatch*(1)
