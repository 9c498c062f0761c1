#pragma once

#include "tests/actors/model/call.hpp"

namespace plumb::model {

/// The part of the API server that serves lists and watches.
class Collections {
 public:
  Collections(Timeline& time, Store& store);

  kube::Response list(const Call& call);

  /// False if its version has been compacted away.
  bool watch(const Call& call, const ConnectionPtr& connection);

  void break_watches();

  /// A real server too may send fewer objects than a page's limit.
  std::size_t largest_page = 500;

 private:
  struct Filter {
    explicit Filter(const Call& call);
    bool matches(const Stored& object) const;

    Address collection;
    std::string reason;
  };

  struct Watch {
    Filter filter;
    ConnectionPtr connection;
    Time ends;
  };

  /// What is left of a paged list.
  struct Remainder {
    std::uint64_t version = 0;
    std::vector<StoredPtr> objects;
  };

  static void tell(const Watch& watch, const Revision& revision);
  void send_bookmarks();

  Timeline& time_;
  Store& store_;
  std::vector<Watch> watches_;
  std::map<std::uint64_t, Remainder> remainders_;
  std::uint64_t last_token_ = 0;
};

}  // namespace plumb::model
