"""What every way of running tasks offers."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import closing
from typing import Generic, TypeVar

Given = TypeVar("Given", covariant=True)
Task = TypeVar("Task")
Result = TypeVar("Result")


class Runner(ABC, Generic[Given]):
    """Runs `function(shared, task)`. All three must pickle, and so must the result."""

    @abstractmethod
    def completed(
        self, function: Callable[[Given, Task], Result], tasks: Sequence[Task]
    ) -> Generator[tuple[int, Result], None, None]:
        """Each task's position and result, as soon as it is there."""

    def map(
        self, function: Callable[[Given, Task], Result], tasks: Iterable[Task]
    ) -> Iterator[Result]:
        """The results in the order of the tasks."""
        early: dict[int, Result] = {}
        due = 0
        with closing(self.completed(function, list(tasks))) as results:
            for position, result in results:
                early[position] = result
                while due in early:
                    yield early.pop(due)
                    due += 1
