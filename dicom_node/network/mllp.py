"""The HL7 listener: messages framed by MLLP, each dealt with before the next is read."""

import asyncio
import logging
import ssl
import threading
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress

from analysis.errors import SetupError
from dicom_node.config import Hl7
from dicom_node.network.hosts import is_address_of

log = logging.getLogger(__name__)

START, END = b"\x0b", b"\x1c\r"
# Reports come with whole PDF documents in them.
LARGEST_MESSAGE_BYTES = 32 * 2**20
MOST_CONNECTIONS, HANDSHAKE_SECONDS, IDLE_SECONDS = 64, 10, 6 * 3600
# Takes a message, its sender's address, and the applications that may send from there. Gives the reply, if any.
Answer = Callable[[bytes, str, Collection[str | None]], bytes]


@contextmanager
def mllp_listening(
    settings: Hl7, tls: ssl.SSLContext | None, answer: Answer, too_large: bytes
) -> Iterator[None]:
    """python-hl7's own server is not used: it would shake hands with anyone, and takes no byte between frames."""
    loop, open_now = asyncio.new_event_loop(), dict[asyncio.StreamWriter, None]()

    async def serve(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        address = writer.get_extra_info("peername")[0]
        try:
            # Nothing may be read before TLS takes the connection over.
            writer.transport.pause_reading()  # type: ignore[attr-defined]
            senders = await asyncio.to_thread(
                lambda: [s for s in settings.senders if is_address_of(s.host, address)]
            )
            if not senders:
                log.warning("Refused an HL7 connection from %s: it is not in clinical.hl7.senders", address)
                return
            if tls:
                await writer.start_tls(tls, ssl_handshake_timeout=HANDSHAKE_SECONDS)
            writer.transport.resume_reading()  # type: ignore[attr-defined]
            while True:
                # The one that has been silent longest makes room, since a peer that died leaves no sign.
                open_now.pop(writer, None)
                open_now[writer] = None
                if len(open_now) > MOST_CONNECTIONS:
                    next(iter(open_now)).transport.abort()
                async with asyncio.timeout(IDLE_SECONDS):
                    block = (await reader.readuntil(END)).removesuffix(END).rpartition(START)[2]
                    if reply := answer(block, address, [s.application for s in senders]):
                        writer.write(START + reply + END)
                        await writer.drain()
                await asyncio.sleep(0)  # a sender with a backlog must not starve the others
        except asyncio.LimitOverrunError:
            log.warning("Cut off %s: an HL7 message is over %d bytes", address, LARGEST_MESSAGE_BYTES)
            writer.write(START + too_large + END)
        except ssl.SSLError as error:
            log.warning("TLS with %s failed: %s", address, error.reason)
        except (OSError, EOFError, asyncio.CancelledError):
            pass  # the sender has hung up, or the node is stopping
        finally:
            open_now.pop(writer, None)
            writer.close()

    async def stop() -> None:
        server.close()
        for task in (others := asyncio.all_tasks() - {asyncio.current_task()}):
            task.cancel()
        await asyncio.gather(*others, return_exceptions=True)

    try:
        server = loop.run_until_complete(
            asyncio.start_server(serve, settings.host, settings.port, limit=LARGEST_MESSAGE_BYTES)
        )
    except OSError as error:
        loop.close()
        raise SetupError(
            f"Cannot listen on {settings.host}:{settings.port}: {error.strerror}. Check clinical.hl7.port"
        ) from error
    thread = threading.Thread(target=loop.run_forever, name="hl7")
    thread.start()
    try:
        yield
    finally:
        with suppress(TimeoutError):
            asyncio.run_coroutine_threadsafe(stop(), loop).result(HANDSHAKE_SECONDS)
        loop.call_soon_threadsafe(loop.stop)
        thread.join()
        loop.close()
