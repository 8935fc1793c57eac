"""An association that always ends. pynetdicom's own waits for its threads have no time limit."""

import socket
import threading
from contextlib import suppress
from typing import Any

from pynetdicom.association import Association

END_SECONDS = 5.0


class Bounded(Association):
    """pynetdicom makes its associations itself, so `take_over` changes the class of one that has just connected."""

    _serving: threading.Lock

    @classmethod
    def take_over(cls, association: Any) -> None:
        association.__class__, association._serving = cls, threading.Lock()
        if association.is_requestor:
            # pynetdicom's loop is the only reader that does not block, and it would drop the caller's answer.
            read = association.dimse.get_msg
            association.dimse.get_msg = lambda block=False: read(True) if block else (None, None)
        else:  # if a request makes the negotiation fail, this thread is left over
            association.dul.daemon = True

    @property
    def _is_paused(self) -> bool:
        """Each request spins until this is true, and a commitment report that ends meanwhile resets it for good.

        There is nothing to wait for, since the loop takes no answers.
        """
        return True

    @_is_paused.setter
    def _is_paused(self, _: bool) -> None:
        pass

    def _serve_request(self, *request: Any, **named: Any) -> None:
        with self._serving:
            super()._serve_request(*request, **named)

    def release(self) -> None:
        """A report is answered first: nothing may follow the release request (PS3.8 table 9-10)."""
        with self._serving:
            super().release()

    def kill(self) -> None:
        """Every release, abort and rejection ends here. A peer that stalls in mid-message is cut off."""
        self._kill, self.is_established = True, False
        self._reactor_checkpoint.set()
        for _ in range(2):
            if self.dul.is_alive():
                self.dul.join(END_SECONDS)
            cut(self)
            self.dul.kill_dul()


def cut(association: Association) -> None:
    """End the connection, which wakes a thread that is blocked on it."""
    if connection := association.dul.socket and association.dul.socket.socket:
        hang_up(connection)


def hang_up(connection: socket.socket) -> None:
    with suppress(OSError):
        socket.socket.shutdown(connection, socket.SHUT_RDWR)  # below TLS, if there is any
