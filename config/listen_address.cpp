#include "config/listen_address.hpp"

#include "kube/base/scanner.hpp"

namespace plumb {

Result<ListenAddress> ListenAddress::parse(std::string_view text) {
  const auto colon = text.rfind(':');
  if (colon == std::string_view::npos) return fail("'{}' is not HOST:PORT or :PORT", text);
  const auto port = kube::parse_integer<std::uint16_t>(text.substr(colon + 1));
  if (!port) return fail("'{}' does not end in a port from 0 to 65535", text);

  auto host = text.substr(0, colon);
  if (host.size() > 2 && host.starts_with('[') && host.ends_with(']')) {
    host = host.substr(1, host.size() - 2);
  } else if (host.find_first_of(":[]/ ") != std::string_view::npos) {
    return fail("'{}' is not HOST:PORT; an IPv6 address goes in brackets", text);
  }
  return ListenAddress{std::string{host}, *port};
}

}  // namespace plumb
