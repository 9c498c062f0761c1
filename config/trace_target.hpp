#pragma once

#include "kube/api/metadata.hpp"
#include "kube/base/scanner.hpp"
#include "kube/base/valid_names.hpp"

namespace plumb::tracing {

inline constexpr std::size_t most_targets = 64;

/// What to trace: one VPA, those of a namespace, or every message there is.
struct Target {
  /// Empty for everything.
  Name ns;
  /// Empty for the whole namespace.
  Name name;

  /// Reads `all`, `shop/*` or `shop/web`.
  static Result<Target> parse(std::string_view text) {
    if (text == "all") return Target{};
    const auto parts = kube::split(text, "/");
    if (parts.size() != 2 || !kube::is_object_name(parts[0]) ||
        (parts[1] != "*" && !kube::is_object_name(parts[1]))) {
      return fail("{:?} is not all, NAMESPACE/* or a VPA's NAMESPACE/NAME", text.substr(0, 300));
    }
    return Target{Name{parts[0]}, parts[1] == "*" ? Name{} : Name{parts[1]}};
  }

  std::string str() const {
    return ns.empty() ? "all" : fmt::format("{}/{}", ns, name.empty() ? "*" : name.view());
  }

  bool covers(const kube::ObjectKey& vpa) const {
    return ns.empty() || (ns == vpa.ns && (name.empty() || name == vpa.name));
  }

  bool operator==(const Target&) const = default;
};

}  // namespace plumb::tracing
