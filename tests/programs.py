"""Locate and run the system programs that tests depend on."""

import os
import secrets
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import pytest
from psycopg import pq
from pyspark.sql import SparkSession

_INITDB_ARGUMENTS = (
    "-D data -U tests --pwfile=password -A scram-sha-256 -E UTF8 --locale=C --no-sync"
)
_SERVER_ARGUMENTS = "-D data -h 127.0.0.1 -c fsync=off -c jit=off"
_MYSQL_OPTIONS = (
    "--skip-networking --mysqlx=OFF --skip-log-bin --performance-schema=OFF"
    " --innodb-flush-log-at-trx-commit=0 --innodb-doublewrite=OFF --innodb-redo-log-capacity=8M"
)
# The tests finish before the JVM's optimizing compiler would save any time.
JVM_OPTIONS = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"
_STARTUP_TIMEOUT = 120  # seconds


def find_program(name, package, search_directories=()):
    program_path = shutil.which(name) or shutil.which(
        name, path=os.pathsep.join(map(str, search_directories))
    )
    if not program_path:
        abort_test = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        abort_test(f"{name} is not installed; install the package {package}, as .ci/run does")
    return Path(program_path)


@contextmanager
def run_postgres_server():
    """Run a new server on loopback, and yield its connection string."""
    debian_directories = sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)
    bin_directory = find_program("initdb", "postgresql", debian_directories).resolve().parent
    # PostgreSQL refuses to run as root.
    user = "nobody" if os.geteuid() == 0 else None
    password, port = secrets.token_hex(), _find_free_port()
    with tempfile.TemporaryDirectory(prefix="binwright-postgres-") as directory:
        Path(directory, "password").write_text(password)
        if user:
            for path in directory, Path(directory, "password"):
                shutil.chown(path, user)

        process_options = {"cwd": directory, "user": user}
        subprocess.run(
            [bin_directory / "initdb", *_INITDB_ARGUMENTS.split()], check=True, **process_options
        )
        command = [bin_directory / "postgres", *_SERVER_ARGUMENTS.split(), f"-p{port}", "-k", ""]
        connection_string = (
            f"host=127.0.0.1 port={port} user=tests password={password} dbname=postgres"
        )

        def is_ready():
            return pq.PGconn.ping(connection_string.encode()) == pq.Ping.OK

        with _run_server(command, directory, is_ready, signal.SIGQUIT, user):
            yield connection_string


@contextmanager
def run_mysql_server():
    """Run a new server without networking, and yield the path of its Unix socket."""
    program = find_program("mysqld", "mysql-server from conda-forge")
    with tempfile.TemporaryDirectory(prefix="binwright-mysql-") as directory:
        socket_path = Path(directory, "socket")
        command = [program, "--no-defaults", f"--datadir={directory}/data", *_MYSQL_OPTIONS.split()]
        command += ["--user=root"] if os.geteuid() == 0 else []
        subprocess.run([*command, "--initialize-insecure"], check=True)
        command.append(f"--socket={socket_path}")
        with _run_server(command, directory, socket_path.exists, signal.SIGKILL):
            yield str(socket_path)


@contextmanager
def run_spark_session(directory):
    """Run a local session on loopback, with its files in `directory`."""
    find_program("java", "openjdk-17-jre-headless")
    settings = {
        "spark.driver.host": "127.0.0.1",
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.driver.extraJavaOptions": JVM_OPTIONS,
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.log.level": "OFF",
        "spark.local.dir": str(directory),
        "spark.sql.ansi.enabled": "true",
        "spark.sql.warehouse.dir": str(directory / "warehouse"),
        "spark.sql.shuffle.partitions": "2",
        "spark.sql.session.timeZone": "Asia/Tokyo",
    }
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
        patch.setenv("PYSPARK_PYTHON", sys.executable)
        session = SparkSession.builder.master("local[2]").config(map=settings).getOrCreate()
    with session:
        yield session


@contextmanager
def _run_server(command, directory, is_ready, stop_signal, user=None):
    """Run `command` as a child process, which terminates when the test run is interrupted."""
    log_path = Path(directory, "log")
    with log_path.open("w") as log:
        server = subprocess.Popen(command, stderr=log, cwd=directory, user=user)
    try:
        deadline = time.monotonic() + _STARTUP_TIMEOUT
        while not is_ready():
            is_starting = server.poll() is None and time.monotonic() < deadline
            assert is_starting, log_path.read_text()
            time.sleep(0.05)
        yield
    finally:
        server.send_signal(stop_signal)
        server.wait()


def _find_free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]
