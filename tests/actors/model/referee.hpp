#pragma once

#include "tests/actors/model/disruption_referee.hpp"
#include "tests/actors/model/readings.hpp"

namespace plumb::model {

/// Judges every write that a replica gets stored, by what must hold whatever goes wrong.
class Referee {
 public:
  Referee(const Timeline& time, Store& store, const ApiServer& server, const Workloads& workloads,
          const Settings& settings);

  const std::vector<std::string>& violations() const { return violations_; }
  int disruptions() const { return disruptions_; }

 private:
  void judge(const Call& call, const Revision& revision);
  bool has_failed_its_trial(const Pod& pod) const;
  void only_the_holder_writes(const Call& call);
  void no_size_is_reached_twice(const Call& call, const Pod& victim);
  void history_never_shrinks(const Revision& revision);
  void note(std::string_view violation);

  const Timeline& time_;
  const Store& store_;
  const Workloads& workloads_;
  DisruptionReferee disruption_referee_;
  std::map<std::string, Time> target_changed_;
  std::vector<std::string> violations_;
  int disruptions_ = 0;
};

}  // namespace plumb::model
