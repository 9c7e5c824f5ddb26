"""The conversation of a run: a reply, and after each rejection a corrected proposal."""

from dataclasses import dataclass, field

from scp.codes import Code
from scp.engine.base import Told
from scp.engine.close import close_reply, save_reply
from scp.engine.route import Route
from scp.engine.start import Started
from scp.engine.workspace import Workspace
from scp.llm.caller import Caller
from scp.llm.prompt_cache import messages_for
from scp.llm.request import OnText, Received
from scp.llm.schema import decode_proposal, proposal_schema
from scp.model.canonical import JsonObject
from scp.model.finding import Finding
from scp.model.result import Result
from scp.render.prompt import default_task
from scp.reply.parse import Reply, parse_reply
from scp.text.display import visible
from scp.text.templates import fill_template

MOST_REPAIRS = 2
_CUT_OFF = Finding(
    code=Code.TRUNCATED_REPLY,
    message="The reply was cut off at its token limit.",
    fix="Keep the next reply short, and record only the work that was finished.",
)
_WORK_CUT_OFF = Finding(
    code=Code.WORK_CUT_OFF,
    severity="warning",
    message="The first reply was cut off at its token limit, so the work output may be incomplete.",
    fix="Raise --max-tokens or the cap.",
)


@dataclass
class Conversation:
    workspace: Workspace
    task: str | None
    started: Started
    caller: Caller
    route: Route
    on_text: OnText | None = None
    on_answer: OnText | None = None
    first: Reply | None = None
    """The reply that holds the work. Repairs replace only its proposal."""
    reply_file: str | None = None
    warnings: list[Finding] = field(default_factory=list)

    def hold(self) -> Result:
        prompt, state = self.started.prompt, self.started.briefing.view.state
        messages = messages_for(prompt, marked=self.caller.endpoint.needs_cache_marks)
        received = self._call_first(messages)
        if received.finish == "length":
            self.warnings.append(_WORK_CUT_OFF)
        result = self._gate(received)
        for number in range(1, MOST_REPAIRS + 1):
            if result.status != "rejected":
                break
            errors = [finding for finding in result.findings if finding.severity == "error"]
            codes = ", ".join(dict.fromkeys(finding.code for finding in errors))
            self.caller.on_progress(f"Rejected ({codes}). Asking for repair {number} of {MOST_REPAIRS}.")
            restate = any("CONSISTENCY CHECK" in finding.message for finding in errors)
            if parse_reply(received.text).is_markdown:
                request, schema = result.repair_prompt or "", None
            else:
                request = self._repair_request(result, restate)
                schema = proposal_schema(state, with_check=restate)
            messages += _turn(received.text, request)
            received = self._call(messages, schema, None)
            result = self._gate(received)
        return result

    def _repair_request(self, rejected: Result, restate: bool) -> str:
        """A schema makes every list appear. Without the reminder, a small model fills them all."""
        task = visible(self.task or default_task(self.started.briefing.view.state)).strip()
        check = fill_template("llm/templates/restate.txt") if restate else ""
        return (
            f"{rejected.repair_prompt}{check}{fill_template('llm/templates/remind.txt', task=task).rstrip()}"
        )

    def _call_first(self, messages: list[JsonObject]) -> Received:
        on_answer = self.on_answer
        if on_answer is None:
            return self._call(messages, None, self.on_text)
        from scp.reply.stream import AnswerFilter

        answer = AnswerFilter()

        def show(text: str) -> None:
            if text:
                on_answer(text)

        def on_text(text: str) -> None:
            if self.on_text:
                self.on_text(text)
            show(answer.feed(text))

        received = self._call(messages, None, on_text)
        show(answer.end())
        return received

    def _call(
        self, messages: list[JsonObject], schema: JsonObject | None, on_text: OnText | None
    ) -> Received:
        """Whatever arrives is saved, however the call ends."""
        try:
            return self.caller.call(messages, schema, on_text)
        finally:
            text = self.caller.last.text
            saved, warnings = save_reply(self.workspace, text)
            self.warnings += warnings
            if self.first is None:
                self.first, self.reply_file = parse_reply(text), saved

    def _gate(self, received: Received) -> Result:
        reply = parse_reply(received.text)
        if received.finish == "length":
            reply = reply._replace(proposal=None, closeout=None, problem=_CUT_OFF)
        # The first reply's check still counts, or a repair would be a way around a policy that demands one.
        first = self.first or reply
        check = reply.consistency_check or first.consistency_check
        self.first = first._replace(
            consistency_check=check, work_output=first.work_output or reply.work_output
        )
        reply = reply._replace(
            proposal=decode_proposal(reply.proposal), whole=first.whole, consistency_check=check
        )
        route = self.route._replace(usage=self.caller.usage)
        return close_reply(self.workspace, reply, route, Told(self.started.session))


def _turn(said: str, asking: str) -> list[JsonObject]:
    # Providers refuse an empty message, which a model that spent its tokens on thinking leaves.
    return [{"role": "assistant", "content": said.strip() or "..."}, {"role": "user", "content": asking}]
