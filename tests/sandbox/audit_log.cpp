#include "tests/sandbox/audit_log.hpp"

#include <algorithm>

#include "kube/base/json.hpp"
#include "tests/sandbox/wait.hpp"

namespace plumb::sandbox {
namespace {

std::optional<AuditEntry> decode_audit_entry(const kube::Json& event) {
  // A watch is recorded twice, and matters from when it starts.
  const bool is_watch = event["verb"].text() == "watch";
  if (is_watch != (event["stage"].text() == "ResponseStarted")) return std::nullopt;

  const auto object = event["objectRef"];
  AuditEntry entry{
      .received = event["requestReceivedTimestamp"].time().value_or(Time{}),
      .credential = event["user"]["uid"].str(),
      .verb = event["verb"].str(),
      .group = object["apiGroup"].str(),
      .resource = object["resource"].str(),
      .ns = object["namespace"].str(),
      .name = object["name"].str(),
      .status = static_cast<int>(event["responseStatus"]["code"].integer().value_or(0)),
      .is_dry_run = event["requestURI"].text().find("dryRun=") != std::string_view::npos};
  if (const auto subresource = object["subresource"]) entry.resource += "/" + subresource.str();
  return entry;
}

}  // namespace

std::vector<AuditEntry> AuditLog::entries(const Filter& wanted) {
  const std::scoped_lock lock{mutex_};
  for (const auto& line : reader_.read_on()) {
    // An API server that is killed can leave half a line, which the next one continues.
    const auto start = line.rfind(R"({"kind":"Event","apiVersion":"audit.k8s.io)");
    if (auto entry = must(kube::decode(std::string_view{line}.substr(start), decode_audit_entry))) {
      entries_.push_back(std::move(*entry));
    }
  }
  std::vector<AuditEntry> found;
  std::ranges::copy_if(entries_, std::back_inserter(found), wanted);
  return found;
}

}  // namespace plumb::sandbox
