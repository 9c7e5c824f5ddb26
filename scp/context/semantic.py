"""Search by meaning: a small local embedding model, fused with the keyword scores."""

import os
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
from huggingface_hub import hf_hub_download, try_to_load_from_cache
from numpy.typing import NDArray
from tokenizers import Tokenizer

from scp.codes import Code
from scp.context.cache import Cache
from scp.context.ranking import score_words
from scp.errors import ScpError
from scp.model.canonical import digest
from scp.progress import track
from scp.text.display import without_surrogates
from scp.text.sentences import split_sentences

MODEL = "Xenova/all-MiniLM-L6-v2"
_FILES = ("tokenizer.json", "onnx/model.onnx")
_PIECE_CHARACTERS = 400
_MOST_PIECES = 13
_MOST_SENTENCES = 200

Vectors = NDArray[np.float32]


def fuse_scores(index: Cache, query: str) -> dict[int, float]:
    """Every passage with a score of up to 1, from its standardised meaning and keyword scores."""
    rows = index.rows(
        "SELECT number, title, gist || ' ' || reason, body FROM passages JOIN bodies USING (number)"
    )
    if not rows:
        return {}
    numbers = [row[0] for row in rows]
    vectors = _vectors(index, [row[1:] for row in rows])
    # What all of a project's texts have in common tells none of them apart.
    common = np.mean([pieces.mean(axis=0) for pieces in vectors], axis=0)
    asked = _embed(without_surrogates(query)[:2000])
    asked = asked - common * (asked @ common) / (common @ common)
    vectors = [_normalise(pieces - common) for pieces in vectors]
    # The whole says what a passage is about, and its closest piece catches a detail.
    wholes = _normalise(np.stack([pieces.mean(axis=0) for pieces in vectors]))
    meaning = wholes @ asked + np.array([(pieces @ asked).max() for pieces in vectors])
    keywords = score_words(index, query)
    wording = np.array([keywords.get(number, 0.0) for number in numbers])
    total = _standardise(meaning) + 0.5 * _standardise(wording)
    # Records come in families, so what is like the best two gains a little.
    total += 0.3 * _standardise(wholes @ wholes[np.argsort(-total)[:2]].mean(axis=0))
    return dict(zip(numbers, map(float, 1 / (1 + total.max() - total)), strict=True))


def _normalise(vectors: Vectors) -> Vectors:
    return np.asarray(vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + 1e-9))


def _standardise(scores: NDArray[Any]) -> NDArray[Any]:
    return np.asarray((scores - scores.mean()) / (scores.std() or 1))


def _vectors(index: Cache, passages: Sequence[tuple[str, str, str]]) -> list[Vectors]:
    """Each passage's vectors. They are kept by text, so an interrupted first indexing carries on."""
    keys = [digest([_source(), *passage]) for passage in passages]
    kept = dict(index.rows("SELECT digest, data FROM vectors"))
    missing = {key: passage for key, passage in zip(keys, passages, strict=True) if key not in kept}
    for key in track(missing, "Indexing by meaning"):
        kept[key] = np.stack([_embed(piece) for piece in _pieces(*missing[key])]).tobytes()
        index.rows("INSERT OR REPLACE INTO vectors VALUES (?, ?)", key, kept[key])
    width = len(_embed(""))
    return [np.frombuffer(kept[key], dtype=np.float32).reshape(-1, width) for key in keys]


def _pieces(title: str, gist: str, body: str) -> list[str]:
    """The gist, then runs of whole sentences. Each comes after the title."""
    runs: list[str] = []
    for sentence in split_sentences(body, _MOST_SENTENCES):
        if runs and len(runs[-1]) + len(sentence) < _PIECE_CHARACTERS:
            runs[-1] += f" {sentence}"
        else:
            runs.append(sentence)
    return [f"{title}. {piece}" for piece in [gist, *runs[:_MOST_PIECES]]]


def _embed(text: str) -> Vectors:
    tokenizer, model = _load_model(_source())
    tokens = np.array([tokenizer.encode(text).ids], dtype=np.int64)
    inputs = {
        "input_ids": tokens,
        "attention_mask": np.ones_like(tokens),
        "token_type_ids": np.zeros_like(tokens),
    }
    outputs = model.run(None, {given.name: inputs[given.name] for given in model.get_inputs()})
    mean = outputs[0][0].mean(axis=0)
    return np.asarray(mean / np.linalg.norm(mean), dtype=np.float32)


def _source() -> str:
    return os.environ.get("SCP_EMBEDDING_MODEL") or MODEL


@cache
def _load_model(source: str) -> tuple[Any, Any]:
    try:
        tokenizer_file, model_file = (_fetch_file(source, name) for name in _FILES)
        tokenizer = Tokenizer.from_file(tokenizer_file)
        options = onnxruntime.SessionOptions()
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        model = onnxruntime.InferenceSession(model_file, options, providers=["CPUExecutionProvider"])
    except Exception as error:  # Three libraries, none with a base class for its errors.
        raise ScpError(
            f"The embedding model {source} cannot be loaded: {str(error).splitlines()[0][:200]}",
            fix=f"Go online once, or set SCP_EMBEDDING_MODEL to a folder that holds {' and '.join(_FILES)}.",
            code=Code.SEMANTIC_UNAVAILABLE,
        ) from None
    tokenizer.no_padding()
    tokenizer.enable_truncation(256)
    return tokenizer, model


def _fetch_file(source: str, name: str) -> str:
    if Path(source).is_dir():
        return str(Path(source, name))
    cached = try_to_load_from_cache(source, name)
    return cached if isinstance(cached, str) else hf_hub_download(source, name)
