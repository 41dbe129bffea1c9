"""One structured question to an OpenAI-compatible server. Only a whole reply comes back."""

import json
import os
import threading
from typing import Any

import openai

from coldshot.errors import ColdshotError
from coldshot.text.llm.questions import DEFAULT_ENDPOINT, BadReplyError, Question, RefusalError, Server

RETRIES, TIMEOUT_SECONDS = 4, 600


class Chat:
    """Several threads may ask at once. A ColdshotError means that further questions would fail too."""

    def __init__(self, server: Server) -> None:
        self._server, self._key = server, os.environ.get("OPENAI_API_KEY", "").strip()
        self._lock = threading.Lock()
        self.tokens_in = self.tokens_out = 0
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

    def ask(self, question: Question) -> Any:
        sampling: dict[str, Any] = self._server.sampling
        try:
            completion = self._client.chat.completions.create(
                model=self._server.model,
                messages=[{"role": "user", "content": question.prompt}],
                response_format={
                    "type": "json_schema",
                    "json_schema": {"name": "answer", "strict": True, "schema": question.schema},
                },
                **sampling,
            )
            with self._lock:
                self.tokens_in += (completion.usage and completion.usage.prompt_tokens) or 0
                self.tokens_out += (completion.usage and completion.usage.completion_tokens) or 0
            finish, message = completion.choices[0].finish_reason, completion.choices[0].message
            refusal, content = message.refusal, message.content
        except openai.APIError as error:
            raise ColdshotError(f"{self._server.endpoint} failed: {self._safe(error).rstrip('.')}.") from None
        except (AttributeError, IndexError, TypeError, ValueError):
            raise ColdshotError(f"{self._server.endpoint} did not answer with a chat completion.") from None
        if refusal or finish == "content_filter":
            raise RefusalError
        if finish == "length":
            raise BadReplyError("cut short at the token limit; raise `describe.max_tokens`")
        try:
            return question.check(json.loads(self._hide_key(content or "")))
        except json.JSONDecodeError:
            raise BadReplyError("not JSON; the server must support structured output" if content else "empty") from None

    def _safe(self, error: Exception) -> str:
        return self._hide_key(f"{error} {error.__cause__ or ''}".strip())[:500]

    def _hide_key(self, text: str) -> str:
        # A local server's stand-in key may be an ordinary word.
        return text.replace(self._key, "[the key]") if len(self._key) >= 8 else text
