"""Eight threads write through three SQLite connections."""

import sqlite3
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

from lanepool import Pool

JOBS = 200


def main(database: Path) -> None:
    opened: list[sqlite3.Connection] = []

    def connect() -> sqlite3.Connection:
        db = sqlite3.connect(database, timeout=60, isolation_level=None, check_same_thread=False)
        db.execute("PRAGMA synchronous = OFF")
        opened.append(db)
        return db

    def record(job: int) -> None:
        with pool.lease(timeout=60) as db:
            db.execute("INSERT INTO jobs VALUES (?)", (job,))

    with Pool(connect, sqlite3.Connection.close, max_size=3) as pool:
        with pool.lease() as db:
            db.execute("CREATE TABLE jobs (id INTEGER PRIMARY KEY)")
        with ThreadPoolExecutor(8) as threads:
            list(threads.map(record, range(JOBS)))
        with pool.lease() as db:
            (rows,) = db.execute("SELECT count(*) FROM jobs").fetchone()

    if rows != JOBS or len(opened) > 3:
        sys.exit(f"wrong: {rows} rows through {len(opened)} connections")
    print(f"{rows} rows committed")


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        main(Path(folder, "jobs.db"))
