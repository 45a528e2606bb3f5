#pragma once

namespace jobwarden {

inline constexpr const char* kSpoolExtension = ".spool";

/// Of a folder that holds the spools of one step's tasks.
inline constexpr const char* kStepExtension = ".step";
/// Of the folder beside a spool through which its run is watched and steered.
inline constexpr const char* kLiveExtension = ".live";

}  // namespace jobwarden
