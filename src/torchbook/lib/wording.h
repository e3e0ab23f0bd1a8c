// Lists for messages, cut short so that no message grows with its input.
#pragma once

#include <string>

namespace torchbook {

inline std::string and_more(size_t count) { return "and " + std::to_string(count) + " more"; }

/// "a, b and 7 more": the first `most` of `items`, each as `show` words it.
std::string listing(const auto& items, size_t most, const auto& show) {
  std::string text;
  for (size_t i = 0; i < items.size() && i < most; ++i) text += (i ? ", " : "") + show(items[i]);
  if (items.size() <= most) return text;
  return text + " " + and_more(items.size() - most);
}

}  // namespace torchbook
