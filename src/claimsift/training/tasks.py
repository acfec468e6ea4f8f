"""Pick the task that the settings name, and run the training procedure on it."""

from claimsift.reading.sources.kinds import Source
from claimsift.scoring.model_file.storage import AnyArtifact
from claimsift.training.cold_start.task import train_from_cold
from claimsift.training.fraud.train import train_model
from claimsift.training.prediction.classes import ClassTask
from claimsift.training.prediction.numbers import NumberTask
from claimsift.training.procedure import run_procedure
from claimsift.training.settings import TrainSettings
from claimsift.training.task_settings import PredictionSettings


def train_any_model(source: Source, settings: TrainSettings | PredictionSettings) -> AnyArtifact:
    """Train a model of fraud, of an amount or of a class on the claims in `source`."""
    if isinstance(settings, TrainSettings):
        train = train_from_cold if settings.cold_start else train_model
        return train(source, settings)
    task_type = ClassTask if settings.task == "class" else NumberTask
    return run_procedure(task_type(source, settings), source)
