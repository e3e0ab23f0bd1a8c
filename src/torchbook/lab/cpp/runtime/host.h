// What the parts of the host share. Python reads their reports from the exchange folder.
#pragma once

#include <string>

namespace torchbook::cell {

extern std::string exchange;

// From now on, an exception or a crash leaves a report with its calls in the file `cell`.
void report_failures(const std::string& cell);
[[noreturn]] void report_exception();
[[noreturn]] void give_up(const char* kind, const std::string& message);

// Whether `data` belongs to a tensor whose borrowed memory was freed.
bool is_freed(const void* data);

}  // namespace torchbook::cell
