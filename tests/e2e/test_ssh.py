"""Jobs on hosts with a real sshd."""

import os
import random
import shutil
import signal
import uuid

import pytest

from tests.e2e.harness import program, wait_until
from tests.e2e.scripts import FOREVER, sh
from tests.kit.cluster import parent_of
from tests.kit.mpis import OPENMPI4, group_lines

# node1 starts node2, and node3 starts node4.
TREE = ["-H", "node1,node2,node3,node4", "--fanout", 2]


@pytest.fixture
def local_folder(login):
    """A folder on the login host, and where to find it from here. The nodes don't have it."""
    folder = login.cluster.login.path("/run/local/mine")
    folder.mkdir()
    yield "/run/local/mine", folder
    for host in login.cluster.hosts:
        shutil.rmtree(host.path("/run/local/mine"), ignore_errors=True)


def test_every_mpi_forms_one_world(login, mpi):
    options = ["-H", "node1:2,node2,node3,node4", "--fanout", 2]
    result = login.ok(*options, program("groups", mpi), timeout=40)
    assert result.lines == group_lines(["node1", "node1", "node2", "node3", "node4"])


def test_csh_banners_and_an_odd_install_path_do_no_harm(login):
    odd = login.cwd / 'it\'s $odd! `a`\\ "b"\n*' / "muster"
    odd.parent.mkdir()
    odd.symlink_to(login.path)
    result = login.ok("-H", "csh@node1", "--agent-path", odd, *sh("cat /proc/$PPID/cmdline"))
    assert result.out.startswith(f"{odd}\0") and result.err == ""


def test_nothing_listens_on_the_network(login):
    job = login.start(*TREE, *sh(f"echo ready; {FOREVER}"))
    job.expect("ready", 4)
    for host in login.cluster.hosts:
        listening = [line for line in host.run("ss -Hltup").splitlines() if "muster" in line]
        assert [line for line in listening if " 127.0.0.1:" not in line] == []
    job.send_signal(signal.SIGTERM)
    assert job.finish().status == 143


def test_kubeflows_variables_and_names_that_resolve_late(login):
    name = f"worker-{uuid.uuid4()}.job"  # The cluster, which outlasts the test, keeps it.
    env = {
        "OMPI_MCA_orte_default_hostfile": login.write("hostfile", f"{name}\n"),
        "OMPI_MCA_orte_set_default_slots": 2,
        "OMPI_MCA_plm_rsh_args": "-o ConnectionAttempts=10",
    }
    log = login.cwd / "log"
    ssh = login.write("bin/ssh", f'#!/bin/sh\necho "$*" >>{log}\nexec /usr/bin/ssh "$@"\n', True)
    job = login.start("uname", "-n", env=env | {"PATH": f"{ssh.parent}:{login.env['PATH']}"})
    wait_until(lambda: log.exists() and log.read_text().count("\n") > 1, "a second try")
    with (login.cluster.folder / "hosts").open("a") as names:
        names.write(f"{login.cluster.nodes[0].address} {name}\n")
    assert job.finish().lines == ["node1", "node1"]
    assert "ConnectionAttempts=10" in log.read_text()


def test_a_refused_login_is_reported_in_sshs_words(login):
    result = login.run("-H", "node1,stranger@node2", "true")
    assert result.status == 125 and "host node2: " in result.err
    assert "Permission denied" in result.err


@pytest.mark.release_only
def test_a_host_that_swallows_packets_is_reported_with_the_default_limits(login):
    """Both at once, to wait only once: before the login, and in the middle of a job."""
    running = login.start("-H", "node1,node2", *sh(f"echo ready; {FOREVER}"))
    running.expect("ready", 2)
    with login.cluster.nodes[1].firewall():
        starting = login.run("-H", "node1,node2", "true")
        lost = running.finish()
    assert starting.status == 125 and "ssh: connect to host node2" in starting.err
    assert lost.status == 125 and "node2: it has been silent for 8 s" in lost.err


@pytest.mark.release_only
@pytest.mark.parametrize("there", ["none", "another version"])
def test_a_host_without_this_muster_is_sent_it(login, local_folder, there):
    name, _ = local_folder
    if there != "none":
        login.cluster.nodes[0].run(f"mkdir {name}; ln -s /bin/false {name}/muster")
    options = ["-H", "node1,node2", "--fanout", 1, "--agent-path", f"{name}/muster"]
    result = login.ok(*options, program("groups", OPENMPI4), timeout=40)
    assert result.lines == group_lines(["node1", "node2"])
    assert login.sandbox.files() == []


def test_an_agent_refuses_a_head_of_another_version(muster):
    result = muster.run("--as-agent", "0.0.1/0", env={"MUSTER_AGENT_WELCOME": ""})
    assert result.status == 125 and "and the job needs 0.0.1/0" in result.err


def test_what_ranks_write_outlives_the_job_on_a_host_that_lacks_the_folder(login, local_folder):
    name, _ = local_folder
    result = login.shell(f"cd {name}; muster -H node1 --bcast sh -c 'echo 42 >answer'")
    assert result.status == 0 and "host node1 lacks the working directory" in result.err, result
    kept = login.cluster.nodes[0].path(result.err.split()[-1])
    assert (kept / "answer").read_text() == "42\n"
    shutil.rmtree(kept)


def test_programs_and_files_are_shipped_to_hosts_that_lack_them(login, local_folder):
    name, folder = local_folder
    data = random.Random(1).randbytes(3_000_001)
    (folder / "in").mkdir()
    (folder / "in/data").write_bytes(data)
    (folder / "empty").touch()
    (folder / "app").write_text(
        f"#!/bin/sh\ncmp in/data {login.write('data', data)} && cat empty && pwd"
    )
    (folder / "app").chmod(0o755)
    login.cluster.nodes[1].run(f"mkdir {name}")
    launch = f"cd {name}; muster -H login,node1,node2,node3 --fanout 1"

    result = login.shell(f"{launch} --bcast --preload-files in/data,empty ./app")
    assert result.status == 0 and len(result.lines) == 4 and result.lines.count(name) == 2, result
    assert list(login.cluster.nodes[1].path(name).iterdir()) == []
    assert (folder / "in/data").read_bytes() == data

    login.cluster.nodes[1].path(f"{name}/empty").write_text("precious")
    result = login.shell(f"{launch} --preload-files empty true")
    assert result.status == 125 and f"{name}/empty is there already" in result.err, result
    assert login.cluster.nodes[1].path(f"{name}/empty").read_text() == "precious"

    assert login.shell(f"cd {name}; muster -H node1 --bcast ./missing").status == 127


IN_BARRIER = f"""test $MUSTER_RANK = 0 || {{
  echo 'cmd=init pmi_version=1 pmi_subversion=1' >&$PMI_FD; read -u $PMI_FD
  echo cmd=barrier_in >&$PMI_FD; }}
echo rank waits; {FOREVER}"""


@pytest.fixture(params=["in wire-up", "mid-job"])
def job(request, login):
    """A job on TREE that has got so far."""
    wired = request.param == "mid-job"
    command = [program("groups", OPENMPI4), "hold"] if wired else ["bash", "-c", IN_BARRIER]
    started = login.start(*TREE, "--silence-timeout", 2, *command, timeout=60)
    started.expect("rank", 4)
    return started


def test_killing_the_front_leaves_nothing(job):
    job.send_signal(signal.SIGKILL)
    assert job.finish().status == -signal.SIGKILL


def test_killing_the_head_leaves_nothing(login, job):
    (head,) = (pid for pid in login.cluster.login.processes() if parent_of(pid) == job.pid)
    os.kill(head, signal.SIGKILL)
    assert job.finish().status == 125


@pytest.mark.parametrize("node", [2, 3], ids=["inner", "leaf"])
def test_killing_an_agent_fails_the_job_by_name(login, job, node):
    host = login.cluster.nodes[node]
    os.kill(host.agent(), signal.SIGKILL)
    result = job.finish()
    assert result.status == 125, result
    assert f"lost host {host.name}: its agent died of signal 9 (SIGKILL)" in result.err


def test_a_stopped_agent_is_given_up_and_still_ends_its_ranks(login):
    job = login.start("-H", "node1", "--silence-timeout", 1, *sh(f"echo ready; {FOREVER}"))
    job.expect("ready")
    os.kill(login.cluster.nodes[0].agent(), signal.SIGSTOP)
    assert job.finish().status == 125


def test_both_sides_of_a_cut_link_end_their_ranks(login, job):
    host = login.cluster.nodes[2]
    with host.firewall():
        result = job.finish()
        assert result.status == 125 and "lost host node3: it has been silent" in result.err, result
        # sshd itself stays until it gives up on the connection.
        wait_until(lambda: all("sshd" in left for left in login.cluster.leftovers()), "clean hosts")
    login.cluster.scrub()
