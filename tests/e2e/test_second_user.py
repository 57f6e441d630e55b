"""Only its owner can reach a job or a pool."""

import re
import shutil
from pathlib import Path

import pytest

from tests.e2e.harness import program
from tests.e2e.scripts import await_file, sh

pytestmark = pytest.mark.parametrize("site", ["one host"], indirect=True)


def test_a_job_is_neither_listed_nor_reached(site, second_user):
    job, name = site.launch(program("signal_log"))
    theirs = second_user.take(site.muster.path)
    assert second_user.run(theirs, "ps", "--json").out.strip() == "[]"
    for words in (["ps", name], ["stacks", name], ["attach", name], ["signal", name, "USR1"]):
        result = second_user.run(theirs, *words)
        assert result.status != 0 and result.out == "", result
    site.muster.write("done", "")
    assert job.finish().out == "ready\n" * 4


def test_a_pool_is_not_reached_and_its_name_is_free(pool, second_user):
    theirs = second_user.take(pool.muster.path)
    named = ["--name", pool.name]
    for words in (
        ["--pool", pool.name, "id"],
        ["pool", "status", *named],
        ["pool", "stop", *named],
    ):
        result = second_user.run(theirs, *words)
        assert result.status != 0 and result.out == "", result

    assert second_user.run(theirs, "pool", "start", *named).status == 0
    whoami = ["-n", 1, *sh("id -u")]
    assert second_user.run(theirs, "--pool", pool.name, *whoami).out == f"{second_user.uid}\n"
    assert pool.ok(*whoami).out == "0\n"
    assert second_user.run(theirs, "pool", "stop", *named).status == 0
    assert pool.status()["finished"] == 1


def test_a_folder_that_someone_else_made_in_its_name_is_not_trusted(site, second_user):
    muster = site.muster
    precious = muster.write("precious", "")
    job = muster.start("-n", 1, *sh(f"echo $PMIX_NAMESPACE; {await_file('done')}"))
    token = re.search("[0-9a-f]{16}", job.read_line())[0]
    planted = Path(f"/dev/shm/muster-{token}-0")
    script = f"mkdir -p {planted}/1 && echo {precious} >{planted}/1/outside"
    assert second_user.run(*sh(script)).status == 0
    muster.write("done", "")
    assert job.finish().status == 0
    shutil.rmtree(planted)
    assert precious.exists()
