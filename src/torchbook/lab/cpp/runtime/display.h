// Prints a cell's last expression, which has become `(expression), Display{"expression"};`. That
// is also valid if it is void.
#pragma once

#include <iostream>
#include <type_traits>

#ifndef TORCHBOOK_SHOW  // pictures are drawn only in a notebook
#define TORCHBOOK_SHOW(...)
#define TORCHBOOK_DRAW(...)
#else
#define TORCHBOOK_DRAW show
#endif

namespace torchbook::cell {

struct Display {
  const char* text;
};

template <class T>
void operator,(const T& value, Display display) {
  if constexpr (std::is_base_of_v<std::ios_base, T>) {
    // It has printed what it had to.
  } else if constexpr (std::is_same_v<T, bool>) {
    std::cout << (value ? "true\n" : "false\n");
  } else if constexpr (requires { value.get() == nullptr, std::cout << *value; }) {
    value ? (*value, display) : ("nullptr", display);
  } else if constexpr (requires { std::cout << value; }) {
    std::cout << value << "\n";
  } else {
    static_assert(std::is_class_v<T>, "this last expression cannot be displayed: end it with ';'");
    TORCHBOOK_DRAW(display.text, value);
  }
}

}  // namespace torchbook::cell
