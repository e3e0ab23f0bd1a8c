"""`%%cpp` in a real kernel."""

import re

import psutil
import pytest
from jupyter_client.manager import start_new_kernel


class Kernel:
    def __init__(self, folder):
        self.manager, self.client = start_new_kernel(cwd=folder, startup_timeout=120)

    def run(self, cell, on_output=lambda: None):
        """Whether the cell succeeded, and all that it showed."""
        shown, boxes = [], {}

        def collect(message):
            content = message["content"]
            if box := content.get("transient", {}).get("display_id"):
                if box not in boxes:
                    boxes[box] = len(shown)
                    shown.append("")
                shown[boxes[box]] = content["data"]["text/plain"] + "\n"
            elif text := content.get("text") or content.get("data", {}).get("text/plain"):
                shown.append(text)
                on_output()
            shown.append("\n".join(content.get("traceback", [])))

        reply = self.client.execute_interactive(cell, output_hook=collect, stop_on_error=False)
        return reply["content"]["status"] == "ok", re.sub(r"\x1b\[[\d;]*m", "", "".join(shown))


@pytest.fixture(scope="module")
def kernel(tmp_path_factory, warm_cache):
    kernel = Kernel(tmp_path_factory.mktemp("kernel"))
    assert kernel.run("import os, torch\n%load_ext torchbook") == (True, "")
    yield kernel
    kernel.client.stop_channels()
    kernel.manager.shutdown_kernel(now=True)


def test_tensors_pass_in_and_out(kernel):
    kernel.run("x = torch.tensor([1, 2], dtype=torch.int8)")
    assert kernel.run("%%cpp -i x -o y\nauto y = x * 2;") == (True, "")
    assert kernel.run("y") == (True, "tensor([2, 4], dtype=torch.int8)")
    assert "no Python variable 'absent'" in kernel.run("%%cpp -i absent\n;")[1]


def test_definitions_are_kept_and_follow_their_edits(kernel):
    assert "first run the cell" in kernel.run("%%cpp --use pair\n;")[1]
    kernel.run("%%cpp --define point\nstruct Point { int x = 1; };")
    kernel.run("%%cpp --define pair --use point\nstruct Pair { Point a, b; };")
    kernel.run("%%cpp --define point\nstruct Point { int x = 2; };")
    assert kernel.run("%%cpp --use pair --use point\nstd::cout << Pair().b.x;") == (True, "2")
    ok, shown = kernel.run("%%cpp --define broken\n\nstruct A { oops b; };")
    assert not ok and shown.startswith("CompileError: definition broken, line 3:")


def test_a_name_from_another_cell_is_told_about_use(kernel):
    kernel.run("%%cpp --define shapes\nstruct Hexagon {};")
    assert kernel.run("%%cpp\nHexagon h;")[1].endswith("add --use shapes.")
    assert kernel.run("%%cpp\nHeptagon h;")[1].endswith("add --use NAME here.")


def test_tab_and_shift_tab_reach_the_compiler_in_a_cpp_cell_only(kernel):
    def ask(request, code):
        return getattr(kernel.client, request)(code, reply=True)["content"]

    assert ask("complete", "// a remark\n%%cpp\ntorchbook::load_state_")["matches"] == [
        "load_state_dict"
    ]
    assert "uint64_t seed" in ask("inspect", "%%cpp\ntorch::manual_seed(")["data"]["text/plain"]
    assert "locals" in ask("complete", "loca")["matches"]
    assert "Docstring" in ask("inspect", "os.getpid")["data"]["text/plain"]


def test_where_borrowed_memory_is_not_watched_run_all_goes_on(kernel):
    cell = "%%cpp --fails from_blob\nint a;"
    assert not kernel.run(cell)[0]
    kernel.run("import platform; real, platform.libc_ver = platform.libc_ver, lambda: ('', '')")
    ok, shown = kernel.run(cell)
    kernel.run("platform.libc_ver = real")
    assert ok and "Only Linux watches" in shown


def test_a_project_is_written_after_the_cell_has_run(kernel):
    assert not kernel.run("%%cpp --project 'my app'\noops;")[0]
    assert kernel.run("%%cpp --project 'my app'\nstd::cout << 1;") == (True, "1")
    assert "std::cout << 1;" in kernel.run("print(open('my app/main.cpp').read())")[1]
    assert "takes no" in kernel.run("%%cpp --project a --define b\n;")[1]


def test_an_error_has_the_editors_line_number_and_no_python_stack(kernel):
    ok, shown = kernel.run("%%cpp\nint a;\noops;")
    assert not ok and re.fullmatch(r"CompileError: line 3: .*oops.*\n +3 \| oops;\n.*", shown)


def test_an_expected_failure_is_output_and_must_happen(kernel):
    throws = '\nthrow std::runtime_error("it broke");'
    said = f"RunError: line 2: it broke\n    2 | {throws.strip()}"
    assert kernel.run('%%cpp --fails "it broke"' + throws) == (True, said + "\n")
    assert kernel.run("%%cpp --fails other" + throws) == (False, said)
    ok, shown = kernel.run("%%cpp --fails broke\nint a;")
    assert not ok and "but it succeeded" in shown


def test_endless_printing_ends_short(kernel):
    ok, shown = kernel.run("%%cpp\nfor (;;) std::cout << std::string(60, 'x') + '\\n';")
    assert not ok and "Does a loop never end?" in shown and shown.count("\n") < 510


def test_an_interrupt_leaves_the_kernel_alive_and_no_process(kernel):
    loops = '%%cpp\n#include <unistd.h>\nstd::cout << "started"; for (;;) sleep(1);'
    ok, shown = kernel.run(loops, on_output=kernel.manager.interrupt_kernel)
    assert not ok and shown.startswith("startedInterrupted: line 3: the program was stopped\n")
    assert psutil.Process(int(kernel.run("os.getpid()")[1])).children(recursive=True) == []


def test_a_cpp_exercise_is_checked(kernel):
    ok, shown = kernel.run("%%cpp --check to_tensor\nint to_tensor() { return oops; }")
    assert ok and "does not compile" in shown and "line 2" in shown


def test_with_no_compiler_a_cell_says_what_to_install_and_does_not_stop_run_all(kernel):
    kernel.run("before = dict(os.environ); os.environ['CXX'] = 'no-such-compiler'")
    try:
        for line in ["-i never_made -o y", "--define a", "--use a --fails x", "--check to_tensor"]:
            ok, shown = kernel.run(f"%%cpp {line}\nint a;")
            assert ok and "apt install g++" in shown
    finally:
        kernel.run("os.environ.clear(); os.environ.update(before)")


def test_comments_may_stand_above_the_magic_and_count_as_lines(kernel):
    ok, shown = kernel.run("# a remark\n\n// another\n%%cpp\noops;")
    assert not ok and shown.startswith("CompileError: line 5:")


def test_long_output_keeps_its_start_its_end_and_stderr(kernel):
    ok, shown = kernel.run(
        '%%cpp\nfor (int i = 0; i < 9000; ++i) std::cout << i << "\\n";\nstd::cerr << "careful";'
    )
    numbers = [int(line) for line in shown.replace("careful", "").split("\n") if line.isdigit()]
    assert ok and "careful" in shown and numbers[:2] == [0, 1] and numbers[-1] == 8999
    assert f"[{9000 - len(numbers):,} lines are left out]" in shown


def test_a_counter_that_rewrites_its_line_runs_to_its_end(kernel):
    counts = "for (int i = 0; i <= 9000; ++i) std::cout << \"\\r\" + std::string(999, ' ') << i;"
    ok, shown = kernel.run(f"%%cpp\n{counts}")
    assert ok and shown.endswith(" 9000") and "left out" not in shown


def headings(shown):
    return [re.sub(r"Step \d+ of \d+, ", "", x) for x in shown.splitlines() if x.startswith("Step")]


PYTHON_STEPS = """%%steps
view = start[:2]
for at in range(2):
    start[2 * at] = 7
view = view.clone()
view.data = start
view.view(5)"""
CPP_STEPS = """%%cpp --steps -i start
auto view = start.slice(0, 0, 2);
for (int at = 0; at < 2; ++at)
  start[2 * at] = 7;
view = view.clone();
view.set_data(start);
view.view(5);"""


def test_both_languages_step_alike_and_keep_the_steps_before_a_failure(kernel):
    kernel.run("start = torch.zeros(3); view = torch.ones(9)")
    (cpp_ok, cpp), (python_ok, python) = kernel.run(CPP_STEPS), kernel.run(PYTHON_STEPS)
    assert not cpp_ok and not python_ok and "view.view(5)" in python
    cpp_pictures, python_pictures = (re.findall(r"block \d.*|.* -> T.*", s) for s in (cpp, python))
    assert cpp_pictures == python_pictures and "RunError: line 7" in cpp
    assert "stepping" not in python and "magic" not in python
    assert headings(cpp) == [
        "before the first line.",
        "after line 2. New: `view`.",
        "after line 4. Values written: `start`, `view`.",
        "after line 4. Values written: `start`.",
        "after line 5. Now another tensor object: `view`.",
        "after line 6. The same object, over other elements: `view`.",
    ]
    assert kernel.run("start.tolist()") == (True, "[7.0, 0.0, 7.0]")


@pytest.mark.parametrize(
    "cell",
    [
        "%%steps\nx = torch.zeros(5000)\nfor _ in range(99): x[-1] += 1\nx[-1].item()",
        "%%cpp --steps\nauto x = torch::zeros(5000);\nfor (int i = 0; i < 99; ++i) x[-1] += 1;\n"
        "x[-1].item<float>()",
    ],
)
def test_a_long_loop_runs_whole_and_shows_its_first_passes_and_its_end(kernel, cell):
    ok, shown = kernel.run(cell)
    assert ok and re.search(r"99(\.0$|\nStep 1)", shown) and len(headings(shown)) == 43
    assert "left out before this step. Values written: `x`." in headings(shown)[-2]


def test_a_step_tells_a_member_from_what_was_registered(kernel):
    cell = "%%cpp --steps\ntorch::nn::Linear a(1, 1);\na->bias = torch::ones(1);"
    assert headings(kernel.run(cell)[1])[1].endswith("another tensor object: `a.bias (member)`.")
