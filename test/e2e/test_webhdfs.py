"""Files on HDFS are read as they are, and are written whole or not at all."""

from contextlib import closing
from pathlib import Path

import pytest
from remote import (
    CONTENTS,
    DENIED,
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
from servers import Hdfs, Reply, Server, as_json, exception, make_certificate, suffer

pytestmark = pytest.mark.usefixtures("plain_environment")
on_each_server = pytest.mark.parametrize("is_plain", [False, True], ids=["name node", "plain"])


@pytest.mark.parametrize("size", [0, 1, 65537, len(CONTENTS)])
def test_what_is_written_reads_back_in_every_way(hdfs, size):
    succeed("write", f"{hdfs.url}/new/f", send=CONTENTS[:size])
    assert hdfs.files() == {"/new/f": CONTENTS[:size]}
    for way in WAYS:
        assert succeed(way, f"{hdfs.url}/new/f") == CONTENTS[:size]


def test_a_path_is_taken_as_it_is_written(hdfs):
    names = sorted(["a b", "a+b", "a%20b", "a&op=DELETE", "a?b#c", "day=1", "é"])
    hdfs.page = 1
    for name in names:
        succeed("write", f"{hdfs.url}/d/{name}", send=name.encode())
    assert hdfs.files() == {f"/d/{name}": name.encode() for name in names}
    assert succeed("each", f"{hdfs.url}/d") == "".join(names).encode()


@on_each_server
def test_folders_are_listed_and_matched(hdfs, is_plain):
    hdfs.is_plain = is_plain
    parts = [f"/t/{day}/part-{i}" for day in "ab" for i in range(7)]
    for path in [*parts, "/t/a/.part-0.crc"]:
        hdfs.put(path, b"12")
    rows = [(hdfs.url + path, "2") for path in parts]
    assert listed("list", f"{hdfs.url}/t/") == [(f"{hdfs.url}/t/{day}", "folder") for day in "ab"]
    assert listed("tree", f"{hdfs.url}/t") == [(f"{hdfs.url}/t/a/.part-0.crc", "2"), *rows]
    assert listed("glob", f"{hdfs.url}/*/?/*") == rows
    assert listed("glob", f"{hdfs.url}/t/*/part-6") == [rows[6], rows[13]]
    assert listed("glob", f"{hdfs.url}/none/*") == []
    assert "does not exist" in failure(NOT_FOUND, "list", f"{hdfs.url}/none")
    assert "not a folder" in failure(IO, "list", hdfs.url + parts[0])
    assert "is a folder" in failure(IO, "whole", f"{hdfs.url}/t")
    assert "is a folder" in failure(IO, "write", f"{hdfs.url}/t")


def test_a_listing_that_does_not_advance_or_leaves_its_folder_is_an_error(hdfs):
    def from_the_start(answer, request):
        request.query.pop("startAfter", None)
        return answer(request)

    for name in "abcd":
        hdfs.put(f"/t/{name}", b"")
    hdfs.name_node.inject(from_the_start, times=2)
    assert "do not advance" in failure(IO, "list", f"{hdfs.url}/t")
    hdfs.nodes["/t/.."] = hdfs.nodes["/t"]
    assert "no name" in failure(IO, "list", f"{hdfs.url}/t")


def test_many_small_files_warn_once_and_are_then_cached(hdfs, monkeypatch):
    hdfs.page = 1000
    for i in range(510):
        hdfs.put(f"/t/{i:03}", b"x")
    assert run("each", f"{hdfs.url}/t").stderr.count(b"set WEFT_REMOTE_CACHE") == 1
    assert hdfs.name_node.connections == 1

    monkeypatch.setenv("WEFT_REMOTE_CACHE", "cache")
    hdfs.put("/few/a", b"old")
    for contents, fetches in ((b"old", 1), (b"old", 0), (b"new", 1)):
        if hdfs.files()["/few/a"] != contents:
            hdfs.put("/few/a", contents)
        hdfs.data_node.requests.clear()
        assert succeed("each", f"{hdfs.url}/few") == contents
        assert hdfs.data_node.count("OPEN") == fetches


@pytest.mark.parametrize("way", WAYS)
def test_a_read_outlasts_failures_of_both_nodes(hdfs, way):
    hdfs.put("/f", CONTENTS)
    hdfs.data_node.inject(suffer("cut"))
    hdfs.name_node.inject(exception("RetriableException"), op="OPEN", after=1)
    assert succeed(way, f"{hdfs.url}/f") == CONTENTS


def test_a_short_answer_that_seems_whole_is_completed(hdfs):
    hdfs.put("/f", CONTENTS)
    hdfs.data_node.inject(Reply(200, CONTENTS[:10]))
    assert succeed("whole", f"{hdfs.url}/f") == CONTENTS


def test_a_gateway_may_send_the_bytes_itself(hdfs):
    hdfs.put("/f", CONTENTS)
    hdfs.name_node.inject(lambda _, request: hdfs.ask_data_node(request), op="OPEN", times=99)
    assert succeed("in-order", f"{hdfs.url}/f") == CONTENTS
    assert hdfs.data_node.requests == []


@pytest.mark.parametrize("contents", [OTHER_CONTENTS, b"short"], ids=["same size", "shorter"])
def test_a_file_that_is_replaced_between_reads_is_an_error(hdfs, contents):
    def replace(answer, request):
        hdfs.put("/f", contents)
        return answer(request)

    hdfs.put("/f", CONTENTS)
    hdfs.data_node.inject(replace, after=1)
    assert "has changed" in failure(IO, "in-order", f"{hdfs.url}/f")


@pytest.mark.parametrize("action", ["whole", "write"])
def test_a_data_node_that_stalls_misses_its_deadline(hdfs, action, monkeypatch):
    monkeypatch.setenv("WEFT_REMOTE_TIMEOUT", "1")
    monkeypatch.setenv("WEFT_REMOTE_RETRIES", "0")
    hdfs.put("/f", b"old")
    hdfs.data_node.inject(suffer("silence"))
    assert "has stalled" in failure(UNAVAILABLE, action, f"{hdfs.url}/f", send=CONTENTS)
    assert hdfs.files() == {"/f": b"old"}


def store_half(answer, request):
    request.body = request.body[: len(request.body) // 2]
    return answer(request)


@on_each_server
@pytest.mark.parametrize(
    ("node", "op", "after", "fault"),
    [
        ("data_node", "CREATE", 0, suffer("drop")),
        ("data_node", "CREATE", 0, store_half),
        ("name_node", "CREATE", 0, exception("SafeModeException")),
        ("name_node", "RENAME", 0, Reply(503)),
        *(("name_node", "RENAME", after, suffer("drop")) for after in range(3)),
    ],
)
def test_a_file_is_replaced_whatever_answer_is_lost(hdfs, is_plain, node, op, after, fault):
    hdfs.is_plain = is_plain
    hdfs.put("/f", b"old", permission="600")
    getattr(hdfs, node).inject(fault, op=op, after=after)
    succeed("write", f"{hdfs.url}/f", send=CONTENTS)
    assert hdfs.files() == {"/f": CONTENTS}
    assert hdfs.nodes["/f"].permission == "600"


@pytest.mark.parametrize(
    ("node", "op", "after", "times", "fault", "status", "cause"),
    [
        ("data_node", "CREATE", 0, 9, store_half, UNAVAILABLE, "only a part"),
        ("data_node", "CREATE", 0, 1, exception("DSQuotaExceededException", "full"), IO, "full"),
        ("name_node", "CREATE", 0, 1, exception("AccessControlException", "no"), DENIED, ": no"),
        ("name_node", "RENAME", 0, 9, as_json({"boolean": False}), IO, "declined"),
        # The old file has stepped aside by then.
        ("name_node", "RENAME", 2, 1, as_json({"boolean": False}), IO, "declined"),
    ],
)
def test_a_write_that_fails_leaves_the_old_file(hdfs, node, op, after, times, fault, status, cause):
    hdfs.is_plain = True
    hdfs.put("/f", b"old")
    getattr(hdfs, node).inject(fault, op=op, after=after, times=times)
    assert cause in failure(status, "write", f"{hdfs.url}/f", send=CONTENTS)
    assert hdfs.files() == {"/f": b"old"}


@pytest.mark.parametrize("fault", [suffer("drop"), store_half, Reply(500)])
def test_an_append_arrives_exactly_once(hdfs, fault):
    hdfs.put("/f", b"start")
    hdfs.data_node.inject(fault)
    succeed("append", f"{hdfs.url}/f", send=CONTENTS)
    assert hdfs.files() == {"/f": b"start" + CONTENTS}


def test_false_is_a_failure_unless_the_file_is_gone(hdfs):
    hdfs.put("/f", b"")
    hdfs.name_node.inject(as_json({"boolean": False}), op="MKDIRS")
    hdfs.name_node.inject(as_json({"boolean": False}), op="DELETE")
    assert "declined" in failure(IO, "make", f"{hdfs.url}/d")
    assert "declined" in failure(IO, "remove", f"{hdfs.url}/f")
    for _ in range(2):
        succeed("remove", f"{hdfs.url}/f")
    assert list(hdfs.nodes) == ["/"]


def test_a_trial_write_changes_nothing(hdfs):
    succeed("check", f"{hdfs.url}/a/b/f")
    assert list(hdfs.nodes) == ["/"]
    hdfs.data_node.inject(exception("AccessControlException"))
    failure(DENIED, "check", f"{hdfs.url}/a/b/f")


@pytest.mark.parametrize(
    "refusal",
    [
        exception("StandbyException", "Operation category READ is not supported in state standby"),
        exception("SecurityException", "Failed to obtain user group information: StandbyException"),
        Reply(200, fate="drop"),
    ],
)
def test_hdfs_urls_go_to_the_active_name_node(hdfs, refusal, monkeypatch):
    hdfs.put("/f", CONTENTS)
    with closing(Server(lambda _: refusal)) as standby:
        monkeypatch.setenv("WEFT_HDFS_NAMENODES", f"{standby.url}, {hdfs.name_node.url}/")
        assert succeed("in-order", "hdfs:///f") == CONTENTS
        assert len(standby.requests) == 1


@pytest.mark.parametrize("reply", [Reply(200, b"<html>"), Reply(404, b"IPC"), as_json({"a": 1})])
def test_a_port_that_is_not_webhdfs_is_said_to_be(hdfs, reply):
    hdfs.name_node.inject(reply)
    assert "not WebHDFS" in failure(IO, "whole", f"{hdfs.url}/f")


@pytest.mark.parametrize("length", [-1, 1.5, 1e300])
def test_a_length_that_is_no_count_is_refused(hdfs, length):
    status = {"pathSuffix": "", "type": "FILE", "length": length, "modificationTime": 1}
    hdfs.name_node.inject(as_json({"FileStatus": status}))
    assert "not WebHDFS" in failure(IO, "whole", f"{hdfs.url}/f")


def test_the_user_is_the_urls_or_the_environments(hdfs, monkeypatch):
    monkeypatch.setenv("HADOOP_USER_NAME", "a&b")
    succeed("make", f"{hdfs.url}/d")
    succeed("make", f"webhdfs://etl@{hdfs.name_node.address}/d")
    assert [request.query["user.name"] for request in hdfs.name_node.requests] == ["a&b", "etl"]


def test_a_token_is_sent_and_never_shown(hdfs, monkeypatch):
    hdfs.put("/f", b"found")
    hdfs.token = "sesame+1"
    assert "WEFT_HDFS_TOKEN" in failure(DENIED, "whole", f"{hdfs.url}/f")
    result = run("whole", f"{hdfs.url}/f?delegation=sesame")
    assert result.returncode == UNSUPPORTED
    assert b"sesame" not in result.stderr

    monkeypatch.setenv("WEFT_HDFS_TOKEN", "sesame2")
    assert "InvalidToken: token (***)" in failure(DENIED, "whole", f"{hdfs.url}/f")
    monkeypatch.setenv("WEFT_HDFS_TOKEN", hdfs.token)
    assert succeed("whole", f"{hdfs.url}/f") == b"found"
    assert "user.name" not in hdfs.name_node.requests[-1].query


def test_swebhdfs_uses_tls_to_both_nodes(hdfs, monkeypatch):
    with closing(Hdfs(make_certificate())) as secure:
        monkeypatch.setenv("SSL_CERT_FILE", str(Path("authority.pem").resolve()))
        succeed("write", f"{secure.url}/f", send=CONTENTS)
        assert succeed("shuffled", f"{secure.url}/f") == CONTENTS
        secure.data_node.url = hdfs.data_node.url
        assert "without TLS" in failure(DENIED, "whole", f"{secure.url}/f")
    assert hdfs.data_node.requests == []
