"""Local jobs are forked from one process that has already imported the libraries.

Importing them takes longer than most jobs of a small study do. Snakemake still starts a command
for each job; that command hands the job over, waits, and ends with the job's status.
"""

import gc
import json
import os
import select
import signal
import socket
import sys
from contextlib import suppress

ADDRESS = "HESCHL_WARM"  # the environment variable that names the socket


def hand_over(arguments: list[str]) -> int | None:
    """Have the warm process run a job. Give its exit status, or None if none is running."""
    address = os.environ.get(ADDRESS, "")
    if not os.path.exists(address) or os.environ.get("OMP_NUM_THREADS", "1") != "1":  # noqa: PTH110
        return None
    with socket.socket(socket.AF_UNIX) as connection:
        connection.connect(address)
        socket.send_fds(connection, [b"\n"], [1, 2])
        connection.sendall(json.dumps([arguments, dict(os.environ)]).encode() + b"\n")
        status = connection.recv(1)
    return status[0] if status else 128 + signal.SIGKILL


def start(command: str, modules: list[str]) -> None:
    """Start the warm process for this run's jobs. It ends when the calling process does.

    Parameters
    ----------
    command
        The shell command that starts the jobs' Python.
    modules
        What to import. None may start a thread, which a fork would lose.
    """
    import atexit
    import shlex
    import shutil
    import subprocess
    import tempfile

    folder = tempfile.mkdtemp(prefix="heschl-", dir="/tmp")  # private, and short as sockets need
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(f"{folder}/jobs")
        listener.listen(1024)
        words = shlex.join(["-m", __name__, str(listener.fileno()), *modules])
        threads = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
        process = subprocess.Popen(
            f"{command} {words}",
            shell=True,
            stdin=subprocess.PIPE,
            pass_fds=[listener.fileno()],
            env=os.environ | threads,
        )
    atexit.register(process.communicate)
    os.environ[ADDRESS] = f"{folder}/jobs"


def _serve(listener: socket.socket, modules: list[str]) -> None:
    from importlib import import_module

    from heschl.pipeline.worker import configure_libraries

    signal.signal(signal.SIGINT, signal.SIG_DFL)
    configure_libraries()
    for module in modules:
        import_module(module)
    gc.freeze()
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    while listener in select.select([listener, sys.stdin], [], [])[0]:
        with listener.accept()[0] as connection:
            if not os.fork():
                listener.close()
                _run(connection)
                break
    os._exit(0)  # tearing the libraries down takes as long as a small job


def _run(connection: socket.socket) -> None:
    import threading

    from heschl.pipeline.worker import run_job

    finished = threading.Event()

    def end_with_the_command() -> None:
        with suppress(OSError):
            connection.recv(1)
        if not finished.is_set():
            os._exit(1)

    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    for own, given in enumerate(socket.recv_fds(connection, 1, 2)[1], 1):
        os.dup2(given, own)
    arguments, environment = json.loads(connection.makefile().readline())
    os.environ.update(environment)
    threading.Thread(target=end_with_the_command, daemon=True).start()
    status = run_job(*arguments)
    finished.set()
    sys.stdout.flush()
    connection.sendall(bytes([status]))


if __name__ == "__main__":
    _serve(socket.socket(fileno=int(sys.argv[1])), sys.argv[2:])
