"""Many mixed jobs with seeded faults. `make soak` runs it."""
