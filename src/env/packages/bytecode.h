#pragma once

#include "env/environment.h"
#include "env/packages/payload.h"
#include "wheel/stored_wheel.h"

/// Bytecode that importing compiled in one environment is kept beside the wheel in the store, so that the next
/// environment is quick from its first import. It stays valid there because links and copies keep a source's time.
namespace rwheel::env {

/// False if PYTHONDONTWRITEBYTECODE is set.
bool bytecode_is_wanted();

/// Whether it is wanted, and a wheel's files all go to one site folder.
bool can_place_bytecode(const Environment& environment);

bool has_kept_bytecode(const wheel::StoredWheel& wheel, const Environment& environment);
/// What has been kept for `wheel`, placed for the environment; it may have no files.
Payload kept_bytecode(const wheel::StoredWheel& wheel, const Environment& environment);

/// Keeps what has been compiled for the installed `wheel`, unless something is kept already.
void keep_bytecode(const wheel::StoredWheel& wheel, const Environment& environment);

/// Compiles every source file of the installed wheels; those that do not compile are passed over, as pip does.
void compile_bytecode(const std::vector<wheel::StoredWheel>& wheels, const Environment& environment);

} // namespace rwheel::env
