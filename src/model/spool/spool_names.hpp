#pragma once

namespace jobwarden {

inline constexpr const char* kSpoolExtension = ".spool";

/// Of a folder that holds the spools of one step's tasks.
inline constexpr const char* kStepExtension = ".step";

}  // namespace jobwarden
