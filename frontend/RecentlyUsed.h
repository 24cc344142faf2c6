#pragma once

#include <algorithm>
#include <list>
#include <memory>
#include <mutex>
#include <string>

namespace weft {

/// Keeps the last few of what a session has compiled, each of which holds its
/// code in memory. Threads may share one.
template <typename T> class RecentlyUsed {
public:
  /// Null, if it is not among them.
  std::shared_ptr<const T> find(const std::string &key) {
    std::scoped_lock lock(mutex);
    auto found = std::ranges::find(entries, key, &Entry::key);
    if (found == entries.end())
      return nullptr;
    entries.splice(entries.begin(), entries, found);
    return found->value;
  }

  void add(std::string key, std::shared_ptr<const T> value) {
    // Dropping one may call other tasks, and so comes after the lock.
    std::list<Entry> dropped;
    std::scoped_lock lock(mutex);
    entries.push_front({std::move(key), std::move(value)});
    if (entries.size() > kMaxEntries)
      dropped.splice(dropped.end(), entries, std::prev(entries.end()));
  }

private:
  static constexpr std::size_t kMaxEntries = 64;

  struct Entry {
    std::string key;
    std::shared_ptr<const T> value;
  };

  std::mutex mutex;
  /// The most recently used first.
  std::list<Entry> entries;
};

} // namespace weft
