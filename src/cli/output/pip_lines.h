#pragma once

#include "cli/session.h"
#include "ops/changes.h"

/// pip's closing lines, which go to stdout in pip's words because programs such as Ansible read them.
namespace rwheel::cli {

/// Only the pip shim prints it, and not under `--quiet` or where stdout has JSON.
void print_as_pip(const Session& session, std::string_view text);

/// Names are spelled as among the `operands`, or else as their packages do.
std::string closing_lines(const ops::Changes& changes, const std::vector<std::string>& operands, bool dry_run);

} // namespace rwheel::cli
