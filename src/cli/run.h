#pragma once

#include <string>
#include <vector>

namespace rwheel::cli {

/// Runs a command line, given without the program's name, and returns the exit status.
int run(std::vector<std::string> words);

} // namespace rwheel::cli
