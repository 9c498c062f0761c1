#pragma once

#include <list>

#include "cli/common/kubectl_flags.hpp"
#include "cli/trace/debug_client.hpp"
#include "cli/trace/port_forward.hpp"

namespace plumb::cli {

inline constexpr std::string_view no_leader_among_replicas =
    "no replica that answers is the leader, and only the leader works on VPAs";

/// The debug listeners of Plumb's replicas.
class Replicas {
 public:
  /// `addresses` are separated by commas.
  static Result<Replicas> at(std::string_view addresses, Console& console);

  /// Finds the pods of every Deployment that has `--debug-address`, and forwards a port to each. An
  /// empty `ns` means every namespace.
  static Result<Replicas> find(Api& api, const Name& ns, const ClusterFlags& cluster,
                               Console& console);

  /// Says why a replica fails, and leaves it out from then on. Fails if none is left.
  Result<> for_each(const std::function<Result<>(DebugClient&)>& ask);

  /// Whether no replica has been left out.
  bool is_complete() const { return is_complete_; }

 private:
  explicit Replicas(Console& console) : console_(&console) {}

  void leave_out(const Error& why);

  Console* console_;
  std::list<PortForward> forwards_;
  std::list<DebugClient> clients_;
  bool is_complete_ = true;
};

}  // namespace plumb::cli
