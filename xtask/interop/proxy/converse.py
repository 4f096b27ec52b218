"""An agent on an official SDK: converse.py JOB.json.

Each line of input is the URL for the next request, and is answered with what the response held.
The SDKs check each response against their own types, and never retry.
"""

import json
import sys
from collections.abc import Callable
from dataclasses import asdict
from importlib import import_module
from pathlib import Path

from job import Job, Seen


def main(job_file: str) -> None:
    job = Job(**json.loads(Path(job_file).read_text()))
    # An SDK takes a second to import, so only the one in use is.
    send: Callable[[str], Seen] = import_module(f"{job.api}_agent").Agent(job).send
    for url in sys.stdin:
        print(json.dumps(asdict(send(url.strip()))), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
