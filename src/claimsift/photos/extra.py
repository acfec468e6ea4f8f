"""Tell whether the libraries of the extra "photos" are installed, without importing them."""

from importlib.util import find_spec

# Their import names.
LIBRARIES = ("cv2", "faiss", "PIL", "pillow_heif", "pypdfium2")
INSTALL_HINT = 'in a clone of claimsift, run: pip install ".[photos]"'


def is_installed() -> bool:
    """Return whether pictures can be read and compared here."""
    return all(find_spec(name) is not None for name in LIBRARIES)
