// The message for a state that does not fit a module: its cause first, and never very long.
#pragma once

#include <torchbook/cloning.h>

#include <algorithm>
#include <map>
#include <stdexcept>
#include <string_view>
#include <unordered_map>
#include <unordered_set>

#include "wording.h"

namespace torchbook::mismatch {

using Problems = std::vector<std::string>;

inline void refuse(const char* headline, const Problems& problems) {
  if (problems.empty()) return;
  constexpr size_t most = 12;
  std::string message = headline;
  for (size_t i = 0; i < std::min(problems.size(), most); ++i) message += "\n  " + problems[i];
  if (problems.size() > most) message += "\n  ... " + and_more(problems.size() - most);
  throw std::invalid_argument(message);
}

struct Wrapper {
  std::string_view prefix, added_by;
};
inline constexpr Wrapper kWrappers[] = {{"module.", "DataParallel or DistributedDataParallel"},
                                        {"_orig_mod.", "torch.compile"}};

/// The key without one wrapper's prefix, at whatever depths that stands.
inline std::string without(std::string key, std::string_view prefix) {
  for (size_t at = 0; (at = key.find(prefix, at)) != std::string::npos;) {
    if (at == 0 || key[at - 1] == '.') {
      key.erase(at, prefix.size());
    } else {
      ++at;
    }
  }
  return key;
}

/// A sentence for each wrapper whose prefix is all that parts a missing key from an unexpected one.
inline Problems wrapper_hints(const IncompatibleKeys& keys) {
  const auto bare = [](std::string key) {
    for (const auto& wrapper : kWrappers) key = without(std::move(key), wrapper.prefix);
    return key;
  };
  std::unordered_map<std::string, std::string> missing;
  for (const auto& key : keys.missing_keys) missing.emplace(bare(key), key);
  Problems hints;
  for (const auto& [prefix, added_by] : kWrappers) {
    for (const auto& key : keys.unexpected_keys) {
      const auto found = missing.find(bare(key));
      if (found == missing.end()) continue;
      const std::string& wanted = found->second;
      const size_t removed = key.size() - without(key, prefix).size();
      if (removed != wanted.size() - without(wanted, prefix).size()) {
        hints.push_back(c10::str("`", key, "` and `", wanted, "` differ by the prefix `", prefix,
                                 "`, which ", added_by,
                                 " adds. Use the module inside the wrapper, or rename the keys."));
        break;
      }
    }
  }
  return hints;
}

/// A sentence on the prefix that, on one side, stands before most of the other side's keys.
inline Problems common_prefix_hint(const IncompatibleKeys& keys) {
  const auto &missing = keys.missing_keys, &unexpected = keys.unexpected_keys;
  size_t best = 0;
  Problems hint;
  for (const auto* longer : {&unexpected, &missing}) {
    const auto& others = longer == &missing ? unexpected : missing;
    const std::unordered_set<std::string_view> shorter(others.begin(), others.end());
    std::map<std::string_view, std::vector<std::string_view>> by_prefix;
    for (const std::string_view key : *longer) {
      for (size_t at = 0; (at = key.find('.', at) + 1) != 0;) {
        if (shorter.contains(key.substr(at))) by_prefix[key.substr(0, at)].push_back(key);
      }
    }
    for (const auto& [prefix, paired] : by_prefix) {
      if (paired.size() == best) hint.clear();  // two prefixes fit equally well
      if (paired.size() <= best) continue;
      best = paired.size();
      hint = {c10::str("`", paired[0], "` and `", paired[0].substr(prefix.size()),
                       "` differ by the prefix `", prefix, "`",
                       best > 1 ? c10::str(", as do ", best - 1, " more of the keys") : "",
                       ". Use the submodule of that name, or rename the keys.")};
    }
  }
  return 2 * best > std::min(missing.size(), unexpected.size()) ? hint : Problems{};
}

inline Problems prefix_hints(const IncompatibleKeys& keys) {
  const Problems hints = wrapper_hints(keys);
  return hints.empty() ? common_prefix_hint(keys) : hints;
}

inline Problems key_problems(const IncompatibleKeys& keys, const char* ours, const char* theirs) {
  Problems problems = prefix_hints(keys);
  const auto add = [&](const auto& names, const char* kind, const char* has, const char* lacks) {
    if (names.empty()) return;
    const auto head =
        names.size() == 1 ? c10::str(kind, " key ") : c10::str(names.size(), " ", kind, " keys, ");
    const auto listed = listing(names, 8, [](const std::string& name) { return "`" + name + "`"; });
    problems.push_back(c10::str(head, listed, ": in the ", has, ", not in the ", lacks));
  };
  add(keys.missing_keys, "missing", ours, theirs);
  add(keys.unexpected_keys, "unexpected", theirs, ours);
  return problems;
}

/// Whether copying `from` into `to` would round an integer, or wrap it.
inline bool changes_an_integer(const at::Tensor& to, const at::Tensor& from) {
  if (to.dtype() == from.dtype() || !c10::isIntegralType(from.scalar_type(), false)) return false;
  if (from.is_meta()) return false;
  const at::Tensor before = from.cpu().to_dense();
  const at::Tensor after = before.to(c10::toRealValueType(to.scalar_type()));
  // A double shows a change of sign, and the way back shows the digits that a double lacks.
  return !after.to(at::kDouble).equal(before.to(at::kDouble)) ||
         !after.to(before.dtype()).equal(before);
}

/// A remark on two different shapes, if they have the same sizes.
inline const char* rearranged(c10::IntArrayRef one, c10::IntArrayRef other) {
  if (!std::ranges::is_permutation(one, other)) return "";
  return one.size() == 2 ? ": transposed" : ": transposed, with its axes in another order";
}

}  // namespace torchbook::mismatch
