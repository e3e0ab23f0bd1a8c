auto t = torch::arange(6).view({2, 3}).t();
const int64_t* data = t.data_ptr<int64_t>();
for (int64_t i = 0; i < t.numel(); ++i) std::cout << data[i] << " ";
