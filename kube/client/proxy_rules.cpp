#include "kube/client/proxy_rules.hpp"

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdlib>
#include <optional>

#include <arpa/inet.h>

#include "kube/base/scanner.hpp"
#include "kube/base/text.hpp"
#include "kube/base/url.hpp"

namespace plumb::kube {
namespace {

struct IpAddress {
  std::array<std::uint8_t, 16> bytes{};
  std::size_t bits = 0;

  /// An IPv4 address in IPv6 form counts as IPv4.
  static std::optional<IpAddress> parse(std::string_view text) {
    const std::string terminated{text};
    IpAddress address{.bits = 32};
    if (inet_pton(AF_INET, terminated.c_str(), address.bytes.data()) == 1) return address;
    if (inet_pton(AF_INET6, terminated.c_str(), address.bytes.data()) != 1) return std::nullopt;
    constexpr std::array<std::uint8_t, 12> mapped{0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 255, 255};
    const auto& all = address.bytes;
    if (!std::equal(mapped.begin(), mapped.end(), all.begin())) return IpAddress{all, 128};
    return IpAddress{{all[12], all[13], all[14], all[15]}, 32};
  }

  bool operator==(const IpAddress&) const = default;
};

bool is_in_block(const IpAddress& address, std::string_view cidr) {
  const auto slash = cidr.find('/');
  const auto first = IpAddress::parse(cidr.substr(0, slash));
  const auto length = parse_integer<std::size_t>(cidr.substr(slash + 1));
  if (!first || !length || first->bits != address.bits || *length > address.bits) return false;
  for (std::size_t bit = 0; bit < *length; ++bit) {
    if ((first->bytes[bit / 8] ^ address.bytes[bit / 8]) & (0x80U >> bit % 8)) return false;
  }
  return true;
}

/// `example.com` covers that name and those below it, and `.example.com` or `*.example.com` only
/// those below.
bool covers_name(std::string_view pattern, std::string_view host) {
  if (pattern.starts_with("*.")) pattern.remove_prefix(1);
  if (pattern.empty() || !host.ends_with(pattern)) return false;
  host.remove_suffix(pattern.size());
  return pattern.starts_with('.') || host.empty() || host.ends_with('.');
}

bool exempts(std::string_view entry, std::string_view host, std::string_view port) {
  if (entry == "*") return true;
  const auto address = IpAddress::parse(host);
  if (entry.find('/') != std::string_view::npos) return address && is_in_block(*address, entry);
  if (const auto colon = entry.rfind(':');
      colon != std::string_view::npos && !entry.ends_with(']') && !IpAddress::parse(entry)) {
    if (colon + 1 < entry.size() && entry.substr(colon + 1) != port) return false;
    entry = entry.substr(0, colon);
  }
  if (address) return address == IpAddress::parse(without_brackets(entry));
  return covers_name(entry, host);
}

/// The upper-case spelling wins.
std::string proxy_variable(std::string_view name) {
  for (const auto& spelling : {std::string{name}, lower_case(name)}) {
    // NOLINTNEXTLINE(concurrency-mt-unsafe): Plumb never changes its environment.
    if (const char* const value = std::getenv(spelling.c_str()); value && *value) return value;
  }
  return {};
}

}  // namespace

bool bypasses_proxy(const Destination& destination, std::string_view no_proxy) {
  const auto host = lower_case(without_brackets(destination.host));
  const auto entries = "127.0.0.0/8,::1," + lower_case(no_proxy);
  return host == "localhost" || std::ranges::any_of(split(entries, ","), [&](auto entry) {
           return exempts(trim(entry), host, destination.port);
         });
}

ProxyChoice proxy_from_environment(const Destination& destination) {
  ProxyChoice choice{destination.secure ? "HTTPS_PROXY" : "HTTP_PROXY"};
  if (bypasses_proxy(destination, proxy_variable("NO_PROXY"))) return choice;
  choice.url = proxy_variable(choice.variable);
  if (!choice.url.empty() && choice.url.find("://") == std::string::npos)
    choice.url.insert(0, "http://");
  return choice;
}

}  // namespace plumb::kube
