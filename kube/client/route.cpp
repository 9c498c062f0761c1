#include "kube/client/route.hpp"

#include <algorithm>
#include <memory>

#include <curl/curl.h>
#include <strings.h>

#include "kube/api/kinds.hpp"
#include "kube/base/scanner.hpp"
#include "kube/client/proxy_rules.hpp"

namespace plumb::kube {
namespace {

class Url {
 public:
  Result<> set(CURLUPart part, const std::string& text) {
    if (!fits_in_header(text)) return fail("it has a control character");
    const auto error = curl_url_set(url_.get(), part, text.c_str(), CURLU_NON_SUPPORT_SCHEME);
    if (error != CURLUE_OK) return fail("{}", curl_url_strerror(error));
    return {};
  }

  /// Empty if absent.
  std::string get(CURLUPart part, unsigned flags = 0) const {
    char* text = nullptr;
    if (curl_url_get(url_.get(), part, &text, flags) != CURLUE_OK) return {};
    return std::unique_ptr<char, decltype(&curl_free)>{text, curl_free}.get();
  }

  std::string host_and_port() const {
    const auto port = get(CURLUPART_PORT);
    return get(CURLUPART_HOST) + (port.empty() ? "" : ":" + port);
  }

  Destination destination() const {
    return {get(CURLUPART_SCHEME) == "https", get(CURLUPART_HOST),
            get(CURLUPART_PORT, CURLU_DEFAULT_PORT)};
  }

 private:
  std::unique_ptr<CURLU, decltype(&curl_url_cleanup)> url_{curl_url(), curl_url_cleanup};
};

Result<> route_through_proxy(const std::string& proxy, Route& route) {
  if (proxy.empty()) return {};
  Url url;
  if (const auto parsed = url.set(CURLUPART_URL, proxy); !parsed) {
    return fail("the proxy is not a URL: {}", parsed.error().message);
  }
  const auto scheme = url.get(CURLUPART_SCHEME);
  if (scheme == "http" || scheme == "https") {
    // Given no port, libcurl would dial 1080.
    url.set(CURLUPART_PORT, url.get(CURLUPART_PORT, CURLU_DEFAULT_PORT));
  } else if (scheme == "socks5" || scheme == "socks5h") {
    // The proxy resolves the server's name, as it does for kubectl.
    url.set(CURLUPART_SCHEME, "socks5h");
  } else {
    return fail("the proxy's URL is not http, https or socks5");
  }
  route.proxy = url.get(CURLUPART_URL);
  return {};
}

Result<> route_by_environment(const Destination& destination, Route& route) {
  const auto choice = proxy_from_environment(destination);
  const auto routed = route_through_proxy(choice.url, route);
  return routed ? routed : fail("{}: {}", choice.variable, routed.error().message);
}

Result<> route_to_server(const Endpoint& endpoint, Route& route) {
  Url url;
  if (const auto parsed = url.set(CURLUPART_URL, endpoint.server); !parsed) {
    return fail("the server is not a URL: {}", parsed.error().message);
  }
  const auto scheme = url.get(CURLUPART_SCHEME);
  if (scheme != "https" && scheme != "http") return fail("the server's URL is not https or http");
  if (!url.get(CURLUPART_QUERY).empty()) return fail("the server's URL cannot have a query");
  route.secure = scheme == "https";
  route.username = url.get(CURLUPART_USER, CURLU_URLDECODE);
  route.password = url.get(CURLUPART_PASSWORD, CURLU_URLDECODE);
  auto proxied = endpoint.proxy.empty() ? route_by_environment(url.destination(), route)
                                        : route_through_proxy(endpoint.proxy, route);
  if (!proxied) return proxied;

  if (const auto& name = endpoint.tls.server_name; route.secure && !name.empty()) {
    route.connect_to = fmt::format("::{}:", url.get(CURLUPART_HOST));
    route.headers.push_back("Host: " + url.host_and_port());
    const bool is_ipv6 = name.find(':') != std::string::npos;
    if (!url.set(CURLUPART_HOST, is_ipv6 ? "[" + name + "]" : name)) {
      return fail("the TLS server name is not a host name");
    }
  }
  auto prefix = url.get(CURLUPART_PATH);
  prefix.erase(prefix.find_last_not_of('/') + 1);
  route.base_url = fmt::format("{}://{}{}", scheme, url.host_and_port(), prefix);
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
  return strcasecmp(from.host.c_str(), to.host.c_str()) == 0 &&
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
  Url old_url;
  Url url;
  if (!old_url.set(CURLUPART_URL, from.base_url) || !url.set(CURLUPART_URL, location))
    return fail("its Location is not a URL");
  auto route =
      plan_route({.server = fmt::format("{}://{}", url.get(CURLUPART_SCHEME), url.host_and_port()),
                  .tls = {.skip_verification = !from.verify},
                  .compression = from.compression,
                  .follows_redirects = true});
  if (!route) return fail(route.error());
  route->carries_credentials =
      from.carries_credentials && may_share_credentials(old_url.destination(), url.destination());
  if (route->carries_credentials) route->headers = from.headers;
  const auto query = url.get(CURLUPART_QUERY);
  return Redirection{std::move(*route),
                     url.get(CURLUPART_PATH) + (query.empty() ? "" : "?" + query)};
}

std::string url_unescape(std::string_view text) {
  if (text.empty()) return {};
  int size = 0;
  const std::unique_ptr<char, decltype(&curl_free)> plain{
      curl_easy_unescape(nullptr, text.data(), static_cast<int>(text.size()), &size), curl_free};
  return {plain.get(), static_cast<std::size_t>(size)};
}

bool fits_in_header(std::string_view text) {
  return std::ranges::none_of(text, [](unsigned char c) { return c < ' ' || c == 0x7f; });
}

}  // namespace plumb::kube
