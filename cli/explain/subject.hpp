#pragma once

#include <span>

#include "sizing/inventory/inventory.hpp"

namespace plumb::cli::explain {

/// The command's argument: `web`, `deploy/web`, `deployments.apps/web` or `pod web-x7k2p`.
struct Subject {
  /// A built-in kind by its proper name, any other as it was typed. Empty for a VPA.
  std::string kind;
  std::string name;

  static Result<Subject> parse(std::span<const std::string> words);
};

/// The VPA of that name, or that of the workload or pod: the one that sizes it, if several match.
/// An error suggests the nearest real name.
Result<sizing::VpaViewPtr> find_vpa(const Subject& subject, const Name& ns,
                                    const sizing::Inventory& inventory,
                                    std::span<const kube::ObjectRef> workloads);

/// A workload of that name and any kind, else the nearest name of that kind, else the nearest of
/// all.
std::optional<kube::ObjectRef> nearest_workload(std::string_view kind, std::string_view name,
                                                std::span<const kube::ObjectRef> workloads);

}  // namespace plumb::cli::explain
