"""Score the file that was dropped on the scoring page. `jobs` runs this in a process of its own.

A worklist is the scored and ranked claims. A model's history is the earlier claims in which it
looks up shared values, such as phone numbers.
"""

from pathlib import Path

from claimsift.reading.cells.table import NamedFile, ReadOptions
from claimsift.scoring.model_file.storage import ModelFiles, model_from_files
from claimsift.scoring.provenance import Provenance
from claimsift.scoring.rules.declarations import RuleSet
from claimsift.scoring.rules.rulebook import rulebook_for_model
from claimsift.scoring.worklist.saving import save_worklist
from claimsift.scoring.worklist.worklist import score_claims, worklist_options
from claimsift.web.documents import document
from claimsift.web.jobs import Job
from claimsift.web.page_data import page_data
from claimsift.web.refusals import SERVER_FAILED
from claimsift.web.settings import Limits
from claimsift.web.uploads import read_upload


class FileJob(Job[bytes]):
    """An uploaded file, with the model and the rules to score it by.

    `folder` is for temporary files. `checksum` is the model's SHA-256, and `history_checksum` that
    of its history. `capacity` is how many claims to refer, as the user typed it, or None to use the
    model's cutoff.
    """

    result_type = bytes
    crash_error = SERVER_FAILED

    files: ModelFiles
    folder: Path
    checksum: str
    upload: NamedFile
    limits: Limits
    options: ReadOptions
    capacity: str | None
    as_workbook: bool
    rules: RuleSet | None = None
    history_checksum: str = ""

    def run(self) -> bytes:
        """Score the file, and return the page's JSON or, with `as_workbook`, an Excel file."""
        model = model_from_files(self.files, "The model")
        reasons_for = "referred" if self.as_workbook else "all"
        request = worklist_options(reasons_for, self.capacity, audit=None, seed=0)
        rulebook = rulebook_for_model(model, self.rules)
        names = [column.name for column in model.needed_types]
        claims = read_upload(self.upload, self.options, names, self.limits, command="score")
        worklist = score_claims(model, claims, self.options, request, rules=rulebook)
        if not self.as_workbook:
            shown = page_data(worklist, self.rules)
            return document(self.checksum, history_sha256=self.history_checksum, **shown)
        workbook = self.folder / "worklist.xlsx"
        provenance = Provenance(self.checksum, self.rules.identity if self.rules else None)
        save_worklist(worklist, workbook, provenance, name=self.upload.name)
        return workbook.read_bytes()


if __name__ == "__main__":
    FileJob.main()
