#pragma once

#include "base/os/process.h"

#include <string>
#include <vector>

/// The user's own git, which never prompts here.
namespace rwheel::env {

base::Outcome try_git(const base::Path& folder, std::vector<std::string> arguments, std::string input = {});
/// What it printed. Throws if it fails.
std::string git(const base::Path& folder, std::vector<std::string> arguments, std::string input = {});
/// What a git that failed has said.
std::string git_complaint(const base::Outcome& outcome);

} // namespace rwheel::env
