"""From a config to result files: config -> plan -> runner -> store."""
