import threading
import time
from queue import SimpleQueue

from dicom_node.demo.pacs import small_pacs
from dicom_node.network.sender import associated


class Late(threading.Event):
    """Holds a thread up just after it has passed, as a busy host does."""

    def __init__(self):
        super().__init__()
        self.set()
        self.passed = threading.Event()

    def wait(self, timeout=None):
        super().wait(timeout)
        self.passed.set()
        time.sleep(0.2)


def test_an_answer_reaches_its_caller_however_the_threads_are_scheduled():
    with small_pacs(SimpleQueue()) as pacs, associated("HEPANODE", pacs, []) as association:
        association.dimse_timeout = 2
        association._reactor_checkpoint = late = Late()
        send = association.dimse.send_msg
        association.dimse.send_msg = lambda *message: (send(*message), time.sleep(0.4))
        assert late.passed.wait(10)
        assert association.send_c_echo().get("Status") == 0
