#!/bin/bash
# Usage: sbatch [--array=0-N] background.sbatch PROGRAM [ARGUMENT...]
#
# Keeps idle GPUs busy, one for each task of the array. A task runs `PROGRAM ARGUMENT... TASK UNIT`
# for UNIT = 0, 1, 2 and so on, until the program fails or the job is cancelled. When the task has
# had to yield, it starts again with the unit that was cut short, so keep units to a few minutes.
#
#SBATCH --job-name=background
#SBATCH --partition=idle
#SBATCH --array=0-7
#SBATCH --gpus=1
#SBATCH --mem=4G
#SBATCH --time=1-00:00:00
#SBATCH --requeue
#SBATCH --signal=B:USR1@120
#SBATCH --output=background-%A_%a.log
#SBATCH --open-mode=append
set -euo pipefail

program=${1:?name the program that does one unit of work}
task=$SLURM_ARRAY_TASK_ID
progress=background-${SLURM_ARRAY_JOB_ID}_$task.next

# Slurm requeues a job that yields, but not one that runs out of time. The signal comes before that.
trap 'scontrol requeue "${SLURM_ARRAY_JOB_ID}_$task"' USR1

unit=0
[[ ! -f $progress ]] || unit=$(<"$progress")
while :; do
    # In the background, because bash runs no trap while a command is in the foreground.
    "$program" "${@:2}" "$task" "$unit" &
    wait $!
    unit=$((unit + 1))
    echo "$unit" >"$progress.new"
    mv "$progress.new" "$progress"
done
