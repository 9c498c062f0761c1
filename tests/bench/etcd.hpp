#pragma once

#include <string>
#include <vector>

#include "tests/sandbox/client.hpp"
#include "tests/sandbox/port.hpp"

namespace plumb::bench {

/// Objects as the API server stores them. This way is many times quicker than through the server.
class Etcd {
 public:
  explicit Etcd(const sandbox::Port& port) : client_({.server = "http://" + port.address()}) {}

  /// Deletes the object, and returns its bytes.
  std::string take(const kube::Kind& kind, const kube::ObjectKey& key) const;

  /// Is certain to have happened only after `flush`.
  void put(const kube::Kind& kind, const kube::ObjectKey& key, std::string_view bytes);
  void flush();

 private:
  sandbox::Client client_;
  std::vector<std::string> puts_;
};

}  // namespace plumb::bench
