from tests.store.places import database, place, place_of, postgres  # noqa: F401
