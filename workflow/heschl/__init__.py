"""Encoding models of auditory cortex, and a thalamocortical recogniser.

The public names load on first use, so `import heschl` costs nothing.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from heschl.audio.cochlea import cochleagram as cochleagram
    from heschl.audio.modulations import modulation_energy as modulation_energy
    from heschl.audio.spectrogram import auditory_spectrogram as auditory_spectrogram
    from heschl.encoding.estimators import LSTM as LSTM
    from heschl.encoding.estimators import Ridge as Ridge
    from heschl.neural.band import high_frequency_band as high_frequency_band
    from heschl.thalamocortical.memory import ThalamocorticalMemory as ThalamocorticalMemory

__version__ = "0.2.1"

_HOMES = {
    "LSTM": "encoding.estimators",
    "Ridge": "encoding.estimators",
    "ThalamocorticalMemory": "thalamocortical.memory",
    "auditory_spectrogram": "audio.spectrogram",
    "cochleagram": "audio.cochlea",
    "high_frequency_band": "neural.band",
    "modulation_energy": "audio.modulations",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'heschl' has no attribute {name!r}")
    return getattr(import_module(f"heschl.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
