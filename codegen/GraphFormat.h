// Between a graph's text and the form that is stored and sent.
#pragma once

#include "codegen/Graph.pb.h"

namespace weft {

inline constexpr std::uint32_t kGraphVersion = 1;

/// MLIR prints and parses a constant with a level of recursion for each axis.
inline constexpr int kMaxGraphRank = 256;

/// Throws for what only the compiler's later stages hold, such as a fusion.
proto::Graph encodeGraph(const std::string &text);

/// Verifies the graph, which may come from anywhere, and gives its text with
/// source locations.
std::string decodeGraph(const proto::Graph &graph);

} // namespace weft
