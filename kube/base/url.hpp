#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "kube/base/result.hpp"

struct Curl_URL;  // NOLINT(readability-identifier-naming): it is libcurl's.

namespace plumb::kube {

/// An absolute URL, parsed by libcurl. Errors never quote it, because it may hold a password.
class Url {
 public:
  enum class Part : std::uint8_t { all, scheme, user, password, host, port, path, query };

  static Result<Url> parse(const std::string& text);

  /// Empty if absent. The user and the password are decoded. An IPv6 host has its brackets.
  std::string get(Part part) const;
  Result<> set(Part part, const std::string& text);

  std::string port_or_default() const;
  std::string host_and_port() const;
  /// Everything before the path, including a user and a password.
  std::string server() const;
  std::string path_and_query() const;

 private:
  Url();

  std::unique_ptr<Curl_URL, void (*)(Curl_URL*)> url_;
};

/// Percent-encodes `text` for a path segment, a query or a form.
std::string url_escape(std::string_view text);
/// Undoes percent-encoding. A plus sign is not decoded.
std::string url_unescape(std::string_view text);

/// Appends `name=value` to the query of `path`, unless `value` is empty.
void add_query_parameter(std::string& path, std::string_view name, std::string_view value);

inline std::string_view without_query(std::string_view path) {
  return path.substr(0, path.find('?'));
}

/// `::1` and `[::1]`. Neither changes a host that is not an IPv6 address.
std::string with_brackets(const std::string& host);
std::string_view without_brackets(std::string_view host);

}  // namespace plumb::kube
