"""The settings of `monitor` and `compare`."""

from pathlib import Path

from claimsift.config import TextListSetting, TextSetting
from claimsift.dataset.settings import OutcomeSettings


class MonitorOptions(OutcomeSettings):
    """What a user asks of `monitor`. `protected` adds to the model's; the others replace its."""

    target: TextSetting | None = None
    unlabelled: TextListSetting = ()
    protected: TextListSetting = ()
    rules: Path | None = None
    history: TextListSetting = ()
