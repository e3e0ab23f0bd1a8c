"""A bare cell behaves as its author reads it, or the error names the rule that it met."""

import pytest
from lab.cpp.samples import ORDINARY, PRINTS

import torchbook as tb
from torchbook.lab.cpp.program import Piece, has_main
from torchbook.lab.cpp.runner import execute

pytestmark = pytest.mark.usefixtures("workbook")


@pytest.mark.parametrize("steps", [False, True])
def test_ordinary_code_compiles_and_behaves(steps):
    result = execute(Piece("cell", ORDINARY), inputs={"given": 5}, steps=steps)
    assert (result.stdout, result.warnings) == (PRINTS, [])


def test_windows_line_endings_change_nothing():
    assert tb.cpp.run(ORDINARY.replace("\n", "\r\n"), {"given": 5}).stdout == PRINTS


@pytest.mark.parametrize(
    "above",
    [
        "torch::manual_seed(0); const auto gamma = torch::rand(1);",
        "int k = 1; k = 2; const int gamma = k;",
        "namespace cfg { int epochs = 1; } cfg::epochs = 5; int gamma = cfg::epochs * 10;",
        'const char* mode = "train"; mode = "eval"; std::string gamma = mode;',
        "std::pair<const int, int> p; p.second = 2; const auto gamma = p;",
        "const int a = 1, b = 2, *p = &a; p = &b; const int gamma = *p;",
    ],
)
def test_a_variable_that_would_change_by_moving_is_refused_with_the_rule(above):
    with pytest.raises(tb.cpp.CompileError, match="line 2: .*gamma.*pass it as an argument"):
        tb.cpp.run(above + "\nvoid report() { std::cout << gamma; }")


def test_a_name_means_what_it_would_in_one_cpp_file():
    cell = """
    const int n = 2;
    int sum() { int s = n; for (int n = 0; n < 2; ++n) s += n; return s; }
    struct App { int main() { return 3; } };
    double gamma = 0.5;
    double discount() { return gamma; }
    void log(std::string text) { std::cout << text; }
    auto x = torch::ones(1);
    int size(torch::Tensor x) { return x.numel(); }
    log("> ");
    const double tau = 2 * M_PI * n + .5f;
    int turns() { return tau; }
    std::cout << sum() << App().main() << discount() + log(1.0) << [x] { return size(x); }();
    turns()"""
    assert tb.cpp.run(cell).stdout == "> 330.5113\n"


def test_variables_that_move_keep_their_order_and_a_member_is_not_mistaken_for_one():
    cell = """
    int next() { static int count = 0; return ++count; }
    int first = next();
    int second = next();
    int read() { return second; }
    std::cout << first << read();
    auto weight = torch::zeros(1);
    struct Wide : torch::nn::LinearImpl {
      using LinearImpl::LinearImpl;
      int64_t count() { return weight.numel(); }
    };
    int64_t count() { return Wide(2, 3).count(); }
    count()"""
    assert tb.cpp.run(cell).stdout == "126\n"


def test_a_type_sees_variables_by_the_same_rule(monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "2")  # the threads start before main()
    cell = """
    struct Point { static constexpr int x = 2; } origin;
    auto many = torch::ones({999, 999}).mm(torch::rand({999, 999}).ceil()).mean(0);
    std::cout << origin.x;
    const auto device = torch::kCPU;
    static std::map<std::string, int> seen;
    struct Net { int count() { return ++seen["a"] + many.to(device)[0].item<int>(); } };
    Net().count()"""
    assert tb.cpp.run(cell, timeout=20).stdout == "21000\n"
    with pytest.raises(tb.cpp.CompileError, match="line 2: .*pass it as an argument"):
        tb.cpp.run('puts(""); auto x = torch::ones(1);\nstruct Net { auto f() { return x; } };')


def test_a_definition_may_name_a_constant_after_a_function_of_the_c_library():
    kept = Piece("definition d", "const double gamma = 0.5;\ndouble twice() { return 2 * gamma; }")
    assert execute(Piece("cell", "twice() + gamma"), [kept]).stdout == "1.5\n"


@pytest.mark.parametrize(
    ("source", "is_whole"),
    [
        ("auto main() -> int {}", True),
        ("#ifndef LIBRARY\nint main() {}\n#endif", True),
        ("#ifdef ALONE\nint main() {}\n#endif\nf();", False),
        ("#if 0\nint main() {}\n#endif", False),
        ("#if 0\n#else\nint main() {}\n#endif", True),
        ('// int main() {}\nputs("int main(");', False),
    ],
)
def test_only_a_main_that_is_compiled_makes_a_whole_program(source, is_whole):
    assert has_main(source) == is_whole


def test_a_statement_beside_main_is_told_the_rule():
    with pytest.raises(tb.cpp.CompileError, match="line 2: .*cannot stand outside a function"):
        tb.cpp.run("int main() {}\nstd::cout << 1;")


@pytest.mark.parametrize(
    ("cell", "shown"),
    [
        ("torch::ones(2).sum().item<int>() == 2", "true\n"),
        ("torch::nn::Linear(1, 3)->parameters()[1].sizes()", "[3]\n"),
        ("auto x = torch::ones(1);\nx.reset()", ""),
        ('std::cout << "once"', "once"),
        ("auto a = torch::ones(1), b = a;\na, b", "`a` and `b` are two names for one object.\n"),
    ],
)
def test_a_last_expression_is_displayed(cell, shown):
    assert tb.cpp.run(cell).stdout.splitlines(keepends=True)[-1:] == shown.splitlines(keepends=True)


def test_an_if_that_splits_a_function_is_told_the_rule():
    cell = "#ifdef WIDE\nlong f() {\n#else\nint f() {\n#endif\nreturn 1; }\nstd::cout << f();"
    with pytest.raises(tb.cpp.CompileError, match="line 3: .*each branch of an #if"):
        tb.cpp.run(cell)
