from tests.audit.conftest import branch, on_main  # noqa: F401
from tests.store.places import place, place_of, postgres  # noqa: F401
