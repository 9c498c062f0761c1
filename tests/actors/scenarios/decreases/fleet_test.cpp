// A whole fleet is lowered at once, and some of it cannot bear that.

#include "tests/actors/scenarios/decreases/decreases.hpp"

namespace plumb::model {
namespace {

enum class Nature : std::uint8_t {
  sound,
  restarts_at_random,
  is_killed,
  crashes,
  stops_being_ready
};

struct Member {
  const Workload* workload = nullptr;
  Nature nature = Nature::sound;
  /// When its trial pods had done enough to fail a trial, and when they all had their size back.
  std::optional<Time> evidence;
  std::optional<Time> restored;
  int mishaps = 0;
  std::ptrdiff_t most_lowered = 0;

  bool breaks() const { return nature >= Nature::is_killed; }
};

class Fleet : public Decreases {
 protected:
  static constexpr Duration down_after_restart = 10s;
  /// Twice the minute that one outage counts for.
  static constexpr Duration unready_until_evidence = 2min;

  void SetUp() override {
    Decreases::SetUp();
    elect_leaders();
    settings.updater->actions_per_second = 0.5;
    settings.updater->burst = 10;
    store.listen([this](const Revision& revision) {
      if (revision.after->address.plural != kinds::pod.plural) return;
      auto& member = members_.at(workload_of(*revision.after));
      if (member.breaks()) time.after(0s, [this, &member] { look_at(member); });
    });
  }

  /// One in twenty breaks below a size that its usage does not show, and as many restart anyway.
  void deploy(int count) {
    for (int index = 0; index < count; ++index) {
      auto nature = index % 20 == 1 ? Nature::restarts_at_random : Nature::sound;
      if (index % 20 == 0)
        nature = std::array{Nature::is_killed, Nature::crashes, Nature::stops_being_ready}.at(
            time.below(3));
      const int replicas =
          std::array{1, 2, 2, 2, 3, 3, 4, time.chance(0.2) ? 20 : 2}.at(time.below(8));
      auto workload =
          oversized(replicas > 1 && time.chance(0.3) ? "Recreate" : "InPlaceOrRecreate", replicas);
      workload.name = fmt::format("app-{}", index);
      workload.ns = fmt::format("team-{}", time.below(40));
      workload.usage =
          Workload::steady({{100 + static_cast<std::int64_t>(time.below(900))},
                            mebibytes(300 + static_cast<std::int64_t>(time.below(1200)))});
      auto& member = members_[workload.name] = {.nature = nature};
      member.workload = &workloads.deploy(workload);
      if (nature == Nature::restarts_at_random) restart_at_random(member, time.between(10min, 2h));
    }
    time.every(10s, [this] { break_lowered_pods(); });
  }

  bool is_rolled_back(const Member& member) const {
    return !reason_of("DecreaseRolledBack", *member.workload).empty();
  }

  std::map<std::string, Member> members_;
  /// While no replica leads, nothing breaks: a failover takes longer than a rollback may.
  bool is_calm_ = false;

 private:
  void restart_at_random(const Member& member, Duration mean_between) {
    time.every(20s, [this, &member, chance = 20 / to_seconds(mean_between)] {
      for (const auto& pod : workloads.pods_of(*member.workload)) {
        if (workloads.pods().at(pod).is_available() && time.chance(chance))
          workloads.kubelets().crash(pod, down_after_restart);
      }
    });
  }

  void break_lowered_pods() {
    for (auto& [name, member] : members_) {
      if (!member.breaks() || member.evidence || is_calm_ || !time.chance(0.05)) continue;
      const auto pods = lowered(*member.workload);
      if (pods.empty() || !workloads.pods().at(pods.front()).is_available()) continue;
      if (member.nature == Nature::is_killed) {
        workloads.kubelets().oom_kill(pods.front(), down_after_restart);
        member.evidence = time.now();
      } else if (member.nature == Nature::crashes) {
        workloads.kubelets().crash(pods.front(), down_after_restart);
        if (++member.mishaps == 2) member.evidence = time.now();
      } else {
        workloads.kubelets().fail_probe(pods.front(), unready_until_evidence + 1min);
        member.evidence = time.now() + unready_until_evidence;
      }
    }
  }

  void look_at(Member& member) {
    const auto count = std::ssize(lowered(*member.workload));
    member.most_lowered = std::max(member.most_lowered, count);
    if (count > 0) member.restored.reset();
    if (count == 0 && member.evidence && !member.restored) member.restored = time.now();
  }
};

TEST_F(Fleet, OfAThousandWorkloadsThoseThatBreakAreRestoredAndTheRestShrink) {
  deploy(1000);
  run_for(1h);
  start_warm();
  start_warm();
  run_for(learning_takes + 12min);
  is_calm_ = true;
  run_for(unready_until_evidence + 5s);
  leader()->kill();
  ASSERT_TRUE(run_until([&] { return leader() != nullptr; }, 1min));
  start_warm();
  is_calm_ = false;
  run_for(2h);
  // A trial goes on while its restarts could be chance or not.
  const auto is_on_trial = [this](const auto& one) {
    return reason_of("UpdateHeld", *one.second.workload) == "AwaitingTrial";
  };
  for (int more = 0; more < 32 && std::ranges::any_of(members_, is_on_trial); ++more)
    run_for(15min);
  run_for(2min);

  Duration slowest{};
  int rolled_back_by_chance = 0;
  for (const auto& [name, member] : members_) {
    const auto& workload = *member.workload;
    if (member.breaks()) {
      ASSERT_TRUE(member.restored && is_rolled_back(member)) << name;
      slowest = std::max(slowest, *member.restored - *member.evidence);
      EXPECT_LE(*member.restored - *member.evidence, 5s) << name;
      EXPECT_LE(member.most_lowered, std::max(workload.replicas / 10, 1)) << name;
    } else if (member.nature == Nature::restarts_at_random && is_rolled_back(member)) {
      ++rolled_back_by_chance;
    } else {
      const auto vpa = store.find(address_of(kinds::vpa, name, workload.ns));
      const auto status = kube::parse_as<kube::VpaPtr>(kinds::vpa, vpa->text).value();
      const auto& wanted = status->recommendation().front().target;
      for (const auto* const pod : workloads.kubelets().of(workload)) {
        for (const auto resource : all_resources) {
          EXPECT_LE(pod->requests[resource].value,
                    kube::amount_in(wanted, resource).value * 11 / 10)
              << pod->name << ": " << vpa->document["status"]["conditions"];
        }
      }
    }
  }
  EXPECT_LE(rolled_back_by_chance, 2);
  fmt::print("The slowest rollback took {:.1f} s. {} of 50 were rolled back by chance.\n",
             to_seconds(slowest), rolled_back_by_chance);
}

TEST_F(Fleet, FailuresInThreeNamespacesStopNewTrialsForAnHour) {
  std::vector<const Workload*> failing;
  for (const auto* const ns : {"red", "green", "blue"}) {
    auto workload = oversized("InPlaceOrRecreate");
    workload.name = workload.ns = ns;
    members_[ns] = {};
    failing.push_back(&running(workload));
  }
  auto& first = start_warm();
  for (const auto* const workload : failing) workloads.oom_kill(await_trial_pod(*workload));
  const auto failed = time.now();
  members_["web"] = {};
  const auto& late = running(oversized("InPlaceOrRecreate"));
  run_for(20min);
  EXPECT_EQ(first.metrics()(metric::trials_paused).Value(), 1);
  EXPECT_EQ(reason_of("DecreasesPaused", late), "TooManyFailedTrials");
  first.kill();
  auto& second = start_warm();
  await_trial_pod(late, 45min);
  EXPECT_GE(time.now() - failed, 1h - 1s);
  EXPECT_EQ(second.metrics()(metric::trials_paused).Value(), 0);
}

}  // namespace
}  // namespace plumb::model
