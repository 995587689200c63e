#!/bin/bash
#SBATCH --nodes=2 --ntasks-per-node=4 --gpus-per-node=4 --time=02:00:00
#SBATCH --signal=USR1@120 --requeue
# sbatch train.sbatch JOB DIR. The job, its database and DIR must be on a shared file system.
# Two minutes before the time limit the ranks write a checkpoint and exit 75. Slurm does not requeue
# a job that reaches its limit, so this script does.
srun --mpi=pmix tft train "$1" --out "$2" --resume --device cuda
status=$?
if ((status == 75)); then
    scontrol requeue "$SLURM_JOB_ID"
fi
exit "$status"
