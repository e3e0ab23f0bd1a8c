// JSON, through nlohmann's parser.
#pragma once

#include <functional>
#include <nlohmann/json.hpp>

#include "common.h"

namespace torchbook::checkpoint {

using Json = nlohmann::json;

/// Parses an object, and holds only one member's value at a time: the one that `visit` is given.
/// An error calls the file `kind`.
void for_each_member(std::string_view text, const std::string& kind,
                     const std::function<void(const std::string&, const Json&)>& visit);

/// Valid UTF-8 as a JSON string.
std::string json_string(const std::string& text);

/// Nothing if `list` is not a list of integers that could be sizes.
std::optional<Sizes> json_sizes(const Json& list);

}  // namespace torchbook::checkpoint
