"""The library: `Table` and the functions. The command uses nothing else."""
