#pragma once

#include "test/fuzz/Input.h"
#include "weft/data/Dataset.h"

namespace weft::fuzz {

/// Reads the first and the last examples, alone and in batches.
inline void readSome(const data::Dataset &examples) {
  constexpr std::int64_t kFew = 6;
  std::int64_t size = examples.knownSize().value();
  for (const data::Dataset &some :
       {examples.take(kFew),
        examples.skip(size - std::min<std::int64_t>(size, 1))})
    for (auto next = some.begin(); next != some.end();)
      ++next;
  attempt([&] { examples.take(kFew).batch(kFew).begin(); });
}

} // namespace weft::fuzz
