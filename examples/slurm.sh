#!/bin/bash
#SBATCH --ntasks=64 --cpus-per-task=1 --time=01:00:00
# One job holds the scheduler, the workers and the study. Submit it again to continue.
address=tcp://$(hostname):8786
dask scheduler --host "$(hostname)" --port 8786 --no-dashboard &
srun dask worker "$address" --nworkers 1 --nthreads 1 --no-dashboard &
sleep 20
conformal-study run study.toml --scheduler "$address"
