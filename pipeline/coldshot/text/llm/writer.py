"""The paper's two steps, for one dataset and one language model."""

from collections.abc import Sequence

from coldshot.config.params import DescribeParams
from coldshot.console import say
from coldshot.errors import ColdshotError, some
from coldshot.hashing import hash_json
from coldshot.store.pool.replies import Reply
from coldshot.text.llm.asking import Asker
from coldshot.text.llm.questions import DEFAULT_ENDPOINT, Server, attributes_question, sentences_question


def write_descriptions(
    asker: Asker,
    params: DescribeParams,
    model: str,
    domain: str,
    ids: Sequence[str],
    subjects: Sequence[tuple[str, str | None]],
) -> dict[int, dict[str, str]]:
    """A sentence for each attribute, by class index. `subjects` holds each class's name and parent."""
    sampling = {"temperature": params.temperature, "max_completion_tokens": params.max_tokens}
    endpoint = (params.endpoint or DEFAULT_ENDPOINT).rstrip("/")
    server = Server(endpoint, model, {name: value for name, value in sampling.items() if value is not None})
    attributes = params.attributes
    if isinstance(attributes, int):
        attributes = _attributes(
            asker, server, params.attributes_prompt, sorted({n for n, _ in subjects}), domain, attributes
        )
    questions = {
        class_id: sentences_question(params.sentences_prompt, name, parent, domain, list(dict.fromkeys(attributes)))
        for class_id, (name, parent) in zip(ids, subjects, strict=True)
    }
    answers = asker.answer(server, hash_json(["sentences", server, attributes]), questions)
    if refused := [class_id for class_id in ids if class_id not in answers]:
        say(f"{model} refused to describe {some(refused, 50)}. To ask again: dvc repro --force --single-item describe")
    return {index: answers[class_id] for index, class_id in enumerate(ids) if class_id in answers}


def _attributes(asker: Asker, server: Server, prompt: str, names: list[str], domain: str, count: int) -> list[str]:
    """Attributes chosen for mostly the same classes are kept, or adding one class would mean asking about all."""

    def closest(replies: list[Reply]) -> Reply | None:
        shared = {reply.key: len(set(names) & set(reply.content["classes"])) for reply in replies}
        alike = [r for r in replies if 2 * shared[r.key] >= min(len(names), len(r.content["classes"]))]
        return max(alike, key=lambda r: shared[r.key] / len({*names, *r.content["classes"]}), default=None)

    # Stored replies are found by this topic and their classes, so a change to the schema leaves them valid.
    topic = hash_json(["attributes", server, prompt, domain, count])
    question = {"the attributes": attributes_question(prompt, names, domain, count)}
    if not (reply := asker.recall(topic, closest) or asker.answer(server, topic, question).get("the attributes")):
        raise ColdshotError(f"{server.model} refused to list attributes. Give a list as `describe.attributes`.")
    return list(reply["attributes"])
