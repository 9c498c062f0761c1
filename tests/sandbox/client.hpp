#pragma once

#include <memory>
#include <optional>
#include <string>

#include <nlohmann/json.hpp>

#include "kube/api/kinds.hpp"
#include "kube/client/endpoint.hpp"
#include "kube/client/transport.hpp"

namespace plumb::sandbox {

using Document = nlohmann::json;

/// The value at a JSON pointer such as `/status/phase`, or null.
Document field(const Document& document, const std::string& pointer);

/// Waits for each answer. All but `send` throw unless the server agrees. Safe between threads.
class Client {
 public:
  explicit Client(kube::Endpoint endpoint);

  kube::Response send(kube::Request request) const;

  Document get(const std::string& path) const;
  /// Nothing if there is no such object.
  std::optional<Document> find(const std::string& path) const;
  Document create(const std::string& collection, const Document& object) const;
  /// A JSON merge patch: maps are merged, lists replaced, and null removes.
  Document patch(const std::string& path, const Document& changes) const;
  void remove(const std::string& path) const;

  /// For whoever cannot wait.
  kube::Transport& transport() const { return *transport_; }

 private:
  Document call(const kube::Request& request) const;

  std::unique_ptr<kube::Transport> transport_;
};

}  // namespace plumb::sandbox
