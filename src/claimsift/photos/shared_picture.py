"""What is known of two pictures that are copies of each other."""

from pydantic import BaseModel, ConfigDict

# A box is left, top, right and bottom, as fractions of a picture's width and height.
Box = tuple[float, float, float, float]


class SharedPicture(BaseModel):
    """How a first picture lies on a second, and where they differ.

    `transform` is a 3 by 3 matrix, row by row, from fractions of the first picture's width and
    height to fractions of the second's. `agreement` is the share of their common part's detail that
    is the same. `outline` is that part, and `differences` are boxes in it, in the first picture.

    >>> same = [1, 0, 0, 0, 1, 0, 0, 0, 1]
    >>> SharedPicture(transform=same, agreement=1, is_mirrored=True).describe()
    'One is a mirrored copy of the other.'
    """

    model_config = ConfigDict(frozen=True)

    transform: list[float]
    agreement: float
    is_mirrored: bool = False
    is_turned: bool = False
    is_partial: bool = False
    is_document: bool = False
    outline: list[tuple[float, float]] = [(0, 0), (1, 0), (1, 1), (0, 1)]
    differences: list[Box] = []

    def describe(self) -> str:
        """Return one or two sentences on how the pictures are related, whichever comes first."""
        signs = {"mirrored": self.is_mirrored, "turned": self.is_turned, "partial": self.is_partial}
        if edits := [edit for edit, applies in signs.items() if applies]:
            sentence = f"One is a {', '.join(edits)} copy of the other."
        else:
            sentence = f"They are the same {'document' if self.is_document else 'picture'}."
        if count := len(self.differences):
            return f"{sentence} They differ in {count} {'place' if count == 1 else 'places'}."
        return sentence
