"""The race, on a clock that the test moves."""

import gc

import pytest

from memrt.bench import timing


class Clock:
    now = 0

    def perf_counter_ns(self):
        return self.now

    def sleep(self, seconds):
        self.now += round(seconds * 1e9)


@pytest.fixture
def clock(monkeypatch):
    clock = Clock()
    monkeypatch.setattr(timing, "time", clock)
    monkeypatch.setattr(timing, "_clock_cost", lambda: 0)
    return clock


def test_contenders_take_turns_and_each_gets_its_own_time(clock):
    order = []

    def call(name, seconds):
        return lambda: (order.append(name), clock.sleep(seconds))

    timings = timing.race({"quick": call("q", 0.001), "slow": call("s", 0.003)}, seconds=0.003 * timing.ROUNDS)
    assert "".join(order) == "qqqqss" * timing.ROUNDS  # the first call of each turn is not timed
    assert timings == {"quick": (1000, 1000, 3 * timing.ROUNDS), "slow": (3000, 3000, timing.ROUNDS)}
    assert gc.isenabled()


def test_a_pause_comes_before_each_call_and_is_not_counted(clock):
    assert timing.sample(lambda: clock.sleep(0.001), seconds=0.05, pause=0.016) == [1_000_000] * 3


def test_p99_shows_the_slow_calls_that_the_median_hides(clock):
    assert timing.summarise([1000] * 98 + [9000] * 2) == (1, 9, 100)
