"""Loading a manager's file, in a process of its own, for the reasons that `file_job` gives.

The process takes an `UploadJob` as JSON on standard input, and writes an `UploadResult`. Unlike
the page's job it is never stopped, so a manager who closes the tab still has the file loaded.
"""

import subprocess
import sys

from pydantic import BaseModel

from claimsift.desk.errors import StoreUnavailable, TooManyClosures
from claimsift.desk.intake import load_claims
from claimsift.desk.models import current_model
from claimsift.desk.storage.store import open_store
from claimsift.errors import InputError
from claimsift.findings import worst_first
from claimsift.reading.cells.table import NamedFile, ReadOptions
from claimsift.web.documents import TooLarge
from claimsift.web.file_job import read_upload
from claimsift.web.page_wording import page_words
from claimsift.web.settings import Limits


class UploadJob(BaseModel):
    store: str
    upload: NamedFile
    options: ReadOptions
    history: bool
    limits: Limits
    actor: str
    may_close: int


class Words(BaseModel):
    """A notice or an error, in the page's words."""

    message: str
    hint: str
    code: str = ""
    severity: str = "error"


class UploadResult(BaseModel):
    """An HTTP status, with the counts of `Loaded` and its notices, or with the error.

    If the file `would_close` more cases than the manager has agreed to, nothing is stored.
    """

    status: int = 200
    counts: dict[str, int] = {}
    notices: list[Words] = []
    error: Words | None = None
    would_close: int = 0


def load_upload(job: UploadJob) -> UploadResult:
    try:
        with open_store(job.store) as store:
            names = list(current_model(store).names)
            table = read_upload(job.upload, job.options, names, job.limits, "desk load")
            how = job.actor, job.options, job.history
            loaded = load_claims(store, table, *how, may_close=job.may_close)
    except TooManyClosures as closing:
        return UploadResult(status=409, would_close=closing.cases)
    except InputError as error:
        status = {StoreUnavailable: 503, TooLarge: 413}.get(type(error), 422)
        return UploadResult(
            status=status, error=Words(**page_words(error.message_template, error.hint_template))
        )
    notices = [
        Words(**page_words(notice.message, notice.hint), code=notice.code, severity=notice.severity)
        for notice in worst_first(loaded.notices)
    ]
    counts = {name: value for name, value in vars(loaded).items() if isinstance(value, int)}
    return UploadResult(counts=counts, notices=notices)


def run_upload(job: UploadJob) -> subprocess.CompletedProcess[bytes]:
    # -P keeps a stray module in the working folder from being imported.
    command, asked = (sys.executable, "-P", "-m", __name__), job.model_dump_json().encode()
    return subprocess.run(command, input=asked, capture_output=True, start_new_session=True)


if __name__ == "__main__":
    result = load_upload(UploadJob.model_validate_json(sys.stdin.buffer.read()))
    sys.stdout.buffer.write(result.model_dump_json().encode())
