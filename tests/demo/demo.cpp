#include <algorithm>
#include <csignal>

#include "tests/demo/commands.hpp"
#include "tests/demo/narrator.hpp"
#include "tests/demo/rollback_demo.hpp"
#include "tests/sandbox/replica.hpp"

namespace plumb::demo {
namespace {

using sandbox::AuditEntry;
using sandbox::Document;
using sandbox::Failure;
using sandbox::Replica;
using sandbox::wait_until;

/// Where the 90th percentile of a steady 500m falls, with the 15% margin.
constexpr std::string_view first_target = "587m";
constexpr std::string_view later_usage = "cpu=1,memory=50Mi";
constexpr std::string_view later_target = "1168m";

std::string cpu_request(const sandbox::Pod& pod) {
  return pod.containers.front().spec.requests.cpu.value_or(kube::Quantity{}).str();
}

/// Everything that it says of the cluster, it has read from the API server.
class Demo {
 public:
  explicit Demo(const Narrator& narrator) : narrator_(narrator) {}

  void play() {
    start_hamster();
    first_.emplace(cluster_, options_for(first_debug_));
    second_.emplace(cluster_, options_for(second_debug_));
    narrator_.say("Started two replicas of `plumb run`");
    try {
      follow_plumb();
    } catch (const Failure& failure) {
      throw Failure("{}\nOne replica's log ends:\n{}\nThe other's:\n{}", failure.what(),
                    first_->process().last_words(), second_->process().last_words());
    }
  }

 private:
  sandbox::ReplicaOptions options_for(const sandbox::Port& debug) const {
    auto flags = flags_;
    flags.insert({{"debug-address", debug.address()}, {"trace", "default/hamster"}});
    return {.flags = flags, .waits_to_decrease = true};
  }

  void start_hamster() {
    narrator_.say("Kubernetes {} is up, with a simulated node and Plumb's CRDs and roles",
                  cluster_.admin().get("/version").value("gitVersion", ""));
    cluster_.control_plane.apply({sandbox::source_path("deploy/examples/hamster.yaml")});
    narrator_.say("Applied the Deployment hamster, whose pods use 500m of CPU");
    await_pods_requesting("100m");
    fewest_ready_ = 2;
  }

  void follow_plumb() {
    const auto& leader = await_leader({});
    await_webhook(cluster_, leader);
    cluster_.control_plane.apply({sandbox::source_path("deploy/examples/hamster-vpa.yaml")});
    narrator_.say("Applied the VerticalPodAutoscaler hamster, in mode Recreate");
    await_resizing(first_target, leader);

    leader.process().signal(SIGKILL);
    narrator_.say("Killed the leader with SIGKILL");
    const auto& successor = await_leader(leader.election_identity());
    cluster_.nodes->set_usage(hamster_, later_usage);
    narrator_.say("The hamsters now use a whole core each");
    await_resizing(later_target, successor);
    show_trace(&successor == &*first_ ? first_debug_ : second_debug_);
    show_explanation();
    show_rollback(cluster_, narrator_, std::bind_front(&Demo::explain, this));
  }

  void show_trace(const sandbox::Port& debug) {
    narrator_.say("What led to the new leader's first eviction?");
    show_command({"trace", "hamster", "--recent", "--grep=/eviction", "--count=1",
                  "--address=" + debug.address()},
                 "/eviction");
  }

  void show_explanation() {
    const auto vpa = kube::kinds::vpa.path(hamster_);
    cluster_.admin().patch(kube::kinds::deployment.path(hamster_), {{"spec", {{"replicas", 1}}}});
    wait_until("one pod is left", [&] { return cluster_.pods.in(hamster_.ns).size() == 1; });
    cluster_.admin().patch(vpa, Document::parse(R"({"spec": {"resourcePolicy": {"containerPolicies":
        [{"containerName": "*", "maxAllowed": {"cpu": "800m"}}]}}})"));
    narrator_.say("Scaled hamster to one replica and capped it at 800m. Why does its pod stay?");
    wait_until("the status says why", [&] {
      return cluster_.admin().get(vpa)["status"].dump().find("TooFewReplicas") != std::string::npos;
    });
    explain(hamster_.name, "Held: TooFewReplicas");
  }

  void explain(const Name& deployment, std::string_view expected) {
    std::vector<std::string> words{"explain", "deployment/" + deployment.str()};
    for (const auto& [name, value] : flags_) words.push_back(fmt::format("--{}={}", name, value));
    show_command(words, expected);
  }

  /// Runs `plumb WORDS`, whose output must have `expected` in it.
  void show_command(const std::vector<std::string>& words, std::string_view expected) {
    const sandbox::Process command{{PLUMB_PROGRAM,
                                    words,
                                    {{"KUBECONFIG", cluster_.control_plane.admin_kubeconfig()}},
                                    cluster_.scratch / fmt::format("command-{}.out", ++commands_)}};
    const int status = command.wait();
    const auto output = fmt::to_string(fmt::join(command.output(), "\n"));
    narrator_.say("$ plumb {}\n\n{}\n", fmt::join(words, " "), output);
    if (status != 0 || output.find(expected) == std::string::npos) {
      throw Failure("plumb {} should have shown {:?}", words.front(), expected);
    }
  }

  const Replica& await_leader(const std::string& former) {
    const auto first_identity = first_->election_identity();
    const auto second_identity = second_->election_identity();
    std::string holder;
    wait_until("a replica takes the Lease", [&] {
      holder = lease_holder(cluster_, "plumb");
      return holder != former && (holder == first_identity || holder == second_identity);
    });
    narrator_.say("The Lease plumb is held by {}", holder);
    return holder == first_identity ? *first_ : *second_;
  }

  void await_resizing(std::string_view cpu, const Replica& leader) {
    await_pods_requesting(cpu);
    const auto evictions = [&] {
      return leader
          .requests(
              [](const AuditEntry& e) { return e.resource == "pods/eviction" && e.succeeded(); })
          .size();
    };
    wait_until("the audit log shows the leader's evictions", [&] { return evictions() >= 2; });
    if (fewest_ready_ == 0) throw Failure("both pods were down at once");
    narrator_.say("Both pods request {}. The leader evicted {}, one at a time", cpu, evictions());
  }

  void await_pods_requesting(std::string_view cpu) {
    wait_until(fmt::format("both pods are Ready and request {}", cpu), [&] {
      const auto pods = cluster_.pods.in(hamster_.ns);
      report_recommendation();
      report_pods();
      return pods.size() == 2 && std::ranges::all_of(pods, [&](const sandbox::PodPtr& pod) {
               return pod->is_ready() && cpu_request(*pod) == cpu;
             });
    });
  }

  void report_recommendation() {
    const auto vpa = cluster_.admin().find(kube::kinds::vpa.path(hamster_));
    const auto target = sandbox::field(vpa.value_or(Document()),
                                       "/status/recommendation/containerRecommendations/0/target");
    if (target.is_null() || std::exchange(target_, target) == target) return;
    narrator_.say("  recommendation: {} of CPU and {} of memory", target.value("cpu", "none"),
                  target.value("memory", "none"));
  }

  void report_pods() {
    const std::scoped_lock lock{mutex_};
    for (const auto& line : std::exchange(news_, {})) narrator_.say("  {}", line);
  }

  /// Sees every change, however soon the next one follows.
  void notice(const kube::ObjectKey& key) {
    const auto ready =
        std::ranges::count_if(cluster_.pods.in(hamster_.ns), &sandbox::Pod::is_ready);
    fewest_ready_ = std::min(fewest_ready_.load(), ready);
    const auto pod = cluster_.pods.find(key);
    if (!pod || (!pod->meta.deleting && !pod->is_ready())) return;
    const auto line = pod->meta.deleting ? fmt::format("pod {} is evicted", key.name)
                                         : fmt::format("pod {} is Ready, and requests {}", key.name,
                                                       cpu_request(*pod));
    const std::scoped_lock lock{mutex_};
    if (told_.insert(line).second) news_.push_back(line);
  }

  const Narrator& narrator_;
  kube::ObjectKey hamster_{Name{"default"}, Name{"hamster"}};
  // Seconds of history must do for the days that Plumb would rather have.
  sandbox::Flags flags_{{"confidence-interval-cpu", "1m"}, {"confidence-interval-memory", "1m"}};
  sandbox::Sandbox cluster_;
  sandbox::Port first_debug_;
  sandbox::Port second_debug_;
  std::optional<Replica> first_;
  std::optional<Replica> second_;
  Document target_;
  int commands_ = 0;

  std::atomic<std::ptrdiff_t> fewest_ready_ = 0;
  std::mutex mutex_;
  std::set<std::string> told_;
  std::vector<std::string> news_;
  sandbox::PodMirror::Subscription subscription_ =
      cluster_.pods.subscribe([this](const kube::ObjectKey& key) { notice(key); });
};

}  // namespace

void show_demo() {
  const Narrator narrator;
  narrator.say("Starting a control plane on loopback");
  Demo{narrator}.play();
  narrator.say("Done. Nothing is left running; `make sandbox` gives you this cluster to keep");
}

}  // namespace plumb::demo
