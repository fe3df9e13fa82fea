import pytest

from binwright import BinwrightError
from binwright.base.config_file import ConfigTable, TextList, read_config_file


class Source(ConfigTable):
    path: str
    labels: TextList | None = None


class Config(ConfigTable):
    time_limit: float = 1.0
    sources: list[Source]


def read_config(tmp_path, content):
    (tmp_path / "config.toml").write_bytes(content)
    return read_config_file(tmp_path / "config.toml", Config)


def test_byte_order_mark_crlf_and_scalar_labels_are_accepted(tmp_path):
    content = b"\xef\xbb\xbftime_limit = 2\r\n[[sources]]\r\npath = 'a'\r\nlabels = 1\r\n"
    expected = Config(time_limit=2.0, sources=[Source(path="a", labels=["1"])])
    assert read_config(tmp_path, content) == expected


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"timelimit = 2", "unknown key 'timelimit'; did you mean 'time_limit'"),
        (b"[[sources]]\npth = 'a'", r"sources\[0\]: unknown key 'pth'; did you mean 'path'"),
        (b"[[sources]]", r"sources\[0\].path: this key is required"),
        (b"sources = ['a']", r"sources\[0\]: expected a table, got 'a'"),
        (b"time_limit = true", "time_limit: expected a valid number, got True"),
        (b"time_limit =", "invalid TOML"),
        (b"# caf\xe9", "must be UTF-8"),
    ],
)
def test_error_names_the_file_and_the_cause(tmp_path, content, message):
    with pytest.raises(BinwrightError, match=rf"config\.toml: .*{message}"):
        read_config(tmp_path, content)
