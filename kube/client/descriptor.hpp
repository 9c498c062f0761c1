#pragma once

#include <string>
#include <system_error>

#include <unistd.h>

namespace plumb::kube {

/// Owns a file descriptor. A negative one is none.
class Descriptor {
 public:
  explicit Descriptor(int number) : number_(number) {}
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor() { close(); }

  int get() const { return number_; }
  explicit operator bool() const { return number_ >= 0; }

  void close() {
    if (number_ >= 0) ::close(number_);
    number_ = -1;
  }

 private:
  int number_;
};

inline std::string describe_errno(int code) { return std::generic_category().message(code); }

}  // namespace plumb::kube
