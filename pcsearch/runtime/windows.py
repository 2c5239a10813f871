"""What a new Windows may lack."""

from __future__ import annotations

import ctypes
import sys

#: Python brings only the C runtime. numba, ONNX Runtime and Verovio need these too.
_LIBRARIES = ("msvcp140.dll", "msvcp140_1.dll")


def runtime_advice() -> str:
    """What to install if the Visual C++ runtime is missing, or nothing.

    The libraries' own error is "DLL load failed", which does not say which.
    """
    if sys.platform == "win32":
        for name in _LIBRARIES:
            try:
                ctypes.WinDLL(name)
            except OSError:
                return (
                    f"Searching and transcribing need {name}, which this computer lacks. Install "
                    "the Microsoft Visual C++ Redistributable: https://aka.ms/vs/17/release/vc_redist.x64.exe"
                )
    return ""
