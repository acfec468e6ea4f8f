"""Count a photo that is embedded in a PDF once, though it is also found as a part of its page."""

from collections.abc import Callable, Hashable, Sequence

from claimsift.photos.shared_picture import SharedPicture

# The numbers of two pictures that are copies, and how the first lies on the second.
NumberedPair = tuple[int, int, SharedPicture]


def without_whole_pages(
    pairs: Sequence[NumberedPair], place: Callable[[int], tuple[Hashable, str]]
) -> list[NumberedPair]:
    """Drop each pair with a whole page, if a picture on that page makes the same match.

    `place` gives a picture's file and its part of that file, such as "page 2, picture 1". Two pages
    that are the same document stay a pair.
    """
    described = []
    most_embedded: dict[frozenset[tuple[Hashable, str]], int] = {}
    for pair in pairs:
        places = place(pair[0]), place(pair[1])
        pages = frozenset((file, part.partition(",")[0]) for file, part in places)
        embedded = sum("," in part for _, part in places)
        described.append((pair, pages, embedded))
        most_embedded[pages] = max(embedded, most_embedded.get(pages, 0))
    return [
        pair
        for pair, pages, embedded in described
        if embedded == most_embedded[pages] or (pair[2].is_document and not embedded)
    ]
