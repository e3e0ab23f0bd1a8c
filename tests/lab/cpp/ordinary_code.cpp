// Each line of output is one thing that a bare cell must get right.
struct Config { static constexpr int hidden = 8; };
double gamma = 0.99;
const int n{4};
const auto device = torch::kCPU;
static int calls = 0;
auto early = torch::arange(3);
std::cout << Config::hidden << "\n";

const std::string index = "é{";
void report() { std::cout << gamma << index << "\n"; }
gamma /= 2;
report();

#ifdef VERBOSE
std::cout << "too early\n";
#else
std::cout << "not yet defined\n";
#endif
#define VERBOSE /* a comment that
                   runs on */

int odd(int);
int even(int k) { ++calls; return k == 0 || odd(k - 1); }
int odd(int k) { return k != 0 && even(k - 1); }
std::function<int(int)> chosen() { return even; }
std::cout << chosen()(n) << " " << calls << "\n";

struct NetImpl : torch::nn::Module {
  torch::nn::Linear fc;
  static int made;
  NetImpl();
};
int NetImpl::made = 0;
NetImpl::NetImpl() : fc{2, 2} { ++made; }
TORCH_MODULE(Net);
Net net;
std::cout << net->fc->weight.numel() << NetImpl::made << "\n";

torch::manual_seed(0);
auto x = torch::rand({1});
torch::Tensor total(torch::Tensor x) { return x + torch::ones({n}, device).sum() + early.sum(); }
torch::Tensor with_input() { return given * 2; }
std::cout << total(with_input()).item<int>() << "\n";

struct Key { int k; bool operator==(const Key&) const = default; };
template <> struct std::hash<Key> { size_t operator()(Key key) const { return key.k; } };
std::ostream& operator<<(std::ostream& to, const Key& key) { return to << "key " << key.k; }
std::cout << *std::unordered_set<Key>{{7}}.begin() << "\n";

#define REPEAT(count) for (int pass = 0; pass < count; ++pass)
REPEAT(2) { std::cout << pass; }
std::cout << R"(
int main() {)" << "\n";

#if 0
int main() { and this is not C++ at all
#endif
calls * n  // the last expression
