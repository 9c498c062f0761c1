#pragma once

#include <functional>
#include <list>

#include "kube/base/time.hpp"

namespace plumb::listeners {

/// Limits a server's connections and buffer memory. At either limit it closes a slow client, so
/// that slow clients cannot block others. Only one thread may use it.
class ClientTable {
 public:
  /// One connection's entry, for as long as it exists.
  class Entry {
   public:
    Entry(ClientTable& table, Uptime now, std::function<void()> close);
    Entry(const Entry&) = delete;
    Entry& operator=(const Entry&) = delete;
    ~Entry() { leave(); }

    /// The server waits for this client to send or to read.
    void awaited_since(Uptime time) { awaited_since_ = time; }
    /// The client waits for the server, and is not closed meanwhile.
    void is_being_served() { awaited_since_ = Uptime::max(); }

    /// It now has this many bytes in buffers. That may close any connection, this one included.
    void holds(std::size_t bytes, Uptime now);

   private:
    friend class ClientTable;

    void leave();
    void force_close();

    /// Null once it has left.
    ClientTable* table_;
    std::list<Entry*>::iterator place_;
    std::function<void()> close_;
    Uptime awaited_since_;
    std::size_t bytes_ = 0;
  };

  ClientTable(std::size_t most_connections, std::size_t most_bytes)
      : most_connections_(most_connections), most_bytes_(most_bytes) {}

  bool is_full() const { return entries_.size() >= most_connections_; }

  /// False if every client is being served.
  bool close_longest_awaited();

 private:
  void free_buffers(Uptime now);

  std::size_t most_connections_;
  std::size_t most_bytes_;
  std::size_t bytes_ = 0;
  std::list<Entry*> entries_;
};

}  // namespace plumb::listeners
