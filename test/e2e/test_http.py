"""A file on a web server reads as it is, or gives an error that names it."""

import base64
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest
from remote import (
    CONTENTS,
    DENIED,
    INVALID,
    IO,
    NOT_FOUND,
    OTHER_CONTENTS,
    UNAVAILABLE,
    UNSUPPORTED,
    WAYS,
    failure,
    listed,
    run,
    succeed,
)
from servers import Reply, Web, make_certificate, suffer

pytestmark = pytest.mark.usefixtures("plain_environment")


@pytest.mark.parametrize("chunked", [False, True])
@pytest.mark.parametrize("ranges", [True, False])
def test_every_way_of_reading_gives_the_file(web, ranges, chunked):
    web.ranges, web.chunked = ranges, chunked
    for size in (0, 1, 65536, 65537, len(CONTENTS)):
        web.files["/f"] = CONTENTS[:size]
        assert listed("glob", f"{web.url}/f") == [(f"{web.url}/f", str(size))]
        for way in WAYS:
            assert succeed(way, f"{web.url}/f") == CONTENTS[:size]


def test_small_reads_in_order_take_few_requests_on_one_connection(web):
    web.files["/f"] = CONTENTS * 10
    assert succeed("in-order", f"{web.url}/f") == CONTENTS * 10
    assert len(web.requests) <= 8
    assert web.connections == 1


def test_each_of_two_places_in_a_file_is_read_ahead(web):
    web.files["/f"] = CONTENTS * 10
    assert succeed("by-turns", f"{web.url}/f") == CONTENTS * 10
    assert len(web.requests) <= 14


def test_a_large_read_is_one_request(web):
    web.files["/f"] = CONTENTS * 10
    assert succeed("in-order", f"{web.url}/f", 10**7) == CONTENTS * 10
    assert len(web.requests) == 2


def test_without_ranges_a_file_is_fetched_once(web):
    web.ranges = False
    assert succeed("shuffled", f"{web.url}/f") == CONTENTS
    assert len(web.requests) == 2


def test_shuffled_reads_of_a_large_file_warn_once_and_the_cache_mends_it(web, monkeypatch):
    web.etags, web.headers = False, {"ETag": '"large"'}
    web.files["/f"] = large = CONTENTS * 120
    result = run("shuffled", f"{web.url}/f", 50_000)
    assert result.stdout == large
    assert result.stderr.count(b"set WEFT_REMOTE_CACHE") == 1

    web.requests.clear()
    monkeypatch.setenv("WEFT_REMOTE_CACHE", "cache")
    assert succeed("shuffled", f"{web.url}/f", 50_000) == large
    assert len(web.requests) == 2


def test_spaces_and_accents_are_encoded_and_escapes_are_kept(web):
    web.files["/é b%.csv"] = b"found"
    for name in ("é b%25.csv", "%C3%A9%20b%25.csv?key=a%26b"):
        assert succeed("whole", f"{web.url}/{name}") == b"found"
    assert web.requests[-1].query == {"key": "a&b"}


def test_redirects_are_followed_but_not_for_ever_or_to_a_local_file(web):
    Path("private").write_text("private")
    web.redirects = {"/old": "/f", "/loop": "/loop", "/local": Path("private").resolve().as_uri()}
    for way in WAYS:
        assert succeed(way, f"{web.url}/old") == CONTENTS
    assert "redirects" in failure(IO, "stream", f"{web.url}/loop")
    assert '"file"' in failure(IO, "stream", f"{web.url}/local")


def test_what_will_not_mend_is_not_tried_again(web):
    assert "no such file" in failure(NOT_FOUND, "whole", f"{web.url}/missing")
    web.inject(Reply(403))
    assert "HTTP 403" in failure(DENIED, "whole", f"{web.url}/f")
    assert len(web.requests) == 2
    assert listed("glob", f"{web.url}/missing?a=*") == []


def test_a_failing_server_is_tried_again_up_to_the_limit(web):
    web.inject(Reply(503), times=2)
    assert succeed("stream", f"{web.url}/f") == CONTENTS
    web.inject(Reply(500), times=3)
    assert "(HTTP 500) (tried 3 times)" in failure(UNAVAILABLE, "stream", f"{web.url}/f")


@pytest.mark.parametrize("ranges", [True, False])
@pytest.mark.parametrize("way", WAYS)
def test_a_body_that_is_cut_off_is_resumed(web, way, ranges):
    web.ranges = ranges
    web.inject(suffer("cut"), after=way != "stream", times=2)
    assert succeed(way, f"{web.url}/f") == CONTENTS


def test_a_server_gets_the_pause_that_it_asks_for(web):
    web.inject(Reply(429, headers={"Retry-After": "1"}))
    start = time.monotonic()
    assert succeed("stream", f"{web.url}/f") == CONTENTS
    assert time.monotonic() - start >= 1


def test_a_download_that_gets_ahead_may_break_any_number_of_times(web, monkeypatch):
    monkeypatch.setenv("WEFT_REMOTE_RETRIES", "1")
    web.files["/f"] = CONTENTS * 15
    web.inject(suffer("cut"), times=3)
    assert succeed("stream", f"{web.url}/f") == CONTENTS * 15


def test_a_download_with_no_size_and_no_version_is_not_pieced_together(web):
    web.etags, web.chunked = False, True
    web.inject(suffer("cut"))
    failure(UNAVAILABLE, "stream", f"{web.url}/f")


@pytest.mark.parametrize("fate", ["silence", "stall", "trickle"])
def test_a_server_that_stalls_misses_its_deadline(web, fate, monkeypatch):
    monkeypatch.setenv("WEFT_REMOTE_TIMEOUT", "0.2")
    monkeypatch.setenv("WEFT_REMOTE_RETRIES", "0")
    web.inject(suffer(fate))
    assert "has stalled" in failure(UNAVAILABLE, "stream", f"{web.url}/f")


def replacing(web, contents):
    def fault(answer, request):
        web.files["/f"] = contents
        return answer(request)

    return fault


@pytest.mark.parametrize(
    ("etags", "contents"),
    [(True, OTHER_CONTENTS), (False, CONTENTS + b"more"), (True, b"")],
    ids=["same size", "longer", "emptied"],
)
def test_a_file_that_changes_between_reads_is_an_error(web, etags, contents):
    web.etags = etags
    web.inject(replacing(web, contents), after=2)
    assert "has changed" in failure(IO, "in-order", f"{web.url}/f")


def test_a_part_other_than_the_one_asked_for_is_an_error(web):
    def from_later(answer, request):
        request.headers.replace_header("Range", "bytes=5-")
        return answer(request)

    web.inject(from_later, after=1)
    assert "another part" in failure(IO, "in-order", f"{web.url}/f")


def cached():
    return [path.read_bytes() for path in Path("cache").glob("*/*")]


def test_the_cache_fetches_once_for_many_processes_and_again_after_a_change(web, monkeypatch):
    monkeypatch.setenv("WEFT_REMOTE_CACHE", "cache")
    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(succeed, ["shuffled", "whole"] * 2, [f"{web.url}/f"] * 4)) == {CONTENTS}
    assert sum("Range" not in request.headers for request in web.requests) == 1

    web.files["/f"] = OTHER_CONTENTS
    assert succeed("shuffled", f"{web.url}/f") == OTHER_CONTENTS
    assert cached() == [OTHER_CONTENTS]


def test_the_cache_keeps_no_part_and_replaces_a_copy_that_is_cut_off(web, monkeypatch):
    monkeypatch.setenv("WEFT_REMOTE_CACHE", "cache")
    web.inject(suffer("cut"), after=1, times=3)
    failure(UNAVAILABLE, "whole", f"{web.url}/f")
    assert cached() == []

    succeed("whole", f"{web.url}/f")
    next(Path("cache").glob("*/*")).write_bytes(CONTENTS[:100])
    assert succeed("whole", f"{web.url}/f") == CONTENTS


@pytest.mark.parametrize(
    ("modified", "is_kept"),
    [
        ("Wed, 01 Jan 2020 00:00:00 GMT", True),
        ("Fri, 01 Jan 2100 00:00:00 GMT", False),
        (None, False),
    ],
)
def test_the_cache_keeps_only_what_it_could_see_change(web, monkeypatch, modified, is_kept):
    monkeypatch.setenv("WEFT_REMOTE_CACHE", "cache")
    web.etags, web.headers = False, {"Last-Modified": modified} if modified else {}
    assert succeed("shuffled", f"{web.url}/f") == CONTENTS
    assert cached() == [CONTENTS] * is_kept


def test_https_needs_a_certificate_that_is_trusted_and_never_falls_back(web, monkeypatch):
    with closing(Web(make_certificate())) as secure:
        secure.files["/f"], secure.redirects["/plain"] = CONTENTS, f"{web.url}/f"
        assert "certificate" in failure(DENIED, "whole", f"{secure.url}/f")
        monkeypatch.setenv("SSL_CERT_FILE", "authority.pem")
        assert succeed("shuffled", f"{secure.url}/f") == CONTENTS
        failure(IO, "whole", f"{secure.url}/plain")
    assert web.requests == []


def test_a_password_comes_from_netrc_and_no_secret_is_shown(web):
    Path(".netrc").write_text("machine 127.0.0.1 login ada password sesame\n")
    succeed("stream", f"{web.url}/f")
    assert (
        web.requests[0].headers["Authorization"]
        == "Basic " + base64.b64encode(b"ada:sesame").decode()
    )
    for url, status in (
        (f"http://ada:sesame@{web.address}/f", UNSUPPORTED),
        (f"{web.url}/missing?signature=sesame", NOT_FOUND),
    ):
        result = run("whole", url)
        assert result.returncode == status
        assert web.address.encode() in result.stderr
        assert b"sesame" not in result.stderr


def test_what_http_cannot_do_is_refused(web):
    web.files["/images/"], web.headers = b"<html>", {"Content-Type": "text/html"}
    assert "name a file" in failure(UNSUPPORTED, "glob", f"{web.url}/part-*")
    assert listed("glob", f"{web.url}/images/") == [(f"{web.url}/images/", "folder")]
    assert "name a file" in failure(UNSUPPORTED, "list", f"{web.url}/images/")
    assert "only for reading" in failure(UNSUPPORTED, "check", f"{web.url}/f")
    assert "webhdfs" in failure(UNSUPPORTED, "whole", f"s3://{web.address}/f")


@pytest.mark.parametrize(
    ("name", "value"), [("TIMEOUT", "5s"), ("TIMEOUT", "0"), ("RETRIES", "-1"), ("RETRIES", "1.5")]
)
def test_a_bad_setting_is_named(web, monkeypatch, name, value):
    monkeypatch.setenv(f"WEFT_REMOTE_{name}", value)
    result = run("whole", f"{web.url}/f")
    assert result.returncode == INVALID
    assert f"WEFT_REMOTE_{name} is '{value}'" in result.stderr.decode()
