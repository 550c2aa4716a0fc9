from threading import Event

import pytest

from contourmap.viewer.session.tasks import Policy, Priority, TaskRunner
from tests.support.driver import wait_until


@pytest.fixture
def runner(qapp):
    runner = TaskRunner()
    yield runner
    runner.shut_down()


@pytest.mark.parametrize(
    ("policy", "expected"),
    [(Policy.REPLACE, [2]), (Policy.LATEST, [0, 2]), (Policy.QUEUE, [0, 1, 2])],
)
def test_submit_task_applies_policy(runner, policy, expected):
    queue, release, results = runner.create_queue(policy), Event(), []
    queue.submit_task(lambda _: release.wait(10) and 0, results.append)
    wait_until(lambda: queue.is_running)
    for value in (1, 2):
        queue.submit_task(lambda _, value=value: value, results.append)
    release.set()
    wait_until(lambda: not runner.is_busy)
    assert results == expected


def test_blocked_background_tasks_leave_threads_for_higher_priorities(runner):
    release, results = Event(), []
    queues = [runner.create_queue(priority=Priority.BACKGROUND) for _ in range(20)]
    for queue in queues:
        queue.submit_task(lambda _: release.wait(10), results.append)
    wait_until(lambda: sum(queue.is_running for queue in queues) == Priority.BACKGROUND)
    runner.create_queue().submit_task(lambda _: "normal", results.append)
    wait_until(lambda: results)
    assert results == ["normal"]
    release.set()
    wait_until(lambda: not runner.is_busy)
    assert len(results) == 21


def test_set_paused_suspends_all_but_live_tasks(runner):
    results = []
    runner.set_paused(True)
    for priority in (Priority.NORMAL, Priority.LIVE):
        runner.create_queue(priority=priority).submit_task(
            lambda progress, priority=priority: progress(0) or priority, results.append
        )
    wait_until(lambda: results)
    assert results == [Priority.LIVE]
    runner.set_paused(False)
    wait_until(lambda: not runner.is_busy)
    assert results == [Priority.LIVE, Priority.NORMAL]
