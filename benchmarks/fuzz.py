"""Fuzz one of our readers with atheris: python benchmarks/fuzz.py READER [SECONDS]

A reader may refuse its input with a finding or an ScpError. Any other exception, and any input that takes
more than a few seconds, is a fault. The input is then left in the working folder as crash-* or timeout-*.
"""

import json
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["scp"]):
    import fuzz_targets

    from scp import ScpError


def main() -> None:
    name, seconds = sys.argv[1], sys.argv[2] if len(sys.argv) > 2 else "120"
    work = Path(tempfile.mkdtemp(prefix="scp-fuzz-"))
    read, samples = fuzz_targets.READERS[name](work)
    (corpus := work / "corpus").mkdir()
    for number, sample in enumerate(samples):
        (corpus / str(number)).write_bytes(sample if isinstance(sample, bytes) else sample.encode())
    (words := work / "words").write_text(
        "\n".join(json.dumps(word).replace("\\n", "\\x0a") for word in fuzz_targets.WORDS)
    )

    def one(data: bytes) -> None:
        with suppress(ScpError):
            read(data)

    options = [
        f"-max_total_time={seconds}",
        "-timeout=10",
        "-max_len=8192",
        f"-dict={words}",
        "-print_final_stats=1",
    ]
    atheris.Setup([sys.argv[0], *options, str(corpus)], one)
    atheris.Fuzz()


if __name__ == "__main__":
    main()
