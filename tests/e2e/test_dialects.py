"""Muster in the place of mpirun and mpiexec: what existing scripts and tools pass."""

import os
import re
import shlex

import pytest

from tests.e2e.harness import PROGRAMS, need, need_program, program, with_mpis
from tests.kit.mpis import MPICH4, OPENMPI4, OPENMPI5, world_lines
from tests.kit.paths import ROOT


@pytest.fixture
def shims(muster):
    """Puts the shims first on PATH."""
    folder = muster.path.parents[1] / "libexec/muster/shims"
    muster.env["PATH"] = f"{folder}:{muster.env['PATH']}"
    return folder


def script(muster, line, **options):
    result = muster.shell(line, **options)
    assert result.status == 0, result
    return result


def planned_hosts(muster, line, **options):
    plan = muster.json("--dry-run", "--json", *shlex.split(line), "true", **options)
    return "".join(rank["host"] for rank in plan["ranks"])


CMAKE_PROJECT = """
cmake_minimum_required(VERSION 3.18)
project(user C)
find_package(MPI REQUIRED)
add_executable(world {source})
target_link_libraries(world MPI::MPI_C)
enable_testing()
add_test(NAME world
  COMMAND ${{MPIEXEC_EXECUTABLE}} ${{MPIEXEC_NUMPROC_FLAG}} 3 $<TARGET_FILE:world>)
set_tests_properties(world PROPERTIES PASS_REGULAR_EXPRESSION "rank 2 of 3 sum 3")
"""


@pytest.mark.release_only
def test_cmake_finds_mpi_and_ctest_runs_through_the_shims(muster, shims):
    muster.write("CMakeLists.txt", CMAKE_PROJECT.format(source=PROGRAMS / "world.c"))
    line = "cmake -B b -G Ninja && cmake --build b && ctest --test-dir b --output-on-failure"
    assert "100% tests passed" in script(muster, line, timeout=200).out
    cache = (muster.cwd / "b/CMakeCache.txt").read_text()
    assert f"MPIEXEC_EXECUTABLE:FILEPATH={shims}/mpiexec\n" in cache


def test_horovod_in_open_mpis_style(muster, shims):
    result = script(
        muster,
        "mpirun --allow-run-as-root --tag-output -np 2 -H localhost:2 -bind-to none -map-by slot "
        "-mca pml ob1 -mca btl ^openib -mca plm_rsh_args '-p 2222' --timestamp-output "
        "--output-filename logs -x MINE -x NOT_SET "
        "sh -c 'echo $OMPI_COMM_WORLD_RANK $OMPI_MCA_btl $MINE'",
        env={"MINE": "yes"},
    )
    found = re.findall(r"(?m)^.*\d\d:\d\d:\d\d.*\[1,(\d)\]<stdout>:\1 \^openib yes$", result.out)
    assert sorted(found) == ["0", "1"], result
    assert (muster.cwd / "logs/1/rank.1/stdout").read_text().endswith("1 ^openib yes\n")


def test_horovod_in_hydras_style_and_parsl(muster, shims):
    script(
        muster,
        "mpiexec -l -np 4 -ppn 2 -hosts a,b -launcher fork -genv K=V -iface lo "
        "-outfile-pattern out.%h.%r sh -c 'echo $K $MPI_LOCALRANKID'",
    )
    files = {path.name: path.read_text() for path in muster.cwd.iterdir()}
    assert files == {f"out.{'aabb'[rank]}.{rank}": f"[{rank}] V {rank % 2}\n" for rank in range(4)}


@pytest.mark.parametrize("line", ["mpirun --version", "mpiexec -version", "muster -V"])
def test_the_version_says_whose_options_work(muster, shims, line):
    first, second = script(muster, line).out.splitlines()
    assert re.fullmatch(r"Muster \d+\.\d+\.\d+", first)
    assert all(name in second for name in ("Open MPI", "MPICH", "HYDRA")) and "Intel" not in second


@pytest.mark.parametrize(
    ("hostfile", "variables"),
    [
        ("OMPI_MCA_orte_default_hostfile", {"OMPI_MCA_orte_set_default_slots": 2}),
        ("HYDRA_HOST_FILE", {}),
        ("I_MPI_HYDRA_HOST_FILE", {"I_MPI_PERHOST": 2}),
    ],
)
def test_kubeflow_names_hosts_only_through_variables(muster, hostfile, variables):
    path = muster.write("hostfile", "a\nb\n" if variables else "a:2\nb:2\n")
    assert planned_hosts(muster, "", env={hostfile: path, **variables}) == "aabb"
    assert planned_hosts(muster, "-H c", env={hostfile: path}) == "c"


@pytest.mark.parametrize("name", ["OMPI_MCA_plm_rsh_args", "HYDRA_LAUNCH_EXTRA_ARGS"])
def test_kubeflows_arguments_reach_the_remote_shell(muster, name):
    shell = muster.write("shell", '#!/bin/sh\necho "$*" >words\nexit 1\n', executable=True)
    result = muster.run("-launcher-exec", shell, "-H", "a", "true", env={name: "-o Attempts=10"})
    assert result.status == 125, result
    assert re.search(r"-o Attempts=10 (.* )?a ", (muster.cwd / "words").read_text())


def test_petscs_configure(muster, shims):
    assert "--oversubscribe" in script(muster, "mpiexec -help all").out
    for personality, own, other in (
        ("ompi", "OMPI_COMM_WORLD_SIZE=1", "MPIR_CVAR_CH3"),
        ("hydra", "PMI_SIZE=1", "OMPI_COMM_WORLD"),
    ):
        line = f"MUSTER_PERSONALITY={personality} mpiexec -n 1 printenv"
        variables = script(muster, line).out
        assert own in variables and other not in variables


@with_mpis("openmpi5", "mpich5")
def test_mpi_pytest_launches_from_a_process_that_has_called_mpi_init(muster, shims, mpi):
    report = "print(end=f'{MPI.COMM_WORLD.size} {os.getenv(\"K\")}\\n')"
    child = [str(mpi.python), "-c", f"from mpi4py import MPI; import os; {report}"]
    words = [f"{shims}/mpiexec", "-n", "1", "-x", "K=1", *child, ":", "-n", "1", *child]
    parent = f"from mpi4py import MPI; import subprocess; subprocess.run({words!r}, check=True)"
    result = muster.ok("-n", 1, mpi.python, "-c", parent, timeout=60)
    assert result.lines == ["2 1", "2 1"], result


def test_radical_pilot_and_libensemble(muster, shims, cores):
    muster.write("machines", "a\nb\nb\na\n")
    assert planned_hosts(muster, "-host a,a -n 2") == "aa"
    assert planned_hosts(muster, "-machinefile machines -n 4") == "abba"
    assert planned_hosts(muster, "-machinefile machines -npernode 1") == "ab"
    line = "mpiexec -n 1 -envlist A,B sh -c 'echo $A$B$C'"
    assert script(muster, line, env={"A": 1, "B": 2, "C": 3}).out == "12\n"
    line = (
        f"mpirun -n {cores} --cpus-per-proc 2 --bind-to hwthread:overload-allowed "
        "--use-hwthread-cpus nproc"
    )
    assert script(muster, line).lines == [str(min(2, len(os.sched_getaffinity(0))))] * cores


@pytest.mark.parametrize(
    ("options", "size"),
    [
        ("--map-by ppr:4:node", 4),
        ("--map-by socket:PE=1 -n 1", 1),
        ("--map-by :OVERSUBSCRIBE -n 9", 9),
        ("-npersocket 3 -n 3", 3),
    ],
)
@pytest.mark.parametrize("display", ["--display-map", "--report-bindings"])
def test_nccl_tests_sagemaker_and_precice(muster, alone, shims, options, size, display):
    result = script(muster, f"mpirun {options} {display} printenv MUSTER_SIZE")
    assert result.lines == [str(size)] * size and result.err.count("  rank ") == size


@pytest.mark.parametrize(
    "variables",
    [
        {"OMPI_MCA_plm": "isolated", "OMPI_MCA_rmaps_base_oversubscribe": "yes"},
        {"HYDRA_LAUNCHER": "fork"},
    ],
)
def test_conda_forges_wrappers(muster, shims, variables):
    library = MPICH4 if "HYDRA_LAUNCHER" in variables else OPENMPI4
    result = script(muster, f"mpiexec -n 3 {program('world', library)}", env=variables)
    assert result.lines == world_lines(3)


def test_open_mpi_5s_own_mpirun_runs_muster(muster):
    need(OPENMPI5.installed, OPENMPI5.title)
    world = ["sh", "-c", f"printenv MUSTER_SIZE && exec {program('world', OPENMPI5)}"]
    words = [OPENMPI5.tool("mpirun"), "-n", 2, *world]
    result = muster.sandbox.run(words, env={"OMPI_PRTERUN": muster.path})
    assert (result.status, result.lines) == (0, ["2", "2", *world_lines(2)]), result


@pytest.mark.parametrize("option", ["--app", "-configfile"])
def test_sections_come_from_a_file(muster, option):
    muster.write("apps", "# two\r\n-genv A 1\r\n-n 1 printenv A\r\n\r\n-n 2 echo 'a  b'")
    assert muster.ok(option, "apps", "-l").lines == ["[0] 1", "[1] a  b", "[2] a  b"]
    muster.write("apps", "-n 1 true\n-n lots true\n")
    result = muster.run(option, "apps")
    assert result.status == 2 and "apps:2: -n: 'lots'" in result.err, result


def test_parameters_come_from_files(muster):
    (muster.sandbox.home / ".openmpi").mkdir()
    (muster.sandbox.home / ".openmpi/mca-params.conf").write_text("orte_tag_output = 1 # mine\n")
    muster.write("tuning", "btl = self\n--mca pml ob1 -x A=1\n")
    result = muster.ok(
        "--tune", "tuning", "-n", 1, "sh", "-c", "echo $OMPI_MCA_btl $OMPI_MCA_pml $A"
    )
    assert result.out == "[1,0]<stdout>:self ob1 1\n"


def test_path_and_wdir(muster):
    muster.write("tools/where", "#!/bin/sh\npwd\n", executable=True)
    (muster.cwd / "there").mkdir()
    result = muster.ok("-n", 1, "-path", "tools", "-wdir", "there", "-genvnone", "where")
    assert result.out == f"{muster.cwd}/there\n"


def test_a_program_can_be_passed_a_colon(muster):
    assert muster.ok("--separator", "+", "-n", 1, "echo", "a", ":", "b").out == "a : b\n"


def test_torch_variables(muster):
    result = muster.ok("--torch", "-n", 2, "sh", "-c", "echo $RANK $WORLD_SIZE ${MASTER_PORT:+set}")
    assert result.lines == ["0 2 set", "1 2 set"]


@pytest.mark.parametrize(
    ("line", "hosts"),
    [
        ("-H a,b -n 5", "ababa"),
        ("--hostfile two -n 3", "aab"),
        ("--hostfile two -H b:3", "bbb"),
        ("--hostfile two -H +n1", "b"),
        ("-f two -ppn 1 -n 3", "aba"),
        ("-H b,a,b --map-by seq", "bab"),
        ("-H a -n 1 true : -H b -n 2", "abb"),
        ("-f two -n 3 true : -n 1", "aabb"),
    ],
)
def test_hosts_are_taken_in_order(muster, line, hosts):
    muster.write("two", b"\xef\xbb\xbfa\tslots=2 # first\r\n\r\nb:2")
    assert planned_hosts(muster, line) == hosts


@pytest.mark.parametrize(
    ("option", "content", "message"),
    [
        ("--hostfile", "a\nb slots=x\n", "file:2: 'x' is not a number"),
        ("--hostfile", "# nothing\n", "file: the file names no host"),
        (
            "--rankfile",
            "rank 0=localhost slot=9999\n",
            "file:1: on host localhost, there is no core",
        ),
        ("--app", "-n 1 echo 'open\n", "file:1: a ' is never closed"),
    ],
)
def test_a_bad_file_is_reported_by_line(muster, option, content, message):
    muster.write("file", content)
    result = muster.run(option, "file", *([] if option == "--app" else ["true"]))
    assert (result.status, result.out) == (2, "") and message in result.err, result


def test_every_option_of_the_peers_has_a_fate(muster):
    ours = set(re.findall(r"`--?([-\w]+)`", muster.ok("--help", "markdown").out))
    orte = muster.sandbox.run([OPENMPI4.tool("mpirun"), "--allow-run-as-root", "--help", "all"]).out
    theirs = set(re.findall(r"(?m)(?:^ {0,3}|\|)--?(\w[-\w]*)", orte))
    hydra = muster.sandbox.run([MPICH4.tool("mpiexec"), "--help"]).out
    theirs |= set(re.findall(r"(?m)(?:^ {4}|/)-(\w[-\w]*)", hydra))
    need(OPENMPI5.installed, OPENMPI5.title)
    prrte = muster.sandbox.run([OPENMPI5.tool("prterun"), "--help"]).out
    theirs |= set(re.findall(r'"--?(\w[-\w]*\w)[" ]', prrte))
    assert "runtime-options" in theirs and len(theirs) > 120 and theirs - ours == set()


def test_the_options_page_is_the_tables(muster):
    page = (ROOT / "docs/options.md").read_text()
    assert page == muster.ok("--help", "markdown").out, (
        "run: muster --help markdown >docs/options.md"
    )


def test_the_man_page_renders(muster):
    need_program("man")
    result = script(muster, "muster --help man | MANWIDTH=100 man --warnings -l -")
    assert result.err == "" and "--gpus-per-proc N" in result.out


def test_bash_completes_commands_options_and_values(muster):
    result = script(
        muster,
        """source <(muster --help bash)
        try() { COMP_CWORD=$1; _muster muster "$3" "$2"; echo "${COMPREPLY[*]}"; }
        try 1 muster stack; try 2 -l --gpus; try 2 --bind-to nu""",
    )
    commands, options, values = result.out.splitlines()
    assert "stacks" in commands.split() and (options, values) == ("--gpus-per-proc", "numa")


ZSH_COMPLETION = """
zmodload zsh/zpty
zpty shell zsh -f -i
zpty -w shell 'fpath=($PWD $fpath); autoload -U compinit; compinit -u -D'
zpty -w shell 'muster() { echo "got <$*>" }'
zpty -w shell $'muster --gpus-p\\t2 --bind-to nu\\t'
zpty -r shell text '*got <--*>*'
zpty -d shell
print -r -- $text
"""


@pytest.mark.release_only
def test_zsh_completes_options_and_values(muster):
    muster.write("_muster", muster.ok("--help", "zsh").out)
    result = muster.sandbox.run([need_program("zsh"), "-fc", ZSH_COMPLETION], env={"TERM": "dumb"})
    assert "got <--gpus-per-proc 2 --bind-to numa>" in result.out, result
