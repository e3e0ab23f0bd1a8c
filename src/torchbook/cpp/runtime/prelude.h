// What a cell can use without an #include. It is parsed once, and kept in the cache.
#ifndef TORCHBOOK_PRELUDE_H
#define TORCHBOOK_PRELUDE_H

#include <torch/torch.h>
#include <torch/script.h>

#include <nlohmann/json.hpp>

#include <algorithm>
#include <cassert>
#include <chrono>
#include <cmath>
#include <filesystem>
#include <fstream>
#include <iomanip>
#include <iostream>
#include <map>
#include <numeric>
#include <random>
#include <set>
#include <sstream>
#include <thread>

#endif
