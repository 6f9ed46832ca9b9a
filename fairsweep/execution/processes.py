"""Child processes that leave Ctrl-C to their parent, and never outlive it.

Importing torch takes longer than many a seed trains. So on Linux every child is a fork of one
template process, which imports it once. Forking the template is safe, since it starts no thread,
touches no GPU and runs no code of the user's. Elsewhere, each child is a new interpreter.
"""

import gc
import importlib
import multiprocessing
import os
import pickle
import signal
import sys
import threading
import traceback
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from multiprocessing.connection import Connection, Pipe
from multiprocessing.reduction import recv_handle, send_handle
from multiprocessing.util import Finalize
from queue import SimpleQueue
from typing import Any

import psutil

from fairsweep.files import umask

FORKS = sys.platform == "linux"
LIBRARIES = ("torch", "pandas", "pyarrow.dataset", "pyarrow.parquet", "scipy.sparse")
SINGLE_THREADED = {f"{name}_NUM_THREADS": "1" for name in ("OMP", "MKL", "OPENBLAS")}
SECONDS_TO_DIE = 1
USUALLY, SELDOM = gc.get_threshold(), 200_000  # new objects between two searches for garbage


class KilledError(Exception):
    """The child ended before it answered."""


class Child:
    """Runs one call at a time. Its death breaks nothing else."""

    def __init__(self, imports: Iterable[str] = (), **environment: str) -> None:
        self.connection, theirs = Pipe()
        with theirs:
            self._process = _template().fork(theirs) if FORKS else _spawn(_serve, theirs)
        settings = {**os.environ, **SINGLE_THREADED, **environment}
        self._send((settings, os.getcwd(), umask(), sys.path, list(imports)))  # noqa: PTH109

    def submit(self, function: Callable[..., Any], *arguments: Any) -> None:
        self._send((function, arguments))

    def ready(self, seconds: float | None = 0) -> bool:
        """Whether it has answered or died, after waiting for that at most so long."""
        return self.connection.poll(seconds)

    def result(self) -> Any:
        try:
            returned, raised = self.connection.recv()
        except (EOFError, ConnectionError):
            raise KilledError from None
        if raised:
            raise raised
        return returned

    def _send(self, message: Any) -> None:
        with suppress(ConnectionError):  # `result` tells
            self.connection.send(message)


def end(children: Iterable[Child]) -> None:
    """Kill them with whatever they started, and return once their locks and memory are free."""
    family = []
    for child in children:
        with suppress(psutil.NoSuchProcess):
            family += [child._process, *child._process.children(recursive=True)]
        child.connection.close()
    for process in family:
        with suppress(psutil.NoSuchProcess):
            process.kill()
    psutil.wait_procs(family, SECONDS_TO_DIE)


def prepare(*, fresh: bool) -> None:
    """Have the template import torch while this process does, or better, let it inherit it.

    That is for a `fresh` process only, in which no user's code has set anything up.
    """
    if FORKS and fresh:
        _import(LIBRARIES)
    if FORKS:
        _template(inherit=fresh)


class _Template:
    def __init__(self, inherit: bool) -> None:
        self.connection, theirs = Pipe()
        with theirs:
            if inherit:
                process = multiprocessing.get_context("fork").Process(
                    target=_breed, args=(theirs, self.connection)
                )
                process.start()
                self._process = psutil.Process(process.pid)
            else:
                self._process = _spawn(_breed, theirs)
        Finalize(None, self._close, exitpriority=0)  # or the exit would wait for it

    def fork(self, connection: Connection) -> psutil.Process:
        try:
            send_handle(self.connection, connection.fileno(), self._process.pid)
            return psutil.Process(self.connection.recv())
        except (EOFError, ConnectionError, psutil.NoSuchProcess):  # one of the two was killed
            self.connection.close()
            return _spawn(_serve, connection)
        except KeyboardInterrupt:  # its late answer would be taken for the next child's
            self.connection.close()
            raise

    def _close(self) -> None:
        self.connection.close()
        with suppress(psutil.NoSuchProcess):
            self._process.kill()


_templates: dict[int, _Template] = {}  # by process, as a fork must not use its parent's


def _template(inherit: bool = False) -> _Template:
    if os.getpid() not in _templates or _templates[os.getpid()].connection.closed:
        _templates[os.getpid()] = _Template(inherit)
    return _templates[os.getpid()]


def _spawn(target: Callable[[Connection], None], connection: Connection) -> psutil.Process:
    """Unlike the standard library, loky does not run the user's script again."""
    from joblib.externals.loky.backend import get_context

    process = get_context("loky").Process(target=target, args=(connection,), env=SINGLE_THREADED)
    process.start()
    return psutil.Process(process.pid)


def _breed(requests: Connection, parents_end: Connection | None = None) -> None:
    """The template's life: fork a child for each connection that it is handed."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    signal.signal(signal.SIGCHLD, _reap)
    if parents_end:
        parents_end.close()
    _import(LIBRARIES)
    _limit_threads()
    gc.set_threshold(*USUALLY)
    with suppress(EOFError, ConnectionError):
        while True:
            with Connection(recv_handle(requests)) as connection:
                if pid := os.fork():
                    requests.send(pid)
                else:
                    requests.close()
                    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
                    _serve(connection)
    os._exit(0)


def _reap(*signal_and_frame: object) -> None:
    with suppress(ChildProcessError):
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass


def _limit_threads() -> None:
    """Inherited libraries have read the parent's environment."""
    import pyarrow
    import threadpoolctl
    import torch

    os.environ.update(SINGLE_THREADED)
    torch.set_num_threads(1)
    pyarrow.set_cpu_count(1)
    threadpoolctl.threadpool_limits(1)


def _serve(connection: Connection) -> None:
    """A child's life: take on the parent's surroundings, and answer its calls."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    inbox: SimpleQueue[bytes] = SimpleQueue()
    threading.Thread(target=_listen, args=(connection, inbox), daemon=True).start()
    try:
        environment, folder, mask, sys.path[:], imports = pickle.loads(inbox.get())
        os.environ.clear()
        os.environ.update(environment)
        os.chdir(folder)
        os.umask(mask)
        importlib.invalidate_caches()
        with suppress(Exception):  # the call that needs them tells
            _import(imports)
        while True:
            connection.send(_answer(inbox.get()))
    finally:
        os._exit(1)


def _listen(connection: Connection, inbox: "SimpleQueue[bytes]") -> None:
    """The connection closes with the parent, however that ends."""
    with suppress(EOFError, ConnectionError):
        while True:
            inbox.put(connection.recv_bytes())
    os._exit(1)


def _answer(call: bytes) -> tuple[Any, Exception | None]:
    try:
        function, arguments = pickle.loads(call)
        return function(*arguments), None
    except Exception as error:
        error.add_note(traceback.format_exc())
        return None, error


@contextmanager
def collecting_seldom() -> Iterator[None]:
    """For imports and Hydra's configs, which are millions of small objects."""
    before = gc.get_threshold()
    gc.set_threshold(SELDOM)
    try:
        yield
    finally:
        gc.set_threshold(*before)


def _import(modules: Iterable[str]) -> None:
    """A quarter of the time would go to searching their objects for garbage, now and later."""
    gc.disable()
    try:
        for module in modules:
            importlib.import_module(module)
    finally:
        gc.freeze()
        gc.enable()
