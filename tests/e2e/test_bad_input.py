"""Bad input gets one error that names the cause, and the documented status. No rank starts."""

import pytest

START = ["touch", "started"]


def refused(muster, words, status, named, **options):
    result = muster.run(*words, **options)
    assert (result.status, result.out) == (status, ""), result
    assert result.err.startswith("muster: ") and result.err.count("muster: ") == 1, result
    assert named in result.err, result
    assert not (muster.cwd / "started").exists()


@pytest.mark.parametrize(
    ("option", "value"),
    [
        ("-n", "0"),
        ("-n", "lots"),
        ("-n", "-1"),
        ("-n", "2x"),
        ("-n", "1.5"),
        ("-n", "4294967298"),
        ("-n", "99999999999999999999"),
        ("--timeout", "soon"),
        ("--timeout", "nan"),
        ("--grace", "-1"),
        ("--stdin", "most"),
        ("--stdin", "70000"),
        ("-x", "=value"),
        ("-wdir", "/no/such/folder"),
    ],
)
def test_bad_value(muster, option, value):
    refused(muster, [option, value, *START], 2, option if value == "=value" else value)


@pytest.mark.parametrize(
    ("words", "named"),
    [
        (["--no-such-option", *START], "--no-such-option"),
        (["-n", "", *START], "-n"),
        (["-n"], "-n"),
        (["-n", 2], "program"),
        (["-n", 1, *START, ":"], "program"),
        (["-n", 1, *START, ":", "-n", 1, ":", *START], "program"),
        (["-n", 1, *START, ":", "--no-such-option", *START], "--no-such-option"),
    ],
)
def test_bad_command_line(muster, words, named):
    refused(muster, words, 2, named)


def test_bad_time_limit_in_the_environment(muster):
    refused(muster, ["-n", 1, *START], 2, "MPIEXEC_TIMEOUT", env={"MPIEXEC_TIMEOUT": "soon"})


def test_more_ranks_than_a_host_can_hold(muster):
    refused(muster, ["-n", 1_000_000, *START], 2, "")


def test_no_arguments(muster):
    result = muster.run()
    assert (result.status, result.out) == (2, ""), result
    assert "muster" in result.err


@pytest.mark.parametrize("name", ["no-such-program", "./no-such-program", "/no/such/program"])
def test_missing_program(muster, name):
    refused(muster, ["-n", 8, name], 127, name)


def test_missing_program_in_a_later_section(muster):
    refused(muster, ["-n", 1, *START, ":", "-n", 1, "no-such-program"], 127, "no-such-program")


def test_program_that_is_not_executable(muster):
    muster.write("data", "#!/bin/sh\n")
    refused(muster, ["-n", 8, "./data"], 126, "data")


def test_program_that_is_a_folder(muster):
    (muster.cwd / "folder").mkdir()
    refused(muster, ["-n", 8, "./folder"], 126, "folder")


@pytest.mark.parametrize("line", ["#!/no/such/interpreter\n", "#!/bin/sh\r\n"])
def test_script_whose_interpreter_is_missing(muster, line):
    muster.write("script", line, executable=True)
    result = muster.run("-n", 8, "./script")
    assert result.status in (126, 127), result
    assert result.err.count("muster: ") == 1 and "interpreter" in result.err, result
