#pragma once

#include <string>
#include <string_view>

namespace plumb::kube {

struct Destination {
  bool secure = true;
  /// An IPv6 address may have its brackets.
  std::string host;
  std::string port;
};

/// Whether requests go there directly, given a value of `NO_PROXY`. The rules are those of Go, and
/// so of kubectl. libcurl has others.
bool bypasses_proxy(const Destination& destination, std::string_view no_proxy);

struct ProxyChoice {
  /// `HTTPS_PROXY` or `HTTP_PROXY`, for an error to name.
  std::string_view variable;
  /// Empty for no proxy.
  std::string url;
};

ProxyChoice proxy_from_environment(const Destination& destination);

}  // namespace plumb::kube
