conduct-sweep(1)

# NAME

conduct-sweep - time a program over thread or rank counts, and plot its speed-up

# SYNOPSIS

*conduct sweep run* *--name* _name_ [_option_...] [_sbatch option_...] *--* _program_ [_argument_...]

*conduct sweep resume* _name_ [*--wait*] [_sbatch option_...]

*conduct sweep report* [_option_...] _name_|_file.csv_

*conduct sweep compare* [*--trim* _method_] _old_ _new_

# DESCRIPTION

*run* times a program several times at each count, in benchmark jobs on whole
nodes, and writes the samples, plots and a report into the new folder _name_.
Slurm and the rules try the request before anything is submitted. *{count}* in
the program or an argument stands for the count.

*resume* takes the samples that are missing after a failure, a time-out or a
cancellation. Its sbatch options are added for those jobs only. While the sweep
has jobs in the queue, it submits nothing.

*report* prints the statistics, and writes the sweep's report again. A CSV file
needs the columns _count_ and _seconds_.

*compare* says for each count whether _new_ is faster or slower than _old_, at
95% confidence, or that there is no clear difference. Each is a sweep or a CSV
file.

# OPTIONS OF RUN

*--mode* *openmp*|*mpi*|*offload*
	What is counted: threads (the default), ranks, or threads in a job with a GPU.

*--counts* _list_
	Such as "1 2 4 8" (the default) or 1-4,8. At most 256 counts.

*--samples* _n_
	Runs of each count: 10 by default, and at most 10000.

*--batch* _n_
	Samples of each count in one job: 5 by default. A sweep has at most 100 jobs.

*--warmup* _n_
	Untimed runs of each count at the start of each job: none by default.

*--local*
	Run here and now, without Slurm.

*--wait*
	Show the progress, then the report. Ctrl-C ends only the waiting.

*--copy* _file_
	Copy a file or folder to each node's scratch disk, run there, and remove it
	all afterwards. May be repeated.

*--metric* _name_=_regex_
	Take a figure from the last line of the output that has it, by the first
	group of an extended regular expression. *\\d* is a digit. A figure called
	_seconds_, _time_ or _tempo_ replaces the measured time. May be repeated.

*--header* _names_
	Take figures from the last row of that shape that the program prints, such
	as "N,Time".

*--mail* _address_
	Send the report through *sendmail*(8) on the last job's node.

*--mpi* _type_
	The *--mpi* of *srun*(1), or with *--local* the mpiexec program. By default
	the first under which the ranks form one job.

Other options go to *sbatch*(1), except *--array*, *--chdir*, *--clusters*,
*--error*, *--export*, *--job-name*, *--ntasks*, *--output*, *--oversubscribe*,
*--test-only* and *--wrap*. *--time* is that of each job.

# OPTIONS OF REPORT

*--trim* *none*|*iqr*|*far*|*mad*|*oesa*
	Drop outliers first. The intervals then hold the truth less often than 95%.

*--json*
	Print one JSON object, and leave the sweep's folder alone.

*--out* _folder_
	Write the files there. Without it, a CSV file gets only the tables.

*--mail* _address_
	Send the report now.

*--peak* _gflops_
	Show the counted GFLOP/s as a share of this peak too.

# EXIT STATUS

*0*
	The jobs are submitted, no sample failed, or the comparison was made.

*1*
	A sample failed and has not been repeated. After *--wait* or *--local*, also
	if one is missing.

*2*
	Bad usage, a refused request, or a file that cannot be used.

# ENVIRONMENT

*OMP_PROC_BIND*, *OMP_PLACES*, *OMP_DYNAMIC*, *OMP_TARGET_OFFLOAD*, *SLURM_CPU_BIND*
	Your values win over the sweep's. So does *OMP_NUM_THREADS* for ranks.

*SLURM_TMPDIR*, *TMPDIR*
	The first that is set in the job is the scratch disk, or else _/tmp_.

*CONDUCT_TAGS*
	Tags for the sweep's jobs, which *resume* uses again.

# FILES

_name/samples.csv_
	One row for each run.

_name/summary.csv_, _name/report.html_, _name/\*.svg_
	The statistics, the report and its plots.

_name/sweep.json_, _name/hosts.jsonl_
	What was run, and on which machines.

_name/output/_, _name/job-ID.log_
	What each run printed, and any trouble of each job.

# EXAMPLES

```
conduct sweep run --name scaling --counts "1 2 4 8 16" --wait -- ./heat 4000
conduct sweep run --name strong --mode mpi --counts "8 16 32" -N 2 -t 60 -- ./ring
conduct sweep resume strong --time=120
conduct sweep compare scaling scaling-tiled
```

# SEE ALSO

*conduct*(1), *sbatch*(1), *srun*(1)
