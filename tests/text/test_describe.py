"""Asking a language model, through the real SDK and a server on loopback."""

import pytest

from coldshot.config import settings
from coldshot.errors import ColdshotError
from coldshot.store.pool.pool import Pool
from coldshot.store.pool.replies import Replies
from coldshot.text.llm import chat, writer
from coldshot.text.llm.asking import Asker
from coldshot.text.llm.questions import attributes_question
from coldshot.text.llm.writer import write_descriptions
from samples import DEFAULTS, flip_a_byte

PETS = ["cat", "dog", "owl"]
KEY = "sk-not-a-real-key"


@pytest.fixture
def ask(llm, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    monkeypatch.setattr(chat, "LIMIT_WAITS", [0] * len(chat.LIMIT_WAITS))

    def run(names=PETS, domain="photos", model="tiny", **changes):
        params = DEFAULTS.describe.model_copy(update={"endpoint": llm.url, "attributes": 2} | changes)
        run.asker = Asker(Replies(Pool()), params.max_requests, params.concurrency, lambda: None)
        subjects = [(name, "bird" if name == "owl" else None) for name in names]
        return write_descriptions(run.asker, params, model, domain, names, subjects)

    return run


def test_two_steps_with_structured_output_and_nothing_paid_twice(ask, llm, monkeypatch):
    described = ask()
    assert described[2] == {"colour": "Its colour is owl.", "shape": "Its shape is owl."}
    assert ask.asker.work == "asked 4, reused 0; 40 tokens in, 12 out"
    first, owl = llm.requests[0], next(request for request in llm.requests if request["subject"] == "owl")
    assert '["cat", "dog", "owl"]' in first["messages"][0]["content"]
    assert '"owl (a kind of bird)"' in owl["messages"][0]["content"]
    assert (owl["key"], owl["response_format"]["json_schema"]["strict"]) == (f"Bearer {KEY}", True)
    assert (owl["max_tokens"], owl["max_completion_tokens"], "temperature" in owl) == (8192, 8192, False)
    llm.asked()

    monkeypatch.setattr(chat, "Chat", None)  # no client is built, so no key is needed
    assert ask() == described
    assert ask.asker.work == "asked 0, reused 4; 0 tokens in, 0 out"


def test_adding_a_class_asks_about_that_class_only(ask, llm):
    ask()
    llm.asked()
    ask(["ant", *PETS])
    assert llm.asked() == ["ant"]
    ask(["oak", "elm"])
    assert llm.asked() == ["attributes", "elm", "oak"]


@pytest.mark.parametrize(
    "change",
    [{"model": "other"}, {"domain": "maps"}, {"temperature": 0.5}, {"sentences_prompt": "the class {name}, briefly"}],
)
def test_all_that_shapes_a_reply_is_in_its_key(ask, llm, change):
    ask()
    llm.asked()
    ask(**change)
    assert set(llm.asked()) >= set(PETS)


def test_a_name_stays_a_name_in_the_prompt(ask, llm):
    ask(['{domain}\n"x"'], attributes=["size"])
    assert r'the class "{domain}\n\"x\"" looks in images that are "photos"' in llm.requests[0]["messages"][0]["content"]


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ("length", "dog: cut short at the token limit"),
        ("fence", "dog: not JSON"),
        ("empty", "dog: empty"),
        ("missing", "dog: no sentence for 'colour'"),
        ("blank", "dog: no sentence for"),
        ("html", "did not answer with a chat completion"),
        ("no choices", "did not answer with a chat completion"),
        ("hang up", "Connection error"),
        ((400, "model_not_found"), "Error code: 400"),
        ((429, "rate_limit_exceeded"), "Error code: 429"),
        (500, "Error code: 500"),
        (429, "Error code: 429"),
        (401, r"No luck for Bearer \[the key\]"),
    ],
)
def test_after_a_fault_the_good_replies_are_kept_and_the_rest_asked_again(ask, llm, monkeypatch, fault, message):
    monkeypatch.setattr(chat, "RETRIES", 1)
    llm.faults["dog"] = fault
    with pytest.raises(ColdshotError, match=message) as raised:
        ask(concurrency=1)
    assert KEY not in str(raised.value)
    only_this_reply = "not whole" in str(raised.value)
    assert ("owl" in llm.asked()) == only_this_reply
    llm.faults.clear()
    assert len(ask()) == 3
    assert llm.asked() == (["dog"] if only_this_reply else ["dog", "owl"])


def test_a_passing_fault_is_retried(ask, llm):
    llm.faults["dog"] = [429, 503]
    assert len(ask()) == 3


@pytest.mark.parametrize("fault", ["refusal", "content_filter", (400, "content_filter"), (400, "invalid_prompt")])
def test_a_refused_class_is_named_and_can_be_asked_again(ask, llm, capsys, fault):
    llm.faults["dog"] = [fault]
    assert list(ask()) == [0, 2]
    assert "refused to describe 'dog'" in capsys.readouterr().err
    llm.asked()
    assert (list(ask()), llm.asked()) == ([0, 1, 2], ["dog"])


def test_a_rate_limit_is_waited_out_past_the_sdks_retries(ask, llm, capsys):
    llm.faults["dog"] = [(429, "rate_limit_exceeded")] * 3 * (chat.RETRIES + 1)
    assert len(ask()) == 3
    assert capsys.readouterr().err.count("limits the rate") == 1


@pytest.mark.parametrize(
    ("code", "hint"), [("insufficient_quota", None), ("rate_limit_exceeded", {"retry-after": 900})]
)
def test_a_spent_quota_is_not_waited_for(ask, llm, capsys, code, hint):
    llm.faults["dog"], llm.hint = (429, code), hint or llm.hint
    with pytest.raises(ColdshotError, match="Error code: 429"):
        ask()
    assert "limits the rate" not in capsys.readouterr().err


def test_another_questions_failure_ends_the_wait(ask, llm, monkeypatch):
    monkeypatch.setattr(chat, "LIMIT_WAITS", [3600])
    llm.faults |= {"cat": (429, "rate_limit_exceeded"), "dog": 401}
    with pytest.raises(ColdshotError, match="Error code: 401"):
        ask()


def test_a_server_that_rejects_max_tokens_and_bounds_on_arrays_as_azure_does(ask, llm):
    llm.rejects = lambda request: "max_tokens" in request or "Items" in str(request["response_format"])
    assert len(ask()) == 3
    assert all(request["max_completion_tokens"] == 8192 for request in llm.requests)
    assert llm.asked() == ["attributes", "attributes", *PETS]


def test_replies_to_the_schema_with_bounds_stay_valid(ask, llm, monkeypatch):
    def bounded(*arguments):
        question = attributes_question(*arguments)
        question.schema["properties"]["attributes"] |= {"minItems": 2, "maxItems": 2}
        return question

    with monkeypatch.context() as patch:
        patch.setattr(writer, "attributes_question", bounded)
        before = ask()
    llm.asked()
    assert (ask(), llm.asked()) == (before, [])


def test_refused_attributes_stop_the_stage(ask, llm):
    llm.faults["attributes"] = "refusal"
    with pytest.raises(ColdshotError, match="refused to list attributes"):
        ask()


def test_a_thousand_classes_within_the_cap_and_the_concurrency(ask, llm):
    names, llm.delay = [f"class {n}" for n in range(1000)], 0.002
    with pytest.raises(ColdshotError, match=r"401 questions left.*max_requests"):
        ask(names, max_requests=600, concurrency=4)
    assert len(llm.asked()) == 600
    assert 1 < llm.most_at_once <= 4
    assert (len(ask(names)), len(llm.asked())) == (1000, 401)


def test_a_server_that_ignores_the_schema_is_not_asked_about_every_class(ask, llm):
    names = [f"class {n}" for n in range(100)]
    llm.faults |= dict.fromkeys(names, "fence")
    with pytest.raises(ColdshotError, match="100 questions left"):
        ask(names, concurrency=1)
    assert len(llm.asked()) == 12


def test_a_damaged_reply_is_asked_again(ask, llm, capsys):
    ask()
    llm.asked()
    [file] = [f for f in settings.cache_dir().rglob("*.json") if b"is dog" in f.read_bytes()]
    flip_a_byte(file)
    assert (ask()[1]["colour"], llm.asked()) == ("Its colour is dog.", ["dog"])
    assert "fails its checksum" in capsys.readouterr().err


def test_nothing_is_asked_if_the_pool_cannot_keep_the_reply(ask, llm, monkeypatch, tmp_path):
    (tmp_path / "pool").mkdir()
    (tmp_path / "pool/v1").symlink_to("nowhere")
    monkeypatch.setenv("COLDSHOT_POOL", str(tmp_path / "pool"))
    with pytest.raises(ColdshotError, match="cannot be written"):
        ask()
    assert llm.asked() == []


def test_a_local_server_needs_no_key_and_the_default_one_is_never_reached_by_mistake(ask, llm, monkeypatch):
    # The server on loopback stands in for the default one.
    monkeypatch.delenv("OPENAI_API_KEY")
    assert len(ask()) == 3
    llm.asked()
    monkeypatch.setattr(chat, "DEFAULT_ENDPOINT", llm.url)
    with pytest.raises(ColdshotError, match="OPENAI_API_KEY is not set"):
        ask(model="other")
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    monkeypatch.setenv("OPENAI_BASE_URL", f"{llm.url}/elsewhere")
    with pytest.raises(ColdshotError, match="DVC cannot see it"):
        ask(model="other")
    assert llm.asked() == []
