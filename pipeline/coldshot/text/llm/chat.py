"""One structured question to an OpenAI-compatible server. Only a whole reply comes back."""

import json
import os
import threading
from contextlib import suppress
from typing import Any

import openai
from openai.types.chat import ChatCompletion

from coldshot.console import say
from coldshot.errors import ColdshotError
from coldshot.text.llm.questions import DEFAULT_ENDPOINT, BadReplyError, Question, RefusalError, Server

RETRIES, TIMEOUT_SECONDS = 4, 600
# Seconds to wait when a rate limit outlasts the SDK's retries, which span 8 s. Limits are by the minute.
LIMIT_WAITS = (10, 20, 40, 60, 60)
LONGEST_RETRY_AFTER = 120  # seconds, as in the SDK; a longer one is a limit by the hour or the day
# What Azure, OpenAI and the LiteLLM proxy put in a 400 for a prompt that they will not answer.
REFUSALS = ("content_filter", "invalid_prompt", "content_policy_violation", "ContentPolicyViolationError")


class Chat:
    """Several threads may ask at once. A ColdshotError means that further questions would fail too."""

    def __init__(self, server: Server) -> None:
        self._server, self._key = server, os.environ.get("OPENAI_API_KEY", "").strip()
        self._lock = threading.Lock()
        self.tokens_in = self.tokens_out = self._replies = 0
        self._sends_max_tokens = server.endpoint != DEFAULT_ENDPOINT and "max_completion_tokens" in server.sampling
        self._has_waited = False
        if server.endpoint == DEFAULT_ENDPOINT:
            if os.environ.get("OPENAI_BASE_URL", "").rstrip("/") not in ("", DEFAULT_ENDPOINT):
                raise ColdshotError(
                    "OPENAI_BASE_URL is set, and DVC cannot see it. Put that URL in `describe.endpoint`, or unset it."
                )
            if not self._key:
                raise ColdshotError("`describe` has questions to ask, and OPENAI_API_KEY is not set.")
        if not (self._key.isascii() and self._key.isprintable()):  # the HTTP library's error would quote it
            raise ColdshotError("OPENAI_API_KEY holds a character that no key has. Copy it again.")
        # The SDK wants a key even for a local server.
        self._client = openai.OpenAI(
            base_url=server.endpoint, api_key=self._key or "none", max_retries=RETRIES, timeout=TIMEOUT_SECONDS
        )

    def ask(self, question: Question, stop: threading.Event) -> Any:
        """`stop` ends a wait for a rate limit."""
        try:
            completion = self._within_limit(question, stop)
            with self._lock:
                self._replies += 1
                self.tokens_in += (completion.usage and completion.usage.prompt_tokens) or 0
                self.tokens_out += (completion.usage and completion.usage.completion_tokens) or 0
            finish, message = completion.choices[0].finish_reason, completion.choices[0].message
            refusal, content = message.refusal, message.content
        except openai.APIError as error:
            raise ColdshotError(f"{self._server.endpoint} failed: {self._safe(error).rstrip('.')}.") from None
        except AttributeError, IndexError, TypeError, ValueError:
            raise ColdshotError(f"{self._server.endpoint} did not answer with a chat completion.") from None
        if refusal or finish == "content_filter":
            raise RefusalError
        if finish == "length":
            raise BadReplyError("cut short at the token limit; raise `describe.max_tokens`")
        try:
            return question.check(json.loads(self._hide_key(content or "")))
        except json.JSONDecodeError:
            raise BadReplyError("not JSON; the server must support structured output" if content else "empty") from None

    def _within_limit(self, question: Question, stop: threading.Event) -> ChatCompletion:
        """Waits out a rate limit, for as long as any thread's questions get through."""
        waits, replies = iter(LIMIT_WAITS), self._replies
        while True:
            try:
                return self._capped(question)
            except openai.RateLimitError as error:
                if replies != self._replies:
                    waits, replies = iter(LIMIT_WAITS), self._replies
                if _is_lasting(error) or (wait := next(waits, None)) is None:
                    raise
                if not self._has_waited:
                    self._has_waited = True
                    say(f"{self._server.endpoint} limits the rate of requests. Waiting, and going on as it allows.")
                if stop.wait(wait):
                    raise

    def _capped(self, question: Question) -> ChatCompletion:
        """Ollama reads the cap on tokens only as `max_tokens`, and OpenAI's models reject that name, also on Azure."""
        if self._sends_max_tokens:
            with suppress(openai.BadRequestError, openai.UnprocessableEntityError):
                return self._send(question, max_tokens=self._server.sampling["max_completion_tokens"])
        completion = self._send(question)
        self._sends_max_tokens = False
        return completion

    def _send(self, question: Question, **more: Any) -> ChatCompletion:
        try:
            completion: ChatCompletion = self._client.chat.completions.create(
                model=self._server.model,
                messages=[{"role": "user", "content": question.prompt}],
                response_format={
                    "type": "json_schema",
                    "json_schema": {"name": "answer", "strict": True, "schema": question.schema},
                },
                **self._server.sampling,
                **more,
            )
        except openai.BadRequestError as error:
            if any(word in str(error.body) for word in REFUSALS):
                raise RefusalError from None
            raise
        return completion

    def _safe(self, error: Exception) -> str:
        return self._hide_key(f"{error} {error.__cause__ or ''}".strip())[:500]

    def _hide_key(self, text: str) -> str:
        # A local server's stand-in key may be an ordinary word.
        return text.replace(self._key, "[the key]") if len(self._key) >= 8 else text


def _is_lasting(error: openai.RateLimitError) -> bool:
    """Whether a 429 is for a spent quota, which minutes will not mend."""
    after = error.response.headers.get("retry-after", "")
    return "insufficient_quota" in (error.code, error.type) or (after.isdecimal() and int(after) > LONGEST_RETRY_AFTER)
