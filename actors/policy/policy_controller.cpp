#include "actors/policy/policy_controller.hpp"

#include "actors/leader/failing_writes.hpp"
#include "actors/policy/policy_ledger.hpp"
#include "actors/policy/policy_status_writer.hpp"
#include "actors/runtime/write_queue.hpp"
#include "kube/client/failure.hpp"

namespace plumb::actors {
namespace {

class PolicyControllerActor final : public Actor<msg::PolicyController> {
 public:
  PolicyControllerActor(caf::actor_config& config, const LeaderContext* leader)
      : Actor(config, "policy_controller", leader->base),
        settings_(leader->settings),
        index_(leader->index),
        queue_(runtime(), static_cast<std::size_t>(settings_.writes_in_flight)),
        failing_(metrics(), "policy") {}

 private:
  using Priority = WriteQueue::Priority;

  /// A burst of changes makes one write of a policy's status.
  static constexpr Duration report_delay = 500ms;
  /// A watch that is being restarted is not worth two writes of every status.
  static constexpr Duration watch_recovers_within = 30s;
  /// How long an answer of the API server confirms a premise for further removals.
  static constexpr Duration confirmation_lasts = 2s;
  /// More new writes than this at once let later changes go first.
  static constexpr std::size_t most_prompt_writes = 20;

  struct Job {
    WriteQueue::Item item;
    VpaWrite write;
  };

  Behavior make_behavior() override {
    status_ = adopt(spawn_policy_status_writer(context(), settings_));
    send(index_, msg::SubscribeToPolicies{handle()});
    return {
        [this](const msg::PoliciesChanged& changed) {
          follow(changed);
          proceed();
        },
        on_wake([this] { proceed(); }),
    };
  }

  void release() override {
    index_ = nullptr;
    status_ = nullptr;
    ledger_ = {};
    queue_.clear();
    failing_.clear();
  }

  void follow(const msg::PoliciesChanged& changed) {
    if (!std::exchange(unknown_kind_, changed.unknown_kind)) unknown_since_ = uptime();
    if (changed.policies) {
      policies_.emplace(*changed.policies, settings_.vpa_flags(), settings_.own_namespace);
      warn_of_invalid_policies();
    }
    std::vector<PolicyLedger::Due> due;
    for (const auto& workloads : changed.namespaces)
      std::ranges::move(ledger_.update(workloads, *policies_, uptime()), std::back_inserter(due));
    const auto priority = due.size() <= most_prompt_writes ? Priority::normal : Priority::routine;
    for (const auto& [vpa, is_urgent] : due)
      queue_.push(vpa, is_urgent ? Priority::urgent : priority, uptime());
    report_soon();
  }

  void warn_of_invalid_policies() {
    const auto earlier = std::exchange(errors_, {});
    for (const auto& [policy, error] : policies_->in_order) {
      if (error.empty()) continue;
      if (!earlier.contains(*errors_.emplace(policy->name(), error).first))
        log::warning("policy_invalid", {{"policy", policy->name()}, {"error", error}});
    }
  }

  void report_soon() { reports_at_ = std::min(reports_at_, uptime() + report_delay); }

  void proceed() {
    if (auto namespaces = ledger_.take_due_namespaces(uptime()); !namespaces.empty())
      send(index_, msg::ResendNamespaces{std::move(namespaces)});
    if (reports_at_ != Uptime::max() && is_due(reports_at_)) report();
    wake_at(ledger_.next_due());
    start_writes();
  }

  void report() {
    reports_at_ = Uptime::max();
    if (unknown_kind_ == &kube::kinds::sizing_policy) return;
    if (unknown_kind_ && uptime() < unknown_since_ + watch_recovers_within) {
      report_soon();
      wake_at(reports_at_);
      return;
    }
    auto reports = ledger_.reports();
    msg::ReportPolicies message;
    for (const auto& [policy, error] : policies_->in_order) {
      auto& report = reports[policy->name()];
      if (!error.empty()) {
        report = {{},
                  report.counts,
                  Name{"Invalid"},
                  Name{error.str() + "; its VPAs keep their earlier settings"}};
      } else if (unknown_kind_) {
        report = {{},
                  report.counts,
                  Name{"WatchFailing"},
                  Name{fmt::format("Plumb cannot list and watch {}, so it changes no VPA",
                                   unknown_kind_->qualified_plural())}};
      }
      message.reports.emplace_back(policy, report);
    }
    send(status_, std::move(message));
  }

  void start_writes() {
    if (unknown_kind_) return;
    for (const auto priority : WriteQueue::priorities) {
      while (queue_.may_start(priority)) start(queue_.start(priority));
    }
    while (const auto retry = queue_.start_retry()) start(*retry);
    instrumentation().set_queue_depth(queue_.waiting());
    wake_at(std::min(queue_.resumes_at(), failing_.forget_old(uptime())));
  }

  void start(const WriteQueue::Item& item) {
    const auto* const write = ledger_.take_write(item.vpa, uptime());
    if (!write) {
      queue_.finish(item);
      return;
    }
    const tracing::CauseScope cause_scope{
        instrumentation().share(item.vpa, {}, fmt::format("the SizingPolicy {}", write->policy()))};
    confirm_and_send({item, *write});
  }

  void confirm_and_send(Job job) {
    std::erase_if(confirmed_,
                  [&](const auto& one) { return uptime() - one.second > confirmation_lasts; });
    auto& premises = job.write.premises;
    std::erase_if(premises, [&](const sizing::Premise& one) { return confirmed_.contains(one); });
    if (premises.empty()) {
      auto request = job.write.request();
      if (job.item.priority == Priority::urgent) request.lane = kube::Lane::urgent;
      call(std::move(request), [this, job](const kube::Response& response) {
        conclude(job, response, check_stored(job.write, response));
      });
      return;
    }
    auto premise = std::move(premises.back());
    premises.pop_back();
    call(request_for(premise), [this, job, premise](const kube::Response& response) {
      if (!response.ok()) {
        conclude(job, response, describe(response, *premise.kind, "list"));
      } else if (!confirms(response.body, premise)) {
        conclude(job, {.status = 409}, "");
      } else {
        confirmed_[premise] = uptime();
        confirm_and_send(job);
      }
    });
  }

  /// Returns why the VPA is not as wanted. Empty if it is.
  std::string check_stored(const VpaWrite& write, const kube::Response& response) {
    if (!response.ok()) return describe(response, kube::kinds::vpa, write.verb());
    metrics()(metric::policy_writes, {{"verb", std::string{write.verb()}}}).Increment();
    log::detail("policy_vpa_written",
                {{"vpa", write.key()}, {"policy", write.policy()}, {"verb", write.verb()}});
    if (!write.wanted) return "";
    const auto stored = kube::parse_as<kube::VpaPtr>(kube::kinds::vpa, response.body);
    if (!stored || is_up_to_date(**stored, *write.wanted, settings_.gates)) return "";
    return "the API server stored something else; another webhook may change VPAs, or their CRD "
           "may be too old for a field";
  }

  void conclude(const Job& job, const kube::Response& response, const std::string& error) {
    const auto& [item, write] = job;
    const bool cache_was_behind = response.is_conflict() || response.is_not_found();
    if (error.empty() || cache_was_behind) {
      ledger_.note_sent(write, uptime());
      queue_.note_success(item);
      failing_.note_success(item.vpa);
    } else if (response.failure != kube::Failure::fenced) {
      const Name problem{fmt::format("cannot {} the VPA {}: {}", write.verb(), item.vpa, error)};
      failing_.note_failure(item.vpa, uptime());
      failures_.warn(uptime(), "policy_write_failed",
                     {{"policy", write.policy()}, {"error", problem}});
      if (!response.is_transient())
        ledger_.note_refusal(write, problem, lacks_permission(response), uptime());
    }
    if (response.is_transient()) {
      queue_.retry_later(item, response);
    } else {
      queue_.finish(item);
    }
    report_soon();
    proceed();
  }

  const Settings& settings_;
  msg::ClusterIndex index_;
  msg::PolicyStatusWriter status_;
  std::optional<sizing::PolicySet> policies_;
  const kube::Kind* unknown_kind_ = nullptr;
  Uptime unknown_since_;
  /// Each invalid policy with its error.
  std::set<std::pair<Name, Name>> errors_;
  PolicyLedger ledger_;
  WriteQueue queue_;
  std::map<sizing::Premise, Uptime> confirmed_;
  Uptime reports_at_ = Uptime::max();
  FailingWrites failing_;
  log::ThrottledWarnings failures_;
};

}  // namespace

msg::PolicyController spawn_policy_controller(const LeaderContext& leader) {
  return leader.base.system.spawn<PolicyControllerActor>(&leader);
}

}  // namespace plumb::actors
