"""The fork server imports this, so that what a first start and close load is loaded once for all clients."""

import gc
import os
import tempfile
from contextlib import chdir
from unittest.mock import patch

from scp import Project
from tests.kit import LIBRARY, decision, reply

with tempfile.TemporaryDirectory() as folder, chdir(folder), patch.dict(os.environ, XDG_STATE_HOME=folder):
    for location in (folder, f"sqlite:///{folder}/warm.db"):
        project = Project.init(location, LIBRARY, name="warm")
        project.start().close(reply({"new_decisions": [decision()]}))

# A collection in a client would copy every page that it walks.
gc.freeze()
