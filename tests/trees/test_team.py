import os
import threading

import pytest

from catgrid.trees.team import share


def meet():
    """Fails unless two threads work at once."""
    gate = threading.Barrier(2, timeout=20)
    share(lambda _: gate.wait(), range(2), threads=2)


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_child_gets_spare_threads_of_its_own():
    meet()
    if (child := os.fork()) == 0:
        status = 1
        try:
            meet()
            status = 0
        finally:
            os._exit(status)
    assert os.waitpid(child, 0)[1] == 0


def test_an_error_on_a_spare_thread_reaches_the_caller():
    gate, caller = threading.Barrier(2, timeout=20), threading.get_ident()

    def fail_elsewhere(_):
        gate.wait()
        if threading.get_ident() != caller:
            raise MemoryError

    with pytest.raises(MemoryError):
        share(fail_elsewhere, range(2), threads=2)
