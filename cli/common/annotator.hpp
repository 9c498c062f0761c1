#pragma once

#include "cli/common/subcommand.hpp"
#include "cli/common/vpa_lookup.hpp"

namespace plumb::cli {

/// What the commands that write have in common: the cluster's flags, `--dry-run`, and a patch of
/// annotations that records who asked.
class Annotator {
 public:
  /// An annotation without a value is removed.
  using Edits = std::vector<std::pair<std::string_view, std::optional<std::string>>>;

  Annotator(flags::FlagSet& flags, ClusterFlags::Namespaces namespaces);

  /// Adds `--for` and `--reason`.
  void add_period_flags(flags::FlagSet& flags);

  /// An error is a mistake on the command line.
  Result<> check(const Invocation& call) const;

  /// Connects, and asks the API server who the caller is. Call it before any of the following.
  Result<> connect(const Invocation& call, std::string_view command);

  Cluster& cluster() { return cluster_.value(); }
  /// Its time is the API server's, since the caller's clock may be off.
  const kube::CommandRecord& record() const { return record_; }
  Time now() const { return record_.at; }
  /// The end of `--for`, if that was given.
  std::optional<Time> until() const;

  /// The VPA that the command's arguments name.
  Result<FoundVpa> find_vpa(const Invocation& call);

  /// Fails if a SizingPolicy would undo an edit, because it copies that annotation from the
  /// workload.
  Result<> annotate(const kube::Vpa& vpa, const Edits& edits);
  Result<> annotate_namespace(const Name& ns, const Edits& edits);

  /// Prints what has changed. In a dry run the line says so.
  void report(Console& console, std::string_view change) const;

 private:
  enum class DryRun : std::uint8_t { none, server, client };

  ApiResult<> patch(const kube::Kind& kind, const kube::ObjectKey& key, const Edits& edits);

  ClusterFlags flags_;
  DryRun dry_run_ = DryRun::none;
  Duration lasts_{};
  std::string reason_;
  bool has_period_flags_ = false;
  std::optional<Cluster> cluster_;
  kube::CommandRecord record_;
};

/// Something that the person should know about the change, on standard error.
void warn(Console& console, std::string_view sentence);

}  // namespace plumb::cli
