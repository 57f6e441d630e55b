# The shims, the man page and the completions.
