"""Every failure has the learner's own line."""

import errno
import re

import pytest
from lab.cpp.samples import NET, REFERENCE, places

import torchbook as tb
from torchbook.lab import course
from torchbook.lab.cpp import process, tensors
from torchbook.lab.cpp.cache import Cache
from torchbook.lab.cpp.program import Piece
from torchbook.lab.cpp.runner import execute
from torchbook.lab.practice.checking import judge

pytestmark = pytest.mark.usefixtures("workbook")

# One program, so that it is compiled once. The input picks the line that runs.
WAYS = {
    "Net().forward(torch::ones(3));": ("shapes cannot be multiplied", ["net 4"]),
    "Net().empty(torch::ones(2));": ("module holder that is empty", []),
    "Net().empty->reset();": ("made from nullptr, or moved from", []),
    'bad_index("/long/path", 1, "f", "__n < size()");': ("out of range", []),
    "std::shared_ptr<Net>()->forward(torch::ones(2));": ("null pointer", ["net 4"]),
    "assert(way < 0);": ("the assertion `way < 0` failed", []),
    "std::vector<int>().at(1);": ("range_check", []),
    "std::cout << way / chosen.dim();": ("divided an integer by zero", []),
    "std::thread([] { throw 1; }).join();": ("not a std::exception", []),
    "{ try { throw 1; } catch (int) {} std::abort(); }": ("SIGABRT", []),
    "for (std::vector<std::string> all;;) all.emplace_back(1 << 20, 'x');": ("limit, 0.6 GB", []),
}
# What a newer libstdc++ calls for a bad index. An older one does not declare it.
BAD_INDEX = """
void bad_index(const char*, int, const char*, const char*)
    __asm__("_ZSt21__glibcxx_assert_failPKciS0_S0_");"""


def fail(way):
    lines = [f"if (way == {at}) {line}" for at, line in enumerate(WAYS)]
    cell = Piece("cell", "\n".join(["const int way = chosen.item<int>();", *lines]))
    with pytest.raises(tb.cpp.RunError) as caught:
        execute(cell, [Piece("definition net", NET + BAD_INDEX)], {"chosen": way})
    return caught.value


@pytest.mark.parametrize(("way", "line"), list(enumerate(WAYS)))
def test_a_failure_names_its_cause_its_line_and_its_callers(way, line, monkeypatch):
    monkeypatch.setenv("TORCHBOOK_CPP_MEMORY", "0.6")
    cause, inner = WAYS[line]
    error = fail(way)
    assert cause in str(error) and line in str(error)
    assert places(error) == [*inner, str(way + 2)]


def test_a_whole_program_and_endless_recursion_have_lines():
    with pytest.raises(tb.cpp.RunError, match="endless recursion") as caught:
        tb.cpp.run("int f(int n) { return f(n + 1) + 1; }\nint main() { return f(0); }")
    assert places(caught.value) == ["1"]


def test_a_dangling_tensor_fails_when_it_is_used_and_only_then():
    net = [Piece("definition net", NET)]
    with pytest.raises(tb.cpp.RunError, match="from_blob borrowed") as caught:
        execute(Piece("cell", "auto view = borrowed()[1];\nstd::cout << view;"), net)
    assert places(caught.value) == ["2", "net 9", "net 10"]
    sound = """
    auto* values = new float[2]{1, 2};
    auto kept = torch::from_blob(values, {2});
    auto copy = kept.clone();
    delete[] values;
    auto owned = torch::from_blob(new float[1]{3}, {1}, [](void* p) { delete[] (float*)p; });
    TORCHBOOK_SHOW(kept);
    (copy.sum() + owned).item<int>()"""
    shown = tb.cpp.run(sound).stdout
    assert "kept (memory freed)" in shown and shown.endswith("\n6\n")


def test_a_verdict_quotes_the_answers_line_and_none_of_the_checks():
    answer = "torch::Tensor to_tensor(std::vector<float>&) {\n  return torch::ones(2).view(3);\n}"
    message = judge(course.exercise("to_tensor"), answer, 2).message
    assert places(message) == ["3"] and "view(3)" in message


def test_a_template_error_points_at_the_line_that_needs_the_type():
    with pytest.raises(tb.cpp.CompileError, match=r"\Aline 9: .*reference_wrapper"):
        tb.cpp.run(REFERENCE)


def test_warnings_about_the_cells_lines_are_given_again_from_the_cache():
    for _ in range(2):
        result = tb.cpp.run("int a = 1;\nif (a = 2) std::cout << a;")
        assert len(result.warnings) == 1 and result.stderr == ""
        assert re.fullmatch(r"line 2: warning: .*\n +2 \| if \(a = 2\).*", result.warnings[0])


@pytest.mark.parametrize("value", ["torch::nn::Linear y(1, 1);", "std::vector<torch::Tensor> y;"])
def test_an_output_of_another_type_is_told_what_can_be_sent(value):
    with pytest.raises(
        tb.cpp.CompileError, match=r"\A-o y: only a tensor.*stack\(tensors\)[^.]*\Z"
    ):
        tb.cpp.run(value, outputs=["y"])


def test_a_verdict_opens_with_the_compilers_warning():
    answer = """torch::Tensor to_tensor(std::vector<float>& values) {
      torch::NoGradGuard no_grad();
      return torch::from_blob(values.data(), {std::ssize(values)});
    }"""
    verdict = judge(course.exercise("to_tensor"), answer)
    assert verdict.status == "wrong"
    assert re.match(r"The compiler warns about line 2: .*function declaration", verdict.message)


def test_a_name_in_an_error_does_not_discard_the_prelude(monkeypatch):
    monkeypatch.setattr(Cache, "discard", lambda *_: pytest.fail("the prelude was discarded"))
    with pytest.raises(tb.cpp.CompileError, match="line 1: .*precompiled"):
        tb.cpp.run("int a = precompiled + PCH;")
    with pytest.raises(tb.cpp.CompileError, match="line 1: .*module file"):
        tb.cpp.run('static_assert(false, "no module file");')


def test_a_full_disk_is_named(monkeypatch, warm_cache):
    def no_space(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(tensors, "write", no_space)
    with pytest.raises(tb.cpp.CompileError, match="the disk that holds /.+ is full"):
        tb.cpp.run("", {"x": 1})
    monkeypatch.setattr(process, "complete", lambda *_: (1, "error: No space left on device"))
    with pytest.raises(tb.cpp.CompileError, match="the disk that holds /.+ is full"):
        tb.cpp.run("// never built")


def test_an_exception_in_a_loaders_worker_has_the_line_that_threw():
    cell = """struct Items : torch::data::Dataset<Items> {
      torch::data::Example<> get(size_t i) override { return {torch::ones({2})[i], {}}; }
      std::optional<size_t> size() const override { return 4; } };
    auto loader = make_data_loader(Items(), torch::data::DataLoaderOptions().workers(1));
    for (auto& batch : *loader) (void)batch;"""
    with pytest.raises(tb.cpp.RunError, match=r"\Aline 2: .*out of range"):
        tb.cpp.run(cell)
