"""A small cluster on this machine, with a real sshd on each node and, if asked for, a real Slurm.

It needs root. Every host has its own name, network, /run and /dev/shm, and every node its own
processes; the other files are shared. No packet leaves these namespaces, and all of it goes when
its maker does.
"""

import contextlib
import os
import shutil
import signal
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

from tests.kit.running import wait_until
from tests.kit.stand_ins import host_names

_PATH = "/usr/sbin:/usr/bin:/sbin:/bin"
_PROGRAMS = ("ip", "nft", "nsenter", "ssh", "sshd", "tcsh", "unshare")
_SLURM_PROGRAMS = ("munged", "slurmctld", "slurmd", "srun")
_ENTER = ("-n", "-m", "-u", "-i")
_REPLACED = ("hosts", "nsswitch.conf", "passwd", "shadow", "ssh/ssh_config")
# What lets a sandbox find its processes, files and sanitizers' reports on the nodes.
_FORWARDED = "SANDBOX_MARK TMPDIR *SAN_OPTIONS"

_BOOT = """set -e
hostname "$1"
for file in {replaced}; do mount --bind "$2/${{file##*/}}" "/etc/$file"; done
test ! -d /etc/slurm || mount --bind "$2/slurm" /etc/slurm
mount -t sysfs sysfs /sys
for folder in /run /dev/shm /sys/fs/cgroup; do mount -t tmpfs tmpfs $folder; done
mkdir -m 755 /run/sshd /run/munge /run/slurm /run/local
ip link set lo up
echo up
cat; exit"""

_SSHD = """HostKey {folder}/key
AuthorizedKeysFile {folder}/key.pub
Banner {folder}/banner
AcceptEnv {forwarded}
StrictModes no
UsePAM no
PidFile none
"""

_SSH = """IdentityFile {folder}/key
KexAlgorithms curve25519-sha256
StrictHostKeyChecking no
UserKnownHostsFile /dev/null
SendEnv {forwarded}
"""

_SLURM = """ClusterName=tests
SlurmctldHost=login
SlurmUser=root
StateSaveLocation=/run/slurm
SlurmdSpoolDir=/run/slurm
ProctrackType=proctrack/linuxproc
SelectType=select/cons_tres
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0,sched_min_interval=0
ReturnToService=2
NodeName={nodes} CPUs=2
PartitionName=all Nodes=ALL Default=YES
"""


def lacking(slurm: bool = False) -> str:
    """What this machine lacks for a cluster, or ""."""
    wanted = _PROGRAMS + (_SLURM_PROGRAMS if slurm else ())
    missing = [name for name in wanted if not shutil.which(name, path=_PATH)]
    return "root" if os.geteuid() != 0 else ", ".join(missing)


class Host:
    def __init__(self, name: str, address: str, folder: Path, is_node: bool) -> None:
        self.name = name
        self.address = address
        boot = _BOOT.format(replaced=" ".join(_REPLACED))
        unshare = ["unshare", "-nmuipf", "--kill-child", *(["--mount-proc"] if is_node else [])]
        self._keeper = subprocess.Popen(
            [*unshare, "sh", "-c", boot, "sh", name, folder],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env={"PATH": _PATH},
            start_new_session=True,
        )
        assert self._keeper.stdout and self._keeper.stdout.readline(), f"{name} did not boot"
        self.init = next(pid for pid in _pids() if parent_of(pid) == self._keeper.pid)
        self._daemons: set[int] = set()

    def enter(self, cwd: object = "/") -> list[str]:
        """What runs a command here. It stays the caller's own child, to signal and wait for."""
        return ["nsenter", "-t", str(self.init), *_ENTER, "env", "-C", str(cwd)]

    def run(self, script: str) -> str:
        """Runs a script that must succeed. Daemons that it starts end with the host."""
        command = ["nsenter", "-t", str(self.init), *_ENTER, "-p", "sh", "-ec", script]
        with tempfile.TemporaryFile("w+") as output:
            done = subprocess.run(
                command, env={"PATH": _PATH}, timeout=60, input=b"", stdout=output, stderr=output
            )
            output.seek(0)
            text = output.read()
        assert done.returncode == 0, f"on {self.name}: {script}\n{text}"
        return text

    def path(self, path: str) -> Path:
        """Where to find one of this host's files from outside."""
        return Path(f"/proc/{self.init}/root{path}")

    def processes(self) -> dict[int, str]:
        """The command lines of what runs here besides the daemons, by pid as seen from outside."""
        own = os.readlink(f"/proc/{self.init}/ns/net")
        found = {}
        for pid in _pids() - self._daemons:
            with contextlib.suppress(OSError):
                if os.readlink(f"/proc/{pid}/ns/net") == own:
                    words = Path(f"/proc/{pid}/cmdline").read_text(errors="replace")
                    found[pid] = words.replace("\0", " ").strip()
        return found

    def agent(self) -> int:
        """The pid of Muster's agent here, whose parent is its guard."""
        ours = {
            pid for pid, line in self.processes().items() if line.split(" ")[1:2] == ["--as-agent"]
        }
        (agent,) = (pid for pid in ours if parent_of(pid) in ours)
        return agent

    def note_daemons(self) -> None:
        self._daemons |= set(self.processes())

    def leftovers(self) -> list[str]:
        found = [f"process {pid}: {line[:200]}" for pid, line in self.processes().items()]
        found += [f"file {path}" for path in self.path("/dev/shm").iterdir()]
        return [f"on {self.name}: {leftover}" for leftover in found]

    @contextlib.contextmanager
    def firewall(self, rule: str = "drop") -> Iterator[None]:
        """Applies an nftables rule to packets in and out. By default, the cable is cut."""
        chains = "".join(
            f"chain {hook} {{ type filter hook {hook} priority 0; {side} != lo {rule}; }}; "
            for hook, side in (("input", "iif"), ("output", "oif"))
        )
        self.run(f"nft 'table inet wall {{ {chains} }}'")
        try:
            yield
        finally:
            self.run("nft delete table inet wall")

    def close(self) -> None:
        self._keeper.communicate(timeout=30)


class Cluster:
    """The host "login", where jobs are launched, and node1, node2, and so on.

    Besides root there is the user "csh", whose shell is tcsh and chatters. /run/local is a folder
    that the hosts don't share.
    """

    def __init__(self, size: int = 4) -> None:
        self.folder = Path(tempfile.mkdtemp(prefix="cluster", dir="/tmp"))
        self.hosts: list[Host] = []
        self._has_slurm = False
        addresses = {name: f"10.77.0.{n}" for n, name in enumerate(["login", *host_names(size)], 1)}
        self._write_files(addresses)
        for name, address in addresses.items():
            self.hosts.append(Host(name, address, self.folder, is_node=name != "login"))
        self.login, *self.nodes = self.hosts

        self.login.run(
            f"ip link add eth0 up type bridge; ip address add {self.login.address}/24 dev eth0"
        )
        for node in self.nodes:
            cable = ["ip", "link", "add", node.name, "up", "master", "eth0", "type", "veth"]
            cable += ["peer", "name", "eth0", "netns", str(node.init)]
            subprocess.run([*self.login.enter(), *cable], env={"PATH": _PATH}, check=True)
            node.run(
                "echo 1 >/proc/sys/net/ipv6/conf/eth0/disable_ipv6 || true;"
                f"ip address add {node.address}/24 dev eth0; ip link set eth0 up;"
                f"$(command -v sshd) -f {self.folder}/sshd_config"
            )
        wait_until(lambda: all(node.run("ss -Hltn") for node in self.nodes), "the sshds")
        for host in self.hosts:
            host.note_daemons()

    def _write_files(self, addresses: dict[str, str]) -> None:
        folder = self.folder
        accounts = [f"root:*:0:0::{folder}:/bin/bash", f"csh:*:0:0::{folder}:/usr/bin/tcsh"]
        accounts += Path("/etc/passwd").read_text().splitlines()[1:]
        files = {
            "hosts": "127.0.0.1 localhost\n" + "".join(f"{a} {n}\n" for n, a in addresses.items()),
            "nsswitch.conf": "passwd: files\ngroup: files\nhosts: files\n",
            "passwd": "\n".join(accounts) + "\n",
            "shadow": "",
            "banner": "Authorized use only.\n",
            ".cshrc": "echo -n 'Welcome! Your quota is 97% full'\n",
            "sshd_config": _SSHD.format(folder=folder, forwarded=_FORWARDED),
            "ssh_config": _SSH.format(folder=folder, forwarded=_FORWARDED),
            "slurm/slurm.conf": _SLURM.format(nodes=",".join(list(addresses)[1:])),
            "slurm/cgroup.conf": "CgroupPlugin=cgroup/v1\n",
            "munge.key": os.urandom(64).hex(),
        }
        (folder / "slurm").mkdir()
        for name, text in files.items():
            (folder / name).write_text(text)
        (folder / "munge.key").chmod(0o600)
        subprocess.run(["ssh-keygen", "-qt", "ed25519", "-N", "", "-f", folder / "key"], check=True)

    def start_slurm(self) -> None:
        """Each node gets two CPUs."""
        if self._has_slurm:
            return
        self._has_slurm = True
        munged = f"munged --force --key-file={self.folder}/munge.key"
        munged += " --log-file=/run/munge/log --seed-file=/run/munge/seed"
        self.login.run(f"{munged}; slurmctld")
        self.login.run("until scontrol ping; do sleep 0.05; done")
        for node in self.nodes:
            node.run(f"{munged}; slurmd")
        wait_until(self.slurm_is_idle, "Slurm's nodes", timeout=60)
        for host in self.hosts:
            host.note_daemons()

    def slurm_is_idle(self) -> bool:
        return self.login.run("sinfo -h -o %T").split() == ["idle"]

    def host_option(self, slots: int = 1, nodes: Sequence[Host] = ()) -> list[str]:
        return ["-H", ",".join(f"{node.name}:{slots}" for node in nodes or self.nodes)]

    def leftovers(self) -> list[str]:
        return [leftover for host in self.hosts for leftover in host.leftovers()]

    def scrub(self) -> None:
        """Removes the leftovers, so that they are blamed on nobody else."""
        for host in self.hosts:
            for pid in host.processes():
                with contextlib.suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGKILL)
            if any(host.path("/dev/shm").iterdir()):
                host.run("find /dev/shm -mindepth 1 -delete")

    def close(self) -> None:
        for host in self.hosts:
            host.close()
        shutil.rmtree(self.folder)


def _pids() -> set[int]:
    return {int(name) for name in os.listdir("/proc") if name.isdigit()}


def parent_of(pid: int) -> int:
    """0 if the process is gone."""
    try:
        return int(Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[1])
    except OSError:
        return 0
