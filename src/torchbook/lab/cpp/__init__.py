"""Build and run real libtorch code in a child process.

result = tb.cpp.run("auto y = x * 2;", inputs={"x": torch.ones(3)}, outputs=["y"])
result.tensors["y"]
"""

from .errors import CompileError, NoCompiler, RunError
from .runner import Result, prepare, run
from .toolchain import available

__all__ = ["CompileError", "NoCompiler", "Result", "RunError", "available", "prepare", "run"]
