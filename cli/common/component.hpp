#pragma once

#include <span>

#include "config/options.hpp"
#include "kube/api/selector.hpp"

namespace plumb::kube {
class Json;
}

namespace plumb::cli {

/// The replicas of one command of a vertical autoscaler, which is Plumb or upstream.
struct Component {
  enum class Source : std::uint8_t {
    deployment,
    command_line,
    /// Only its Leases are known, so the default flags and account are assumed.
    leases,
  };

  Source source = Source::deployment;
  bool is_plumb = true;
  const Command* command = nullptr;
  kube::ObjectKey account;
  Options options;
  /// Why its flags could not be read. It then has the defaults.
  std::string unread_flags;
  /// The Secret that holds the serving certificate, if that is known.
  Name certificate_secret;
  /// The certificate's key in that Secret, if a volume names it.
  std::string certificate_key;

  /// The rest is known from a Deployment only.
  Name deployment;
  kube::Selector selector;
  /// The container names no role, so the image's entry point decides.
  bool runs_entry_point = false;
  bool uses_host_network = false;
  std::int64_t wanted_replicas = 0;
  std::int64_t ready_replicas = 0;

  const Name& ns() const { return account.ns; }
  const Settings& settings() const { return options.settings; }

  /// `plumb run in the Deployment kube-system/plumb`
  std::string str() const;
  /// Where to find its log, for the end of a remedy.
  std::string log_hint() const;
};

/// Null if there is no such command.
const Command* command_named(std::string_view name);

/// Reads `flags` as the controller would in that namespace, with the account that `deploy/rbac`
/// has for the command.
Component component_of(const Command& command, std::span<const std::string> flags, const Name& ns);

/// One for each container that is Plumb's or upstream's, judged by names alone. Throws
/// `DecodeError`.
std::vector<Component> components_in(const kube::Json& deployment);

}  // namespace plumb::cli
