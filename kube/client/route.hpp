#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "kube/base/result.hpp"
#include "kube/client/endpoint.hpp"

namespace plumb::kube {

/// An endpoint in libcurl's terms, without its credentials: what all of its requests share.
struct Route {
  /// Precedes each request's path. Its host is the name that TLS verifies.
  std::string base_url;
  /// For `CURLOPT_CONNECT_TO`, if another host is to be dialled.
  std::string connect_to;
  /// Empty for none.
  std::string proxy;
  std::vector<std::string> headers;
  bool secure = true;
  bool verify = true;
  bool compression = true;
  bool follows_redirects = false;
  bool carries_credentials = true;
  /// The credentials in the server's URL, if any.
  std::string username;
  std::string password;
};

/// Errors never quote a URL, since it may hold a password.
Result<Route> plan_route(const Endpoint& endpoint);

struct Redirection {
  Route route;
  /// With its query.
  std::string path;
};

/// Where to repeat a request that was redirected to the absolute URL `location`. Credentials and
/// headers are sent only to the same host, and only on the same port or from HTTP to HTTPS.
Result<Redirection> plan_redirection(const Route& from, const std::string& location);

}  // namespace plumb::kube
