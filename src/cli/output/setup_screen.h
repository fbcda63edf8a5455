#pragma once

#include "gpu/detect/machine.h"
#include "ops/setup/setup.h"
#include "ops/setup/start_command.h"

/// The text of `setup`, for people who have never used pip. Without `is_whole`, long lists and texts are cut short.
namespace rwheel::cli {

std::string card_line(const gpu::Machine& machine, const gpu::Hardware& chosen);
std::string plan_text(const ops::Application& application, const ops::SetupReport& plan, bool lacks_shim,
                      bool is_whole);
/// What is left after a setup.
std::string outcome_text(const ops::Application& application, const ops::SetupReport& outcome, bool is_whole);
/// Its command works as typed in the current folder.
std::string start_text(const std::string& name, const ops::StartCommand& command);

} // namespace rwheel::cli
