"""Users' files, written by a worker that is root."""

import os
import pwd
import stat

import pytest

needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="only root can give files away")


def owner_and_mode(path):
    return pwd.getpwuid(path.stat().st_uid).pw_name, stat.S_IMODE(path.stat().st_mode)


def fails_to_publish(site, *words):
    done = site.jobwarden.call(*site.worker_arguments("--once"))
    return done.returncode == 1 and all(word in done.stderr for word in words)


@needs_root
def test_the_file_is_its_owners_alone(site):
    site.job("7", 0, 10, user="nobody")
    site.drain()
    path = site.published / "nobody" / f"7-{site.base}000.json"
    assert list(path.parent.iterdir()) == [path]
    assert owner_and_mode(path) == ("nobody", 0o600)
    assert owner_and_mode(path.parent) == ("nobody", 0o700)


def test_the_file_of_an_unknown_user_is_kept_for_them(site):
    site.job("7", 0, 10, user="no-such-user")
    assert "knows no user" in site.drain().stderr
    (path,) = site.published.glob("no-such-user/*")
    assert stat.S_IMODE(path.stat().st_mode) == 0o600
    assert site.value("SELECT count(*) FROM work_queue WHERE task = 'file'") == 1


@pytest.mark.parametrize("user", ["../x", "..", ".", "a/b", "/tmp", "a\nb"])
def test_a_user_name_cannot_leave_the_folder(site, user):
    site.job("7", 0, 10, user=user)
    assert "cannot name a folder" in site.drain().stderr
    assert list(site.folder.rglob("7-*")) == []


def test_a_job_id_cannot_leave_the_folder(site):
    site.job("../../x", 0, 10)
    site.drain()
    assert [path.parent for path in site.folder.rglob("*x-*.json")] == [site.published / "root"]


@needs_root
def test_links_are_not_followed(site, tmp_path):
    precious = tmp_path / "precious"
    precious.mkdir()
    (precious / "file").write_text("precious")
    site.published.mkdir()
    folder = site.published / "nobody"
    folder.symlink_to(precious)
    site.job("7", 0, 10, user="nobody")
    assert fails_to_publish(site, "is a link")

    folder.unlink()
    folder.mkdir()
    os.chown(folder, pwd.getpwnam("nobody").pw_uid, -1)
    name = f"7-{site.base}000.json"
    (folder / name).symlink_to(precious / "file")
    (folder / f".{name}.draft").hardlink_to(precious / "file")
    site.drain()
    assert site.files("nobody")[0]["job"]["id"] == "7"
    assert [(path.read_text(), path.owner()) for path in precious.iterdir()] == [
        ("precious", "root")
    ]


@needs_root
@pytest.mark.parametrize("squatter", ["daemon", "root"])
def test_somebody_elses_folder_is_neither_used_nor_given_away(site, squatter):
    folder = site.published / "nobody"
    folder.mkdir(parents=True, mode=0o700)
    os.chown(folder, pwd.getpwnam(squatter).pw_uid, -1)
    site.job("7", 0, 10, user="nobody")
    assert fails_to_publish(site, "belongs to somebody else")
    assert (folder.owner(), list(folder.iterdir())) == (squatter, [])
