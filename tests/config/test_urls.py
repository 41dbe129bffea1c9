from urllib.parse import quote

import pytest
from hypothesis import given
from hypothesis import strategies as st

from coldshot.config.urls import public, public_names, without_secrets


@pytest.mark.parametrize(
    ("url", "shown"),
    [
        ("https://host/a.jpg?n=it's&sig=hunter2", "https://host/a.jpg"),
        ('HTTP://host/a.jpg?f="a b.jpg"&sig=hunter2', "HTTP://host/a.jpg"),
        ("https://host/it's a.jpg#access_token=hunter2", "https://host/it's a.jpg"),
        ("https://host?to=ann@home&sig=hunter2", "https://host"),
        ("https://ann@home:hunter2@host:81/a@2x.png", "https://host:81/a@2x.png"),
        ("https://ann:hun#te/r2@host/a?to=ann@home&sig=hunter2", "https://host/a"),
        ("https://ann:[hunter2@[::1]:81/a", "https://[::1]:81/a"),
        ("s3://KEY:/hunter2@bucket/a@2x.png", "s3://bucket/a@2x.png"),
        ("s3://KEY:12/hunter2@bucket/a", "s3://bucket/a"),
        ("simplecache::s3://KEY:hunter2@bucket/a", "simplecache::s3://bucket/a"),
        ("abfs://box@account/a?sv=1&sig=hunter2", "abfs://box@account/a"),
    ],
)
def test_a_url_is_shown_without_its_secrets(url, shown):
    assert public(url) == shown
    assert "hun" not in without_secrets(f"{url!r} failed, as did '{quote(url, ':/?&=@#')}'", url)


@pytest.mark.parametrize(
    "url",
    [
        "http://host:1/a@2x.png",
        "sftp://ann@host:22/a@2x",
        "s3://b/a-?/x=1/#2.tar",
        "hf://a/b@c",
        "a?b=c",
        "file:///C:/@",
    ],
)
def test_other_urls_and_paths_hold_no_secret(url):
    assert public(url) == url


@given(st.text(), st.text(), st.sampled_from("?#"))
def test_nothing_after_a_web_address_is_shown(before, after, mark):
    url = f"https://host/a.jpg{mark}{before}&sig=hunter2&{after}"
    assert public(url) == "https://host/a.jpg"
    assert "hunter2" not in without_secrets(f"cannot open {url!r}", url)


def test_a_message_keeps_its_sense():
    message = "503, url='https://cdn/a.jpg?key=hunter3', port 'hun'"
    assert without_secrets(message, "s3://KEY:hun/ter2@b/a") == "503, url='https://cdn/a.jpg?*** port '***'"


def test_rows_are_told_apart_by_what_names_the_picture_else_by_their_number():
    names = {
        "https://h/alone?id=7&sig=S": "https://h/alone",
        "https://h/photo?id=1&client_id=S&h=S": "https://h/photo?id=1",
        "https://h/photo?sig=S&photoId=50&w=640": "https://h/photo?photoId=50&w=640",
        "https://h/get?ticket=S1": "https://h/get#row=5",
        "https://h/get?file=https%3A//cdn/a%3Fsig%3DS": "https://h/get#row=6",
    }
    assert public_names(["a.jpg", *names, "https://h/get?ticket=S1"]) == names


@given(st.lists(st.text("ab?#&=id1", max_size=6)))
def test_no_two_urls_get_one_name(tails):
    names = public_names([f"https://host/{tail}" for tail in tails])
    assert len(set(names.values())) == len(set(tails))
