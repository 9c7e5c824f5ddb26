"""Finding a store's tickets. A database keeps them itself, so a session can be closed on any machine."""

from scp.sessions.tickets import SESSION_ID, Ticket, Tickets
from scp.store.protocol import SharedSessions, Store, shared_sessions


class SharedTickets:
    def __init__(self, sessions: SharedSessions) -> None:
        self._sessions = sessions

    def save(self, ticket: Ticket) -> None:
        self._sessions.save(ticket.id, ticket.model_dump_json())

    def get(self, session: str) -> Ticket | None:
        return _read(self._sessions.get(session)) if SESSION_ID.fullmatch(session) else None

    def open(self) -> list[Ticket]:
        return list(filter(None, map(_read, self._sessions.open())))

    def close(self, session: str) -> None:
        self._sessions.close(session)


def tickets_of(store: Store) -> Tickets | SharedTickets:
    shared = shared_sessions(store)
    return SharedTickets(shared) if shared else Tickets(store.local)


def _read(text: str | None) -> Ticket | None:
    try:
        return Ticket.model_validate_json(text or "")
    except ValueError:
        return None
