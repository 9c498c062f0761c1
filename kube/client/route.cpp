#include "kube/client/route.hpp"

#include <algorithm>

#include "kube/base/text.hpp"
#include "kube/base/url.hpp"
#include "kube/client/proxy_rules.hpp"

namespace plumb::kube {
namespace {

using Part = Url::Part;

Destination destination_of(const Url& url) {
  return {url.get(Part::scheme) == "https", url.get(Part::host), url.port_or_default()};
}

Result<> route_through_proxy(const std::string& proxy, Route& route) {
  if (proxy.empty()) return {};
  auto url = Url::parse(proxy);
  if (!url) return fail("the proxy is not a URL: {}", url.error().message);
  const auto scheme = url->get(Part::scheme);
  if (scheme == "http" || scheme == "https") {
    // Given no port, libcurl would dial 1080.
    url->set(Part::port, url->port_or_default());
  } else if (scheme == "socks5" || scheme == "socks5h") {
    // The proxy resolves the server's name, as it does for kubectl.
    url->set(Part::scheme, "socks5h");
  } else {
    return fail("the proxy's URL is not http, https or socks5");
  }
  route.proxy = url->get(Part::all);
  return {};
}

Result<> route_by_environment(const Destination& destination, Route& route) {
  const auto choice = proxy_from_environment(destination);
  const auto routed = route_through_proxy(choice.url, route);
  return routed ? routed : fail("{}: {}", choice.variable, routed.error().message);
}

Result<> route_to_server(const Endpoint& endpoint, Route& route) {
  auto url = Url::parse(endpoint.server);
  if (!url) return fail("the server is not a URL: {}", url.error().message);
  const auto scheme = url->get(Part::scheme);
  if (scheme != "https" && scheme != "http") return fail("the server's URL is not https or http");
  if (!url->get(Part::query).empty()) return fail("the server's URL cannot have a query");
  route.secure = scheme == "https";
  route.username = url->get(Part::user);
  route.password = url->get(Part::password);
  auto proxied = endpoint.proxy.empty() ? route_by_environment(destination_of(*url), route)
                                        : route_through_proxy(endpoint.proxy, route);
  if (!proxied) return proxied;

  if (const auto& name = endpoint.tls.server_name; route.secure && !name.empty()) {
    route.connect_to = fmt::format("::{}:", url->get(Part::host));
    route.headers.push_back("Host: " + url->host_and_port());
    if (!url->set(Part::host, with_brackets(name))) {
      return fail("the TLS server name is not a host name");
    }
  }
  auto prefix = url->get(Part::path);
  prefix.erase(prefix.find_last_not_of('/') + 1);
  route.base_url = fmt::format("{}://{}{}", scheme, url->host_and_port(), prefix);
  return {};
}

Result<> route_as(const Impersonation& as, Route& route) {
  if (as.user.empty()) {
    if (as.uid.empty() && as.groups.empty() && as.extra.empty()) return {};
    return fail("impersonating a UID, groups or extras needs a user to impersonate");
  }
  const auto add = [&](std::string_view name, std::string_view value) {
    // A semicolon is how libcurl is told to send an empty header.
    route.headers.push_back(value.empty() ? fmt::format("Impersonate-{};", name)
                                          : fmt::format("Impersonate-{}: {}", name, value));
  };
  add("User", as.user);
  if (!as.uid.empty()) add("Uid", as.uid);
  for (const auto& group : as.groups) add("Group", group);
  for (const auto& [key, values] : as.extra) {
    for (const auto& value : values) add("Extra-" + url_escape(key), value);
  }
  if (std::ranges::all_of(route.headers, fits_in_header)) return {};
  return fail("a name to impersonate has a control character");
}

bool may_share_credentials(const Destination& from, const Destination& to) {
  return lower_case(from.host) == lower_case(to.host) &&
         (from.secure == to.secure ? from.port == to.port : to.secure);
}

}  // namespace

Result<Route> plan_route(const Endpoint& endpoint) {
  if (!std::ranges::all_of(endpoint.headers, fits_in_header))
    return fail("a header has a control character");
  Route route{.headers = endpoint.headers,
              .verify = !endpoint.tls.skip_verification,
              .compression = endpoint.compression,
              .follows_redirects = endpoint.follows_redirects};
  return route_to_server(endpoint, route)
      .and_then([&] { return route_as(endpoint.impersonation, route); })
      .map([&] { return std::move(route); });
}

Result<Redirection> plan_redirection(const Route& from, const std::string& location) {
  const auto old_url = Url::parse(from.base_url);
  const auto url = Url::parse(location);
  if (!old_url || !url) return fail("its Location is not a URL");
  auto route =
      plan_route({.server = fmt::format("{}://{}", url->get(Part::scheme), url->host_and_port()),
                  .tls = {.skip_verification = !from.verify},
                  .compression = from.compression,
                  .follows_redirects = true});
  if (!route) return fail(route.error());
  route->carries_credentials =
      from.carries_credentials &&
      may_share_credentials(destination_of(*old_url), destination_of(*url));
  if (route->carries_credentials) route->headers = from.headers;
  return Redirection{std::move(*route), url->path_and_query()};
}

}  // namespace plumb::kube
