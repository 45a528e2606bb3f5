"""Finds the program's commands as a user does, through --help."""

import re


def help_pages(jobwarden, command=""):
    """Each --help by its command: "", "run", "job", "job start" and so on."""
    done = jobwarden.call(*command.split(), "--help")
    assert done.returncode == 0, done.stderr
    pages = {command: done.stdout}
    for word in subcommands_in(done.stdout):
        pages |= help_pages(jobwarden, f"{command} {word}".strip())
    return pages


def subcommands_in(page):
    return re.findall(r"^  (\w+)", page.lower().partition("\nsubcommands:")[2], re.M)


def options_in(page):
    return re.findall(r"^  (--[\w-]+)", page, re.M)
