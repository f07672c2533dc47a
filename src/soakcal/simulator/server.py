"""Serve simulated instruments on 127.0.0.1, all from one thread."""

import selectors
import socket
import threading
from collections.abc import Callable
from functools import partial

from soakcal.simulator.device import Device
from soakcal.simulator.world import World

HOST = "127.0.0.1"


class Server:
    def __init__(self, world: World) -> None:
        self._world = world
        self._selector = selectors.DefaultSelector()
        self._unfinished: dict[socket.socket, bytes] = {}
        self._waker, woken = socket.socketpair()
        self._selector.register(woken, selectors.EVENT_READ, None)
        self._sockets = {self._waker, woken}
        self._thread = threading.Thread(target=self._serve, name="simulator", daemon=True)

    def add(self, name: str, device: Device, port: int = 0) -> int:
        """Listen for this instrument, and return the port."""
        listener = socket.create_server((HOST, port))
        self._watch(listener, partial(self._accept, listener, device))
        return int(listener.getsockname()[1])

    def start(self) -> None:
        self._thread.start()

    def stop(self) -> None:
        if self._thread.is_alive():
            self._waker.send(b"!")
            self._thread.join()
        self._selector.close()
        for each in self._sockets:
            each.close()

    def _watch(self, connection: socket.socket, on_readable: Callable[[], None]) -> None:
        self._sockets.add(connection)
        self._selector.register(connection, selectors.EVENT_READ, on_readable)

    def _serve(self) -> None:
        while True:
            for key, _ in self._selector.select():
                if key.data is None:
                    return
                key.data()

    def _accept(self, listener: socket.socket, device: Device) -> None:
        connection, _ = listener.accept()
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._unfinished[connection] = b""
        self._watch(connection, partial(self._receive, connection, device))

    def _receive(self, connection: socket.socket, device: Device) -> None:
        try:
            received = connection.recv(65536)
            if not received:
                raise ConnectionResetError
            _acknowledge_now(connection)
            messages, rest = device.split(self._unfinished[connection] + received)
            self._unfinished[connection] = rest
            for message in messages:
                self._world.catch_up()
                connection.sendall(device.respond(message))
        except OSError:
            self._selector.unregister(connection)
            self._sockets.remove(connection)
            del self._unfinished[connection]
            connection.close()


def _acknowledge_now(connection: socket.socket) -> None:
    """Linux delays its ACK by 40 ms, which would stall every write that is followed by a query."""
    if quick_ack := getattr(socket, "TCP_QUICKACK", None):
        connection.setsockopt(socket.IPPROTO_TCP, quick_ack, 1)
