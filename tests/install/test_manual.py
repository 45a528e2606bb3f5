"""The installed manual is read without the checkout, so its links must lead to installed files."""

import re
from collections import Counter
from urllib.parse import unquote, urlsplit

import pytest

FENCED_CODE = re.compile(r"^ *(`{3,}|~{3,}).*?^ *\1", re.M | re.S)
CODE_SPAN = re.compile(r"(`+)(?:(?!\n\n).)+?\1", re.S)
HEADING = re.compile(r"^#{1,6} +(.*?) *$", re.M)
# Inline, by reference, and as HTML.
LINK = re.compile(r"""\]\(([^)\s]+)|^\[[^]\n]+\]: +(\S+)|\b(?:href|src)="([^"]+)""", re.M)


def prose_of(page):
    return FENCED_CODE.sub("", page.read_text(encoding="utf-8"))


def anchors_of(page):
    """As GitHub names them: a heading that comes again gets -1, -2 and so on."""
    text = prose_of(page)
    titles = (re.sub(r"\]\([^)]*\)", "", title).lower() for title in HEADING.findall(text))
    names = Counter(re.sub(r"[^\w -]", "", title).replace(" ", "-") for title in titles)
    repeats = {f"{name}-{n}" for name, count in names.items() for n in range(1, count)}
    return {*names, *repeats, *re.findall(r'<a (?:id|name)="([^"]+)"', text)}


def local_links_of(page):
    links = map("".join, LINK.findall(CODE_SPAN.sub("", prose_of(page))))
    return [link for link in links if not urlsplit(link).scheme]


def is_alive(link, page, root):
    path, _, anchor = map(unquote, link.partition("#"))
    target = (page.parent / path if path else page).resolve()
    if not (target.is_relative_to(root.resolve()) and target.exists()):
        return False
    return not anchor or target.suffix != ".md" or anchor in anchors_of(target)


def dead_links(root):
    return [
        f"{page.relative_to(root)}: {link}"
        for page in sorted(root.rglob("*.md"))
        for link in local_links_of(page)
        if not is_alive(link, page, root)
    ]


def test_the_installed_manual_has_no_dead_link(prefix):
    assert local_links_of(prefix / "share/doc/jobwarden/README.md")
    assert dead_links(prefix) == []


@pytest.mark.parametrize(
    ("text", "dead"),
    [
        ("[a](other.md) [b](other.md#run-in-a-job) [c](#here) [d](.)", None),
        ("[the second of that name](other.md#sql-1)", None),
        ("[a](https://example.org/absent.md)", None),
        ("`[a](absent.md)`\n```\n[b](absent.md)\n```", None),
        ("[a](absent.md)", "absent.md"),
        ("[`code` on\ntwo lines](absent.md)", "absent.md"),
        ("![a picture](absent.png)", "absent.png"),
        ('<img src="absent.png">', "absent.png"),
        ("[a]: absent.md", "absent.md"),
        ("[a](#absent)", "#absent"),
        ("[a](other.md#sql-2)", "other.md#sql-2"),
        ("[a](other.md#a-comment)", "other.md#a-comment"),
        ("[there, but not installed](../outside.md)", "../outside.md"),
    ],
)
def test_the_check_tells_dead_links_from_live_ones(tmp_path, text, dead):
    root = tmp_path / "manual"
    root.mkdir()
    (tmp_path / "outside.md").touch()
    (root / "other.md").write_text("# `run` in a job\n## SQL\n## SQL\n```sh\n# A comment\n```\n")
    (root / "page.md").write_text(f"# Here\n\n{text}\n")
    assert dead_links(root) == ([f"page.md: {dead}"] if dead else [])
