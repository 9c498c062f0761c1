#include "tests/e2e/suites/failover_drill.hpp"

#include "kube/client/kubeconfig.hpp"

namespace plumb::e2e {

Drill::Timing Drill::measurable(Timing usual) {
  const bool is_asked_for =
      kube::Surroundings::of_this_process().environment.contains("PLUMB_DEFAULT_TIMING");
  return is_asked_for ? Timing::plumb_default : usual;
}

Drill::Drill(Scenario& it, Timing timing, const ReplicaOptions& leader_options)
    : it_(it), timing_(timing), leader_([&]() -> const Replica& {
        forget_lease();
        it.deploy(web_);
        it.autoscale(web_, {"Initial"});
        raise_usage();
        return start(leader_options);
      }()) {
  await_raised_target();
}

Duration Drill::lease_duration() const {
  if (timing_ == Timing::plumb_default) return 15s;
  return timing_ == Timing::long_lease ? 3600s : 4s;
}

const Replica& Drill::start(ReplicaOptions options) const {
  options.flags.emplace("vpa-object-namespace", it_.ns().str());
  options.default_timing = timing_ == Timing::plumb_default;
  if (timing_ == Timing::long_lease) {
    options.flags.merge(sandbox::Flags{{"leader-elect-lease-duration", "1h"},
                                       {"leader-elect-renew-deadline", "50m"}});
  }
  const auto& replica = it_.start(options);
  wait_until("a replica is ready", [&] {
    replica.process().expect_running();
    return replica.get("/readyz").ok();
  });
  return replica;
}

void Drill::forget_lease() const {
  const auto lease = kinds::lease.path({Name{"kube-system"}, Name{sandbox::election_lease}});
  if (it_.admin().find(lease)) it_.admin().remove(lease);
}

void Drill::raise_usage() {
  wait_until("a new sample would not be taken for a repeat", [&] {
    return Document(kube::format_time(sandbox::now())) > history_["lastSampleStart"];
  });
  peak_.value += peak_.value / 2;
  it_.set_usage(web_, fmt::format("cpu=500m,memory={}", peak_.value));
}

Document Drill::saved_history() const {
  return it_.admin().find(it_.path(kinds::checkpoint, "web-first")).value_or(Document{})["status"];
}

void Drill::await_raised_target() {
  wait_until("the target is above the latest peak", [&] {
    target_ = recommended(it_.vpa(), "target");
    return kube::amount_in(target_, Resource::memory) > peak_;
  });
  wait_until("that peak is saved", [&] {
    const auto checkpoint = it_.admin().find(it_.path(kinds::checkpoint, "web-first"));
    return checkpoint && checkpoint->dump().find(std::to_string(peak_.value)) != std::string::npos;
  });
  history_ = saved_history();
  it_.set_usage(web_, steady_usage);
}

void Drill::expect_recommending(const Replica& replica) {
  const auto since = sandbox::now();
  raise_usage();
  await_raised_target();
  await_request(replica, "has written the status", since, is_status_write);
}

void Drill::expect_target_kept() const {
  expect_equal("the target", describe(recommended(it_.vpa(), "target")), describe(target_));
}

void Drill::expect_history_kept() const {
  const auto samples = saved_history()["totalSamplesCount"];
  expect(samples >= history_["totalSamplesCount"], "only {} samples are left", samples.dump());
  wait_until("the saved history has grown", [&] {
    auto saved = saved_history();
    expect_target_kept();
    expect_equal("the first sample", saved["firstSampleStart"], history_["firstSampleStart"]);
    expect(saved["totalSamplesCount"] >= samples, "the history has shrunk to {}", saved.dump());
    return saved["totalSamplesCount"] > samples;
  });
}

void Drill::expect_one_writer() const {
  auto& audit = it_.cluster().control_plane.audit();
  expect_equal("writes without the Lease", writes_without_lease(audit, began_, lease_duration()),
               Document::array());
}

void Drill::expect_admitting(const Replica& replica) const {
  const auto pod = pod_object(web_, it_.admin().get(it_.path(*web_.kind)));
  const sandbox::Client webhook{
      {.server = "https://" + replica.webhook_port().address(),
       .tls = {.authority = {.text = it_.cluster().webhook_authority.certificate()}}}};
  expect_equal("the webhook's answer",
               field(webhook.create("/", pod_review(it_.ns(), pod)), "/response/patchType"),
               "JSONPatch");
}

Time await_request(const Replica& replica, std::string_view what, Time since,
                   const sandbox::AuditLog::Filter& wanted) {
  std::optional<Time> received;
  wait_until(fmt::format("the replica {}", what), [&] {
    replica.process().expect_running();
    received = first_request(replica, since, wanted);
    return received.has_value();
  });
  return *received;
}

bool is_status_write(const AuditEntry& entry) {
  return entry.is_write() && entry.resource == "verticalpodautoscalers/status";
}

bool is_checkpoint_write(const AuditEntry& entry) {
  return entry.is_write() && entry.resource == kinds::checkpoint.plural;
}

void await_leading(const Replica& replica, bool leads) {
  wait_until(leads ? "the replica leads" : "the replica has stopped leading",
             [&] { return replica.metric("plumb_leader") == (leads ? 1 : 0); });
}

void print_time(std::string_view what, Duration span) {
  fmt::print("             {}: {:.3f} s\n", what, to_seconds(span));
}

}  // namespace plumb::e2e
