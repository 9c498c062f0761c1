#include "cli/common/annotator.hpp"

#include "kube/api/access_review.hpp"
#include "kube/api/policy_vpa.hpp"
#include "kube/base/json.hpp"
#include "kube/base/text.hpp"
#include "kube/client/clock.hpp"

namespace plumb::cli {

Annotator::Annotator(flags::FlagSet& flags, ClusterFlags::Namespaces namespaces)
    : flags_(flags, namespaces) {
  const auto read = [this](std::string_view value) -> Result<> {
    const auto flag = flags::FlagValue<bool>::parse(value);
    if (!flag && value != "none" && value != "server" && value != "client")
      return fail("{:?} is not one of true, false, server, client, none", value);
    dry_run_ = flag == true || value == "server" ? DryRun::server : DryRun::none;
    if (value == "client") dry_run_ = DryRun::client;
    return {};
  };
  flags.add_custom("dry-run", flags::FlagValue<bool>::type, "false",
                   "Change nothing. The API server checks the change, unless the value is client",
                   read);
}

void Annotator::add_period_flags(flags::FlagSet& flags) {
  has_period_flags_ = true;
  flags.add("for", lasts_, "How long it lasts, such as 48h. By default it has no end");
  flags.add("reason", reason_, "Why, for whoever finds it later");
}

Result<> Annotator::check(const Invocation& call) const {
  if (has_period_flags_ && call.flags.was_set("for") && (lasts_ < 1s || lasts_ > 24h * 365))
    return fail("--for must be from 1s to 8760h");
  if (reason_.size() > kube::longest_reason)
    return fail("--reason is longer than {} bytes", kube::longest_reason);
  // An empty shell variable leaves `--reason --dry-run`, or `-n ''`.
  if (reason_.starts_with('-')) return fail("--reason needs a text, but {:?} follows it", reason_);
  if (call.flags.given_value("namespace") == "") return fail("the namespace after -n is empty");
  if (const auto arg = ResourceArg::parse(call.arguments); !call.arguments.empty() && !arg)
    return fail(arg.error());
  return flags_.check();
}

Result<> Annotator::connect(const Invocation& call, std::string_view command) {
  auto cluster = flags_.connect(call.host.process, call.console);
  if (!cluster) return fail(cluster.error());
  cluster_.emplace(std::move(*cluster));
  const auto& kind = kube::kinds::own_identity;
  const auto review = cluster_->api.create(
      kind, {}, kube::to_text({{"apiVersion", kind.api_version()}, {"kind", kind.name}}));
  if (!review && review.error().is_fatal()) return fail("{}", review.error().message);
  // In an incident, not knowing the caller's name must not stop the command.
  record_ = {.command = Name{command},
             .at = std::chrono::floor<std::chrono::seconds>(kube::system_clock().now()),
             .reason = Name{reason_}};
  const auto read = kube::read_json(review.value_or(""), [&](const kube::Json& json) {
    record_.by = json["status"]["userInfo"]["username"].name();
    record_.at = json["metadata"]["creationTimestamp"].time().value_or(record_.at);
  });
  if (!read) warn(call.console, "the API server did not say who you are, so no name is recorded");
  return {};
}

std::optional<Time> Annotator::until() const {
  if (lasts_ <= 0s) return std::nullopt;
  return std::chrono::ceil<std::chrono::seconds>(now() + lasts_);
}

Result<FoundVpa> Annotator::find_vpa(const Invocation& call) {
  return ResourceArg::parse(call.arguments).and_then([&](const ResourceArg& arg) {
    return look_up_vpa(cluster().api, call.console, arg, cluster().ns);
  });
}

ApiResult<> Annotator::patch(const kube::Kind& kind, const kube::ObjectKey& key,
                             const Edits& edits) {
  if (dry_run_ == DryRun::client) return {};
  nlohmann::json change;
  auto& annotations = change["metadata"]["annotations"];
  for (const auto& [name, value] : edits)
    annotations[name] = value ? nlohmann::json(*value) : nlohmann::json();
  annotations[kube::last_command_annotation] = kube::to_text(encode_command_record(record_));
  // Under the default name, `doctor` would take the write for the controller's.
  const auto query =
      fmt::format("fieldManager=plumb-cli{}", dry_run_ == DryRun::server ? "&dryRun=All" : "");
  return cluster().api.patch(kind, key, kube::to_text(change), query).map([](const auto&) {});
}

Result<> Annotator::annotate(const kube::Vpa& vpa, const Edits& edits) {
  for (const auto& [key, value] : edits) {
    if (!vpa.is_from_policy() || !vpa.spec.target || !kube::is_from_workload(vpa.annotations, key))
      continue;
    const auto& target = *vpa.spec.target;
    return fail(
        "the SizingPolicy copies the annotation {0} from {1}, and would undo this; first run "
        "kubectl annotate {2} {3} -n {4} {0}-",
        key, target, kube::lower_case(target.kind.view()), target.name, vpa.meta.key.ns);
  }
  const auto patched = patch(kube::kinds::vpa, vpa.meta.key, edits);
  if (patched) return {};
  return fail("{}{}", patched.error().message,
              patched.error().missing
                  ? "; with the chart value aggregateToEdit, the roles edit and admin have it"
                  : "");
}

Result<> Annotator::annotate_namespace(const Name& ns, const Edits& edits) {
  const auto patched = patch(kube::kinds::name_space, {{}, ns}, edits);
  if (patched) return {};
  if (patched.error().missing) return fail("you lack permission to patch the namespace {}", ns);
  return fail("{}", patched.error().message);
}

void Annotator::report(Console& console, std::string_view change) const {
  console.line({change, {dry_run_ == DryRun::none ? "" : " (dry run)", Style::dim}});
}

void warn(Console& console, std::string_view sentence) {
  console.complain(fmt::format("note: {}", sentence));
}

}  // namespace plumb::cli
