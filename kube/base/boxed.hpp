#pragma once

#include <memory>

namespace plumb {

/// An optional value that is one pointer wide while it is absent. Copies are deep.
template <class T>
class Boxed {
 public:
  Boxed() = default;
  explicit Boxed(T value) : value_(std::make_unique<T>(std::move(value))) {}
  Boxed(const Boxed& other) : value_(other ? std::make_unique<T>(*other) : nullptr) {}
  Boxed(Boxed&&) noexcept = default;
  Boxed& operator=(Boxed other) noexcept {
    value_ = std::move(other.value_);
    return *this;
  }
  ~Boxed() = default;

  explicit operator bool() const { return value_ != nullptr; }
  T* operator->() { return value_.get(); }
  const T* operator->() const { return value_.get(); }
  T& operator*() { return *value_; }
  const T& operator*() const { return *value_; }

  bool operator==(const Boxed& other) const {
    return value_ && other ? *value_ == *other : !value_ && !other;
  }

 private:
  std::unique_ptr<T> value_;
};

}  // namespace plumb
