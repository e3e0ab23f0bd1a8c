import os
import re
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import psutil
import pytest
import torch
from lab.cpp.samples import GLOBALS

import torchbook as tb
from torchbook.lab.cpp import hosts, process
from torchbook.lab.cpp.program import Piece
from torchbook.lab.cpp.runner import execute
from torchbook.lab.cpp.watching import Listener

pytestmark = pytest.mark.usefixtures("workbook")


def source(name):
    return Path(__file__).with_name(name).read_text()


def is_gone(pid):
    try:
        psutil.Process(pid).wait(20)
    except psutil.NoSuchProcess:
        pass
    except psutil.TimeoutExpired:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    return True


def test_tensors_go_there_and_back_with_dtype_and_shape():
    dtypes = [torch.float64, torch.float32, torch.float16, torch.bfloat16, torch.complex64]
    dtypes += [torch.int64, torch.int32, torch.int16, torch.int8, torch.uint8, torch.uint16]
    values = [(torch.rand(2, 3) * 100).to(dtype).t() for dtype in [*dtypes, torch.bool]]
    values += [torch.tensor(float("inf")), torch.empty(0, 4), torch.arange(9)[1::4]]
    values += [
        torch.ones(2, requires_grad=True),
        torch.tensor([1j]).conj(),
        torch.ones(1).expand(3),
    ]
    inputs = {f"x{at}": value for at, value in enumerate(values)}
    result = tb.cpp.run("", inputs, list(inputs))
    for name, value in inputs.items():
        torch.testing.assert_close(result.tensors[name], value, rtol=0, atol=0)


def test_cpp_works_on_a_copy_and_can_return_a_view():
    x = np.arange(6).reshape(2, 3)[::-1]
    result = tb.cpp.run("x += n; auto y = x.t();", {"x": x, "n": 10}, ["y"])
    assert result.tensors["y"].tolist() == (x + 10).T.tolist() and x.max() == 5


def test_a_whole_program_runs_unchanged_in_the_callers_directory():
    result = tb.cpp.run(source("whole_program.cpp"))
    assert (result.stdout, result.stderr) == ("2 parameters, é\n", "done\n")
    assert Path("written.txt").read_text() == "12"


def test_bare_statements_may_hold_what_belongs_at_file_scope():
    assert tb.cpp.run(source("bare_statements.cpp")).stdout == "int main() { 3 6 8 4 1"


def test_output_arrives_while_the_program_runs():
    waits = 'std::cout << "ready"; while (!std::filesystem::exists("seen")) {} std::cout << "!";'

    class Echo(Listener):
        def write(self, stream, text):
            if text:
                Path("seen").touch()

    assert execute(Piece("cell", waits), listener=Echo()).stdout == "ready!"


def test_an_unchanged_cell_is_not_rebuilt_unless_its_header_changed(monkeypatch):
    cell = '#include "my answer.h"\nstd::cout << answer;'
    Path("my answer.h").write_text("const int answer = 1;")
    assert tb.cpp.run(cell).stdout == "1"
    Path("my answer.h").write_text("const int answer = 2;")
    assert tb.cpp.run(cell).stdout == "2"
    monkeypatch.setattr(process, "complete", lambda *_: pytest.fail("the compiler ran"))
    assert tb.cpp.run(cell).stdout == "2"


@pytest.mark.parametrize(
    ("cell", "message"),
    [
        (
            "int a;\nint b = nothing;\nint c = more;",
            r"line 2: .*nothing.*\n +2 \| int b = nothing;",
        ),
        ('\n\nstd::make_shared<torch::nn::LinearImpl>("x");', r"line 3: .*\n.*make_shared.*"),
        ("int f() { return 1; }\nint a = f()", r"line 2: expected .*;.*\n.*"),
        ("int main() {\n  oops;\n}", r"line 2: .*oops.*\n.*"),
        ("int a;\nif (a) {\n  a = '}';", r"line 2: this '{' is never closed\n.*"),
        ("int f(int);\nf(1);", r"undefined reference to 'f\(int\)'.*"),
    ],
)
def test_a_compile_error_is_the_first_one_on_the_cells_own_line(cell, message):
    with pytest.raises(tb.cpp.CompileError) as caught:
        tb.cpp.run(cell)
    assert re.fullmatch(message, str(caught.value)) and len(str(caught.value)) < 600


def test_a_missing_output_is_named():
    with pytest.raises(tb.cpp.CompileError, match="-o absent: .*absent"):
        tb.cpp.run("", outputs=["absent"])
    with pytest.raises(tb.cpp.RunError, match="returned before 'y' was read"):
        tb.cpp.run("auto y = torch::ones(1); return 0;", outputs=["y"])


def test_a_torch_exception_is_its_message_and_its_line():
    cell = 'std::cout << "before"; torch::ones(2) + torch::ones(3);'
    with pytest.raises(RuntimeError) as python:
        torch.ones(2) + torch.ones(3)
    with pytest.raises(tb.cpp.RunError) as caught:
        tb.cpp.run(cell)
    assert (str(caught.value), caught.value.stdout) == (
        f"line 1: {python.value}\n    1 | {cell}",
        "before",
    )


@pytest.mark.parametrize(
    ("ending", "message"),
    [
        ("raise(SIGSEGV);", r"crashed \(SIGSEGV\)"),
        ("return 3;", "exited with status 3"),
        ("for (;;) pause();", "stopped after 3 s"),
        ("close(1); close(2); for (;;) pause();", "stopped after 3 s"),
        ('for (;;) printf("%999d", 1);', "stopped after printing 4 MB"),
    ],
)
def test_a_bad_ending_is_a_short_message_and_leaves_no_process(ending, message):
    includes = "#include <csignal>\n#include <cstdio>\n#include <unistd.h>\n"
    forks = 'int child = fork(); while (!child) pause(); printf("%d %d\\n", getpid(), child);'
    with pytest.raises(tb.cpp.RunError, match=message) as caught:
        tb.cpp.run(
            f"{includes}int main() {{ {forks} {ending} }}", timeout=3 if "3 s" in message else 60
        )
    assert len(str(caught.value)) < 400
    assert all(is_gone(int(pid)) for pid in caught.value.stdout.split()[:2])


def test_the_program_ends_when_its_kernel_is_killed():
    cell = "#include <unistd.h>\n"
    cell += 'std::ofstream("draft") << getpid(); rename("draft", "pid"); for (;;) pause();'
    with subprocess.Popen(
        [sys.executable, "-c", f"import torchbook as t; t.cpp.run({cell!r})"]
    ) as p:
        while not Path("pid").exists():
            assert p.poll() is None
            time.sleep(0.05)
        p.kill()
    assert is_gone(int(Path("pid").read_text()))


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ({"inputs": {"x; exit(0)": 1}}, ValueError, "cannot be the name"),
        ({"outputs": ['y"']}, ValueError, "cannot be the name"),
        ({"inputs": {"x": None}}, TypeError, "input 'x'.*found NoneType"),
        ({"inputs": {"x": torch.eye(2).to_sparse()}}, TypeError, "only a dense tensor"),
        ({"source": "int main() {}", "outputs": ["y"]}, ValueError, "its own main"),
        ({"timeout": 0}, ValueError, "positive number"),
    ],
)
def test_bad_arguments_are_named(arguments, error, message):
    with pytest.raises(error, match=message):
        tb.cpp.run(**{"source": "", **arguments})


def test_python_floats_text_and_paths_arrive_unchanged():
    text = 'é "\0\n'
    inputs = {"x": 1_700_000_001.0, "many": [0.1], "text": text, "path": Path("a b/c")}
    result = tb.cpp.run("std::cout << text + path;", inputs, ["x", "many"])
    assert result.stdout == text + "a b/c"
    assert (result.tensors["x"].item(), result.tensors["many"].tolist()) == (1_700_000_001.0, [0.1])


def test_with_no_compiler_the_error_says_what_to_install(monkeypatch):
    monkeypatch.setenv("CXX", os.devnull)
    assert not tb.cpp.available()
    with pytest.raises(tb.cpp.CompileError, match="apt install g"):
        tb.cpp.run("")


def test_a_program_gets_the_folder_and_the_variables_of_its_own_moment(tmp_path, monkeypatch):
    """Its process is started ahead, at the end of the program before it."""
    cell = 'std::cout << getenv("COLOUR") << std::filesystem::current_path().filename().string();'
    for colour, folder in [("red", "a"), ("red", "a"), ("blue", "a"), ("blue", "b")]:
        (tmp_path / folder).mkdir(exist_ok=True)
        monkeypatch.chdir(tmp_path / folder)
        monkeypatch.setenv("COLOUR", colour)
        assert tb.cpp.run(cell).stdout == colour + folder


def test_a_waiting_process_that_was_killed_is_replaced():
    tb.cpp.run("")
    waiting = hosts._waiting[os.getpid()].child
    waiting.kill()
    os.waitid(os.P_PID, waiting.pid, os.WEXITED | os.WNOWAIT)
    assert tb.cpp.run("1 + 1").stdout == "2\n"


def test_a_global_may_wait_for_a_thread():
    assert tb.cpp.run(GLOBALS, timeout=20).stdout == "first thread main last"


def test_a_cell_may_call_an_inline_function_that_torch_hides():
    assert tb.cpp.run("std::vector<at::Tag>(2).size()").stdout == "2\n"
