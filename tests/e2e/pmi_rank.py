"""Ranks that speak PMI-1 by hand."""

import subprocess

_ASK = 'ask() { echo "$*" >&$PMI_FD; read -r reply <&$PMI_FD; echo "$reply"; }'
INIT = "ask cmd=init pmi_version=1 pmi_subversion=1 >/dev/null"
FINALIZE = "ask cmd=finalize >/dev/null"


def pmi_script(*lines):
    """A command in which `ask REQUEST` prints the reply."""
    return ["bash", "-c", "\n".join([_ASK, *lines])]


class Talker:
    """A running launch of one rank, which passes the test's requests on."""

    def __init__(self, muster, *options, **keywords):
        script = pmi_script(INIT, "while read -r line; do ask $line; done", FINALIZE)
        self.job = muster.start(*options, "-n", 1, *script, stdin=subprocess.PIPE, **keywords)

    def ask(self, request):
        """The fields of the reply."""
        self.job.process.stdin.write(f"cmd={request}\n".encode())
        return dict(word.split("=", 1) for word in self.job.read_line().split())

    def publish(self, name, port):
        return self.ask(f"publish_name service={name} port={port}")["rc"] == "0"

    def unpublish(self, name):
        return self.ask(f"unpublish_name service={name}")["rc"] == "0"

    def lookup(self, name):
        return self.ask(f"lookup_name service={name}").get("port")

    def leave(self):
        self.job.process.stdin.close()
        result = self.job.finish()
        assert result.status == 0, result
        return result
