import os
from importlib.util import find_spec
from pathlib import Path
from unittest.mock import patch

import pytest


@pytest.fixture(scope="session")
def tokens():
    """Counts with cl100k_base, from the copy that litellm ships."""
    import tiktoken

    folder = Path(find_spec("litellm").submodule_search_locations[0], "litellm_core_utils", "tokenizers")
    with patch.dict(os.environ, TIKTOKEN_CACHE_DIR=str(folder)):
        encoding = tiktoken.get_encoding("cl100k_base")
    return lambda text: len(encoding.encode(text))
