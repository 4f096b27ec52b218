"""Times bm25s on the given catalog file and queries file."""

import json
import sys
from pathlib import Path
from typing import Any

import bm25s
import Stemmer

from timing import each_timed, milliseconds

HITS = 5
STEMMER = Stemmer.Stemmer("english")
INDEX = bm25s.BM25()


def text_of(server: str, tool: Any) -> str:
    arguments = tool.get("inputSchema", {}).get("properties") or {}
    about = [one.get("description") for one in arguments.values() if isinstance(one, dict)]
    parts = [server, tool["name"], tool.get("description"), *arguments, *about]
    return " ".join(str(part) for part in parts if part).replace("_", " ")


def build(texts: list[str]) -> None:
    INDEX.index(bm25s.tokenize(texts, stemmer=STEMMER, show_progress=False), show_progress=False)


def rank(query: str) -> None:
    words = bm25s.tokenize(query, stemmer=STEMMER, return_ids=False, show_progress=False)
    found, _ = INDEX.retrieve(words, k=HITS, show_progress=False)
    assert len(found[0]) == HITS


if __name__ == "__main__":
    catalog, lines = (Path(path).read_text() for path in sys.argv[1:])
    servers = json.loads(catalog)["servers"]
    texts = [text_of(server["name"], tool) for server in servers for tool in server["tools"]]
    queries = [json.loads(line)["query"] for line in lines.splitlines()]
    built = milliseconds(build, texts)
    print(
        json.dumps({"Build the index, ms": [built], "Rank by words, ms": each_timed(rank, queries)})
    )
