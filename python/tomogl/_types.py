"""The types of the package's arguments and results."""

import os
from collections.abc import Sequence
from typing import Any, Protocol

import numpy as np
import numpy.typing as npt


class Lazy(Protocol):
    """An array that is read in parts, such as one of h5py, Zarr or Dask."""

    @property
    def shape(self) -> tuple[Any, ...]: ...

    def __getitem__(self, box: Any, /) -> Any: ...


class Deferred(Protocol):
    """A Dask array."""

    def __dask_graph__(self) -> Any: ...


Path = str | os.PathLike[str]
Source = Path | Lazy | npt.ArrayLike
Value = str | float | slice | range | np.generic | np.dtype[Any] | type | Sequence[Any] | npt.NDArray[Any]
Volume = npt.NDArray[np.float32]
Details = dict[str, Any]
