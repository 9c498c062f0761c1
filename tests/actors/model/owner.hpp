#pragma once

#include "tests/actors/model/pods.hpp"

namespace plumb::model {

/// A workload's object and its controller.
class Owner {
 public:
  struct Surroundings {
    const Timeline& time;
    Store& store;
    const Nodes& nodes;
    Pods& pods;
  };

  Owner(const Surroundings& surroundings, Workload& workload)
      : around_(surroundings), workload_(workload) {}
  Owner(const Owner&) = delete;
  Owner& operator=(const Owner&) = delete;
  virtual ~Owner() = default;

  /// Stores the workload's spec, as after an edit.
  void publish();
  void release(bool is_bad = false);
  /// To the template before the present one.
  void roll_back();

  const Template& latest() const { return latest_; }
  /// The revision that the controller is rolling out.
  virtual Template rolling_out() const { return latest(); }

  /// Takes the next step towards the spec.
  virtual void reconcile() = 0;
  /// What a pod in the place of this one would be made from.
  virtual Template template_for(const Pod& pod) const = 0;
  /// How many pods it is meant to have.
  virtual int size() const { return workload_.replicas; }

 protected:
  /// Adds what only this kind has.
  virtual void complete(Document& object) const = 0;

  Address address() const { return address_of(*workload_.kind, workload_.name, workload_.ns); }
  /// The object as every kind of owner has it.
  Document object_for(const Template& made_from) const;
  /// Also says that the present spec has been observed.
  void write_status(Document status);

  /// How often the template has been set.
  int template_generation() const { return template_generation_; }
  /// Null if there is none, not even one that is being deleted.
  const Pod* pod_of(int replica) const;
  bool is_available(const Pod* pod) const;

  const Surroundings& around() const { return around_; }
  Workload& workload() const { return workload_; }

 private:
  Surroundings around_;
  Workload& workload_;
  Template latest_{1};
  Template previous_{1};
  int template_generation_ = 1;
};

std::unique_ptr<Owner> make_deployment(const Owner::Surroundings& surroundings, Workload& workload);
std::unique_ptr<Owner> make_stateful_set(const Owner::Surroundings& surroundings,
                                         Workload& workload);
std::unique_ptr<Owner> make_daemon_set(const Owner::Surroundings& surroundings, Workload& workload);

}  // namespace plumb::model
