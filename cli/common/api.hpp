#pragma once

#include <functional>
#include <memory>

#include <nlohmann/json_fwd.hpp>

#include "kube/api/kinds.hpp"
#include "kube/api/server.hpp"
#include "kube/client/transport.hpp"

namespace plumb::kube {
class Json;
}

namespace plumb::cli {

/// An RBAC permission, in the form that the commands print.
struct Permission {
  std::string verb;
  /// As kubectl names it: `pods`, `deployments.apps/scale`.
  std::string resource;
  /// Empty for the whole cluster.
  Name ns;

  /// `list pods in the namespace shop`
  std::string str() const;
};

/// `{verb, resource, namespace}`
nlohmann::ordered_json json_of(const Permission& permission);

/// Its message names the request, and the remedy where there is one.
struct ApiError : Error {
  kube::Response response;
  /// Set if RBAC refused the request.
  std::optional<Permission> missing;

  static ApiError forbidden(Permission permission, kube::Response response);

  /// Every other request would fail too: the server is unreachable, or rejects the caller's
  /// credentials or impersonation.
  bool is_fatal() const;
};

template <class T = void>
using ApiResult = tl::expected<T, ApiError>;

struct Listing {
  const kube::Kind* kind = nullptr;
  /// Empty for every namespace, and for a kind that has none.
  Name ns;
  std::string field_selector;
  std::string label_selector;
};

/// The API server, for a command that can wait for each answer.
class Api {
 public:
  /// Runs on the transport's thread while the caller waits. It may throw `DecodeError`.
  using OnItem = std::function<void(const kube::Json& item)>;

  explicit Api(std::unique_ptr<kube::Transport> transport) : transport_(std::move(transport)) {}

  /// Tries again, a few times, if the server asks it to wait.
  kube::Response send(const kube::Request& request);

  /// `get` and `create` return the reply's body.
  ApiResult<std::string> get(const kube::Kind& kind, const kube::ObjectKey& key,
                             std::string_view subresource = {});
  /// `query` is already escaped, such as `dryRun=All`.
  ApiResult<std::string> create(const kube::Kind& kind, const Name& ns, std::string body,
                                std::string_view query = {});

  /// A merge patch.
  ApiResult<std::string> patch(const kube::Kind& kind, const kube::ObjectKey& key, std::string body,
                               std::string_view query = {});

  /// Assumes a recent server for any feature that cannot be read.
  kube::ServerFeatures read_features();

  /// Streams every page through `on_item`. Returns an error for each item that could not be read.
  ApiResult<std::vector<Error>> list(const Listing& listing, const OnItem& on_item);

 private:
  ApiResult<std::string> body_of(const kube::Request& request, const kube::Kind& kind,
                                 Permission permission);

  std::unique_ptr<kube::Transport> transport_;
};

}  // namespace plumb::cli
