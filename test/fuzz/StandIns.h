#pragma once

#include "frontend/distribute/Worker.h"

namespace weft::fuzz {

/// Graphs are verified, but in place of their code a step only sends, receives
/// and gives zeros. Other tasks take whatever they are sent.
distribute::Facilities standIns();

} // namespace weft::fuzz
