"""Times ONNX Runtime's int8 MiniLM. Usage: HUB_CACHE [TOKENIZER_FOLDER JOB_FILE]

With one argument it only fetches the model.
"""

import json
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer

from timing import each_timed, milliseconds

REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"
# As many as toolscout reads of a tool's text.
MAX_TOKENS = 96
BATCH_TEXTS = 8
PADDING = 0


def inputs(batch: list[list[int]]) -> dict[str, Any]:
    ids = np.zeros((len(batch), max(map(len, batch))), dtype=np.int64)
    for row, tokens in zip(ids, batch):
        row[: len(tokens)] = tokens
    mask = (ids != PADDING).astype(np.int64)
    return {"input_ids": ids, "attention_mask": mask, "token_type_ids": np.zeros_like(ids)}


def measure(model: str, tokenizer: Any, job: Any) -> dict[str, list[float]]:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(model, options)

    def tokens(text: str) -> list[int]:
        *start, end = (token for token in tokenizer.encode(text).ids if token != PADDING)
        return [*start[: MAX_TOKENS - 1], end]

    def run(feed: dict[str, Any]) -> None:
        assert session.run(None, feed)[0].shape[:2] == feed["input_ids"].shape

    def encode_all(feeds: list[dict[str, Any]]) -> None:
        with ThreadPoolExecutor(job["threads"]) as threads:
            list(threads.map(run, feeds))

    # Tokenising and pooling are not timed, and sorting leaves almost no padding.
    queries = [inputs([tokens(query)]) for query in job["queries"]]
    texts = sorted(map(tokens, job["texts"]), key=len)
    batches = [inputs(texts[at : at + BATCH_TEXTS]) for at in range(0, len(texts), BATCH_TEXTS)]
    return {
        "Encode a query, ms": each_timed(run, queries),
        "Encode the catalog, ms": [milliseconds(encode_all, batches)],
    }


if __name__ == "__main__":
    cache, *rest = sys.argv[1:]
    model = hf_hub_download(
        "Xenova/all-MiniLM-L6-v2", "onnx/model_quantized.onnx", revision=REVISION, cache_dir=cache
    )
    if rest:
        tokenizer = Tokenizer.from_file(f"{rest[0]}/tokenizer.json").compile()
        print(json.dumps(measure(model, tokenizer, json.loads(Path(rest[1]).read_text()))))
