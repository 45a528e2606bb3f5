"""A throw-away PostgreSQL server that listens on a Unix socket only."""

import contextlib
import itertools
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import psycopg2

# The server refuses to run as root.
SERVER_USER = {"user": "nobody"} if os.geteuid() == 0 else {}
NUMBERS = itertools.count()


def sql(url, statement, *parameters):
    """The rows of one statement, if it returns any."""
    with contextlib.closing(psycopg2.connect(url)) as connection:
        connection.autocommit = True
        cursor = connection.cursor()
        cursor.execute(statement, parameters or None)
        return cursor.fetchall() if cursor.description else None


class Postgres:
    def __init__(self, settings=""):
        self.settings = settings
        found = [*sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb")), shutil.which("initdb")]
        self.programs = Path(next(path for path in found if path)).parent
        self.folder = Path(tempfile.mkdtemp(prefix="jw-pg-"))
        self.folder.chmod(0o755)
        if SERVER_USER:
            shutil.chown(self.folder, **SERVER_USER)
        self.run(
            "initdb", "--no-sync", "--auth=trust", "-U", "test", "--locale=C", "-EUTF8", "data"
        )
        self.start()

    def run(self, program, *arguments, **options):
        argv = [self.programs / program, *arguments]
        return subprocess.run(
            argv,
            cwd=self.folder,
            check=True,
            stdout=subprocess.PIPE,
            text=True,
            **SERVER_USER,
            **options,
        ).stdout

    def start(self):
        settings = f"-c listen_addresses= -c unix_socket_directories={self.folder} -c fsync=off"
        settings += f" {self.settings}"
        self.run("pg_ctl", "start", "--wait", "--pgdata=data", "--log=log", "-o", settings)

    def crash(self):
        """Ends every process of the server at once, with no checkpoint."""
        self.run("pg_ctl", "stop", "--wait", "--pgdata=data", "--mode=immediate")

    @property
    def pid(self):
        return int((self.folder / "data/postmaster.pid").read_text().split()[0])

    def url(self, database="postgres", user="test"):
        return f"postgresql:///{database}?host={self.folder}&user={user}"

    def new_database(self):
        name = f"store{next(NUMBERS)}"
        sql(self.url(), f"CREATE DATABASE {name}")
        return self.url(name)

    def close(self):
        if (self.folder / "data/postmaster.pid").exists():
            self.crash()
        shutil.rmtree(self.folder)


@contextlib.contextmanager
def timescale_database():
    """A new database on the server that JOBWARDEN_TEST_TIMESCALE_URL names, as its superuser."""
    server = os.environ["JOBWARDEN_TEST_TIMESCALE_URL"]
    name = f"jobwarden_test_{os.getpid()}_{next(NUMBERS)}"
    sql(server, f"CREATE DATABASE {name}")
    try:
        yield f"{server}{'&' if '?' in server else '?'}dbname={name}"
    finally:
        sql(server, f"DROP DATABASE {name} WITH (FORCE)")
