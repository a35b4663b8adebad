"""wadai says what burst on social media, when, and who was talking."""

import lazy_loader

__version__ = "0.2.0"

# The names of __init__.pyi load on first use, which keeps Numba and Polars out of `wadai --help`.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
