#pragma once

#include <map>
#include <string>

#include "kube/client/request.hpp"
#include "tests/actors/model/store.hpp"

namespace plumb::model {

/// What a replica could know when it sent a request.
struct Outlook {
  Time sent;
  /// The same moment by its own clock.
  Time clock;
  /// By plural, the latest version that its lists and watches had brought it.
  std::map<std::string, std::uint64_t, std::less<>> versions;
  /// It had just had a slow answer, so it may have decided on this request long before.
  bool was_kept_waiting = false;
  /// Since when its requests have been waiting for `--kube-api-qps`. It may have decided then.
  Time queued_since = Time::max();

  std::uint64_t version_of(const kube::Kind& kind) const;
};

/// A request as the server reads it.
struct Call {
  std::string sender;
  kube::Method method = kube::Method::get;
  /// Empty for the core group.
  std::string group;
  /// The plural of the metrics API's pods is `podmetrics`.
  Address address;
  std::string subresource;
  std::map<std::string, std::string> query;
  std::string body;
  std::string_view content_type;
  /// Only of a disruption, for the referee.
  Outlook outlook;

  static Call parse(std::string sender, const kube::Request& request);

  /// Empty, and zero, if the query lacks it.
  std::string parameter(const std::string& name) const;
  std::uint64_t number(const std::string& name) const;

  bool concerns(const kube::Kind& kind) const { return address.plural == kind.plural; }
  bool reads_usage() const { return address.plural == "podmetrics"; }
  bool is_watch() const { return query.contains("watch"); }
  /// For the server's version, or for what it serves.
  bool is_discovery() const { return address.plural.empty(); }
  bool is_list() const {
    return method == kube::Method::get && !is_discovery() && address.name.empty() && !is_watch() &&
           !reads_usage();
  }
  bool is_dry_run() const { return query.contains("dryRun"); }
  bool is_write() const { return method != kube::Method::get && !is_dry_run(); }
  bool is_disruption() const {
    return is_write() && (subresource == "eviction" || subresource == "resize");
  }

  /// Every replica may write Leases and register the webhook.
  bool is_leaders_write() const {
    return is_write() && !concerns(kube::kinds::lease) &&
           !concerns(kube::kinds::webhook_configuration);
  }
};

/// The server's end of one request.
class Connection {
 public:
  virtual ~Connection() = default;

  virtual bool is_open() const = 0;
  virtual void stream(std::string chunk) = 0;
  virtual void finish(kube::Response response) = 0;
};

using ConnectionPtr = std::shared_ptr<Connection>;

/// A `Status` with that code, about the object of that name.
kube::Response refusal(int status, std::string_view name = "");

}  // namespace plumb::model
