#!/bin/bash
#SBATCH --job-name=resnet-sweep
#SBATCH --gres=gpu:1
#SBATCH --cpus-per-task=4
#SBATCH --mem=8G
#SBATCH --time=12:00:00
#SBATCH --output=logs/%x-%j.out

# The benchmark's job. It only sleeps: the rest is there for the policies to read.
[[ -n ${BENCH_REALLY_TRAIN:-} ]] || exec sleep 3600

set -euo pipefail
module purge
module load cuda/12.4 cudnn/9.1
eval "$(conda shell.bash hook)"
conda activate vision

export OMP_NUM_THREADS=$SLURM_CPUS_PER_TASK
export WANDB_MODE=offline
run=$HOME/runs/$SLURM_JOB_NAME-$SLURM_JOB_ID
scratch=/scratch/$USER/$SLURM_JOB_ID
mkdir -p "$run" "$scratch"
trap 'rm -rf "$scratch"' EXIT

echo "Job $SLURM_JOB_ID on $(hostname), GPU $CUDA_VISIBLE_DEVICES"
nvidia-smi --query-gpu=name,memory.total --format=csv

# The shared disk is too slow for many small files.
tar -xf /data/images/train.tar -C "$scratch"
tar -xf /data/images/val.tar -C "$scratch"

srun python train.py \
    --data "$scratch" --output "$run" \
    --model resnet50 --epochs 90 --batch-size 256 \
    --learning-rate 0.1 --weight-decay 1e-4 \
    --workers "$SLURM_CPUS_PER_TASK" --seed "$SLURM_JOB_ID"

python evaluate.py --checkpoint "$run/best.pt" --data "$scratch/val" | tee "$run/result.txt"
