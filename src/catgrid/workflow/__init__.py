"""From a request to published results: in this process, or as Snakemake's jobs."""
