"""Races show only in numbers: no launch of many may hang, misreport or leave anything."""

from concurrent.futures import ThreadPoolExecutor

import pytest

pytestmark = pytest.mark.release_only


def test_2000_short_launches_16_at_a_time(muster):
    def launch(number):
        status = number % 5
        script = f"echo {number}; exit {status}"
        result = muster.sandbox.run([muster.path, "-n", 2, "sh", "-c", script])
        assert result.status == status, result
        # The first rank to fail ends the other, perhaps before it has spoken.
        assert result.lines in ([str(number)] * 2, [str(number)] * (1 if status else 2)), result
        assert result.err.count("muster: ") == (1 if status else 0), result

    with ThreadPoolExecutor(16) as threads:
        assert len(list(threads.map(launch, range(2000)))) == 2000
    assert not muster.sandbox.leftovers()


def test_100_launches_of_128_short_ranks(muster):
    everyone = sorted(map(str, range(128)))
    for _ in range(100):
        result = muster.ok("-n", 128, "printenv", "MUSTER_RANK", env={"LANG": None})
        assert (result.lines, result.err) == (everyone, "")
    assert not muster.sandbox.leftovers()
