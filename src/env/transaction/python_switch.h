#pragma once

#include "base/fs/path.h"

#include <string>
#include <vector>

/// The transaction in which a venv gets another Python. None of this needs an interpreter, as there may be none, and
/// the caller holds the venv's lock throughout.
///
/// It is open while the venv has a folder `.rwheel-switching`. All that belongs to the old venv moves there, laid out
/// as it was, and the new one is made in its place. `pyvenv.cfg` goes last and comes back first, so with it there, all
/// that belongs to a venv is the new one's. Renaming the folder commits, and giving it its name back is the undo.
namespace rwheel::env::python_switch {

/// For an activation script, which no RECORD lists.
bool is_edited_since_made(const base::Path& script, const base::Path& venv);

/// Where the old venv is while the transaction is open.
base::Path parked_folder(const base::Path& venv);
bool is_open(const base::Path& venv);
void begin(const base::Path& venv);
/// What `park` moves, apart from rwheel's state: files and whole folders, from the root.
std::vector<std::string> contents(const base::Path& venv);
/// Returns the folder that holds the old venv now.
base::Path park(const base::Path& venv);
/// The name that the old venv's folder is to get.
std::string free_name(const base::Path& venv);
void commit(const base::Path& venv, const std::string& name);
/// Opens the transaction that was committed under `name` again.
void reopen(const base::Path& venv, const std::string& name);
/// The packages that other tools have put in the new venv, and that a revert takes away with it.
std::vector<std::string> others_packages(const base::Path& venv);
/// Brings the old venv back. The new one becomes a work folder, of which the next recovery keeps what is the user's.
/// It may be cut short and repeated.
void revert(const base::Path& venv);

} // namespace rwheel::env::python_switch
