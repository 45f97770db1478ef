cores: all
keep-going: true
scheduler: greedy
quiet: [rules, host, reason]
# An output's path holds a hash of its recipe, and the workflow takes a lock that ends with its
# process. So nothing depends on .snakemake/, and a killed run needs no --unlock.
nolock: true
rerun-incomplete: true
rerun-triggers: [mtime]
