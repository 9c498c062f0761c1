#pragma once

#include "tests/actors/model/collections.hpp"

namespace plumb::model {

/// One line of the audit trail. The call has lost its body.
struct Audited : Call {
  Time at;
  /// 0 if the server was down.
  int status = 0;
};

/// An API server that treats all kinds alike, apart from eviction and admission.
class ApiServer {
 public:
  using OnVerdict = std::function<void(const std::string& review)>;

  ApiServer(Timeline& time, Store& store);

  void accept(const Call& call, const ConnectionPtr& connection);

  /// Gives the object as the webhook left it. Without a webhook, it passes unchanged.
  void admit(const kube::Kind& kind, const Address& address, const Document& object,
             const std::function<void(Document)>& admitted);

  /// Cuts every watch, and refuses connections for that long.
  void go_down(Duration span);

  /// The call that is being applied at this moment, if any.
  const Call* applying() const { return applying_; }

  /// Answers in the server's place whatever it has an answer for.
  std::function<std::optional<kube::Response>(const Call&)> intercept;
  /// How long a call waits inside the server. One whose `timeout` passes is not applied.
  std::function<Duration(const Call&)> stall;
  /// Reaches some replica's webhook, or never answers.
  std::function<void(const std::string& review, const OnVerdict&)> webhook;
  /// Takes an eviction out of the pod's PodDisruptionBudget, or gives the refusal.
  std::function<std::optional<kube::Response>(const Call&)> charge_budget;
  /// The list of the metrics API.
  std::function<std::string()> usage;
  std::function<void(const Audited&)> on_audit;

  Collections collections;
  std::vector<Audited> audit;

 private:
  void serve(const Call& call, const ConnectionPtr& connection);
  void answer(const Call& call, const ConnectionPtr& connection, kube::Response response);
  void record(Call call, int status);

  kube::Response apply(const Call& call);
  kube::Response create(const Call& call);
  kube::Response update(const Call& call, const Stored& stored);
  kube::Response evict(const Call& call, const Stored& pod);
  kube::Response remove(const Call& call, const Stored& stored);

  Timeline& time_;
  Store& store_;
  Time down_until_;
  const Call* applying_ = nullptr;
};

}  // namespace plumb::model
