#pragma once

#include <mutex>
#include <string>
#include <vector>

#include "tests/sandbox/port.hpp"
#include "tests/sandbox/process.hpp"

namespace plumb::sandbox {

/// Linux in QEMU, without KVM. It can reach the API server and nothing else. Safe between threads.
class Guest {
 public:
  /// Boots from a copy of `root`, and returns once its `/init` takes commands.
  Guest(const Scratch& scratch, const Path& root, const Port& api_server);

  /// Runs one line of shell and gives its output. Throws unless it succeeds.
  std::string shell(std::string_view command) const;

  /// From now on `from` leads to `to`: an `ADDRESS:PORT` of the guest or of one of its pods.
  void forward(const Port& from, std::string_view to) const;

 private:
  std::string await_answer(std::string_view command) const;
  void set_clock() const;

  kube::Descriptor commands_;
  kube::Descriptor answers_;
  kube::Descriptor monitor_;
  Process qemu_;
  mutable std::mutex mutex_;
};

}  // namespace plumb::sandbox
