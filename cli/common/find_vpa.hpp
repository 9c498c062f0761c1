#pragma once

#include <span>

#include "sizing/inventory/inventory.hpp"

namespace plumb::cli {

/// The command's argument: `web`, `deploy/web`, `deployments.apps/web` or `pod web-x7k2p`.
struct ResourceArg {
  /// A built-in kind by its proper name, any other as it was typed. Empty for a VPA.
  std::string kind;
  std::string name;

  static Result<ResourceArg> parse(std::span<const std::string> words);

  /// Without a kind, any object of that name.
  bool names(const kube::ObjectRef& ref) const;
};

/// The VPA of that name, or that of the workload or pod: the one that sizes it, if several match.
/// An error suggests the nearest real name.
Result<sizing::VpaViewPtr> find_vpa(const ResourceArg& arg, const Name& ns,
                                    const sizing::Inventory& inventory,
                                    std::span<const kube::ObjectRef> workloads);

/// Prefers that name in any kind, then the nearest name of that kind, then the nearest of all.
std::optional<kube::ObjectRef> nearest_workload(std::string_view kind, std::string_view name,
                                                std::span<const kube::ObjectRef> workloads);

}  // namespace plumb::cli
