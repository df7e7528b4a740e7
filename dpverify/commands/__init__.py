"""The commands. Each imports its engines only when it runs, so that `--help` stays quick."""
