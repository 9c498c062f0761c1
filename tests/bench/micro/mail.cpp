// What an actor's instrumentation adds to each message, beside an actor that has none.

#include <benchmark/benchmark.h>

#include "actors/runtime/actor.hpp"
#include "actors/runtime/actor_system.hpp"
#include "kube/client/clock.hpp"

namespace plumb::bench {
namespace {

using Talker = msg::Interface<msg::Takes<msg::Done>>;

constexpr std::int64_t messages_per_talk = 100'000;

/// Sends itself one message after the other. It ends with the last, as nothing refers to it then.
template <class Base>
class TalkerActor final : public Base {
 public:
  template <class... Arguments>
  TalkerActor(caf::actor_config& config, const Arguments&... arguments)
      : Base(config, arguments...) {}

 private:
  Talker::behavior_type make_behavior() override {
    this->send(Talker{this}, msg::Done{});
    return {[this](msg::Done) {
      if (++heard_ < messages_per_talk) this->send(Talker{this}, msg::Done{});
    }};
  }

  std::int64_t heard_ = 0;
};

enum class Probing : std::uint8_t { none, tracing_off, tracing_on };

void pass_message(benchmark::State& state, Probing probing) {
  actors::Runtime runtime{kube::system_clock(), 1};
  if (probing == Probing::tracing_on && !runtime.tracer.selection.add({}, Uptime::max()))
    state.SkipWithError("tracing cannot be switched on");
  const auto system = actors::start_actor_system(1);
  while (state.KeepRunningBatch(messages_per_talk)) {
    if (probing == Probing::none) {
      system->spawn<TalkerActor<Talker::base>>();
    } else {
      system->spawn<TalkerActor<actors::Actor<Talker>>>(+"talker",
                                                        actors::Context{*system, runtime, {}});
    }
    system->await_all_actors_done();
  }
}

BENCHMARK_CAPTURE(pass_message, without_probe, Probing::none)->MeasureProcessCPUTime();
BENCHMARK_CAPTURE(pass_message, tracing_off, Probing::tracing_off)->MeasureProcessCPUTime();
BENCHMARK_CAPTURE(pass_message, tracing_on, Probing::tracing_on)->MeasureProcessCPUTime();

}  // namespace
}  // namespace plumb::bench
