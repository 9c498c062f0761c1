#include "config/listen_address.hpp"

#include "kube/base/scanner.hpp"
#include "kube/base/url.hpp"

namespace plumb {

Result<ListenAddress> ListenAddress::parse(std::string_view text) {
  const auto colon = text.rfind(':');
  if (colon == std::string_view::npos) return fail("'{}' is not HOST:PORT or :PORT", text);
  const auto port = kube::parse_integer<std::uint16_t>(text.substr(colon + 1));
  if (!port) return fail("'{}' does not end in a port from 0 to 65535", text);

  const auto written = text.substr(0, colon);
  const auto host = written == "[]" ? written : kube::without_brackets(written);
  if (host == written && host.find_first_of(":[]/ ") != std::string_view::npos) {
    return fail("'{}' is not HOST:PORT; an IPv6 address goes in brackets", text);
  }
  return ListenAddress{std::string{host}, *port};
}

}  // namespace plumb
