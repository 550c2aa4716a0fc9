import threading

from contourmap.core.errors import InputError
from contourmap.viewer.session.async_cache import EXTRA_CAPACITY, AsyncCache


def create_cache(user, compute_value):
    cache = AsyncCache(user.session, user.window)
    cache.reset_values(lambda key, _: compute_value(key))
    return cache


def fetch_values(user, cache, keys):
    cache.request_values(keys)
    user.wait_until_idle()
    return cache.request_values(keys)


def test_values_are_computed_off_gui_thread_unless_required(user):
    cache, gui_thread_id = (
        create_cache(user, lambda _: threading.get_ident()),
        threading.get_ident(),
    )
    assert cache.request_values([0]) == [None]
    assert cache.request_values([1], synchronous=True) == [gui_thread_id]
    assert fetch_values(user, cache, [2])[0] not in (None, gui_thread_id)


def test_cache_retains_requested_keys_and_evicts_excess(user):
    cache, keys = create_cache(user, str), range(3 * EXTRA_CAPACITY)
    assert fetch_values(user, cache, keys) == [*map(str, keys)]
    fetch_values(user, cache, [-1])
    assert sum(item is not None for item in cache.request_values(keys)) == EXTRA_CAPACITY


def test_reset_discards_pending_results(user):
    cache = create_cache(user, lambda _: "old")
    cache.request_values([0])
    cache.reset_values(lambda *_: "new")
    assert fetch_values(user, cache, [0]) == ["new"]


def test_failure_is_reported_once(user):
    def raise_error(_):
        raise InputError("unreadable")

    cache = create_cache(user, raise_error)
    assert fetch_values(user, cache, [0, 1]) == [None, None]
    assert user.pop_error_message() == "unreadable"
