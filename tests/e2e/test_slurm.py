"""Jobs in the allocations of a real Slurm, and of other schedulers as their variables have them."""

import os
import re
import signal

import pytest

from tests.e2e.harness import program, wait_until
from tests.e2e.scripts import FOREVER, await_file, sh
from tests.kit.cluster import parent_of
from tests.kit.mpis import OPENMPI4, group_lines

SALLOC = ["salloc", "--quiet", "-N4"]
NODES = ["node1", "node2", "node3", "node4"]
READY = sh(f"echo ready; {FOREVER}")


def sbatch(slurm, options, script):
    """The output of a batch job. `sbatch --wait` would look only every few seconds."""
    slurm.write("job.sh", f"#!/bin/sh\n{script} >out 2>&1\necho $? >status\n")
    assert slurm.command("sbatch", "-o", "/dev/null", *options, "job.sh").finish().status == 0
    status = slurm.cwd / "status"
    wait_until(lambda: status.exists() and status.read_text(), "the batch job", timeout=40)
    output = (slurm.cwd / "out").read_text()
    assert status.read_text() == "0\n", output
    return sorted(output.splitlines())


def test_every_mpi_forms_one_world_in_salloc(slurm, mpi):
    result = slurm.ok(program("groups", mpi), under=[*SALLOC, "-n5"], timeout=40)
    assert result.lines == group_lines(["node1", *NODES])


def test_every_mpi_forms_one_world_in_sbatch(slurm, mpi):
    lines = sbatch(slurm, ["-N4", "-n5"], f"muster {program('groups', mpi)}")
    assert lines == group_lines(["node1", *NODES])


def test_ranks_do_not_all_take_the_batch_scripts_identity(slurm):
    script = "muster sh -c 'echo $SLURM_PROCID $SLURM_NTASKS $SLURM_NODEID $SLURMD_NODENAME'"
    expected = [f"{rank} 4 {rank} {name}" for rank, name in enumerate(NODES)]
    assert sbatch(slurm, ["-N4", "--ntasks-per-node=1", "-c2"], script) == expected


def test_one_srun_starts_a_tree_and_no_command_line_shows_the_key(slurm):
    job = slurm.start("--fanout", 2, *sh(f"echo ready; {await_file('go')}"), under=SALLOC)
    job.expect("ready", 4)
    assert len(slurm.cluster.login.run("squeue --steps -h").splitlines()) == 1
    lines = [line for host in slurm.cluster.hosts for line in host.processes().values()]
    assert not [line for line in lines if re.search(r"ssh|muster://|\w{32}", line)]
    inner, leaf = slurm.cluster.nodes[:2]
    assert inner.address in leaf.run("ss -Htp | grep muster")
    slurm.write("go", "")
    assert job.finish().status == 0


def test_nodes_that_cannot_reach_each_other_stay_with_the_head(slurm):
    inner, leaf = slurm.cluster.nodes[:2]
    with inner.firewall(f"ip saddr {leaf.address} reject with icmp type admin-prohibited"):
        assert slurm.ok("--fanout", 2, "uname", "-n", under=SALLOC).lines == NODES


def test_a_stranger_on_the_port_does_no_harm(slurm):
    late = slurm.write("late", f'#!/bin/sh\n{await_file(slurm.cwd / "go")}\nexec muster "$@"', True)
    job = slurm.start("--agent-path", late, "uname", "-n", under=SALLOC)
    login = slurm.cluster.login

    def ports():
        listing = slurm.command("ss", "-Hltnp").finish().out
        return re.findall(rf'{login.address}:(\d+) .*"muster"', listing)

    wait_until(ports, "the head's port")
    door = f"/dev/tcp/{login.address}/{ports()[0]}"
    silent = slurm.command("bash", "-c", f"exec 3<>{door}; echo GET / >{door}; echo in; {FOREVER}")
    silent.expect("in")
    slurm.write("go", "")
    assert job.finish().lines == NODES
    silent.close()


def test_a_node_without_muster_is_named(slurm):
    result = slurm.run(
        "--agent-path", "/run/local/muster", "true", under=SALLOC, env={"PATH": "/usr/bin"}
    )
    assert result.status == 125 and "it has no Muster at /run/local/muster" in result.err, result


@pytest.mark.parametrize("node", [2, 3], ids=["inner", "leaf"])
def test_a_dead_agent_fails_the_job_by_name(slurm, node):
    job = slurm.start("--fanout", 2, *READY, under=SALLOC)
    job.expect("ready", 4)
    os.kill(slurm.cluster.nodes[node].agent(), signal.SIGKILL)
    result = job.finish()
    assert result.status == 125 and f"lost host {NODES[node]}" in result.err, result


def test_killing_the_head_leaves_nothing_in_the_allocation(slurm):
    options = ["--fanout", 2, program("groups", OPENMPI4), "hold"]
    job = slurm.start(*options, under=SALLOC)
    job.expect("rank", 4)
    here = slurm.cluster.login.processes()
    (head,) = {parent_of(pid) for pid in here if here[pid].startswith("srun")} & {
        pid for pid in here if here[pid].startswith(str(slurm.path))
    }
    os.kill(head, signal.SIGKILL)
    assert job.finish().status == 125


@pytest.mark.parametrize("scheduler", ["PBS", "LSF", "Grid Engine"])
def test_other_schedulers_hosts_are_reached_by_ssh(login, scheduler):
    env = {
        "PBS": {
            "PBS_JOBID": 1,
            "PBS_ENVIRONMENT": "PBS_BATCH",
            "PBS_NODEFILE": login.write("pbs", "node1\nnode1\nnode2\n"),
        },
        "LSF": {"LSB_JOBID": 1, "LSB_MCPU_HOSTS": "node1 2 node2 1"},
        "Grid Engine": {
            "JOB_ID": 1,
            "SGE_ROOT": "/",
            "PE_HOSTFILE": login.write("pe", "node1 2 q UNDEFINED\nnode2 1 q UNDEFINED\n"),
        },
    }[scheduler]
    assert login.ok("uname", "-n", env=env).lines == ["node1", "node1", "node2"]
