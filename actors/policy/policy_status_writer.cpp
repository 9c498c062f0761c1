#include "actors/policy/policy_status_writer.hpp"

#include "kube/client/failure.hpp"

namespace plumb::actors {
namespace {

class PolicyStatusWriterActor final : public Actor<msg::PolicyStatusWriter> {
 public:
  PolicyStatusWriterActor(caf::actor_config& config, const Context& context,
                          const Settings* settings)
      : Actor(config, "policy_status_writer", context),
        installation_(settings->installation()),
        shares_cluster_(!settings->scope.covers_everything()) {}

 private:
  Behavior make_behavior() override {
    return {
        [this](msg::ReportPolicies& message) {
          unwritten_ = std::move(message.reports);
          write_next();
        },
        on_wake([this] { write_next(); }),
    };
  }

  kube::PolicyStatus status_with(kube::PolicyReport ours, const kube::SizingPolicy& policy) const {
    auto status = policy.status;
    status.observed_generation = policy.meta.generation;
    std::erase_if(status.reports, [&](const kube::PolicyReport& one) {
      return one.installation == installation_ || !shares_cluster_;
    });
    ours.installation = installation_;
    status.reports.push_back(std::move(ours));
    std::ranges::sort(status.reports, {}, &kube::PolicyReport::installation);
    if (!status.ready_changed || !status.first_problem() != !policy.status.first_problem())
      status.ready_changed = std::chrono::floor<std::chrono::seconds>(now());
    return status;
  }

  void write_next() {
    if (is_writing_ || unwritten_.empty() || !is_due(not_before_)) return;
    while (!unwritten_.empty()) {
      auto next = std::move(unwritten_.back());
      unwritten_.pop_back();
      const auto& policy = *next.first;
      const auto status = status_with(next.second, policy);
      if (status == policy.status) continue;
      is_writing_ = true;
      call({kube::Method::patch, kube::kinds::sizing_policy.path(policy.meta.key, "status"),
            encode_policy_status(policy, status), kube::media::merge_patch},
           [this, next](const kube::Response& response) { finish(next, response); });
      return;
    }
  }

  /// After a conflict the watch brings the new version, and with it a new report.
  void finish(const msg::ReportPolicies::Entry& entry, const kube::Response& response) {
    is_writing_ = false;
    if (response.ok()) backoff_.reset();
    if (!response.ok() && !response.is_conflict() && !response.is_not_found() &&
        response.failure != kube::Failure::fenced) {
      failures_.warn(uptime(), "policy_status_write_failed",
                     {{"policy", entry.first->name()},
                      {"error", describe(response, kube::kinds::sizing_policy,
                                         "patch (on the status subresource)")}});
      const auto is_same = [&](const auto& one) {
        return one.first->name() == entry.first->name();
      };
      if (std::ranges::none_of(unwritten_, is_same)) unwritten_.insert(unwritten_.begin(), entry);
      not_before_ =
          uptime() +
          (response.is_transient() ? backoff_.next(runtime(), response.retry_after) : 30s);
    }
    write_next();
  }

  Name installation_;
  /// Another installation may have the other namespaces, and a report of its own.
  bool shares_cluster_;
  std::vector<msg::ReportPolicies::Entry> unwritten_;
  bool is_writing_ = false;
  Uptime not_before_;
  Backoff backoff_;
  log::ThrottledWarnings failures_;
};

}  // namespace

msg::PolicyStatusWriter spawn_policy_status_writer(const Context& context,
                                                   const Settings& settings) {
  return context.system.spawn<PolicyStatusWriterActor>(context, &settings);
}

}  // namespace plumb::actors
