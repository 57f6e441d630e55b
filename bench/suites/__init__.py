"""Each module here is a suite. It has a TITLE, and `rows(bench: Bench) -> Iterator[Row]`.

Suites stand in the table by their ORDER (50 if they have none), then by name.
"""
