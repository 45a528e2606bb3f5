"""A `sendmail` that keeps each message, with its arguments, as files."""

import email
import email.policy

SCRIPT = """\
[ -e "{folder}/broken" ] && echo 'no room in the queue' >&2 && exit 75
draft="{folder}/$(date +%s%N)-$$"
printf '%s\\n' "$@" >"$draft.arguments"
cat >"$draft" && mv "$draft" "$draft.eml"
"""


class Sendmail:
    def __init__(self, jobwarden):
        self.folder = jobwarden.folder / "mails"
        self.folder.mkdir()
        self.broken = self.folder / "broken"
        jobwarden.install("sendmail", SCRIPT.format(folder=self.folder))
        self.program = jobwarden.folder / "bin/sendmail"

    def mails(self):
        """In the order in which they were sent."""
        mails = []
        for path in sorted(self.folder.glob("*.eml")):
            mails.append(email.message_from_bytes(path.read_bytes(), policy=email.policy.default))
            mails[-1].arguments = path.with_suffix(".arguments").read_text().splitlines()
            assert not mails[-1].defects
            assert max(map(len, path.read_bytes().split(b"\n"))) < 999
        return mails
