#include "tests/bench/trial.hpp"

#include <csignal>
#include <set>

#include "kube/base/json.hpp"
#include "kube/base/url.hpp"
#include "tests/bench/busy_echo.hpp"
#include "tests/bench/oom_kills.hpp"
#include "tests/bench/wire.hpp"
#include "tests/sandbox/replica.hpp"

namespace plumb::bench {
namespace {

using sandbox::now;

constexpr Duration trial_patience = 1h;
constexpr std::int64_t reviews_per_round = 1000;
constexpr std::string_view samples_metric = "plumb_samples_total";
constexpr std::string_view vpa_status = "verticalpodautoscalers/status";

/// Polls until the time is up, without failing then.
void linger(Duration span, const std::function<bool()>& is_done) {
  const auto end = now() + span;
  sandbox::wait_until("the time is up", [&] { return is_done() || now() >= end; }, span * 2);
}

std::string review_request(const Fleet& fleet, std::int64_t pod) {
  const auto body = fleet.review(pod);
  return fmt::format(
      "POST / HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n"
      "Content-Length: {}\r\n\r\n{}",
      body.size(), body);
}

void time_round(std::vector<Duration>& latencies,
                const std::function<void(std::size_t)>& exchange) {
  for (std::size_t each = 0; each < reviews_per_round; ++each) {
    const auto sent = now();
    exchange(each);
    latencies.push_back(now() - sent);
  }
}

double rate_of(const std::vector<AuditEntry>& writes, std::string_view resource, double minutes) {
  return static_cast<double>(std::ranges::count(writes, resource, &AuditEntry::resource)) / minutes;
}

bool is_policy_write(const AuditEntry& entry) {
  return entry.is_write() &&
         (entry.resource.starts_with(kinds::sizing_policy.plural) ||
          (entry.resource == kinds::vpa.plural && entry.name.starts_with("plumb-deployment-")));
}

bool is_patched(Wire& webhook, const std::string& request) {
  const auto answer = webhook.write(request) ? webhook.read() : std::nullopt;
  return answer && answer->body.find("JSONPatch") != std::string::npos;
}

}  // namespace

Trial::Trial(const Rig& rig, const std::vector<Program::Role>& roles) : rig_(rig) {
  for (const auto& role : roles) {
    programs_.emplace_back(rig, role);
    if (programs_.size() == 1) started_ = now();
  }
}

void Trial::await(std::string_view what, const std::function<bool()>& holds) const {
  const auto holds_while_running = [&] {
    for (const auto& program : programs_) program.process().expect_running();
    return holds();
  };
  sandbox::wait_until(what, holds_while_running, trial_patience);
}

std::vector<AuditEntry> Trial::requests_since(Time since,
                                              const sandbox::AuditLog::Filter& wanted) const {
  return rig_.cluster.requests(
      [&](const AuditEntry& entry) { return entry.received >= since && wanted(entry); });
}

Duration Trial::cpu_time() const {
  Duration sum{};
  for (const auto& program : programs_) sum += program.cpu_time();
  return sum;
}

std::optional<Time> Trial::every_status_written() const {
  const auto writes = requests_since(started_, [](const AuditEntry& entry) {
    return entry.resource == vpa_status && entry.succeeded();
  });
  if (std::ssize(writes) < shape_.vpas) return std::nullopt;
  std::set<std::string> written;
  for (const auto& write : writes) {
    written.insert(write.name);
    if (std::ssize(written) == shape_.vpas) return write.received;
  }
  return std::nullopt;
}

std::int64_t Trial::count_recommendations() const {
  std::int64_t count = 0;
  std::string next_page;
  do {
    const auto path = kinds::vpa.path() + "?limit=2000" +
                      (next_page.empty() ? "" : "&continue=" + kube::url_escape(next_page));
    const auto page = rig_.cluster.admin().send({.path = path, .timeout = 5min});
    sandbox::must(kube::read_json(page.body, [&](const kube::Json& vpas) {
      next_page = vpas["metadata"]["continue"].text();
      for (const auto vpa : vpas["items"].items()) {
        const auto containers = vpa["status"]["recommendation"]["containerRecommendations"];
        if (containers.items().size() == container_names.size()) ++count;
      }
    }));
  } while (!next_page.empty());
  return count;
}

void Trial::note_rush(Rush& rush, Figure others_tail, Figure oom_to_resize) {
  const auto result = rush.finish();
  figures_[others_tail] = to_seconds(result.others_tail);
  if (result.slowest_oom_resize) figures_[oom_to_resize] = to_seconds(*result.slowest_oom_resize);
}

void Trial::measure_start_up(bool with_others) {
  std::optional<Rush> rush;
  if (with_others && shape_.vpas > 0) rush.emplace(rig_.fleet, rig_.cluster, 1, 3s);
  await("the webhook is healthy",
        [&] { return programs_.back().instrumentation().send({.path = "/health-check"}).ok(); });
  if (shape_.vpas == 0) return;
  std::optional<Time> finished;
  await("every VPA has a status", [&] {
    // Reading the log must not compete with what it measures.
    std::this_thread::sleep_for(1s);
    finished = every_status_written();
    if (rush && !finished && has_read_usage()) rush->kill_if_due();
    return finished.has_value();
  });
  if (rush) note_rush(*rush, Figure::start_up_others_tail, Figure::start_up_oom_to_resize);
  // The log does not say what was written.
  await("every VPA has a recommendation", [&] {
    if (count_recommendations() == shape_.vpas) return true;
    std::this_thread::sleep_for(1s);
    finished = now();
    return false;
  });
  figures_[Figure::start_up] = to_seconds(*finished - started_);
  const auto created = requests_since(started_, [](const AuditEntry& entry) {
    return is_policy_write(entry) && entry.verb == "create" && entry.succeeded();
  });
  if (!created.empty())
    figures_[Figure::enrolment] = to_seconds(created.back().received - started_);
}

void Trial::measure_steady_state(Duration span) {
  constexpr std::string_view messages_metric = "plumb_actor_messages_total";
  constexpr std::string_view spans_metric = "plumb_trace_spans_exported_total";
  const auto count = [&](std::string_view metric) {
    return sandbox::read_metric(programs_.front().instrumentation(), metric);
  };
  // A policy's VPAs do not exist at the first reads, so samples are counted from here.
  await("no read of usage is on its way in", [&] {
    reads_at_start_ = rig_.usage.reads();
    std::this_thread::sleep_for(5s);
    samples_at_start_ = count(samples_metric);
    return rig_.usage.reads() == reads_at_start_;
  });
  const auto messages_before = count(messages_metric);
  const auto spans_before = count(spans_metric);
  const auto began = now();
  const auto cpu_before = cpu_time();
  const auto reads_before = rig_.usage.reads();
  linger(span, [] { return false; });
  const auto minutes = to_seconds(now() - began) / 60;
  figures_[Figure::cpu] = to_seconds(cpu_time() - cpu_before) / minutes;
  figures_[Figure::usage_reads] = static_cast<double>(rig_.usage.reads() - reads_before) / minutes;

  if (messages_before > 0)
    figures_[Figure::messages] = (count(messages_metric) - messages_before) / minutes;
  if (spans_before > 0)
    figures_[Figure::spans_exported] = (count(spans_metric) - spans_before) / minutes;
  const auto writes = requests_since(began, &AuditEntry::is_write);
  figures_[Figure::status_writes] = rate_of(writes, vpa_status, minutes);
  figures_[Figure::checkpoint_writes] = rate_of(writes, kinds::checkpoint.plural, minutes);
  figures_[Figure::history_writes] =
      figures_[Figure::status_writes] + figures_[Figure::checkpoint_writes];
  if (shape_.has_policy) {
    figures_[Figure::policy_writes] =
        static_cast<double>(std::ranges::count_if(writes, is_policy_write)) / minutes;
  }
  figures_[Figure::all_writes] = static_cast<double>(writes.size()) / minutes;
  const auto is_eviction = [](const AuditEntry& entry) {
    return entry.resource == "pods/eviction";
  };
  figures_[Figure::evictions] = static_cast<double>(requests_since(started_, is_eviction).size());
}

void Trial::measure_drift(Duration span) {
  rig_.usage.follow(UsageFeed::Trend::drifting);
  // The writes that follow from one read are over before the count begins.
  const auto reads_before = rig_.usage.reads();
  await("usage is read", [&] { return rig_.usage.reads() > reads_before; });
  linger(45s, [] { return false; });
  const auto began = now();
  const auto cpu_before = cpu_time();
  linger(span, [] { return false; });
  const auto minutes = to_seconds(now() - began) / 60;
  figures_[Figure::cpu_drifting] = to_seconds(cpu_time() - cpu_before) / minutes;
  const auto writes = requests_since(began, &AuditEntry::is_write);
  figures_[Figure::drifting_status_writes] = rate_of(writes, vpa_status, minutes);
  figures_[Figure::drifting_checkpoint_writes] = rate_of(writes, kinds::checkpoint.plural, minutes);
  figures_[Figure::drifting_resizes] = rate_of(writes, "pods/resize", minutes);
  rig_.usage.follow(UsageFeed::Trend::steady);
}

void Trial::measure_increase(const Kubelets& kubelets) {
  const auto reads_before = rig_.usage.reads();
  rig_.usage.scale_memory(1.8);
  await("usage is read", [&] { return rig_.usage.reads() > reads_before; });
  const auto began = now();
  Rush rush{rig_.fleet, rig_.cluster, 2, 15s};
  await("every pod has been resized", [&] {
    rush.kill_if_due();
    return kubelets.resized_pods() >= shape_.vpas * shape_.pods_per_vpa;
  });
  figures_[Figure::increase] = to_seconds(now() - began);
  note_rush(rush, Figure::increase_others_tail, Figure::increase_oom_to_resize);
  figures_[Figure::most_on_one_node] = static_cast<double>(kubelets.most_on_one_node());
  figures_[Figure::increase_memory] = peak_mebibytes();
  figures_[Figure::dropped_events] =
      sandbox::read_metric(programs_.front().instrumentation(), "plumb_events_dropped_total");
}

void Trial::measure_tracing(const sandbox::Port& debug, Duration span) {
  const sandbox::Client listener{{.server = "http://" + debug.address()}};
  if (!listener.send({.method = kube::Method::put, .path = "/tracing?target=all&for=24h"}).ok()) {
    throw sandbox::Failure("tracing cannot be switched on");
  }
  const auto began = now();
  const auto cpu_before = cpu_time();
  linger(span, [] { return false; });
  figures_[Figure::cpu_traced] =
      to_seconds(cpu_time() - cpu_before) / to_seconds(now() - began) * 60;
  listener.remove("/tracing");
}

void Trial::measure_thoroughness() {
  const auto& probe = programs_.front().instrumentation();
  const auto served =
      static_cast<double>(shape_.vpas * shape_.pods_per_vpa * std::ssize(container_names));
  auto& taken = figures_[Figure::samples_taken];
  // A read may be on its way in.
  linger(15s, [&] {
    const auto reads = std::max<std::int64_t>(rig_.usage.reads() - reads_at_start_, 1);
    taken = (sandbox::read_metric(probe, samples_metric) - samples_at_start_) /
            static_cast<double>(reads);
    return taken == served;
  });
  figures_[Figure::samples_served] = served;
  figures_[Figure::oldest_unsaved] =
      sandbox::read_metric(probe, "plumb_oldest_unsaved_checkpoint_age_seconds");
}

void Trial::measure_webhook() {
  if (shape_.vpas == 0) return;
  constexpr std::int64_t workloads = 100;
  std::vector<std::string> requests;
  requests.reserve(static_cast<std::size_t>(workloads));
  for (std::int64_t each = 0; each < workloads; ++each) {
    requests.push_back(
        review_request(rig_.fleet, each * shape_.vpas / workloads * shape_.pods_per_vpa));
  }
  const auto& program = programs_.back();
  Wire webhook{program.webhook_port().number()};
  sandbox::wait_until("the webhook sizes every pod", [&] {
    return std::ranges::all_of(requests, std::bind_front(is_patched, std::ref(webhook)));
  });

  // A whole interval of reviews meets a read of usage and every batch of saves. For CPU, the median
  // of the rounds leaves those out.
  std::vector<Duration> cpu_per_review;
  std::vector<Duration> latencies;
  std::vector<Duration> control_latencies;
  const BusyEcho control;
  for (const auto end = now() + 1min; now() < end;) {
    const auto before = program.cpu_time();
    time_round(latencies, [&](std::size_t review) {
      if (!is_patched(webhook, requests[review % requests.size()])) {
        throw sandbox::Failure("the webhook did not size a pod");
      }
    });
    cpu_per_review.push_back((program.cpu_time() - before) / reviews_per_round);
    time_round(control_latencies, [&](std::size_t) { control.exchange(cpu_per_review.back()); });
  }
  figures_[Figure::review_cpu] = to_seconds(quantile(cpu_per_review, 0.5)) * 1e6;
  figures_[Figure::review_median] = to_seconds(quantile(latencies, 0.5)) * 1e3;
  figures_[Figure::review_tail] = to_seconds(quantile(latencies, 0.99)) * 1e3;
  figures_[Figure::control_tail] = to_seconds(quantile(control_latencies, 0.99)) * 1e3;
}

void Trial::measure_oom_kills() {
  // Among more pods than this, one peak does not reach the 90th percentile.
  constexpr std::int64_t most_pods = 4;
  const auto kills = std::min(shape_.vpas, oom_kills_per_step);
  if (kills == 0 || shape_.pods_per_vpa > most_pods) return;
  std::vector<std::future<Duration>> pending;
  for (std::int64_t kill = 0; kill < kills; ++kill) {
    pending.push_back(std::async(std::launch::async, time_oom_kill_until_status,
                                 std::cref(rig_.cluster.admin()), std::cref(rig_.fleet),
                                 kill * shape_.vpas / kills));
    // Whoever works in passes gets the kills spread over one.
    pending.back().wait_for(Duration{1min} / kills);
  }
  std::vector<Duration> spans(pending.size());
  std::ranges::transform(pending, spans.begin(), &std::future<Duration>::get);
  figures_[Figure::oom_to_status] = to_seconds(quantile(spans, 0.5));
}

double Trial::peak_mebibytes() const {
  double sum = 0;
  for (const auto& program : programs_)
    sum += static_cast<double>(program.peak_memory().value) / (1 << 20);
  return sum;
}

void Trial::measure_takeover(const Program::Role& standby_role) {
  const Program standby{rig_, standby_role};
  await("the standby is ready", [&] {
    standby.process().expect_running();
    return standby.instrumentation().send({.path = "/readyz"}).ok();
  });
  auto since = now();
  const auto its = [&](const sandbox::AuditLog::Filter& wanted) {
    return requests_since(since, [&](const AuditEntry& entry) {
      return entry.credential == standby.credential() && wanted(entry);
    });
  };
  programs_.front().process().signal(SIGTERM);
  sandbox::wait_until("the standby has the Lease", [&] {
    const auto claims = its([](const AuditEntry& entry) {
      return entry.is_write() && entry.succeeded() && entry.name == "plumb";
    });
    if (!claims.empty()) since = claims.front().received;
    return !claims.empty();
  });

  linger(10s, [] { return false; });
  const auto note_first = [&](Figure figure, const sandbox::AuditLog::Filter& wanted) {
    const auto found = its(wanted);
    if (!found.empty()) figures_[figure] = to_seconds(found.front().received - since);
  };
  note_first(Figure::takeover_read, &AuditEntry::is_usage_read);
  note_first(Figure::takeover_write, &AuditEntry::is_leader_write);
  figures_[Figure::takeover_lists] =
      static_cast<double>(its([](const AuditEntry& entry) {
                            return entry.verb == "list" && !entry.is_usage_read();
                          }).size());
}

}  // namespace plumb::bench
