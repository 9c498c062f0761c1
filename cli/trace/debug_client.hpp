#pragma once

#include "cli/common/api.hpp"
#include "messages/spans/wire.hpp"

namespace plumb::cli {

/// A replica's debug listener. Each call waits for its answer.
class DebugClient {
 public:
  /// Takes `HOST:PORT`, or `:PORT` for localhost. It does not connect yet.
  static Result<DebugClient> at(std::string_view address, const std::string& name = {});

  /// The pod's name, or else the address.
  const std::string& name() const { return name_; }

  Result<tracing::TracingState> switch_on(const tracing::Target& target, Duration lasting);
  Result<tracing::SpanPage> spans(const tracing::Target& target, std::uint64_t first);
  Result<tracing::TracingState> state();
  Result<tracing::DecisionPage> decisions(const tracing::Target& target, Duration since);
  Result<std::vector<tracing::ActorRow>> actors(const tracing::Target& preferred);

 private:
  DebugClient(Api api, std::string name) : api_(std::move(api)), name_(std::move(name)) {}

  template <class Answer>
  Result<Answer> ask(kube::Method method, std::string path,
                     Result<Answer> (*parse)(std::string_view));

  Api api_;
  std::string name_;
};

/// Adds the member `replica` to the text of a JSON object.
inline std::string with_replica(const std::string& object, std::string_view replica) {
  return fmt::format(R"({{"replica":{},{})", tracing::json_string(replica), object.substr(1));
}

}  // namespace plumb::cli
