"""What stands between a raw connection and pynetdicom, so that no connection can hold up another."""

import logging
import socket
from collections import OrderedDict
from contextlib import suppress
from typing import Any

from pynetdicom.transport import AssociationSocket, ThreadedAssociationServer

from dicom_node.network.bounded import hang_up
from dicom_node.network.entity import LARGEST_PDU_BYTES

log = logging.getLogger(__name__)

REQUEST_SECONDS = 10
MOST_WAITING = 256


class Gate(ThreadedAssociationServer):
    """Waits for a connection's first bytes, and shakes hands for TLS, in that connection's own thread.

    pynetdicom would shake hands in its accept loop, and start two polling threads for every port check.
    """

    request_queue_size = 128
    daemon_threads = True

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.ae._servers.append(self)  # as `start_server` does, for `shutdown` to undo
        self._waiting: OrderedDict[socket.socket, None] = OrderedDict()

    def get_request(self) -> tuple[socket.socket, Any]:
        connection, address = self.socket.accept()  # type: ignore[union-attr]
        connection.settimeout(REQUEST_SECONDS)
        if self.ssl_context:
            connection = self.ssl_context.wrap_socket(
                connection, server_side=True, do_handshake_on_connect=False
            )
        self._waiting[connection] = None
        if len(self._waiting) > MOST_WAITING:
            with suppress(KeyError):
                hang_up(self._waiting.popitem(last=False)[0])
        return connection, address

    def shutdown(self) -> None:
        """Those that wait could otherwise still begin an association."""
        super().shutdown()
        with suppress(KeyError):
            while True:
                hang_up(self._waiting.popitem()[0])

    def process_request_thread(self, request: Any, client_address: Any) -> None:
        try:
            if not socket.socket.recv(request, 1, socket.MSG_PEEK):  # below TLS, if there is any
                raise EOFError
            if self.ssl_context:
                request.do_handshake()
        except (OSError, EOFError) as error:
            if reason := getattr(error, "reason", None):
                log.warning("TLS with %s failed: %s", client_address[0], reason)
            self.shutdown_request(request)
            return
        finally:
            self._waiting.pop(request, None)
        super().process_request_thread(request, client_address)


class Meter:
    """Reads for an association: in large pieces, and never more than the limit between two of our replies."""

    def __init__(self, wire: AssociationSocket, most_bytes: int) -> None:
        self._wire, self._most_bytes, self._unanswered = wire, most_bytes, 0
        self._send = wire.send
        wire.recv, wire.send = self.recv, self.send  # type: ignore[method-assign]

    def send(self, bytestream: bytes) -> None:
        self._unanswered = 0
        self._send(bytestream)

    def recv(self, nr_bytes: int) -> bytearray:
        self._unanswered += nr_bytes
        if nr_bytes > LARGEST_PDU_BYTES or self._unanswered > self._most_bytes:
            limit = "the negotiated PDU size" if nr_bytes > LARGEST_PDU_BYTES else "limits.instance_mb"
            log.warning("Cut off %s: it sent more than %s allows", self._wire.assoc.requestor.address, limit)
            raise OSError(limit)
        content, filled = bytearray(nr_bytes), 0
        connection = self._wire.socket
        while (
            connection and filled < nr_bytes and (count := connection.recv_into(memoryview(content)[filled:]))
        ):
            filled += count
        return content if filled == nr_bytes else content[:filled]
