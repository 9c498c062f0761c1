#pragma once

#include <stdexcept>
#include <string>

#include "kube/base/result.hpp"

namespace plumb::results {

/// The value, or an exception that fails the test with the error's text.
template <class T>
T must(Result<T> result) {
  if (!result) throw std::runtime_error{result.error().message};
  return std::move(*result);
}

template <class T>
std::string error_of(const Result<T>& result) {
  return result ? "no error" : result.error().message;
}

}  // namespace plumb::results
