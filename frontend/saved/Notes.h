#pragma once

namespace weft {

/// The note in which a saved model keeps its loss and metrics, as Keras's JSON.
inline constexpr const char *kCompileSettingsNote = "compile_config";

} // namespace weft
