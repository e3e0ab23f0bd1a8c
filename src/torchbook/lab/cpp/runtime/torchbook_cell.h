// What the text that Torchbook adds to a cell calls: -i, -o, TORCHBOOK_SHOW, --steps and the last
// expression. The host defines the functions.
#pragma once

#include <torch/nn/module.h>
#include <torch/optim/optimizer.h>
#include <torchbook/state.h>

#include <typeinfo>

// C++ cannot list an object's members. So Python reads their names from the cell, defines this as
// X(one) X(another), and each name is tried on each object.
#ifndef TORCHBOOK_MEMBERS
#define TORCHBOOK_MEMBERS(X)
#endif

#define TORCHBOOK_SHOW(...) ::torchbook::cell::show(#__VA_ARGS__, __VA_ARGS__)

namespace torchbook::cell {

State input(int index);  // a lone tensor has the key ""
std::string input_text(int index);
void output(int index, const State& state, const char* kind = "state");
void output(int index, const at::Tensor& tensor);
void output_number(int index, const at::Scalar& number);

template <class T>
  requires std::is_arithmetic_v<T>
void output(int index, T number) {
  output_number(index, number);
}

// The facts for one picture are a graph. Each of these adds a node, and returns its number.
constexpr int nothing = -1;
int add_tensor(const at::Tensor& tensor);
int add_buffer(const void* data, int64_t count, at::ScalarType dtype, const char* kind);
int add_module(const torch::nn::Module& module);
int add_optimizer(const torch::optim::Optimizer& optimizer);
int add_group(const void* address, const std::type_info& type);
bool is_first_visit(int node, const std::type_info& type);
void link(int parent, const std::string& key, int child, bool is_member = false);
bool wants_picture(int first_line, bool is_nested);
void send(const char* names, std::initializer_list<int> nodes, int first_line, int last_line);

template <class T>
concept Text = std::is_convertible_v<const T&, std::string_view>;

template <class T>
concept MayHold = !Text<T> && (std::is_array_v<T> || std::is_pointer_v<T> ||
                               (std::is_class_v<T> && sizeof(T) >= sizeof(void*)));

template <class T>
using Element = std::remove_cvref_t<decltype(*std::begin(std::declval<const T&>()))>;

// A struct, so that the cell's classes can have it as a friend.
struct Reader {
  // Raw pointers are not followed, since nothing says that they are still valid.
  template <class T>
  static int read(const T& value) {
    if constexpr (!MayHold<T>) {
      return nothing;
    } else if constexpr (requires {  // numbers, which from_blob may borrow
                           std::data(value), std::size(value);
                           c10::CppTypeToScalarType<Element<T>>::value;
                         }) {
      return add_buffer(std::data(value), std::size(value),
                        c10::CppTypeToScalarType<Element<T>>::value,
                        requires { value.capacity(); } ? "vector" : "array");
    } else if constexpr (std::is_base_of_v<at::Tensor, T>) {
      return add_tensor(value);
    } else if constexpr (std::is_base_of_v<torch::optim::Optimizer, T>) {
      return add_optimizer(value);
    } else if constexpr (std::is_base_of_v<torch::nn::Module, T>) {
      return read_members(add_module(value), value);
    } else if constexpr (requires { value.is_empty(), *value.ptr(); }) {  // a module holder
      return value.is_empty() ? nothing : read(*value.ptr());
    } else if constexpr (requires { value.get() == nullptr, read(*value); } ||
                         requires { value.has_value(), read(*value); }) {
      return value ? read(*value) : nothing;
    } else if constexpr (requires { std::size(value), *std::begin(value); }) {
      return read_items(value);
    } else if constexpr (requires { std::tuple_size<T>::value, std::get<0>(value); }) {
      const int node = add_group(std::addressof(value), typeid(T));
      int at = 0;
      std::apply([&](auto&... part) { (link(node, std::to_string(at++), read(part)), ...); }, value);
      return node;
    } else {
      return read_members(add_group(std::addressof(value), typeid(T)), value);
    }
  }

  template <class T>
  static int read_members(int node, const T& value) {
    if (!is_first_visit(node, typeid(T))) return node;
#define TORCHBOOK_READ(name) \
  if constexpr (requires { read(value.name); }) link(node, #name, read(value.name), true);
    TORCHBOOK_MEMBERS(TORCHBOOK_READ)
#undef TORCHBOOK_READ
    return node;
  }

  template <class T>
  static int read_items(const T& items) {
    const int node = add_group(std::addressof(items), typeid(T));
    // The items of a JSON value are JSON values, without end.
    if constexpr (MayHold<Element<T>> && !std::is_same_v<Element<T>, T>) {
      size_t at = 0;
      for (const auto& item : items) {
        if constexpr (requires { std::string(item.key()), item.value(); }) {
          link(node, item.key(), read(item.value()));
        } else if constexpr (requires { std::string(item.first), item.second; }) {
          link(node, std::string(item.first), read(item.second));
        } else {
          link(node, std::to_string(at++), read(item));
        }
      }
    }
    return node;
  }
};

template <class... T>
void show(const char* names, const T&... values) {
  static_assert(((std::is_class_v<T> || std::is_array_v<T>) && ...),
                "TORCHBOOK_SHOW takes tensors, modules, States, optimizers and containers of them. "
                "For a pointer p, write *p");
  if (wants_picture(0, false)) send(names, {Reader::read(values)...}, 0, 0);
}

template <class... T>
void step(int first_line, int last_line, bool is_nested, const char* names, const T&... values) {
  if (wants_picture(first_line, is_nested)) {
    send(names, {Reader::read(values)...}, first_line, last_line);
  }
}

}  // namespace torchbook::cell

#include "display.h"
